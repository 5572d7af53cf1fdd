//! `cargo xtask growth`: translates the programs of `tests/growth.txt` in two sizes, and compares
//! what they cost.

pub mod worker;

use crate::support::{in_project, output_of};
use crate::tally::Tally;
use anyhow::{Context, Result, bail};
use dxshift::Format;
use std::process::Command;
use worker::Route;

/// What a worker may use: kB of address space, and seconds.
const BOUNDS: &str = "ulimit -v 4000000; ulimit -t 20";
/// Less memory than this many kB is the allocator's noise.
const LEAST_MEMORY: f64 = 256.0;
/// The factor in time that ten times the input may take.
const GOAL: f64 = 12.0;
const WRITERS: [Format; 8] = [
    Format::Spirv,
    Format::Dxil,
    Format::Dxbc,
    Format::D3dbc,
    Format::Glsl,
    Format::Hlsl,
    Format::Wgsl,
    Format::Msl,
];
const READERS: [Format; 3] = [Format::D3dbc, Format::Dxbc, Format::Dxil];

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the programs whose name contains this
    name: Option<String>,
    /// Multiplies both sizes; with 100 or so, the larger programs pass the limits
    #[arg(long, default_value_t = 1)]
    scale: usize,
    /// Where the time grows more than twelvefold, also count instructions with valgrind; load does
    /// not change those
    #[arg(long)]
    instructions: bool,
    /// Also print each time, and each reason for a refusal
    #[arg(long)]
    verbose: bool,
}

/// One line of the file.
struct Shape<'a> {
    name: &'a str,
    language: &'a str,
    count: usize,
    text: &'a str,
}

impl<'a> Shape<'a> {
    fn parse(line: &'a str) -> Result<Self> {
        let [name, language, count, text] = line.splitn(4, " | ").collect::<Vec<_>>()[..] else {
            bail!("a column is missing in {line:?}")
        };
        Ok(Self { name, language, count: count.parse()?, text })
    }

    fn source(&self, count: usize) -> Vec<u8> {
        let text = self.text.replace("MAIN", "float4 main(float4 x : TEXCOORD) : SV_Target");
        let text = text.replace("\\n", "\n").replace("$N", &count.to_string());
        let repeat = |piece: &str, at: usize| {
            piece.replace("$+", &(at + 1).to_string()).replace('$', &at.to_string())
        };
        // Every second piece lies between backticks, and is repeated.
        let expand = |(index, piece): (usize, &str)| match index % 2 {
            0 => piece.to_owned(),
            _ => (0..count).map(|at| repeat(piece, at)).collect(),
        };
        text.split('`').enumerate().map(expand).collect::<String>().into_bytes()
    }
}

/// Runs one route in a process of its own, where no freed memory hides what the input needs. It
/// gives seconds and kB, or the reason for a refusal.
fn cost(input: &[u8], route: &Route) -> Result<Result<[f64; 2], String>> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, input)?;
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{BOUNDS}; exec \"$@\""), "sh"])
        .arg(crate::support::this_program());
    let report = output_of(
        command.arg("growth-worker").arg(file.path()).args([&route.language, route.to.name()]),
    )?;
    let (time, memory) =
        report.trim().split_once(' ').context("the measurement gave no figures")?;
    Ok(if time == "refused" { Err(memory.into()) } else { Ok([time.parse()?, memory.parse()?]) })
}

fn instructions(input: &[u8], route: &Route) -> Result<f64> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, input)?;
    let mut command = Command::new("valgrind");
    command.args([
        "--tool=callgrind",
        "--callgrind-out-file=/dev/null",
        "--log-fd=1",
        "--toggle-collect=*Route::run",
    ]);
    command.arg(crate::support::this_program()).args(["growth-worker", "--once"]).arg(file.path());
    let report = output_of(command.args([&route.language, route.to.name()]))?;
    let collected = report.lines().find_map(|line| line.split_once("Collected : "));
    let (_, count) = collected.context("valgrind gave no count")?;
    Ok(count.parse()?)
}

struct Table<'a> {
    arguments: &'a Arguments,
    tallies: Vec<Tally>,
}

