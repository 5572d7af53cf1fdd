//! Direct3D 9 input. `tests/shaders` executes it; these tests need no device.

mod common;

use dxshift::{AlphaTest, ErrorKind, Fog, Format, Options, Parameter, ResourceKind, Side};
use proptest::prelude::*;

const PS_3_0: u32 = 0xffff_0300;
const END: u32 = 0xffff;

fn fixture(name: &str) -> Vec<u8> {
    common::fixtures("d3dbc").into_iter().find(|(found, _)| found == name).unwrap().1
}

fn bytes(tokens: &[u32]) -> Vec<u8> {
    tokens.iter().flat_map(|token| token.to_le_bytes()).collect()
}

fn locations(input: &[u8], side: Side, options: &Options) -> Vec<u32> {
    let placements = dxshift::translate(input, Format::Spirv, options).unwrap().placements.varyings;
    let mut locations: Vec<_> =
        placements.iter().filter(|at| at.side == side).map(|at| at.location).collect();
    locations.sort_unstable();
    locations
}

#[test]
fn reflection_has_the_constant_table() {
    let resources =
        dxshift::reflect(&fixture("lights"), &Options::default()).unwrap().interface.resources;
    let floats = &resources[0].layout.as_ref().unwrap().members;
    let member = |name| floats.iter().find(|member| member.name == name).unwrap();
    assert_eq!(member("ambient").default, Some([0.25, 0.5, 0.75, 1.0].map(f32::to_bits).to_vec()));
    let lights = &member("lights").ty;
    assert_eq!(
        (lights.elements, &*lights.members[1].name, lights.members[1].offset),
        (2, "colour", 16)
    );
    assert!(
        resources
            .iter()
            .any(|texture| texture.name == "sky_texture"
                && texture.kind == ResourceKind::TextureCube)
    );
}

#[test]
fn the_constant_table_and_trailing_bytes_change_no_code() {
    let mut options = Options::default();
    options.strip_names = true;
    let whole = fixture("bones");
    let table_words = usize::from(u16::from_le_bytes([whole[6], whole[7]]));
    let bare = [&whole[..4], &whole[8 + 4 * table_words..], b"end"].concat();
    assert_eq!(
        dxshift::translate(&bare, Format::Spirv, &options),
        dxshift::translate(&whole, Format::Spirv, &options)
    );
}

#[test]
fn stages_meet_at_fixed_or_compact_locations() {
    let (vertex, pixel, mut options) = (fixture("bones"), fixture("lights"), Options::default());
    assert_eq!(locations(&vertex, Side::Output, &options), Vec::from_iter(0..=10));
    assert_eq!(locations(&pixel, Side::Input, &options), [0, 11]);
    for (input, other, side) in [(&vertex, &pixel, Side::Output), (&pixel, &vertex, Side::Input)] {
        options.link = Some(dxshift::reflect(other, &options).unwrap().interface);
        assert_eq!(locations(input, side, &options), [0, 1]);
    }
}

#[test]
fn a_direct3d_8_vertex_shader_needs_no_declarations() {
    let input =
        bytes(&[0xfffe_0101, 1, 0xc00f_0000, 0x90e4_0000, 1, 0xe00f_0000, 0x90e4_0008, END]);
    let inputs = dxshift::reflect(&input, &Options::default()).unwrap().interface.inputs;
    let found: Vec<_> = inputs.iter().map(|input| (input.to_string(), input.register)).collect();
    assert_eq!(found, [("POSITION0".into(), Some(0)), ("TEXCOORD1".into(), Some(8))]);
}

#[test]
fn software_constants_fill_a_second_buffer() {
    // vs_3_sw: dcl_position o0, and mov o0, c4100.
    let input = bytes(&[
        0xfffe_03ff,
        0x0200_001f,
        1 << 31,
        0xe00f_0000,
        0x0200_0001,
        0xe00f_0000,
        0xc0e4_0804,
        END,
    ]);
    let descriptors = dxshift::translate(&input, Format::Spirv, &Options::default())
        .unwrap()
        .placements
        .descriptors;
    assert_eq!(descriptors.iter().map(|at| at.register.to_string()).collect::<Vec<_>>(), ["b3"]);
}

#[test]
fn fixed_function_numbers_are_specialization_constants_by_default() {
    let mut options = Options::default();
    options.fixed_function.clip_planes = 0b100;
    let output = dxshift::translate(&fixture("bones"), Format::Spirv, &options).unwrap();
    assert_eq!(output.placements.specialization, [(Parameter::ClipPlane2, 24)]);
}

#[test]
fn errors_name_their_cause_and_byte() {
    let (call, label) = ([0x0100_0019, 0xa0e4_1000], [0x0100_001e, 0xa0e4_1000]);
    let rows = [
        (vec![0xffff_0305, END], ErrorKind::Invalid, 0),
        (vec![PS_3_0, 0], ErrorKind::Truncated, 8),
        (vec![PS_3_0, 0x0010_fffe, END], ErrorKind::Truncated, 4),
        (vec![PS_3_0, 0, 75, END], ErrorKind::Invalid, 8),
        (vec![PS_3_0, 0x0200_0001, 0x800f_0000, 0xf0e4_1800, END], ErrorKind::Invalid, 12),
        (vec![PS_3_0, 0x0200_0001, 0x800f_0000, 0x90e4_0000, END], ErrorKind::Invalid, 4),
        (vec![PS_3_0, 43, END], ErrorKind::Invalid, 4),
        ([&[PS_3_0][..], &call, &label, &call, &[END]].concat(), ErrorKind::Invalid, 20),
    ];
    for (tokens, kind, offset) in rows {
        let error =
            dxshift::translate(&bytes(&tokens), Format::Spirv, &Options::default()).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (kind, Some(offset)), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Debug builds verify the IR of whatever is accepted.
    #[test]
    fn damaged_files_give_output_or_a_placed_error(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let mut options = Options::default();
        let state = &mut options.fixed_function;
        (state.alpha_test, state.fog, state.clip_planes) = (AlphaTest::Dynamic, Some(Fog::Vertex), 0x9f);
        (state.point_size, state.point_sprites, state.half_pixel_offset) = (true, true, true);
        for (_, mut input) in common::fixtures("d3dbc") {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut input) = *byte);
            let errors = [dxshift::translate(&input, Format::Spirv, &options).err(), dxshift::disassemble(&input).err(), dxshift::reflect(&input, &options).err()];
            for error in errors.into_iter().flatten() {
                prop_assert!(error.offset().unwrap_or(0) <= input.len() && !error.to_string().contains('\n'), "{error}");
            }
        }
    }
}
