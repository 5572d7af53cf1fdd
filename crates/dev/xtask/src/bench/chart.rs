//! `cargo xtask chart`: draws the table of translation times in `docs/performance.md`.

use crate::support::in_project;
use anyhow::{Context, Result, ensure};
use std::fmt::Write;
use std::fs;

/// The routes that have a goal, as a factor over the faster peer.
const GOALS: [(&str, f64); 7] = [
    ("d3dbc to spirv", 5.0),
    ("d3dbc to glsl", 5.0),
    ("dxbc to spirv", 5.0),
    ("dxil to spirv", 10.0),
    ("wgsl to dxil", 25.0),
    ("hlsl to dxbc", 100.0),
    ("hlsl to d3dbc", 100.0),
];
const LEFT: f64 = 230.0;
const DECADE: f64 = 210.0;
const ROW: usize = 24;
const STYLE: &str = "text{font:13px sans-serif;fill:#222}line{stroke:#ddd}\
    rect{fill:#3566c4}.goal{stroke:#d9730d;stroke-width:3}";

fn place(factor: f64) -> f64 {
    (LEFT + DECADE * factor.log10().max(0.0)).round()
}

/// The label, the geometric mean and the goal of a row.
fn bar(row: &str) -> Option<(String, f64, f64)> {
    let ["", route, set, _, _, _, _, mean, ..] =
        row.split('|').map(str::trim).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let &(_, goal) = GOALS.iter().find(|(name, _)| *name == route)?;
    Some((format!("{route}, {set}"), mean.strip_suffix('x')?.parse().ok()?, goal))
}

pub fn run() -> Result<()> {
    let page = fs::read_to_string(in_project("docs/performance.md"))?;
    let table = page
        .split("\n\n")
        .find(|block| block.starts_with("| route | set |"))
        .context("the page has no table")?;
    let bars: Vec<_> = table.lines().filter_map(bar).collect();
    ensure!(!bars.is_empty(), "no row of the table has a goal");
    let bottom = 40 + ROW * bars.len();
    let mut svg =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="780" height="{}">"#, bottom + 28);
    writeln!(svg, r#"<style>{STYLE}</style><rect width="100%" height="100%" style="fill:#fff"/>"#)?;
    writeln!(
        svg,
        r#"<text x="{LEFT}" y="22">Times as fast as the faster peer; the orange mark is the goal</text>"#
    )?;
    for factor in [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0] {
        let x = place(factor);
        let y = bottom + 18;
        writeln!(
            svg,
            r#"<line x1="{x}" x2="{x}" y1="34" y2="{bottom}"/><text x="{x}" y="{y}" text-anchor="middle">{factor}</text>"#
        )?;
    }
    for (index, (label, mean, goal)) in bars.iter().enumerate() {
        let top = 40 + ROW * index;
        let end = place(*mean);
        let goal = place(*goal);
        let base = top + 13;
        let after = if (end..end + 40.0).contains(&goal) { goal } else { end } + 6.0;
        write!(svg, r#"<text x="{}" y="{base}" text-anchor="end">{label}</text>"#, LEFT - 8.0)?;
        write!(svg, r#"<rect x="{LEFT}" y="{top}" width="{}" height="16"/>"#, end - LEFT)?;
        write!(
            svg,
            r#"<line class="goal" x1="{goal}" x2="{goal}" y1="{}" y2="{}"/>"#,
            top - 2,
            top + 18
        )?;
        writeln!(svg, r#"<text x="{after}" y="{base}">{mean:.1}x</text>"#)?;
    }
    Ok(fs::write(in_project("docs/performance.svg"), svg + "</svg>\n")?)
}
