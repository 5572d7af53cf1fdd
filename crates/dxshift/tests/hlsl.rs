//! HLSL input through the public API. What shaders compute is tested in `tests/shaders`.

use dxshift::hlsl::{IncludedFile, Includer};
use dxshift::{Error, ErrorKind, Format, Options, Output, Severity};
use proptest::prelude::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");
const PLAIN: &str = "float4 tint;\nfloat4 main() : SV_Target\n{\n    return tint; // é\n}\n";

fn options(profile: &str) -> Options {
    let mut options = Options::default();
    (options.from, options.profile) = (Some(Format::Hlsl), Some(profile.parse().unwrap()));
    options.hlsl.file_name = "a.hlsl".into();
    options
}

fn compile(source: impl AsRef<[u8]>) -> Result<Output, Error> {
    dxshift::translate(source.as_ref(), Format::Dxbc, &options("ps_5_0"))
}

fn with_files(source: &str, files: &'static [(&str, &str)]) -> Result<Output, Error> {
    let mut options = options("ps_5_0");
    options.hlsl.includer = Some(Includer::new(|include| {
        let (name, content) =
            files.iter().find(|file| file.0 == include.name).ok_or(std::io::ErrorKind::NotFound)?;
        Ok(IncludedFile { name: name.to_string(), content: content.as_bytes().to_vec() })
    }));
    dxshift::translate(source.as_bytes(), Format::Dxbc, &options)
}

/// Each fixture that FXC compiled, with its source and the options for it.
fn fixtures() -> Vec<(Vec<u8>, Vec<u8>, Options)> {
    let compiled =
        ["histogram", "layers", "material", "patch", "skinning", "surface"].map(|name| {
            let read = |extension| std::fs::read(format!("{FIXTURES}/{name}.{extension}")).unwrap();
            let (source, bytecode) = (read("hlsl"), read("dxbc"));
            let interface = dxshift::reflect(&bytecode, &Options::default()).unwrap().interface;
            let profile = dxshift::Profile::new(interface.stage, interface.model);
            (source, bytecode, options(&profile.to_string()))
        });
    compiled.into()
}

#[test]
fn signatures_bindings_and_layouts_are_those_of_fxc() {
    for (source, theirs, options) in fixtures() {
        let ours = dxshift::translate(&source, Format::Dxbc, &options).unwrap().bytes;
        let [ours, theirs] = [ours, theirs]
            .map(|code| dxshift::reflect(&code, &Options::default()).unwrap().interface);
        let places = |it: &dxshift::Interface| {
            let varyings = it
                .inputs
                .iter()
                .chain(&it.outputs)
                .chain(&it.patch)
                .filter(|it| it.register.is_some());
            let varyings: Vec<_> =
                varyings.map(|it| (it.to_string(), it.register, it.mask, it.component)).collect();
            let offsets = |layout: &dxshift::Layout| {
                layout
                    .members
                    .iter()
                    .map(|it| (it.name.clone(), it.offset, it.size))
                    .collect::<Vec<_>>()
            };
            let mut resources: Vec<_> = it
                .resources
                .iter()
                .map(|it| (it.register, it.name.clone(), it.kind, it.layout.as_ref().map(offsets)))
                .collect();
            resources.sort();
            (varyings, resources, it.execution.clone())
        };
        assert_eq!(places(&ours), places(&theirs));
    }
}

#[test]
fn reaches_every_target() {
    for profile in ["ps_3_0", "ps_5_0"] {
        for to in [
            Format::Spirv,
            Format::Dxil,
            Format::Dxbc,
            Format::Wgsl,
            Format::Msl,
            Format::Glsl,
            Format::Hlsl,
        ] {
            let output = dxshift::translate(PLAIN.as_bytes(), to, &options(profile)).unwrap();
            assert!(to.is_text() || Format::detect(&output.bytes) == Some(to), "{profile} to {to}");
            assert!(
                !to.is_text() || String::from_utf8(output.bytes).unwrap().contains("main"),
                "{profile} to {to}"
            );
        }
    }
    let error = dxshift::translate(PLAIN.as_bytes(), Format::Dxil, &options("ps_6_0")).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains("DXC"), "{error}");
}

#[test]
fn reports_several_errors_through_macros_and_includes() {
    const FILES: &[(&str, &str)] =
        &[("b.h", "#define USE(x) (x + missing)\nfloat f() { return USE(1); }\n")];
    let error = with_files(
        "#include \"b.h\"\nfloat4 main() : SV_Target\n{\n  float2 v = float4(1, 2);\n  return other;\n}",
        FILES,
    )
    .unwrap_err();
    let lines: Vec<_> = error.diagnostics().iter().map(ToString::to_string).collect();
    assert_eq!(
        lines,
        [
            "b.h(2,20): error X3004: undeclared identifier 'missing'",
            "a.hlsl(4,14): error X3014: incorrect number of arguments to numeric-type constructor",
            "a.hlsl(5,10): error X3004: undeclared identifier 'other'"
        ]
    );
    let notes: Vec<_> = error.diagnostics()[0].notes.iter().map(ToString::to_string).collect();
    assert_eq!(notes, ["b.h(1,21): note: in this macro", "a.hlsl(1,2): note: included here"]);
}