impl Table<'_> {
    /// The growth of the last of `routes`. Those before it make its input.
    fn cell(&mut self, shape: &Shape, routes: &[Route]) -> String {
        let earlier = &routes[..routes.len() - 1];
        let route = &routes[routes.len() - 1];
        let input = |factor: usize| {
            let source = shape.source(shape.count * self.arguments.scale * factor);
            earlier
                .iter()
                .try_fold(source, |input, route| route.run(&input, &mut dxshift::Translator::new()))
        };
        let measure = |factor| {
            input(factor).map_or_else(|error| Ok(Err(error.to_string())), |it| cost(&it, route))
        };
        let costs = measure(1).and_then(|small| Ok((small, measure(10)?)));
        let label = format!("{} from {} to {}", shape.name, route.language, route.to);
        if self.arguments.verbose {
            eprintln!("{label}: {:.200}", format!("{:.5?}", costs.as_ref().ok()));
        }
        let cell = match &costs {
            Ok((Ok(small), Ok(large))) => {
                let [small_time, small_memory] = small;
                let [large_time, large_memory] = large;
                let time = large_time / small_time;
                let memory = large_memory.max(LEAST_MEMORY) / small_memory.max(LEAST_MEMORY);
                if self.arguments.instructions && time > GOAL {
                    let count = |factor| instructions(&input(factor)?, route);
                    match count(10).and_then(|large| Ok(large / count(1)?)) {
                        Ok(counted) => format!("{time:.1} ({counted:.1}) / {memory:.0}"),
                        Err(error) => format!("{time:.1} ({error}) / {memory:.0}"),
                    }
                } else {
                    format!("{time:.1} / {memory:.0}")
                }
            }
            Ok(_) => "refused".into(),
            Err(_) => "failed".into(),
        };
        self.tallies.push(Tally::of(label, costs.map(drop)));
        cell
    }

    fn print(
        &mut self,
        head: &[&str],
        shapes: &[Shape],
        routes: impl Fn(&Shape) -> Vec<Vec<Route>>,
    ) {
        println!(
            "| ten times the | {} |\n| --- |{}",
            head.join(" | "),
            " ---: |".repeat(head.len())
        );
        for shape in shapes {
            let cells: Vec<_> =
                routes(shape).iter().map(|routes| self.cell(shape, routes)).collect();
            println!("| {} | {} |", shape.name, cells.join(" | "));
        }
        println!();
    }
}

/// It fails if a worker crashes or passes its bounds. The figures are for people to judge.
pub fn run(arguments: &Arguments) -> Result<Tally> {
    let file = std::fs::read_to_string(in_project("tests/growth.txt"))?;
    let lines = file.lines().filter(|line| !line.starts_with('#'));
    let mut shapes = lines.map(Shape::parse).collect::<Result<Vec<_>>>()?;
    shapes.retain(|shape| shape.name.contains(arguments.name.as_deref().unwrap_or_default()));
    let (common, special): (Vec<_>, Vec<_>) =
        shapes.into_iter().partition(|shape| shape.language == "all");
    let route = |language: &str, to| Route { language: language.into(), to };
    let compile = |to| route(if to == Format::D3dbc { "ps_3_0" } else { "ps_5_1" }, to);
    let mut table = Table { arguments, tallies: Vec::new() };
    println!("Each cell is the factor in time / in memory. From HLSL to each writer:\n");
    table
        .print(&WRITERS.map(Format::name), &common, |_| WRITERS.map(|to| vec![compile(to)]).into());
    println!("From each reader to SPIR-V; and listing and assembling again:\n");
    table.print(
        &["d3dbc", "dxbc", "dxil", "d3dbc listing", "dxbc listing", "dxil listing"],
        &common,
        |_| {
            let reading =
                READERS.map(|from| vec![compile(from), route(from.name(), Format::Spirv)]);
            [reading, READERS.map(|from| vec![compile(from), route("listing", from)])].concat()
        },
    );
    println!("What one language has, compiled to bytecode; and that bytecode's listing:\n");
    table.print(&["compiled", "listing"], &special, |shape| {
        let to = match shape.language {
            "rootsig" => Format::RootSignature,
            "wgsl" => Format::Dxil,
            language if language.starts_with("fx_") => Format::Effect,
            _ => Format::Dxbc,
        };
        vec![vec![route(shape.language, to)], vec![route(shape.language, to), route("listing", to)]]
    });
    Ok(table.tallies.into_iter().sum())
}
