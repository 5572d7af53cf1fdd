//! Slices, uses and traces through the public API. The expected numbers are worked out from the
//! listings.

mod common;

use dxshift::cpu::{self, Machine, Resources, Storage, Trace};
use dxshift::slice::{self, Cut, Slice, Transform};
use dxshift::{ErrorKind, Format, Options, Stage};
use proptest::prelude::*;

const EXAMPLE: &str = "ps_3_0 \n mov r0, c0 \n mul r0, r0, c1 \n add oC0, r0, c2";
const CONSTANTS: [f32; 12] = [2.0, 3.0, 4.0, 5.0, 3.0, 3.0, 3.0, 3.0, 1.0, 1.0, 1.0, 1.0];
const BYTECODES: [Format; 3] = [Format::D3dbc, Format::Dxbc, Format::Dxil];

fn assembled(listing: &str) -> Vec<u8> {
    dxshift::assemble(listing.as_bytes(), None).unwrap()
}

fn hlsl(profile: &str) -> Options {
    let mut options = Options::default();
    (options.from, options.profile) = (Some(Format::Hlsl), Some(profile.parse().unwrap()));
    options
}

fn cut_out(shader: &[u8], transform: Transform, to: Format) -> dxshift::Result<Vec<u8>> {
    Ok(slice::slice(shader, &Slice::new(transform), to, &Options::default())?.bytes)
}

fn constants() -> Resources {
    let mut resources = Resources::default();
    resources
        .storage
        .insert("b0".parse().unwrap(), Storage::buffer(&CONSTANTS.map(f32::to_bits), 4).into());
    resources
}

/// The first output of a pixel shader, all of whose inputs are `input`.
fn colour(shader: &[u8], input: [f32; 4]) -> Option<[f32; 4]> {
    let program = cpu::program(shader, &Options::default()).unwrap();
    let picture =
        cpu::bake(&program, &constants(), [1, 1], 0, |_, _| input.map(f32::to_bits)).unwrap();
    picture[0].map(|words| words.map(f32::from_bits))
}

#[test]
fn projects_and_replaces_three_swizzled_lanes() {
    let (shader, cut) = (assembled(EXAMPLE), Cut::new("r0.zxy").after("mul"));
    for to in BYTECODES {
        let projected = cut_out(&shader, Transform::Project(cut.clone()), to).unwrap();
        assert_eq!(colour(&projected, [0.0; 4]), Some([12.0, 6.0, 9.0, 1.0]), "{to}");
        let replaced = cut_out(&shader, Transform::Replace(cut.clone()), to).unwrap();
        assert_eq!(
            colour(&replaced, [10.0, 20.0, 30.0, 0.0]),
            Some([21.0, 31.0, 11.0, 16.0]),
            "{to}"
        );
    }
}

#[test]
fn every_writer_takes_a_slice_and_records_its_derivation() {
    use Format::*;
    // The hash is what md5sum prints for these bytes.
    let record = "dxshift slice of md5 0bedf112cce64d17a93304a7df1db69f: project r0.zxy after line 3 (mul r0, r0, c1)";
    for to in [D3dbc, Dxbc, Dxil, Spirv, Wgsl, Msl, Glsl, Hlsl, Ir] {
        let output =
            cut_out(&assembled(EXAMPLE), Transform::Project(Cut::new("r0.zxy").after(3)), to)
                .unwrap();
        assert_eq!(slice::derivation(&output).as_deref(), Some(record), "{to}");
    }
    assert_eq!(slice::derivation(&assembled(EXAMPLE)), None);
}

#[test]
fn a_wrong_cut_is_an_error_that_names_the_cause() {
    let pair = "ps_1_1 \n mov r1.xy, c0 \n mov r0.xyz, c0 \n + mov r0.w, c1 \n mov r0, r0";
    for (listing, cut, message) in [
        (pair, Cut::new("r1.xz").after(2), "r1.z is not written before the cut"),
        (pair, Cut::new("r0.x").after(3), "co-issued"),
        (pair, Cut::new("r0.x").after("mov r0"), "3 instructions start with"),
        (EXAMPLE, Cut::new("r0").after(1), "line 1 of the listing is no instruction"),
        (EXAMPLE, Cut::new("r0").after("sub"), "no instruction of the listing"),
        (EXAMPLE, Cut::new("r7").after(2), "r7 is no temporary"),
        (EXAMPLE, Cut::new("r0.xq").after(2), "are not lanes"),
        (EXAMPLE, Cut::new("r0,r0.x").after(2), "at most four lanes"),
        (EXAMPLE, Cut::new("r0"), "needs the instruction"),
    ] {
        let error =
            cut_out(&assembled(listing), Transform::Project(cut), Format::Spirv).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Options && error.to_string().contains(message),
            "{error}"
        );
    }
}

#[test]
fn only_earlier_discards_stay_and_a_cut_in_a_loop_is_met_first_or_each_time() {
    let shader = assembled(
        "ps_3_0 \n defi i0, 3, 0, 0, 0 \n dcl_texcoord v0 \n mov r0, v0.x \n texkill r0 \n mov r1, c0 \n mov r2, c2
        rep i0 \n add r1, r1, r2 \n if_gt r1.x, v0.y \n mul r3, r1, c1 \n endif \n mov r0, v0.z \n texkill r0 \n endrep
        mov r0, v0.w \n texkill r0 \n mov oC0, r1",
    );
    for to in BYTECODES {
        let projected =
            cut_out(&shader, Transform::Project(Cut::new("r3.xy").after("mul")), to).unwrap();
        assert_eq!(colour(&projected, [1.0, 0.0, -1.0, -1.0]), Some([9.0, 12.0, 0.0, 1.0]), "{to}");
        assert_eq!(colour(&projected, [1.0, 3.5, 1.0, -1.0]), Some([12.0, 15.0, 0.0, 1.0]), "{to}");
        for discarded in [[-1.0, 0.0, 1.0, 1.0], [1.0, 3.5, -1.0, 1.0], [1.0, 9.0, 1.0, 1.0]] {
            assert_eq!(colour(&projected, discarded), None, "{to}");
        }
        // The loop itself never writes r2.
        let replaced =
            cut_out(&shader, Transform::Replace(Cut::new("r2.x").after("add")), to).unwrap();
        assert_eq!(colour(&replaced, [10.0; 4]), Some([23.0, 6.0, 7.0, 8.0]), "{to}");
    }
}

