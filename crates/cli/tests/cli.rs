//! The command line, as a user meets it.

use std::fs;
use std::path::Path;
use std::process::Command;

const SHADER: &[u8] = include_bytes!("../../dxshift/examples/tint.dxbc");

/// The exit status, standard output and standard error.
fn run(folder: &Path, arguments: &str) -> (i32, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_dxshift"))
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&output.stdout).into(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

#[test]
fn converts_one_file_as_the_library_does() {
    let folder = folder_with(&[("a.bin", SHADER)]);
    assert_eq!(run(folder.as_ref(), "convert a.bin -o a.spv"), (0, String::new(), String::new()));
    let expected = dxshift::translate(SHADER, dxshift::Format::Spirv, &Default::default()).unwrap();
    assert_eq!(fs::read(folder.path().join("a.spv")).unwrap(), expected.bytes);
}

#[test]
fn a_batch_mirrors_its_inputs_and_counts_failures_by_cause() {
    let folder = folder_with(&[
        ("in/a.dxbc", SHADER),
        ("in/deep/b.dxbc", SHADER),
        ("in/cut.dxbc", &SHADER[..50]),
        ("in/note", b"hello"),
    ]);
    // The second run must not take the first one's outputs for inputs.
    for _ in 0..2 {
        let (status, _, errors) = run(folder.as_ref(), "convert in -o in/out --to spirv");
        assert_eq!(status, 1);
        assert!(
            errors.ends_with("2 done, 2 failed\n       1 not a shader\n       1 truncated\n"),
            "{errors}"
        );
    }
    assert!(folder.path().join("in/out/deep/b.dxbc.spv").exists());
    assert_eq!(fs::read_dir(folder.path().join("in/out")).unwrap().count(), 2);
}

#[test]
fn inputs_of_one_name_get_separate_outputs() {
    let folder = folder_with(&[("x/a.dxbc", SHADER), ("y/a.dxbc", SHADER)]);
    assert_eq!(run(folder.as_ref(), "disasm x/a.dxbc y/a.dxbc -o out").0, 0);
    assert!(
        folder.path().join("out/x/a.dxbc.asm").exists()
            && folder.path().join("out/y/a.dxbc.asm").exists()
    );
}

#[test]
fn never_replaces_an_input() {
    let folder = folder_with(&[("a", SHADER), ("a.spv", SHADER)]);
    assert_eq!(run(folder.as_ref(), "convert a.spv -o ./a.spv").0, 2);
    assert_eq!(run(folder.as_ref(), "convert . -o . --to spirv").0, 1);
    assert_eq!(fs::read(folder.path().join("a.spv")).unwrap(), SHADER);
}

#[test]
fn wrong_calls_exit_with_2() {
    let folder = folder_with(&[("a.dxbc", SHADER), ("bad.toml", b"\nbuffer = 1")]);
    for call in [
        "convert a.dxbc",
        "convert a.dxbc -o a.out",
        "convert a.dxbc -o a.spv --bind q1=0:0",
        "convert a.dxbc -o a.spv --bindings bad.toml",
    ] {
        assert_eq!(run(folder.as_ref(), call).0, 2, "{call}");
    }
}

#[test]
fn a_wrong_checksum_stops_only_translation() {
    let edited = [&SHADER[..4], &[!SHADER[4]], &SHADER[5..]].concat();
    let folder = folder_with(&[("a.dxbc", &edited)]);
    for (call, expected) in
        [("convert a.dxbc -o a.spv", 1), ("disasm a.dxbc", 0), ("inspect a.dxbc", 0)]
    {
        let (status, output, errors) = run(folder.as_ref(), call);
        assert_eq!(
            (status, output.is_empty(), errors.lines().count()),
            (expected, expected == 1, 1),
            "{call}"
        );
        assert!(errors.contains("a.dxbc: wrong checksum"));
    }
    assert_eq!(run(folder.as_ref(), "convert a.dxbc -o a.spv --ignore-checksum").0, 0);
}

#[test]
fn inspect_reports_where_flags_and_files_put_resources() {
    let settings = "\u{feff}[[remap]]\r\nregister = \"s0\"\r\nset = 1\r\nbinding = 9\r\n";
    let utf16: Vec<u8> = settings.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = folder_with(&[("a.dxbc", SHADER), ("map.toml", &utf16)]);
    let (_, text, _) = run(
        folder.as_ref(),
        "inspect a.dxbc --json --bindings map.toml --bind t0=2:3 --push-constants b0=16",
    );
    let output = &serde_json::from_str::<serde_json::Value>(&text).unwrap()["output"];
    let slot = |index: usize| {
        ["register", "set", "binding"]
            .map(|key| output["descriptors"][index][key].to_string())
            .join(" ")
    };
    assert_eq!([slot(0), slot(1)], ["\"t0\" 2 3", "\"s0\" 1 9"]);
    assert_eq!(output["push_constants"][0]["offset"], 16);
}

#[test]
fn assembles_edits_and_extracts() {
    let archive = [b"abc", SHADER].concat();
    let files: [(&str, &[u8]); 4] = [
        ("in/a.dxbc", SHADER),
        ("bad.asm", b"ps_4_0\n\tmov r0, q1\n"),
        ("root.txt", b"CBV(b0)"),
        ("game.pak", &archive),
    ];
    let folder = folder_with(&files);
    let run = |line| run(folder.as_ref(), line);
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    assert_eq!((run("disasm in -o text").0, run("asm text -o out --parts-from in").0), (0, 0));
    assert_eq!(read("out/a.dxbc.asm.bin"), SHADER);
    assert_eq!(run("convert text/a.dxbc.asm -o a.spv").0, 0);
    assert!(run("asm bad.asm -o bad.bin").2.ends_with("2 |     mov r0, q1\n  |             ^\n"));

    assert_eq!(
        (
            run("rootsig root.txt -o root.bin").0,
            run("parts add in/a.dxbc RTS0 root.bin -o b.dxbc").0
        ),
        (0, 0)
    );
    assert_eq!(run("rootsig b.dxbc --to 1.0").1, "rootsig_1_0\nCBV(b0)\n");
    assert!(run("inspect b.dxbc").1.contains("Root signature 1.1\n  CBV(b0)\n"));
    assert_eq!(
        (run("parts strip b.dxbc root-signature -o c.dxbc").0, read("c.dxbc")),
        (0, SHADER.to_vec())
    );
    assert_eq!(
        (run("parts sign c.dxbc -o c.dxbc").0, run("parts extract c.dxbc RTS0 -o -").0),
        (2, 1)
    );

    assert!(run("disasm game.pak").2.contains("dxshift extract"));
    assert_eq!(
        run("extract game.pak in -o found"),
        (0, String::new(), "1 found, 1 duplicates dropped\n".into())
    );
    assert_eq!(read("found/game.pak.0x00000003.dxbc"), SHADER);
}

#[test]
fn compiles_an_effect_and_translates_each_of_its_shaders() {
    let folder = folder_with(&[("a.fx", include_bytes!("../../dxshift/examples/sprite.fx"))]);
    let run = |line| run(folder.as_ref(), line);
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    assert_eq!(
        (run("convert a.fx -T fx_2_0 -o a.fxo").0, run("fxc /T fx_2_0 a.fx /Fo b.fxo").0),
        (0, 0)
    );
    assert_eq!(read("a.fxo"), read("b.fxo"));
    assert!(run("disasm a.fxo").1.contains("technique Sprite"));
    assert_eq!(
        (run("convert a.fx -T fx_2_0 -o a.spv").0, run("convert a.fxo -E Sprite.0.vs -o b.spv").0),
        (0, 0)
    );
    assert_eq!(read("a.Sprite.0.vs.spv"), read("b.spv"));
}

const TWO_ENTRIES: &[u8] = b"override gain: f32;
@fragment fn bright() -> @location(0) vec4f { return vec4f(gain); }
@vertex fn corner() -> @builtin(position) vec4f { return vec4f(1); }
";

#[test]
fn each_entry_point_gives_a_file_unless_one_is_chosen() {
    let folder = folder_with(&[("a.wgsl", TWO_ENTRIES)]);
    assert_eq!(run(folder.as_ref(), "convert a.wgsl -o out/ --to dxil --override gain=2").0, 0);
    for (entry, stage) in [("bright", dxshift::Stage::Pixel), ("corner", dxshift::Stage::Vertex)] {
        let bytes = fs::read(folder.path().join(format!("out/a.wgsl.{entry}.dxil"))).unwrap();
        assert_eq!(dxshift::reflect(&bytes, &Default::default()).unwrap().interface.stage, stage);
    }
    let (status, ir, _) =
        run(folder.as_ref(), "convert a.wgsl -E bright --override gain=2.5 --to ir -o -");
    assert!(status == 0 && ir.contains("(2.5, 2.5, 2.5, 2.5)"), "{ir}");
    let (status, _, errors) = run(folder.as_ref(), "convert a.wgsl -E dim -o a.dxil");
    assert!(status != 0 && errors.contains("bright, corner"), "{errors}");
    let (status, _, errors) = run(folder.as_ref(), "convert a.wgsl -E bright -o a.dxil");
    assert!(status != 0 && errors.contains("gain"), "{errors}");
    let (_, report, _) = run(folder.as_ref(), "inspect a.wgsl");
    assert!(report.contains("bright") && report.contains("corner"), "{report}");
}

#[test]
fn glsl_takes_its_stage_from_the_flag() {
    let source =
        b"#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(1); }\n";
    let folder = folder_with(&[("a.glsl", source)]);
    let (status, _, errors) = run(folder.as_ref(), "convert a.glsl -o a.dxil");
    assert!(status != 0 && errors.contains("stage"), "{errors}");
    let (status, hlsl, _) = run(folder.as_ref(), "convert a.glsl --stage pixel --to hlsl -o -");
    assert!(status == 0 && hlsl.starts_with("// -T ps_6_0"), "{hlsl}");
}

#[test]
fn a_source_error_shows_its_line_with_a_caret() {
    let folder = folder_with(&[(
        "a.wgsl",
        b"enable f16, subgroups;\n@compute @workgroup_size(1)\nfn main() { let a = nothing; }\n",
    )]);
    let (status, _, errors) = run(folder.as_ref(), "convert a.wgsl -o a.dxil");
    let column = |text: &str| errors.lines().find_map(|line| line.find(text));
    assert!(status == 1 && errors.contains("a.wgsl:3:21"), "{errors}");
    assert_eq!(column("^"), column("nothing; }"), "{errors}");
    assert!(!folder.path().join("a.dxil").exists());
}

#[test]
fn runs_a_pixel_shader_and_reads_back_the_picture_that_it_bakes() {
    let ramp = b"float4 main(float2 uv : TEXCOORD) : SV_Target { return float4(uv, 0.5, 1); }";
    let values =
        b"constants.tint = [1, 2, 4]\ntextures.albedo = 'ramp.exr'\nsamplers.s0 = 'nearest'";
    let folder =
        folder_with(&[("ramp.hlsl", ramp), ("tint.dxbc", SHADER), ("values.toml", values)]);
    assert_eq!(
        run(folder.as_ref(), "run ramp.hlsl -T ps_5_0 -o ramp.exr --size 2x2"),
        (0, String::new(), String::new())
    );
    let tint = |flags| run(folder.as_ref(), &format!("run tint.dxbc --values values.toml {flags}"));
    assert_eq!(tint("--input TEXCOORD=0.9,0.1").1, "SV_Target0 = 0.75, 0.5, 2.0, 1.0\n");
    assert_eq!(tint("--constant c0=1,1,1,2").1, "discarded\n");
    assert!(tint("--trace").1.contains("  =>  0.25, 0.25, 0.5, 1.0\n"));
    assert_eq!(tint("--constant cutoff=1,2").0, 2);
    assert_eq!(tint("--constant shade=1").0, 2);
}

#[test]
fn runs_a_compute_shader_and_ends_an_endless_one() {
    let source = b"RWStructuredBuffer<uint> data; [numthreads(2, 1, 1)]
        void main(uint id : SV_DispatchThreadID) { uint x = data[id]; while (x < 10) x *= 2; data[id] = x; }";
    let folder = folder_with(&[("a.hlsl", source)]);
    assert_eq!(
        run(folder.as_ref(), "run a.hlsl -T cs_5_0 --buffer data=1,3,5,70 --groups 2").1,
        "u0 = 16, 12, 10, 70\n"
    );
    assert!(
        run(folder.as_ref(), "run a.hlsl -T cs_5_0 --buffer data=0").2.contains("has not ended")
    );
}

#[test]
fn completes_and_documents_its_own_flags() {
    let folder = folder_with(&[]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            run(folder.as_ref(), &format!("completions {shell}")).1.contains("combine-samplers"),
            "{shell}"
        );
    }
    assert_eq!(run(folder.as_ref(), "man man1").0, 0);
    let page = |name| std::fs::read_to_string(folder.path().join("man1").join(name)).unwrap();
    assert!(page("dxshift.1").contains("dxshift\\-convert(1)"));
    assert!(page("dxshift-convert.1").contains("combine\\-samplers"));
    assert!(page("dxshift-parts-strip.1").starts_with('.'));
}

#[test]
fn runs_the_cases_that_went_wrong() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases");
    let printed = |call: &str| run(&cases, &format!("run {call}")).1;
    assert_eq!(
        printed("run-int-in-two-sets.d3dbc --constant n=3 --input TEXCOORD=1,1,1,1"),
        "SV_Target0 = 6.0, 6.0, 6.0, 6.0\n"
    );
    assert_eq!(
        printed("min16-cbuffer.dxil --constant b0[0]=1.0,0.5,0.25,2.0"),
        "SV_Target0 = 1.0, 0.5, 0.25, 2.0\n"
    );
    let keys = "--buffer u0=1,0,1,1,-1,-1,0,1";
    assert!(
        printed(&format!("wide-switch.dxil {keys} --buffer u1=2,2,2,2"))
            .ends_with("u1 = 10, 22, 60, 2\n")
    );
}
