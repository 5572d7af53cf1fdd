//! DXBC input through the public API. `cargo xtask conformance` checks the same fixtures with
//! outside tools.

mod common;

use dxshift::{DescriptorKind, ErrorKind, Format, Options, Remap, Slot, Translator};
use dxshift_container::{Container, Tag, assemble};
use proptest::prelude::*;

fn fixture(name: &str) -> Vec<u8> {
    common::fixtures("dxbc").into_iter().find(|(known, _)| known == name).unwrap().1
}

/// A pixel shader that is only these tokens, with `dcl_output o0.x` before them.
fn from_tokens(tokens: &[u32]) -> Vec<u8> {
    let header = [0x50, 5 + tokens.len() as u32, 0x0300_0065, 0x0010_2012, 0];
    assemble(&[(
        Tag(*b"SHEX"),
        &header.iter().chain(tokens).flat_map(|token| token.to_le_bytes()).collect::<Vec<_>>(),
    )])
}

fn failure(input: &[u8]) -> dxshift::Error {
    dxshift::translate(input, Format::Spirv, &Options::default()).unwrap_err()
}

#[test]
fn ir_listing_and_reflection_match_their_snapshots() {
    for (name, input) in common::fixtures("dxbc") {
        let ir = dxshift::translate(&input, Format::Ir, &Options::default()).unwrap().bytes;
        let listing = dxshift::disassemble(&input).unwrap();
        insta::assert_snapshot!(name, format!("{listing}\n{}", String::from_utf8(ir).unwrap()));
        let reflection = dxshift::reflect(&input, &Options::default()).unwrap();
        assert_eq!(
            serde_json::from_str::<dxshift::Reflection>(
                &serde_json::to_string(&reflection).unwrap()
            )
            .unwrap(),
            reflection
        );
    }
}

#[test]
fn a_translator_remembers_nothing() {
    let (mut translator, options) = (Translator::new(), Options::default());
    for (_, input) in common::fixtures("dxbc").iter().cycle().take(20) {
        assert!(
            translator
                .translate(&from_tokens(&[0x0100_0030, 0x0100_0015]), Format::Spirv, &options)
                .is_err()
        );
        let fresh = dxshift::translate(input, Format::Spirv, &options).unwrap();
        assert_eq!(translator.translate(input, Format::Spirv, &options).unwrap(), &fresh);
    }
}

#[test]
fn stripping_reflection_changes_only_names() {
    let mut options = Options::default();
    options.strip_names = true;
    for (_, input) in common::fixtures("dxbc") {
        let container = Container::parse(&input).unwrap();
        let kept: Vec<_> = container
            .parts()
            .filter(|part| ![b"RDEF", b"STAT"].contains(&&part.tag.0))
            .map(|part| (part.tag, part.data))
            .collect();
        let [whole, stripped] = [&input, &assemble(&kept)]
            .map(|input| dxshift::translate(input, Format::Spirv, &options).unwrap());
        assert_eq!(whole, stripped);
    }
}

#[test]
fn registers_land_where_the_layout_and_the_remaps_say() {
    let mut options = Options::default();
    options
        .bindings
        .remap
        .push(Remap::new("u1".parse().unwrap(), 3, 5).with_count(2).with_first_element(Some(10)));
    let output = dxshift::translate(&fixture("histogram"), Format::Spirv, &options).unwrap();
    let found: Vec<_> = output
        .placements
        .descriptors
        .iter()
        .map(|at| (at.register.to_string(), at.descriptor, at.slot, at.first_element))
        .collect();
    let expected = [
        ("t0,space1", DescriptorKind::SampledImage, 1, 1, 0),
        ("u0", DescriptorKind::StorageImage, 0, 3, 0),
        ("u1", DescriptorKind::StorageBuffer, 3, 5, 10),
        ("u2", DescriptorKind::StorageBuffer, 3, 5, 11),
        ("counter1", DescriptorKind::StorageBuffer, 0, 36, 0),
    ];
    assert_eq!(
        found,
        expected.map(|(register, kind, set, binding, first)| (
            register.to_owned(),
            kind,
            Slot { set, binding },
            first
        ))
    );
}

#[test]
fn sloppy_bytecode_translates() {
    // An undeclared r7, no signature, code after ret, and no final ret.
    let store = [0x0500_0036, 0x0010_2012, 0, 0x0010_000a, 7];
    let input = from_tokens(
        &[&[0x0500_0036, 0x0010_00f2, 7, 0x4001, 0x4000_0000][..], &store, &[0x0100_003e], &store]
            .concat(),
    );
    let ir = dxshift::translate(&input, Format::Ir, &Options::default()).unwrap().bytes;
    assert!(String::from_utf8(ir).unwrap().ends_with("store_varying output0+0 2.0, _\n  return\n"));
}

#[test]
fn errors_name_their_cause_and_byte() {
    let mut edited = fixture("material");
    edited[200] ^= 1;
    let (call, label) = ([0x0300_0004, 0x0010_a000, 0], [0x0300_002c, 0x0010_a000, 0]);
    let rows = [
        (b"GIF89a".to_vec(), ErrorKind::UnknownFormat, None),
        (fixture("material")[..100].to_vec(), ErrorKind::Truncated, Some(100)),
        (edited, ErrorKind::Checksum, Some(4)),
        (from_tokens(&[0x0100_07ff]), ErrorKind::Invalid, Some(64)),
        (from_tokens(&[0x0100_003a, 0x0100_0002]), ErrorKind::Invalid, Some(68)),
        (from_tokens(&[call, label, call].concat()), ErrorKind::Invalid, Some(88)),
        (
            from_tokens(&[0x0100_0030; 2000]),
            ErrorKind::Limit,
            Some(64 + 4 * dxshift::limits::NESTING),
        ),
    ];
    for (input, kind, offset) in rows {
        let error = failure(&input);
        assert_eq!((error.kind(), error.offset()), (kind, offset), "{error}");
    }
}

#[test]
fn calls_that_double_at_each_level_hit_a_limit() {
    let call = |label| [0x0300_0004, 0x0010_a000, label];
    let subroutine = |label| [[0x0300_002c, 0x0010_a000, label], call(label + 1), call(label + 1)];
    let tokens: Vec<_> = [call(0)]
        .into_iter()
        .chain((0..30).flat_map(subroutine))
        .chain([subroutine(30)[0]])
        .flatten()
        .collect();
    assert_eq!(failure(&from_tokens(&tokens)).kind(), ErrorKind::Limit);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Debug builds verify the IR of whatever is accepted.
    #[test]
    fn damaged_files_give_output_or_a_placed_error(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let mut options = Options::default();
        options.ignore_checksum = true;
        for (_, mut input) in common::fixtures("dxbc") {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut input) = *byte);
            let errors = [dxshift::translate(&input, Format::Spirv, &options).err(), dxshift::disassemble(&input).err(), dxshift::reflect(&input, &options).err()];
            for error in errors.into_iter().flatten() {
                prop_assert!(error.offset().unwrap_or(0) <= input.len() && !error.to_string().contains('\n'), "{error}");
            }
        }
    }
}
