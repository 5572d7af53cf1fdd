//! DXIL input through the public API. `cargo xtask conformance` checks the same fixtures with
//! outside tools.

mod common;

use dxshift::{ErrorKind, Format, Options, Translator};
use dxshift_container::{Container, assemble};
use proptest::prelude::*;

fn fixture(name: &str) -> Vec<u8> {
    common::fixtures("dxil").into_iter().find(|(known, _)| known == name).unwrap().1
}

/// The expected numbers are those of `dxc -dumpbin`.
#[test]
fn layouts_follow_the_rules_of_their_buffers() {
    let reflection = dxshift::reflect(&fixture("compaction"), &Options::default()).unwrap();
    let layout = |name: &str| {
        reflection
            .interface
            .resources
            .iter()
            .find(|resource| resource.name == name)
            .unwrap()
            .layout
            .clone()
            .unwrap()
    };
    let offsets = |members: &[dxshift::Member]| {
        members.iter().map(|member| member.offset).collect::<Vec<_>>()
    };
    let (limits, items) = (layout("Limits"), layout("items"));
    assert_eq!((limits.size, offsets(&limits.members)), (120, vec![0, 48, 64]));
    assert_eq!(limits.members[0].ty.to_string(), "float4x3");
    assert_eq!((limits.members[2].ty.elements, limits.members[2].size), (2, 56));
    assert_eq!((items.size, offsets(&items.members[0].ty.members)), (24, vec![0, 12, 16]));
}

#[test]
fn a_debug_build_gives_up_its_source() {
    let sources = dxshift::reflect(&fixture("ribbon"), &Options::default()).unwrap().sources;
    assert_eq!(sources.len(), 1);
    assert_eq!(sources[0].text, include_str!("../../../tests/fixtures/ribbon.hlsl"));
}

#[test]
fn a_stripped_and_unsigned_file_translates_the_same() {
    for (_, input) in common::fixtures("dxil") {
        let container = Container::parse(&input).unwrap();
        let kept = container.parts().filter(|part| ![b"STAT", b"ILDB"].contains(&&part.tag.0));
        let mut stripped = assemble(&kept.map(|part| (part.tag, part.data)).collect::<Vec<_>>());
        stripped[4..20].fill(0);
        let [whole, bare] = [&input, &stripped]
            .map(|it| dxshift::translate(it, Format::Spirv, &Options::default()));
        assert_eq!(whole.unwrap(), bare.unwrap());
        let [whole, bare] = [&input, &stripped]
            .map(|it| dxshift::reflect(it, &Options::default()).unwrap().interface);
        assert_eq!((whole.inputs, whole.resources.len()), (bare.inputs, bare.resources.len()));
    }
}

#[test]
fn a_library_is_refused_by_name() {
    let (mut input, mut options) = (fixture("decal"), Options::default());
    let kind = Container::parse(&input).unwrap().find(&[b"DXIL"]).unwrap().offset + 2;
    (input[kind], options.ignore_checksum) = (dxshift::Stage::Library as u8, true);
    let error = dxshift::translate(&input, Format::Spirv, &options).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.message().contains("library"),
        "{error}"
    );
    assert!(dxshift::disassemble(&input).unwrap().contains("define void @main()"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Debug builds verify the IR of whatever is accepted.
    #[test]
    fn damaged_files_give_output_or_a_placed_error(flips in prop::collection::vec((any::<prop::sample::Index>(), 0..8), 1..3)) {
        let (mut translator, mut options) = (Translator::new(), Options::default());
        options.ignore_checksum = true;
        for (_, clean) in common::fixtures("dxil") {
            let mut input = clean.clone();
            flips.iter().for_each(|(place, bit)| input[place.index(clean.len())] ^= 1_u8 << bit);
            let errors = [translator.translate(&input, Format::Spirv, &options).err(), dxshift::disassemble(&input).err(), dxshift::reflect(&input, &options).err()];
            for error in errors.into_iter().flatten() {
                prop_assert!(error.offset().unwrap_or(0) <= input.len() && !error.to_string().contains('\n'), "{error}");
            }
            // The translator remembers nothing of it.
            let fresh = dxshift::translate(&clean, Format::Spirv, &options).unwrap();
            prop_assert_eq!(translator.translate(&clean, Format::Spirv, &options).unwrap(), &fresh);
        }
    }
}

/// A wrong mark lets a device compute a 32-bit number with 16 bits.
#[test]
fn only_what_has_minimum_precision_is_marked() {
    let input = std::fs::read(common::in_tests("cases/min16-arithmetic.dxil")).unwrap();
    let ir = common::text(&input, Format::Ir, &Options::default()).unwrap();
    let marks = |op: &str| {
        let lines = ir.lines().filter(|line| line.contains(&format!("= {op}")));
        let (marked, plain): (Vec<_>, Vec<_>) = lines.partition(|it| it.contains("min_precision"));
        (marked.len(), plain.len())
    };
    assert_eq!(marks("sample"), (1, 1), "{ir}");
    for op in ["dot", "select", "flt", "imul"] {
        assert_eq!(marks(op), (1, 0), "{op}\n{ir}");
    }
    for op in ["and", "float_to_uint"] {
        assert!(matches!(marks(op), (0, 1..)), "{op}\n{ir}");
    }
    assert_eq!(marks("fmul").1, 1, "{ir}");
}
