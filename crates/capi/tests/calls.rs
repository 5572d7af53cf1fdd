//! The C API, called as C calls it.

#![allow(unsafe_code)]

use dxshift::{Format, Options};
use dxshift_capi::*;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

const DXBC: &[u8] = include_bytes!("../../dxshift/examples/tint.dxbc");
const HLSL: &[u8] = b"#include \"a.h\"\nfloat4 main() : SV_Target { return VALUE; }";

struct Flags(*mut DxshiftOptions);
unsafe impl Sync for Flags {}

impl Flags {
    fn new(flags: &[&CStr], read: DxshiftRead) -> Self {
        let flags: Vec<_> = flags.iter().map(|flag| flag.as_ptr()).collect();
        Self(unsafe { dxshift_options_new(flags.as_ptr(), flags.len(), read, null_mut()) })
    }

    fn translate(&self, input: &[u8], name: &CStr, to: &CStr) -> Outcome {
        outcome(unsafe {
            dxshift_translate(
                input.as_ptr().cast(),
                input.len(),
                name.as_ptr(),
                to.as_ptr(),
                self.0,
            )
        })
    }
}

impl Drop for Flags {
    fn drop(&mut self) {
        unsafe { dxshift_options_free(self.0) }
    }
}

#[derive(Debug)]
struct Outcome {
    status: DxshiftStatus,
    bytes: Vec<u8>,
    messages: String,
    /// The line, column and offset of each diagnostic.
    places: Vec<(u32, u32, i32)>,
}

fn outcome(pointer: *mut DxshiftResult) -> Outcome {
    unsafe {
        let result = &*pointer;
        assert!(
            result.data.cast::<u32>().is_aligned()
                && *result.data.cast::<u8>().add(result.size) == 0
        );
        let diagnostics = std::slice::from_raw_parts(result.diagnostics, result.diagnostic_count);
        let outcome = Outcome {
            status: result.status,
            bytes: std::slice::from_raw_parts(result.data.cast(), result.size).to_vec(),
            messages: CStr::from_ptr(result.messages).to_str().unwrap().into(),
            places: diagnostics.iter().map(|it| (it.line, it.column, it.offset)).collect(),
        };
        dxshift_result_free(pointer);
        outcome
    }
}

unsafe extern "C" fn read(
    _: *mut c_void,
    name: *const c_char,
    parent: *const c_char,
    file: *mut DxshiftFile,
) {
    let (name, parent) =
        unsafe { (CStr::from_ptr(name), (!parent.is_null()).then(|| CStr::from_ptr(parent))) };
    let content: &[u8] = match (name.to_bytes(), parent.map(CStr::to_bytes)) {
        (b"a.h", Some(b"main.hlsl")) => b"#define VALUE 0.25",
        (b"a.h", Some(b"faulty.hlsl")) => b"\n  nonsense x;",
        (b"layer.toml", None) => b"combine-samplers = true",
        _ => return,
    };
    // A callback may use the library itself.
    assert_eq!(Flags::new(&[], None).translate(DXBC, c"", c"spirv").status, DxshiftStatus::Ok);
    unsafe { dxshift_file_set(file, null(), content.as_ptr().cast(), content.len()) }
}

#[test]
fn threads_that_share_options_get_what_the_rust_api_gives() {
    let flags = Flags::new(&[c"--strip-names"], None);
    let mut options = Options::default();
    options.strip_names = true;
    let flags = &flags;
    let options = &options;
    std::thread::scope(|scope| {
        for to in [c"spirv", c"dxil", c"dxbc", c"glsl", c"hlsl", c"wgsl", c"msl", c"ir"] {
            scope.spawn(move || {
                let expected =
                    dxshift::translate(DXBC, to.to_str().unwrap().parse().unwrap(), options)
                        .unwrap();
                for _ in 0..20 {
                    assert_eq!(flags.translate(DXBC, c"a", to).bytes, expected.bytes)
                }
            });
        }
    });
}

#[test]
fn the_callback_supplies_includes_and_the_files_of_flags() {
    let flags = Flags::new(&[c"-Tps_5_0"], Some(read));
    let compiled = flags.translate(HLSL, c"main.hlsl", c"dxbc");
    assert!(dxshift::disassemble(&compiled.bytes).unwrap().contains("l(0.250000,"));
    assert!(flags.translate(HLSL, c"faulty.hlsl", c"dxbc").messages.starts_with("a.h(2,3): error"));
    assert_eq!(flags.translate(HLSL, c"other.hlsl", c"dxbc").places[0].0, 1);

    let mut options = Options::default();
    options.bindings.combine_samplers = true;
    let combined =
        Flags::new(&[c"--bindings=layer.toml"], Some(read)).translate(DXBC, c"", c"spirv");
    assert_eq!(combined.bytes, dxshift::translate(DXBC, Format::Spirv, &options).unwrap().bytes);
}

#[test]
fn a_source_reaches_no_file_unless_a_flag_names_a_folder() {
    let source = b"#include \"../dxshift/examples/tint.hlsl\"";
    assert_ne!(
        Flags::new(&[c"-Tps_5_0"], None).translate(source, c"a.hlsl", c"dxbc").status,
        DxshiftStatus::Ok
    );
    assert_eq!(
        Flags::new(&[c"-Tps_5_0", c"-I."], None).translate(source, c"a.hlsl", c"dxbc").status,
        DxshiftStatus::Ok
    );
}

#[test]
fn errors_have_their_place() {
    let flags = Flags::new(&[], None);
    assert_eq!(flags.translate(b"\nconst a = ?;", c"a.wgsl", c"spirv").places, [(2, 11, -1)]);
    assert_eq!(flags.translate(b"vs_1_1\n  frob r0", c"a.asm", c"spirv").places, [(2, 3, -1)]);
    let cut = flags.translate(&DXBC[..100], c"a.dxbc", c"spirv");
    assert!(
        cut.status == DxshiftStatus::Truncated && matches!(cut.places[..], [(0, 0, 0..=100)]),
        "{cut:?}"
    );
}

#[test]
fn wrong_calls_are_told() {
    let wrong = [
        (Flags::new(&[c"--nonsense"], None).translate(DXBC, c"", c"spirv"), "--nonsense"),
        (Flags::new(&[c"--link=absent"], None).translate(DXBC, c"", c"spirv"), "absent"),
        (Flags::new(&[c"-I."], Some(read)).translate(DXBC, c"", c"spirv"), "-I"),
        (Flags::new(&[], None).translate(DXBC, c"", c"jpeg"), "jpeg"),
        (
            Flags(unsafe { dxshift_options_new(null(), 1, None, null_mut()) })
                .translate(DXBC, c"", c"spirv"),
            "null",
        ),
        (outcome(unsafe { dxshift_translate(null(), 4, null(), null(), null()) }), "null"),
    ];
    for (outcome, word) in wrong {
        assert!(
            outcome.status == DxshiftStatus::Options && outcome.messages.contains(word),
            "{outcome:?}"
        );
    }
}

#[test]
fn damaged_input_ends_in_output_or_an_error() {
    let flags = Flags::new(&[c"--ignore-checksum"], None);
    let mut seed = 1_usize;
    for _ in 0..500 {
        let mut damaged = DXBC.to_vec();
        seed = seed * 48271 % 0x7fff_ffff;
        damaged[seed % DXBC.len()] = (seed >> 16) as u8;
        let outcome = flags.translate(&damaged, c"", c"spirv");
        assert!(
            outcome.status != DxshiftStatus::Internal
                && outcome.bytes.is_empty() != outcome.places.is_empty()
        );
    }
}
