//! DXIL output through the public API. `cargo xtask conformance` validates and runs it.

mod common;

use dxshift::{Checksum, ErrorKind, Format, Model, Options};

#[test]
fn output_is_signed_and_keeps_the_stage_and_registers() {
    let options = Options::default();
    for (name, input) in common::fixtures("dxbc") {
        let output = dxshift::translate(&input, Format::Dxil, &options).unwrap();
        let [before, after] =
            [&input, &output.bytes].map(|bytes| dxshift::reflect(bytes, &options).unwrap());
        assert_eq!(after.checksum, Some(Checksum::Correct), "{name}");
        assert_eq!(after.interface.stage, before.interface.stage, "{name}");
        for resource in &after.interface.resources {
            assert!(
                before.interface.resources.iter().any(|it| it.register == resource.register),
                "{name}"
            );
        }
    }
}

#[test]
fn a_model_outside_the_range_is_refused() {
    let mut options = Options::default();
    options.model = Some(Model::new(5, 1));
    let error = dxshift::translate(include_bytes!("../examples/tint.dxbc"), Format::Dxil, &options)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Options);
}

fn case(name: &str) -> Vec<u8> {
    std::fs::read(common::in_tests("cases").join(name)).unwrap()
}

/// The listing of a shader that has gone through the IR.
fn rewritten(input: &[u8]) -> String {
    common::text(input, Format::Dxil, &Options::default()).unwrap()
}

/// What the node says that each branch or switch has, without the numbers of nodes.
fn hints(listing: &str) -> Vec<String> {
    let node = |id: &str| {
        let line = listing.lines().find_map(|line| line.strip_prefix(&format!("{id} = ")));
        let (_, last) = line.unwrap().trim_end_matches('}').rsplit_once([' ', '{']).unwrap();
        last
    };
    let hint = |line: &str| {
        let (kind, id) = line.strip_prefix("  ")?.split_once(", !")?.1.split_once(' ')?;
        let wish = if kind == "llvm.loop" { node(node(id)) } else { node(id) };
        Some(format!("{kind} {wish}"))
    };
    listing.lines().filter_map(hint).collect()
}

#[test]
fn hints_come_out_as_dxc_wrote_them() {
    let input = case("hints.dxil");
    let expected = hints(&dxshift::disassemble(&input).unwrap());
    assert_eq!(expected.len(), 6);
    assert_eq!(hints(&rewritten(&input)), expected);
}

#[test]
fn minimum_precision_takes_the_operations_and_conversions_that_dxc_has() {
    let input = case("min16-arithmetic.dxil");
    let original = dxshift::disassemble(&input).unwrap();
    let output = rewritten(&input);
    let texts = [
        "fpext half",
        "fptrunc float",
        "phi half",
        "fmul fast half",
        "fadd fast half",
        "fcmp fast olt half",
        "call half @dx.op.dot3.f16",
        "call half @dx.op.unary.f16",
        "call %dx.types.ResRet.f16",
        "call void @dx.op.textureStore.f16",
        "fmul fast float",
    ];
    for text in texts {
        assert!(original.contains(text), "{text}");
        assert_eq!(
            output.matches(text).count(),
            original.matches(text).count(),
            "{text}\n{output}"
        );
    }
    assert!(output.contains("mul i16") && output.contains("add i16"), "{output}");
    assert!(output.lines().any(|line| line.contains("select") && line.contains("half")));
}
