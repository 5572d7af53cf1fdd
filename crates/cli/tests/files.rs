//! What a call does to the files around it.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

const SHADER: &[u8] = include_bytes!("../../dxshift/examples/tint.dxbc");

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dxshift"));
    command.args(arguments.split(' ')).current_dir(folder);
    command
}

/// The exit status and standard error.
fn run(folder: &Path, arguments: &str) -> (i32, String) {
    let output = command(folder, arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [("a.dxbc", SHADER)].iter().chain(files) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

#[test]
fn standard_output_by_its_path_is_appended_to() {
    let folder = folder_with(&[("log", b"earlier\n")]);
    let log = File::options().append(true).open(folder.path().join("log")).unwrap();
    let status = command(folder.as_ref(), "convert a.dxbc --to hlsl -o /dev/stdout")
        .stdout(Stdio::from(log))
        .status();
    assert!(status.unwrap().success());
    assert!(
        fs::read_to_string(folder.path().join("log")).unwrap().starts_with("earlier\n// -T ps_5_0")
    );
}

#[test]
fn no_output_replaces_a_file_that_the_call_reads() {
    let files: [(&str, &[u8]); 6] = [
        ("other.dxbc", include_bytes!("../../../tests/golden/clip-distances.dxbc")),
        ("map.toml", b"combine-samplers = true"),
        ("flags", b"/T ps_4_0 a.hlsl"),
        ("a.hlsl", b"#include \"a.h\"\nfloat4 main() : SV_Target { return ONE; }"),
        ("a.h", b"#define ONE 1"),
        ("a.png", include_bytes!("../../../docs/example/albedo.png")),
    ];
    let folder = folder_with(&files);
    for call in [
        "convert a.dxbc --link other.dxbc --to spirv -o other.dxbc",
        "convert a.dxbc --bindings map.toml --to spirv -o ./map.toml",
        "convert a.hlsl -T ps_4_0 --to dxbc -o a.h",
        "convert a.hlsl -T ps_4_0 -o b.dxbc --depfile a.h",
        "convert a.hlsl -T ps_4_0 -o b.dxbc --depfile b.dxbc",
        "run a.dxbc --texture albedo=a.png -o a.png --size 2x2",
        "fxc @flags /Fo flags",
        "fxc @flags /D ONE=( /E none /Fe a.h",
        "fxc @flags /Fo c.bin /Fc c.bin",
    ] {
        let (status, errors) = run(folder.as_ref(), call);
        assert!(status != 0 && errors.contains("output"), "{call}: {errors}");
    }
    for (name, content) in files {
        assert_eq!(fs::read(folder.path().join(name)).unwrap(), content, "{name}");
    }
}

#[test]
fn no_output_replaces_the_file_behind_standard_input() {
    let folder = folder_with(&[]);
    let path = folder.path().join("a.dxbc");
    let mut convert = command(folder.as_ref(), "convert - --to hlsl -o a.dxbc");
    let output = convert.stdin(File::open(&path).unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(fs::read(path).unwrap(), SHADER);
}

#[test]
fn two_entry_points_do_not_share_a_file() {
    let source =
        "@compute @workgroup_size(1) fn a_b() {} @compute @workgroup_size(2) fn a\u{b7}b() {}";
    let folder = folder_with(&[("a.wgsl", source.as_bytes())]);
    let (status, errors) = run(folder.as_ref(), "convert a.wgsl -o a.spv");
    assert!(status == 1 && errors.contains("another output"), "{errors}");
}

#[test]
fn a_replaced_file_keeps_its_mode_and_its_links() {
    let folder = folder_with(&[("secret.spv", b"old"), ("locked.spv", b"old")]);
    let path = |name| folder.path().join(name);
    fs::set_permissions(path("secret.spv"), Permissions::from_mode(0o600)).unwrap();
    fs::set_permissions(path("locked.spv"), Permissions::from_mode(0o444)).unwrap();
    std::os::unix::fs::symlink("new.spv", path("link.spv")).unwrap();

    assert_eq!(run(folder.as_ref(), "convert a.dxbc -o secret.spv").0, 0);
    assert_eq!(fs::metadata(path("secret.spv")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(run(folder.as_ref(), "convert a.dxbc -o locked.spv").1.contains("read-only"));
    assert_eq!(fs::read(path("locked.spv")).unwrap(), b"old");
    assert_eq!(run(folder.as_ref(), "convert a.dxbc -o link.spv").0, 0);
    assert!(path("link.spv").is_symlink() && path("new.spv").is_file());
}

/// The escapes are those that GNU Make 4.3 reads back.
#[test]
fn a_depfile_escapes_what_make_would_take_for_syntax() {
    let source = b"#include \"a=b;c|d.h\"\nfloat4 main() : SV_Target { return 0; }";
    let folder = folder_with(&[("a.hlsl", source), ("a=b;c|d.h", b"")]);
    assert_eq!(run(folder.as_ref(), "convert a.hlsl -T ps_4_0 -o 5%.dxbc --depfile a.d").0, 0);
    let rule = fs::read_to_string(folder.path().join("a.d")).unwrap();
    assert_eq!(rule, [r"5\%.dxbc: \", r"  a.hlsl \", r"  a\=b\\\;c\|d.h", ""].join("\n"));
}

#[test]
fn a_flag_without_an_effect_is_a_wrong_call() {
    let folder = folder_with(&[("a.wgsl", b"@compute @workgroup_size(1) fn main() {}")]);
    for (call, flag) in [
        ("convert a.dxbc -o a.dxil --vulkan 1.1", "--vulkan"),
        ("convert a.dxbc -o a.wgsl --push-constants b0", "--push-constants"),
        ("convert a.dxbc -o a.spv -T ps_5_0", "-T"),
        ("convert a.dxbc -o a.spv --skip-bounds-checks", "--skip-bounds-checks"),
        ("inspect a.wgsl -D GAIN", "-D"),
        ("convert a.dxbc -o a.spv --from wgsl", "--from"),
        ("convert a.dxbc -o a.spv --bind t0=0:5 --bind t0=0:6", "--bind of t0"),
        ("convert a.dxbc a.wgsl -o out --to spirv --float-mode fast", "--float-mode"),
    ] {
        let (status, errors) = run(folder.as_ref(), call);
        assert!(
            status == 2 && errors.contains(&format!("{flag} has no effect")),
            "{call}: {errors}"
        );
    }
    assert_eq!(
        run(folder.as_ref(), "convert a.dxbc a.wgsl -o out --to spirv --skip-bounds-checks").0,
        0
    );
}

#[test]
fn a_picture_that_is_too_large_is_refused() {
    let (status, errors) = run(folder_with(&[]).as_ref(), "run a.dxbc -o a.exr --size 16384x16384");
    assert!(status == 1 && errors.contains("pixels"), "{errors}");
}

/// FXC has 128 `t` registers and 14 `b` registers before 5.1.
#[test]
fn hlsl_is_written_for_a_model_that_has_the_moved_registers() {
    let folder = folder_with(&[]);
    for (bind, profile) in [("t0=0:127", "ps_5_0"), ("t0=0:128", "ps_5_1"), ("b0=0:14", "ps_5_1")] {
        assert_eq!(run(folder.as_ref(), &format!("convert a.dxbc -o a.hlsl --bind {bind}")).0, 0);
        let written = fs::read_to_string(folder.path().join("a.hlsl")).unwrap();
        assert!(written.starts_with(&format!("// -T {profile}")), "{bind}: {written}");
    }
}
