//! Assembly, root signatures, saved text and scanning. Expected words are FXC's, or follow
//! Microsoft's headers.

mod common;

use dxshift::container::Parts;
use dxshift::root_signature::{self, RootSignature, Version};
use dxshift::{Format, Options, Scanner};
use proptest::prelude::*;

const TINT: &[u8] = include_bytes!("../examples/tint.dxbc");
const ROOT: &str = "RootFlags(ALLOW_STREAM_OUTPUT), StaticSampler(s0), CBV(b0), \
                    DescriptorTable(SRV(t0)), RootConstants(b1, num32BitConstants = 1)";

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}

fn assemble(text: &str) -> Vec<u8> {
    dxshift::assemble(text.as_bytes(), None).unwrap()
}

fn token_fixtures() -> impl Iterator<Item = (String, Vec<u8>)> {
    common::fixtures("dxbc").into_iter().chain(common::fixtures("d3dbc"))
}

#[test]
fn a_listing_and_its_original_give_the_original() {
    for (name, original) in token_fixtures() {
        let listing = dxshift::disassemble(&original).unwrap();
        assert!(
            dxshift::assemble(listing.as_bytes(), Some(&original)).unwrap() == original,
            "{name}"
        );
        let (alone, Ok(original)) = (assemble(&listing), Parts::of(&original)) else { continue };
        for (tag, data) in Parts::of(&alone).unwrap().iter() {
            assert_eq!(original.get(&tag.0), Some(data), "{name}: {tag}");
        }
    }
}

#[test]
fn hand_edits_are_taken_and_a_stale_count_of_temporaries_is_raised() {
    let clean = "ps_4_0\ndcl_output o0.xyzw\ndcl_temps 8\nadd r7.x, l(1.000000), l(2.000000)\nmov o0.xyzw, r7.xxxx\nret";
    let edited = "\u{feff}PS_4_0 // mine\r\n\tDCL_OUTPUT O0\r\ndcl_temps 1\r\n/* two\r\nlines */\r\nAdd R7.R,l(1),\r\n l(2.f)\r\n\
                  mov o0, r7.xx ; out\r\nret\r\n";
    let wide: Vec<u8> = edited.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(assemble(edited), assemble(clean));
    assert_eq!(dxshift::assemble(&wide, None).unwrap(), assemble(clean));
    assert_eq!(assemble(&clean.replace("dcl_temps 8\n", "")), assemble(clean));
    let hlsl =
        dxshift::translate(clean.as_bytes(), Format::Hlsl, &Options::default()).unwrap().bytes;
    assert!(String::from_utf8(hlsl).unwrap().contains("SV_Target"));
}

#[test]
fn direct3d_9_takes_the_spellings_of_its_reference() {
    let code = assemble("ps.1.4\nTEXLD r2, r1_dz\n+mov_x2_sat r0.a, 1 - r1.g");
    assert_eq!(
        words(&code),
        [
            0xffff_0104,
            0x42,
            0x800f_0002,
            0x89e4_0001,
            0x4000_0001,
            0x8118_0000,
            0x8655_0001,
            0xffff
        ]
    );
    let code = assemble("vs_3_0\n(!p0.y) mov o1.xz, -c[a0.w + 9 - 2]_abs.zy");
    assert_eq!(
        words(&code)[1..6],
        [0x1400_0001, 0xe005_0001, 0xbd55_1000, 0xac56_2007, 0xb0ff_0000]
    );
}

