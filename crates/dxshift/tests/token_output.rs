//! DXBC and Direct3D 9 output through the public API. `cargo xtask conformance` validates and runs
//! it.

mod common;

use dxshift::{Checksum, ErrorKind, Format, Interface, Options, Translator};
use proptest::prelude::*;

fn compile(hlsl: &str, profile: &str) -> dxshift::Result<String> {
    let mut options = Options::default();
    (options.from, options.profile) = (Some(Format::Hlsl), Some(profile.parse()?));
    let format = if options.profile.is_some_and(|it| it.model.major < 4) {
        Format::D3dbc
    } else {
        Format::Dxbc
    };
    dxshift::disassemble(&dxshift::translate(hlsl.as_bytes(), format, &options)?.bytes)
}

/// The instructions of a listing, without the declarations.
fn mnemonics(listing: &str) -> Vec<&str> {
    let words = listing.lines().filter_map(|line| line.split_whitespace().next());
    words
        .filter(|word| {
            !["//", "dcl", "def", "ps_", "vs_"].iter().any(|start| word.starts_with(start))
        })
        .collect()
}

/// Model 4 has no names of types, and which lanes are read may differ.
fn comparable(mut interface: Interface) -> Interface {
    fn forget_names(members: &mut [dxshift::Member]) {
        for member in members {
            member.ty.name = None;
            forget_names(&mut member.ty.members);
        }
    }
    interface.model = Default::default();
    interface
        .inputs
        .iter_mut()
        .chain(&mut interface.outputs)
        .chain(&mut interface.patch)
        .for_each(|it| it.used = 0);
    interface.inputs.retain(|input| input.register.is_some());
    interface.resources.sort_by_key(|resource| resource.register);
    for resource in &mut interface.resources {
        resource.layout.iter_mut().for_each(|layout| forget_names(&mut layout.members));
        resource.size *= u32::from(resource.kind != dxshift::ResourceKind::ConstantBuffer);
    }
    interface
}

#[test]
fn bytecode_keeps_the_interface_that_fxc_gave_it() {
    let options = Options::default();
    for format in [Format::Dxbc, Format::D3dbc] {
        for (name, input) in common::fixtures(format.extension()) {
            let output = dxshift::translate(&input, format, &options).unwrap().bytes;
            let [before, after] =
                [&input, &output].map(|bytes| dxshift::reflect(bytes, &options).unwrap());
            assert_eq!(
                after.checksum,
                (format == Format::Dxbc).then_some(Checksum::Correct),
                "{name}"
            );
            assert_eq!(comparable(after.interface), comparable(before.interface), "{name}");
        }
    }
}

#[test]
fn modifiers_products_and_scalars_fold_into_few_instructions() {
    let hlsl = "float4 k; float2 main(float4 v : TEXCOORD) : SV_Target {
        return float2(saturate(-abs(v.x) * k.y + v.z), saturate(-abs(v.w) * k.x + v.y)); }";
    let listing = compile(hlsl, "ps_5_0").unwrap();
    assert_eq!(mnemonics(&listing), ["mad_sat", "ret"], "{listing}");
}

#[test]
fn a_loop_with_a_known_count_has_no_test() {
    let hlsl = "float4 main(float4 v : TEXCOORD) : COLOR { [loop] for (int i = 0; i < 20; ++i) v *= v; return v; }";
    let listing = compile(hlsl, "ps_3_0").unwrap();
    assert!(listing.contains("defi i0, 20, 0, 0, 0") && !listing.contains("break"), "{listing}");
}

#[test]
fn what_a_profile_lacks_is_named() {
    let dependent = "sampler s; float4 main(float4 v : TEXCOORD) : COLOR {
        for (int i = 0; i < 5; ++i) v = tex2D(s, v.xy); return v; }";
    let long = "float4 main(float4 v : TEXCOORD) : COLOR { for (int i = 0; i < 70; ++i) v = v * v + 0.5; return v; }";
    for (hlsl, fits, small, cause) in [
        (dependent, "ps_2_a", "ps_2_0", "depend on one another"),
        (long, "ps_2_b", "ps_2_0", "arithmetic slots; ps_2_0 has 64"),
        (
            "float4 main(float4 v : COLOR) : COLOR { return frac(v); }",
            "ps_2_0",
            "ps_1_4",
            "no instruction frc",
        ),
    ] {
        assert!(compile(hlsl, fits).is_ok(), "{fits}");
        let error = compile(hlsl, small).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let (mut options, input) = (Options::default(), include_bytes!("../examples/tint.dxbc"));
    options.profile = "vs_5_0".parse().ok();
    assert_eq!(
        dxshift::translate(input, Format::Dxbc, &options).unwrap_err().kind(),
        ErrorKind::Options
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// Whatever is written can be read again.
    #[test]
    fn damaged_files_give_readable_output_or_an_error(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let (mut options, mut translator) = (Options::default(), Translator::new());
        options.ignore_checksum = true;
        for (name, mut input) in [common::fixtures("dxbc"), common::fixtures("d3dbc")].concat() {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut input) = *byte);
            for format in [Format::Dxbc, Format::D3dbc] {
                let Ok(output) = translator.translate(&input, format, &options) else { continue };
                let again = dxshift::translate(&output.bytes, Format::Ir, &Options::default());
                prop_assert!(again.is_ok(), "{name} as {format}: {again:?}");
            }
        }
    }
}

/// Direct3D 11 refuses an integer instruction on a `min16f` operand, and a float one on a `min16i`
/// operand. Each list is what FXC makes.
#[test]
fn minimum_precision_changes_its_type_only_through_a_move() {
    let cases: [(&str, &str, &str, &[&str]); 8] = [
        ("float", "min16float", "asint((float)x)", &["mov", "itof"]),
        ("uint", "min16float", "asuint((float)x) & 0x7fffffff", &["mov", "and"]),
        ("min16float", "int", "asfloat(x + 1)", &["iadd", "mov"]),
        ("min16int", "float", "asint(x + x)", &["add", "mov"]),
        ("min16int", "min16float", "asint((float)x)", &["mov", "mov"]),
        ("min16float", "min16int", "x", &["itof"]),
        ("uint", "min16float", "f32tof16(x)", &["f32tof16"]),
        ("float", "min16int", "sqrt(asfloat((int)x))", &["mov", "sqrt"]),
    ];
    let mut options = Options::default();
    options.from = Some(Format::Hlsl);
    options.profile = Some("ps_5_0".parse().unwrap());
    for (output, input, result, expected) in cases {
        let source = format!(
            "{output} main(nointerpolation {input} x : A) : SV_Target {{ return {result}; }}"
        );
        let listing = common::text(source.as_bytes(), Format::Dxbc, &options).unwrap();
        assert_eq!(mnemonics(&listing), [expected, &["ret"]].concat(), "{listing}");
    }
}
