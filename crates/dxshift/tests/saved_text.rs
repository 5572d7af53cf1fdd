//! Each language gives the same result however an editor or a system saved it.

use dxshift::{Format, Options};

const HLSL: &str = "// NOTE\n#define TWICE(x) \\\n  (2 * x)\nfloat4 tint; /* NOTE */\n// NOTE\n\
                    float4 main() : SV_Target\n{\n  return TWICE(tint) + __LINE__;\n}\n";
const WGSL: &str = "// NOTE\n@fragment /* NOTE */\n// NOTE\nfn main() -> @location(0) vec4f {\n  return vec4f(2);\n}\n";
const DXBC: &str =
    "// NOTE\nps_4_0\ndcl_output o0.xyzw /* NOTE */\n// NOTE\nmov o0.xyzw, l(1, 2, 3, 4)\nret\n";
const D3D9: &str = "// NOTE\nps_2_0 /* NOTE */\n; NOTE\nmov oC0, c1\n";
const ROOT_SIGNATURE: &str = "// NOTE\nCBV(b0),\n// NOTE\nSRV(t1)\n";

fn saved_forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let wide = |order: fn(u16) -> [u8; 2], end| {
        format!("\u{feff}{text}{end}").encode_utf16().flat_map(order).collect()
    };
    let noted = |note: &[u8]| text.split("NOTE").map(str::as_bytes).collect::<Vec<_>>().join(note);
    vec![
        ("byte order mark", format!("\u{feff}{text}").into()),
        ("UTF-16 LE", wide(u16::to_le_bytes, "")),
        ("UTF-16 BE", wide(u16::to_be_bytes, "")),
        ("UTF-16 with a NUL", wide(u16::to_le_bytes, "\0")),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("Latin-1", noted(b"d\xe9grad\xe9")),
        // The second byte of its last character is a backslash.
        ("Shift JIS", noted(b"\x90\x46\x82\xcc\x95\x5c")),
        ("NUL", format!("{text}\0").into()),
        ("Ctrl-Z", format!("{text}\x1a").into()),
        ("no last line end", text.trim_end().into()),
    ]
}

fn check(text: &str, read: impl Fn(&[u8]) -> dxshift::Result<Vec<u8>>) {
    let clean = read(text.as_bytes()).unwrap();
    for (form, bytes) in saved_forms(text) {
        assert_eq!(
            read(&bytes).map_err(|error| error.to_string()).as_ref(),
            Ok(&clean),
            "{form} of {text}"
        );
    }
}

#[test]
fn sources() {
    for (format, text) in [(Format::Hlsl, HLSL), (Format::Wgsl, WGSL)] {
        let mut options = Options::default();
        (options.from, options.profile) = (Some(format), Some("ps_5_0".parse().unwrap()));
        check(text, |bytes| Ok(dxshift::translate(bytes, Format::Dxbc, &options)?.bytes));
    }
}

#[test]
fn an_encoding_that_is_not_read_is_named() {
    let forms = |text: &str| -> [Vec<u8>; 3] {
        let wide = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        let marked =
            format!("\u{feff}{text}").chars().flat_map(|it| u32::from(it).to_le_bytes()).collect();
        [wide(u16::to_le_bytes), wide(u16::to_be_bytes), marked]
    };
    for (from, text) in [(Some(Format::Hlsl), HLSL), (Some(Format::Wgsl), WGSL), (None, DXBC)] {
        let mut options = Options::default();
        options.from = from;
        for bytes in forms(text) {
            let errors = [
                dxshift::translate(&bytes, Format::Dxbc, &options).err(),
                dxshift::assemble(&bytes, None).err(),
            ];
            assert!(
                errors
                    .iter()
                    .all(|error| error.as_ref().is_some_and(|it| it.message().contains("UTF-32")))
            );
        }
    }
}

#[test]
fn assembly() {
    for text in [DXBC, D3D9, ROOT_SIGNATURE] {
        check(text, |bytes| dxshift::assemble(bytes, None));
    }
}