const VERTEX: &[u8] = b"float4 offset, scale, bias; Texture2D height;
    void main(float4 p : POSITION, float4 n : NORMAL, out float4 position : SV_Position, out float4 shade : TEXCOORD3) {
        position = n + height.Load(0);
        [loop] for (int i = 0; i < bias.w; i++) position *= bias;
        shade = float4(p.yx * scale.xy, position.z, 7);
        [branch] if (offset.y > p.w) shade.x += 1;
    }";

#[test]
fn keeps_what_reaches_some_lanes_and_bakes_a_vertex_shader() {
    let mut chosen = Slice::new(Transform::Keep(vec!["TEXCOORD3.xy".into()]));
    chosen.as_pixel = true;
    for to in BYTECODES {
        let source = dxshift::translate(VERTEX, Format::Dxbc, &hlsl("vs_5_0")).unwrap().bytes;
        let kept = slice::slice(&source, &chosen, to, &Options::default()).unwrap().bytes;
        assert_eq!(colour(&kept, [1.0, 2.0, 0.0, 0.0]), Some([7.0, 3.0, 0.0, 1.0]), "{to}");
        let interface = dxshift::reflect(&kept, &Options::default()).unwrap().interface;
        assert_eq!(
            (interface.stage, interface.inputs.len(), interface.resources.len()),
            (Stage::Pixel, 1, 1),
            "{to}"
        );
        assert!(!dxshift::disassemble(&kept).unwrap().contains("loop"));
        assert!(slice::derivation(&kept).unwrap().ends_with("with POSITION0 as TEXCOORD0"));
    }
}

#[test]
fn tells_what_reaches_each_output_through_branches_and_loops() {
    let uses = slice::uses(VERTEX, &hlsl("vs_5_0")).unwrap();
    let row = |it: &slice::Uses| {
        format!("{}: {:?} {:?} {:?}", it.result, it.inputs, it.constants, it.resources)
    };
    let expected = [
        r#"SV_Position0: ["NORMAL0.xyzw"] ["bias"] ["height (t0)"]"#,
        r#"TEXCOORD3: ["POSITION0.xyw", "NORMAL0.z"] ["offset", "scale", "bias"] ["height (t0)"]"#,
    ];
    assert_eq!(uses.iter().map(row).collect::<Vec<_>>(), expected);
}

fn trace(shader: &[u8], options: &Options) -> String {
    let ((program, mut trace), resources) = (Trace::of(shader, options).unwrap(), constants());
    Machine::new(&program, &resources, 4)
        .unwrap()
        .run(&[false], Some(&mut |step| trace.add(step)))
        .unwrap();
    trace.text().into()
}

#[test]
fn a_trace_shows_each_instruction_or_line_with_its_values() {
    let expected = "    2 | mov r0, c0  =>  2.0, 3.0, 4.0, 5.0
    3 | mul r0, r0, c1  =>  6.0, 9.0, 12.0, 15.0
    4 | add oC0, r0, c2  =>  7.0, 10.0, 13.0, 16.0\n";
    assert_eq!(trace(&assembled(EXAMPLE), &Options::default()), expected);
    let source = b"float4 a, b;\nfloat4 main() : SV_Target {\n  float4 product = a * b;\n  return -product;\n}";
    let text = trace(source, &hlsl("ps_5_0"));
    assert!(
        text.contains("    3 | float4 product = a * b;\n")
            && text.contains("fmul 6.0, 9.0, 12.0, 15.0\n    4 | "),
        "{text}"
    );
    let mut wgsl = Options::default();
    wgsl.from = Some(Format::Wgsl);
    let source = b"\xef\xbb\xbf@group(0) @binding(0) var<uniform> a: vec4f;\r\n@fragment fn main() -> @location(0) vec4f {\r\n let b = a * a;\r\n return b; }";
    let text = trace(source, &wgsl);
    assert!(
        text.contains("    3 | let b = a * a;\n")
            && text.contains("fmul 4.0, 9.0, 16.0, 25.0\n    4 | "),
        "{text}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: prop::test_runner::RngSeed::Fixed(10), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_cut_of_a_fixture_gives_a_shader_or_an_error(file: prop::sample::Index, line: prop::sample::Index, number in 0..40, projects: bool) {
        let fixtures: Vec<_> = BYTECODES.iter().flat_map(|format| common::fixtures(format.extension())).collect();
        let shader = &file.get(&fixtures).1;
        let format = Format::detect(shader).unwrap();
        let lanes = if format == Format::Dxil { format!("%{number}") } else { format!("r{}.yx", number % 3) };
        let cut = Cut::new(lanes).after(1 + line.index(dxshift::disassemble(shader).unwrap().lines().count()));
        if let Ok(sliced) = cut_out(shader, if projects { Transform::Project(cut) } else { Transform::Replace(cut) }, format) {
            prop_assert!(slice::uses(&sliced, &Options::default()).is_ok());
        }
    }
}
