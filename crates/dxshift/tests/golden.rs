//! What every writer makes of the small shaders in `tests/golden`, and what the HLSL compiler says
//! of `tests/messages`.
//!
//! A snapshot shows that something moved, and a reader decides whether that is right: see
//! `docs/testing.md`.

mod common;

use common::{files, in_tests, stated_command, text};
use dxshift::{Format, GlslVersion, Options};
use std::fmt::Write;

fn assert_snapshot(folder: &str, name: &str, content: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(in_tests(folder));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, content));
}

/// Leaves out the comments of a listing, which name the version of dxshift and repeat the
/// declarations.
fn without_comments(listing: &str, to: Format) -> String {
    let is_kept = |line: &&str| {
        to.is_text()
            || !(line.is_empty() || line.starts_with([';', '/']) || line.contains("dxshift 0"))
    };
    listing.lines().filter(is_kept).flat_map(|line| [line.trim_end(), "\n"]).collect()
}

fn add_section(snapshot: &mut String, name: &str, to: Format, result: dxshift::Result<String>) {
    match result {
        Ok(output) => write!(snapshot, "==== {name}\n{}\n", without_comments(&output, to)),
        Err(error) => write!(snapshot, "==== {name}\n{}: {}\n\n", error.kind(), error.message()),
    }
    .unwrap();
}

/// One snapshot for a writer, with a section for each shader.
fn check_writer(snapshot_name: &str, to: Format, options: &Options) {
    let mut snapshot = String::new();
    for extension in ["d3dbc", "dxbc", "dxil"] {
        for (name, input) in files("golden", extension) {
            add_section(&mut snapshot, &name, to, text(&input, to, options));
        }
    }
    assert_snapshot("golden/expected", snapshot_name, &snapshot);
}

macro_rules! writers {
    ($($test:ident: $format:ident,)*) => {$(
        #[test]
        fn $test() {
            check_writer(stringify!($test), Format::$format, &Options::default());
        }
    )*};
}

writers! { spirv: Spirv, dxil: Dxil, dxbc: Dxbc, d3dbc: D3dbc, glsl: Glsl, hlsl: Hlsl, wgsl: Wgsl, msl: Msl, ir: Ir, }

#[test]
fn vulkan_glsl() {
    let mut options = Options::default();
    options.glsl = GlslVersion::Vulkan;
    check_writer("vulkan_glsl", Format::Glsl, &options);
}

#[test]
fn compiled_hlsl() {
    let mut snapshot = String::new();
    for (name, source) in files("golden", "hlsl") {
        if !in_tests(&format!("golden/{name}.dxil")).exists() {
            let command = stated_command(&source);
            add_section(
                &mut snapshot,
                &name,
                command.format(),
                text(&source, command.format(), &command.options),
            );
        }
    }
    assert_snapshot("golden/expected", "compiled_hlsl", &snapshot);
}

#[test]
fn effects() {
    let (source, mut snapshot) = (include_bytes!("../examples/sprite.fx"), String::new());
    for (name, source) in
        [("fx_2_0", &source[..]), ("fx_5_0", &std::fs::read(in_tests("effects/scene.fx")).unwrap())]
    {
        let mut options = Options::default();
        options.from = Some(Format::Hlsl);
        options.hlsl.effect = Some(name.parse().unwrap());
        let listing = text(source, Format::Effect, &options)
            .map(|it| it.replace(env!("CARGO_PKG_VERSION"), "VERSION"));
        add_section(&mut snapshot, name, Format::Ir, listing);
    }
    assert_snapshot("golden/expected", "effects", &snapshot);
}

/// `cargo xtask messages` holds the verdict, the first code and its line to FXC's.
#[test]
fn messages() {
    let mut snapshot = String::new();
    for (name, source) in files("messages", "hlsl") {
        let mut command = stated_command(&source);
        command.options.hlsl.file_name = format!("{name}.hlsl");
        let messages = match dxshift::translate(&source, command.format(), &command.options) {
            Ok(output) => output.warnings,
            Err(error) => error.diagnostics().to_vec(),
        };
        assert!(!messages.is_empty(), "{name} gives no message");
        for message in messages {
            writeln!(snapshot, "{message}").unwrap();
        }
    }
    assert_snapshot("messages", "expected", &snapshot);
}