#[test]
fn a_fault_is_placed_at_its_token() {
    let faults = [
        ("ps_4_0\nmov r0.x, q1", "q1"),
        ("ps_4_0\nmov r0.yx, r1", "yx"),
        ("ps_4_0\nif r0.x", "if"),
        ("ps_4_0\nmov r0.x, r1.x, r2.x", ", r2"),
        ("// Input signature:\n// --\n// A 0 xy ? NONE float\nps_4_0", "A 0"),
        ("vs_2_0\nmov r0, c9000", "c9000"),
        ("vs_2_0\nmov r0, t0", "t0"),
        ("vs_2_0\nmov_foo r0, c0", "mov_foo"),
        ("CBV(b0, spaces = 1)", "spaces"),
    ];
    for (text, token) in faults {
        assert_eq!(
            dxshift::assemble(text.as_bytes(), None).unwrap_err().offset(),
            text.find(token),
            "{text}"
        );
    }
}

#[test]
fn root_signatures_are_laid_out_as_fxc_lays_them_out() {
    let signature = RootSignature::compile(ROOT, Some(Version::V1_0)).unwrap();
    let head = [
        1,
        3,
        0x18,
        1,
        0x6c,
        0x40,
        2,
        0,
        0x3c,
        0,
        0,
        0x44,
        1,
        0,
        0x60,
        0,
        0,
        1,
        0x4c,
        0,
        1,
        0,
        0,
        u32::MAX,
        1,
        0,
        1,
    ];
    let sampler = [0x55, 1, 1, 1, 0, 16, 4, 2, 0, 0x7f7f_ffff, 0, 0, 0];
    assert_eq!(words(&signature.to_bytes()), [&head[..], &sampler].concat());
    let newest = signature.clone().converted(Version::V1_2).unwrap();
    assert!(newest.to_string().contains("SRV(t0, flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE)"));
    let container = root_signature::to_container(&newest);
    assert_eq!(assemble(&dxshift::disassemble(&container).unwrap()), container);
    assert_eq!(newest.converted(Version::V1_0).unwrap(), signature);
}

#[test]
fn root_signatures_that_break_a_rule_are_refused() {
    let broken = [
        "CBV(b0), DescriptorTable(CBV(b0), visibility = SHADER_VISIBILITY_PIXEL)",
        "DescriptorTable(SRV(t0), Sampler(s0))",
        "DescriptorTable(SRV(t0, numDescriptors = unbounded), CBV(b0))",
        "UAV(u0, flags = DATA_STATIC | DATA_VOLATILE)",
        "StaticSampler(s0, mipLODBias = 16)",
        "StaticSampler(s0, flags = UINT_BORDER_COLOR)",
    ];
    for text in broken {
        assert!(
            RootSignature::compile(text, Some(Version::V1_1)).unwrap_err().offset().is_some(),
            "{text}"
        );
    }
    let interface = dxshift::reflect(TINT, &Options::default()).unwrap().interface;
    assert!(RootSignature::compile(ROOT, None).unwrap().check_shader(&interface).is_ok());
    assert!(RootSignature::compile("CBV(b0)", None).unwrap().check_shader(&interface).is_err());
}

#[test]
fn hlsl_output_states_an_embedded_root_signature() {
    let mut parts = Parts::of(TINT).unwrap();
    parts.set("RTS0".parse().unwrap(), RootSignature::compile(ROOT, None).unwrap().to_bytes());
    let hlsl =
        dxshift::translate(&parts.to_bytes(), Format::Hlsl, &Options::default()).unwrap().bytes;
    assert!(
        String::from_utf8(hlsl)
            .unwrap()
            .contains("[RootSignature(\n    \"RootFlags(ALLOW_STREAM_OUTPUT), \"\n")
    );
}

