//! HLSL on the command line: `dxshift fxc`, and `convert`.

use std::fs;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_dxshift");

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("my inc/Sub")).unwrap();
    fs::write(folder.path().join("my inc/Sub/Tint.h"), "#pragma once\nfloat4 tint;").unwrap();
    let source = "#include \"sub\\tint.H\"\n#include <Sub/../Sub/Tint.h>\nfloat4 Main() : SV_Target { return GAIN * tint; }";
    fs::write(folder.path().join("a.hlsl"), source).unwrap();
    folder
}

/// The exit status and standard error.
fn run(program: impl AsRef<Path>, folder: &Path, arguments: &[&str]) -> (i32, String) {
    let output =
        Command::new(program.as_ref()).args(arguments).current_dir(folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn every_spelling_of_the_flags_gives_one_result() {
    let folder = folder();
    let path = folder.path();
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    fs::write(path.join("flags"), "# the profile\r\n/Tps_5_0 /EMain\r\n/I \"my inc\" -DGAIN=2")
        .unwrap();
    let absolute = path.join("a.hlsl").display().to_string();
    let joined = format!("/Fo{}", path.join("2").display());
    for arguments in [
        &[
            "fxc", "/T", "ps_5_0", "/E", "Main", "/D", "GAIN=2", "/I", "my inc", "/O3", "/nologo",
            "/Fo", "1", "a.hlsl",
        ][..],
        &["fxc", "@flags", &joined, &absolute],
        &[
            "convert", "a.hlsl", "-T", "ps_5_0", "-E", "Main", "-DGAIN=2", "-I", "my inc", "--to",
            "dxbc", "-o", "3",
        ],
    ] {
        assert_eq!(run(PROGRAM, path, arguments), (0, String::new()), "{arguments:?}");
    }
    assert!(read("1").starts_with(b"DXBC") && read("1") == read("2") && read("1") == read("3"));
}

#[cfg(unix)]
#[test]
fn named_fxc_it_writes_a_header_a_listing_and_a_depfile() {
    let folder = folder();
    let path = folder.path();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    std::os::unix::fs::symlink(PROGRAM, path.join("fxc")).unwrap();
    let arguments = [
        "-Tps_2_0",
        "-EMain",
        "-DGAIN",
        "-Imy inc",
        "a.hlsl",
        "-Fh",
        "a.h",
        "-Vn",
        "code",
        "-Fc",
        "a.asm",
        "--depfile",
        "a.d",
    ];
    assert_eq!(run(path.join("fxc"), path, &arguments), (0, String::new()));
    assert!(read("a.h").contains("const BYTE code[]") && read("a.asm").contains("mov oC0"));
    assert_eq!(dxshift::disassemble(read("a.h").as_bytes()).unwrap(), read("a.asm"));
    assert_eq!(read("a.d"), "a.asm a.h: \\\n  a.hlsl \\\n  my\\ inc/Sub/Tint.h\n");
}

#[test]
fn errors_have_the_form_that_build_tools_parse() {
    let folder = folder();
    let (status, messages) = run(
        PROGRAM,
        folder.path(),
        &["fxc", "/Tps_5_0", "/EMain", "/Imy inc", "a.hlsl", "/Fo", "out"],
    );
    assert_eq!(
        (status, messages.lines().next()),
        (1, Some("a.hlsl(3,36): error X3004: undeclared identifier 'GAIN'"))
    );
    assert!(!folder.path().join("out").exists());
    let (status, messages) = run(
        PROGRAM,
        folder.path(),
        &["convert", "a.hlsl", "-Tps_5_0", "-EMain", "-Imy inc", "-oa.spv"],
    );
    assert_eq!(status, 1);
    assert!(
        messages.ends_with(&format!(
            "3 | float4 Main() : SV_Target {{ return GAIN * tint; }}\n  | {}^^^^\n",
            " ".repeat(35)
        )),
        "{messages}"
    );
    assert_eq!(
        run(
            PROGRAM,
            folder.path(),
            &["fxc", "/Tps_5_0", "/EMain", "/DGAIN", "/Imy inc", "a.hlsl", "/Fo", "a.hlsl"]
        )
        .0,
        1
    );
}

#[test]
fn several_inputs_are_one_source_and_paths_may_have_backslashes() {
    let folder = folder();
    let path = folder.path();
    fs::write(path.join("my inc/gain.hlsl"), "#define GAIN 2").unwrap();
    let common = ["fxc", "/T", "ps_5_0", "/E", "Main", "/I", ".\\my inc"];
    let both = ["/Fo", "my inc\\both", "/Fdmy inc\\both.pdb", "my inc\\gain.hlsl", ".\\a.hlsl"];
    for rest in [&both[..], &["/Fo", "one", "/DGAIN=2", "a.hlsl"]] {
        assert_eq!(run(PROGRAM, path, &[&common, rest].concat()), (0, String::new()));
    }
    assert_eq!(fs::read(path.join("my inc/both")).unwrap(), fs::read(path.join("one")).unwrap());
    assert!(path.join("my inc/both.pdb").exists());
}

#[test]
fn private_data_goes_in_and_comes_out() {
    let folder = folder();
    let path = folder.path();
    fs::write(path.join("b.hlsl"), "float4 main() : SV_Target { return 1; }").unwrap();
    fs::write(path.join("secret"), "12345678").unwrap();
    let call = |line: &str| run(PROGRAM, path, &line.split(' ').collect::<Vec<_>>());
    assert_eq!(call("fxc /T ps_5_0 /setprivate secret /Fo with b.hlsl").0, 0);
    assert_eq!(call("fxc /dumpbin /getprivate found with").0, 0);
    assert_eq!(fs::read(path.join("found")).unwrap(), b"12345678");
    assert!(call("fxc /T ps_5_0 /getprivate none b.hlsl").1.contains("has no private data"));
    assert!(call("fxc b.hlsl").1.contains("/T ps_5_0"));
}

#[test]
fn writable_views_follow_a_template() {
    let folder = folder();
    let path = folder.path();
    let source = "RWBuffer<int> a, b, c; [numthreads(1, 1, 1)] void main() { WRITE = 1; }";
    fs::write(path.join("b.hlsl"), source).unwrap();
    let call = |line: &str| run(PROGRAM, path, &line.split(' ').collect::<Vec<_>>());
    assert_eq!(call("fxc /T cs_5_0 /DWRITE=a[0]=b[0] /Fo template b.hlsl").0, 0);
    assert_eq!(call("fxc /T cs_5_0 /DWRITE=b[0]=c[0] /mergeUAVs template /Fo out b.hlsl").0, 0);
    let merged = dxshift::reflect(&fs::read(path.join("out")).unwrap(), &Default::default());
    let resources = merged.unwrap().interface.resources;
    let registers: Vec<_> =
        resources.iter().map(|it| format!("{} {}", it.name, it.register)).collect();
    assert_eq!(registers, ["b u1", "c u2"]);
    let (status, said) = call("fxc /T cs_5_0 /DWRITE=c[0] /matchUAVs template /Fo out b.hlsl");
    assert!(status == 1 && said.contains("'c' is not in the shader"), "{said}");
}
