//! `run`, `slice` and `inspect --uses`, as a user meets them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Standard output, or standard error if it fails. Double quotes hold words together.
fn run(folder: &Path, line: &str) -> Result<String, String> {
    let quoted = line.split('"').enumerate();
    let words =
        quoted.flat_map(
            |(at, part)| if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() },
        );
    let output = Command::new(env!("CARGO_BIN_EXE_dxshift"))
        .args(words)
        .current_dir(folder)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn assert_alike(found: &Path, expected: &Path) {
    let [found, expected] = [found, expected].map(|path| image::open(path).unwrap().into_rgba8());
    assert_eq!(found.dimensions(), expected.dimensions());
    assert!(
        found.iter().zip(expected.iter()).all(|(a, b)| a.abs_diff(*b) <= 1),
        "{found:?} is not {expected:?}"
    );
}

#[test]
fn the_worked_example_prints_and_bakes_what_its_page_shows() {
    let folder = tempfile::tempdir().unwrap();
    let page = fs::read_to_string(in_project("docs/cpu.md")).unwrap();
    for name in ["lit.hlsl", "lit.dxbc", "lit.toml"] {
        fs::copy(in_project("docs/example").join(name), folder.path().join(name)).unwrap();
    }
    let example = page.split("## Example").nth(1).unwrap();
    let blocks =
        example.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
    for step in blocks.flat_map(|block| block.split("\n$ dxshift ").skip(1)) {
        let mut lines = step.lines();
        let printed = run(folder.as_ref(), lines.next().unwrap()).unwrap();
        for line in lines.filter(|line| *line != "…") {
            assert!(printed.contains(line), "{line} is not in {printed}");
        }
    }
    for name in ["lit.png", "albedo.png"] {
        assert_alike(&folder.path().join(name), &in_project("docs/example").join(name));
    }
    // The slice is what the source gives if it returns its albedo.
    let source = fs::read_to_string(folder.path().join("lit.hlsl")).unwrap();
    fs::write(
        folder.path().join("edited.hlsl"),
        source.replace("float3 toLamp", "return float4(albedo, 1); float3 toLamp"),
    )
    .unwrap();
    run(
        folder.as_ref(),
        "run edited.hlsl -T ps_5_0 --constant paint=0.8,0.3,0.2 -o edited.png --size 128x128",
    )
    .unwrap();
    assert_alike(&folder.path().join("edited.png"), &folder.path().join("albedo.png"));
}

#[test]
fn a_file_of_values_may_be_saved_in_any_usual_way() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("a.hlsl"),
        "float2 k; float2 main(float2 t : T) : SV_Target { return k * t; }",
    )
    .unwrap();
    let toml = "# größer\n[constants]\nk = [2, 0.5]\n[inputs]\nT = \"3, 5\"\n";
    for (name, text) in [
        ("v.toml", toml),
        ("v.json", "{\n\"constants\": {\"k\": [2, 0.5]},\n\"inputs\": {\"T\": [3, 5]}}\n"),
    ] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let wide = [u16::to_le_bytes, u16::to_be_bytes]
            .map(|order| marked.encode_utf16().flat_map(order).collect());
        for content in [text.into(), marked.into_bytes()].into_iter().chain::<[Vec<u8>; 2]>(wide) {
            fs::write(folder.path().join(name), content).unwrap();
            let printed = run(folder.as_ref(), &format!("run a.hlsl -T ps_5_0 --values {name}"));
            assert_eq!(printed.as_deref(), Ok("SV_Target0 = 6.0, 2.5\n"));
        }
    }
}

#[test]
fn dds_files_read_as_pillow_reads_them() {
    let folder = tempfile::tempdir().unwrap();
    let shader = "Texture2D t; float4 main(float4 p : SV_Position) : SV_Target { return t.Load(int3(p.xy, 0)); }";
    fs::write(folder.path().join("a.hlsl"), shader).unwrap();
    for name in ["dxt1", "dxt3", "dxt5", "bc5", "rgba", "luminance"] {
        let file = fs::read(in_project(&format!("tests/textures/{name}.dds"))).unwrap();
        let bake = |content: &[u8]| {
            fs::write(folder.path().join("t.dds"), content).unwrap();
            run(folder.as_ref(), "run a.hlsl -T ps_5_0 --texture t=t.dds -o t.png --size 6x5")
        };
        bake(&file).unwrap();
        assert_alike(
            &folder.path().join("t.png"),
            &in_project(&format!("tests/textures/{name}.png")),
        );
        assert!(bake(&file[..file.len() - 1]).unwrap_err().contains("t.dds: cannot read"));
    }
}

#[test]
fn a_dds_cube_keeps_its_faces_and_levels() {
    // `DDS_HEADER` for a cube of 2x2 `D3DFMT_R32F` texels with two levels. Each texel holds its
    // number.
    let mut words = [0_u32; 32];
    let fields = [
        (1, 124),
        (2, 0x2_1007),
        (3, 2),
        (4, 2),
        (7, 2),
        (19, 32),
        (20, 4),
        (21, 114),
        (27, 0x40_1008),
        (28, 0xfe00),
    ];
    for (at, word) in fields.into_iter().chain([(0, u32::from_le_bytes(*b"DDS "))]) {
        words[at] = word;
    }
    let file: Vec<_> = words
        .into_iter()
        .chain((0..30).map(|it| (it as f32).to_bits()))
        .flat_map(u32::to_le_bytes)
        .collect();
    let shader = "TextureCube t; SamplerState s; float4 main() : SV_Target {
        return float4(t.SampleLevel(s, float3(0, -1, 0), 1).xy, t.SampleLevel(s, float3(0.5, -0.5, 1), 0).xw); }";
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("t.dds"), file).unwrap();
    fs::write(folder.path().join("a.hlsl"), shader).unwrap();
    let printed = run(folder.as_ref(), "run a.hlsl -T ps_5_0 --texture t=t.dds --filter s=nearest");
    assert_eq!(printed.as_deref(), Ok("SV_Target0 = 19.0, 0.0, 23.0, 1.0\n"));
}

#[test]
fn a_constant_is_stored_as_its_type_is() {
    let folder = tempfile::tempdir().unwrap();
    let source = "min16int k; min16uint u; min16float f; double d; \
                  float4 main() : SV_Target { return float4(k, u, f, d); }";
    std::fs::write(folder.path().join("a.hlsl"), source).unwrap();
    let call = "run a.hlsl -T ps_5_0 --constant k=-3 --constant u=4 --constant f=5";
    // These are the two words of the double 2.
    let printed = run(folder.path(), &format!("{call} --constant d=0x0,0x40000000")).unwrap();
    assert!(printed.contains("-3.0, 4.0, 5.0, 2.0"), "{printed}");
    assert!(run(folder.path(), &format!("{call} --constant d=2")).unwrap_err().contains("in hex"));
}