#[test]
fn arrays_and_hex_text_give_their_bytes() {
    let list = |show: fn(&u8) -> String, separator| {
        TINT.iter().map(show).collect::<Vec<_>>().join(separator)
    };
    let word_list = |show: fn(&u32) -> String| words(TINT).iter().map(show).collect::<String>();
    let header = format!(
        "#if 0\n{}\n#endif\n\nconst BYTE g_main[] =\n{{\n",
        dxshift::disassemble(TINT).unwrap()
    );
    let saved = [
        format!("{header}{}\n}};\n", list(|byte| format!("{byte:3}"), ",\r\n")),
        format!(
            "const unsigned char a[{}] = {{ {} }};",
            TINT.len(),
            list(|byte| format!("{byte:#04x}"), ", ")
        ),
        format!("byte[] a = {{ {} }};", list(|byte| format!("{}", *byte as i8), ", ")),
        format!(
            "DWORD a[] = {{\n#if 0\nfloat f = {{ 1, 2 }};\n#endif\n{}}};",
            word_list(|it| format!("{it:#x}u, /* 1 */"))
        ),
        word_list(|word| format!("{word:08X}\n")),
        list(|byte| format!("{byte:02x}"), ""),
        list(|byte| format!("{byte:02X}"), " "),
        format!("\"{}\"", list(|byte| format!("\\x{byte:02x}"), "")),
        format!(
            "\"ps_4_0\n{}\"",
            list(
                |byte| [byte >> 4, byte & 15].map(|it| char::from(b'a' + it)).iter().collect(),
                ""
            )
        ),
    ];
    for text in &saved {
        assert!(*dxshift::bytecode(text.as_bytes(), None).unwrap() == *TINT, "{text}");
    }
    let two = saved[0].clone() + &saved[1];
    assert!(
        dxshift::disassemble(two.as_bytes()).unwrap_err().message().contains("dxshift extract")
    );
    assert_eq!(
        Scanner::new().scan(two.as_bytes()).map(|found| found.unwrap().bytes).collect::<Vec<_>>(),
        [TINT]
    );
}

#[test]
fn a_scan_finds_shaders_across_its_reads_and_nothing_else() {
    let shaders: Vec<_> =
        token_fixtures().chain(common::fixtures("dxil")).map(|(_, bytes)| bytes).collect();
    let (mut file, mut planted, mut state) = (Vec::new(), Vec::new(), 1_u64);
    for (index, shader) in shaders.iter().enumerate() {
        file.extend(
            [&shader[..shader.len().min(24)], &[0, 2, 0xff, 0xff, 0, 0, 0, 0, 0xff, 0xff, 0, 0]]
                .concat(),
        );
        file.resize_with(((index + 1) << 18) - index * index, || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 56) as u8
        });
        planted.push((file.len() as u64, shader.clone()));
        file.extend(shader.repeat(2));
    }
    let mut scanner = Scanner::new();
    let found: Vec<_> = scanner
        .scan(&file[..])
        .map(|found| found.map(|it| (it.offset, it.bytes)).unwrap())
        .collect();
    assert!(found == planted && scanner.duplicates() == planted.len() as u64);
    assert!(
        dxshift::disassemble(&[b"wrapper", TINT].concat())
            .unwrap_err()
            .message()
            .contains("dxshift extract")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_gives_output_or_a_placed_error(edits in prop::collection::vec((any::<prop::sample::Index>(), "[ -~\né]"), 1..4)) {
        let listings = token_fixtures().map(|(_, shader)| dxshift::disassemble(&shader).unwrap());
        for mut text in listings.chain([ROOT.into()]) {
            edits.iter().for_each(|(place, added)| text.insert_str(text.floor_char_boundary(place.index(text.len())), added));
            if let Err(error) = dxshift::bytecode(text.as_bytes(), None) {
                prop_assert!(error.offset().unwrap_or(0) <= text.len() && !error.to_string().contains('\n'), "{error}");
            }
        }
    }

    #[test]
    fn a_damaged_root_signature_is_refused_or_survives_its_text(place: prop::sample::Index, byte: u8) {
        let mut part = RootSignature::compile(ROOT, None).unwrap().to_bytes();
        *place.get_mut(&mut part) = byte;
        if let Ok(signature) = RootSignature::from_bytes(&part, 0) {
            let again = RootSignature::from_text(&signature.to_string(), Some(signature.version));
            prop_assert_eq!(again.map(|it| it.to_string()), Ok(signature.to_string()));
        }
    }
}