#[test]
fn warnings_can_be_silenced_and_denied() {
    const SOURCE: &str = "float4 u; float main() : SV_Target { return u; }";
    let warnings = compile(SOURCE).unwrap().warnings;
    assert_eq!(
        warnings.iter().map(|it| (it.severity, it.code)).collect::<Vec<_>>(),
        [(Severity::Warning, 3206)]
    );
    assert_eq!(compile(format!("#pragma warning(disable: 3206)\n{SOURCE}")).unwrap().warnings, []);
    let mut denying = options("ps_5_0");
    denying.hlsl.warnings_are_errors = true;
    assert!(dxshift::translate(SOURCE.as_bytes(), Format::Dxbc, &denying).is_err());
}

#[test]
fn touches_no_file_without_an_includer() {
    let error = compile(format!("#include \"{FIXTURES}/material.hlsl\"")).unwrap_err();
    assert_eq!(error.diagnostics()[0].code, 1505);
}

#[test]
fn runaway_sources_meet_a_limit() {
    let main = |body: &str| {
        format!("float u; float4 main() : SV_Target {{ float x = u; {body} return x; }}")
    };
    let doubling =
        |line: fn(usize) -> String, last: &str| (1..60).map(line).collect::<String>() + &main(last);
    let sources = [
        main(&format!("x = {}1;", "(".repeat(100_000))),
        main(&"{".repeat(100_000)),
        main(&format!("x = {}x;", "- ".repeat(100_000))),
        main(&format!("x = x{};", ".x".repeat(100_000))),
        main("float a[65536][65536];"),
        main("[unroll(2000000000)] while (true) x++;"),
        format!("#if {}1", "(".repeat(100_000)),
        format!("#define F(x) x\n{}1{}", "F(".repeat(1_000), ")".repeat(1_000)),
        doubling(|n| format!("#define M{n} M{0} M{0}\n", n - 1), "M59"),
        "float f0(float x) { return x; }".to_owned()
            + &doubling(
                |n| format!("float f{n}(float x) {{ return f{0}(f{0}(x)); }}", n - 1),
                "x = f59(x);",
            ),
        "struct S0 {};".to_owned()
            + &doubling(|n| format!("struct S{n} {{ S{0} a, b; }};", n - 1), ""),
    ];
    // An unoptimized build takes several times the stack.
    let check = move || {
        for source in sources {
            assert_eq!(
                compile(&source).map(drop).map_err(|error| error.kind()),
                Err(ErrorKind::Limit),
                "{}",
                &source[..80]
            );
        }
        assert_eq!(
            with_files("#include \"a\"", &[("a", "#include \"a\"")]).unwrap_err().kind(),
            ErrorKind::Limit
        );
    };
    std::thread::Builder::new().stack_size(16 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn long_chains_are_not_nesting() {
    let sum =
        format!("float u; float4 main() : SV_Target {{ return u{}; }}", " * u + 1".repeat(3000));
    let arms: String =
        (0..500).map(|arm| format!("if (u == {arm}) x = sin(u + {arm}); else ")).collect();
    for source in
        [sum, format!("float u; float4 main() : SV_Target {{ float x; {arms} x = 0; return x; }}")]
    {
        dxshift::translate(source.as_bytes(), Format::Spirv, &options("ps_5_0")).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: proptest::test_runner::RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    /// The builder verifies each module, so what is accepted is also well formed.
    #[test]
    fn changed_words_give_an_error_with_a_place_or_a_shader(fixture in 0..6_usize, edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..3)) {
        let (source, _, options) = fixtures().swap_remove(fixture);
        let mut words: Vec<_> = source.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()).collect();
        for [to, from] in edits {
            let (to, from) = (to.index(words.len()), from.index(words.len()));
            words[to] = words[from];
        }
        match dxshift::translate(&words.concat(), Format::Dxbc, &options) {
            Ok(output) => prop_assert!(dxshift::translate(&output.bytes, Format::Spirv, &Options::default()).is_ok()),
            Err(error) => prop_assert!(error.diagnostics().iter().any(|it| it.severity == Severity::Error)),
        }
    }
}

/// FXC gives `ftou` for each of these, and `ftoi` for none.
#[test]
fn a_float_in_brackets_is_converted_as_unsigned() {
    let declarations = "Texture2D t; Buffer<float4> b; StructuredBuffer<float4> s; float4 c[4]; \
                        Texture2DMS<float4> m;";
    for read in
        ["t[p.xy]", "b[p.x]", "s[p.x]", "c[p.x]", "t.mips[p.x][p.yz]", "m.sample[p.x][p.yz]"]
    {
        let source =
            format!("{declarations} float4 main(float4 p : P) : SV_Target {{ return {read}; }}");
        let listing = dxshift::disassemble(&compile(source).unwrap().bytes).unwrap();
        assert!(listing.contains("ftou") && !listing.contains("ftoi"), "{read}: {listing}");
    }
}
