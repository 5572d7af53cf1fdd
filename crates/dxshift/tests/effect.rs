//! Effects and texture shaders through the public API. `cargo xtask effects` checks them against
//! FXC.

mod common;

use dxshift::effect::{Effect, Source, Version};
use dxshift::{ErrorKind, Format, Options, Scanner, Stage};
use proptest::prelude::*;

const SPRITE: &[u8] = include_bytes!("../examples/sprite.fxo");
const SCENE: &[u8] = include_bytes!("../../../tests/fixtures/scene.fxo");

const SOURCES: [(&[u8], Version, &[u8]); 2] = [
    (include_bytes!("../examples/sprite.fx"), Version::V2_0, SPRITE),
    (include_bytes!("../../../tests/effects/scene.fx"), Version::V5_0, SCENE),
];

fn compile(source: &[u8], version: Version, mut options: Options) -> dxshift::Result<Effect> {
    (options.from, options.hlsl.effect) = (Some(Format::Hlsl), Some(version));
    dxshift::effect::read(&dxshift::translate(source, Format::Effect, &options)?.bytes, &options)
}

fn effects() -> impl Iterator<Item = Vec<u8>> {
    common::fixtures("fxo").into_iter().map(|(_, effect)| effect).chain([SPRITE.to_vec()])
}

#[test]
fn what_is_read_is_written_as_fxc_wrote_it() {
    for file in effects() {
        assert!(dxshift::effect::read(&file, &Options::default()).unwrap().to_bytes() == file);
    }
}

#[test]
fn each_pass_names_its_shaders() {
    let shaders = dxshift::reflect(SCENE, &Options::default()).unwrap().entry_points;
    let expected = [
        ("Main.Draw.First.vs", Stage::Vertex),
        ("Main.Draw.First.ps.0", Stage::Pixel),
        ("Main.Draw.First.ps.1", Stage::Pixel),
        ("Main.Draw.1.gs", Stage::Vertex),
        ("Count.0.cs", Stage::Compute),
    ];
    assert_eq!(
        shaders.iter().map(|it| (it.name.as_str(), it.stage.unwrap())).collect::<Vec<_>>(),
        expected
    );
    let mut options = Options::default();
    assert_eq!(
        dxshift::translate(SCENE, Format::Spirv, &options).unwrap_err().kind(),
        ErrorKind::Options
    );
    options.entry = Some("Count.0.cs".into());
    assert_eq!(
        dxshift::reflect(SCENE, &options).unwrap().interface.execution.thread_group,
        [8, 1, 1]
    );
    assert!(dxshift::translate(SCENE, Format::Spirv, &options).is_ok());
}

#[test]
fn a_preshader_becomes_part_of_its_shader() {
    let mut options = Options::default();
    options.entry = Some("Sprite.0.ps.1".into());
    let buffer = dxshift::reflect(SPRITE, &options).unwrap().interface.resources.remove(0);
    assert_eq!(
        buffer.layout.unwrap().members.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(),
        ["tint", "gain"]
    );
    let hlsl = String::from_utf8(dxshift::translate(SPRITE, Format::Hlsl, &options).unwrap().bytes)
        .unwrap();
    assert!(hlsl.contains("gain * tint") || hlsl.contains("tint * gain"), "{hlsl}");
}

#[test]
fn a_texture_shader_is_a_pixel_shader() {
    let (_, shader) = common::fixtures("txo").remove(0);
    let interface = dxshift::reflect(&shader, &Options::default()).unwrap().interface;
    assert_eq!(
        (interface.stage, interface.inputs.len(), interface.resources[0].size),
        (Stage::Pixel, 2, 48)
    );
    assert!(dxshift::disassemble(&shader).unwrap().contains("vPSize.xy"));
}

#[test]
fn the_header_of_xna_is_passed_over_and_a_scan_finds_whole_effects() {
    let wrapped = [&[0xcf, 0x0b, 0xf0, 0xbc, 16, 0, 0, 0], &[0; 8], SPRITE].concat();
    assert_eq!(dxshift::disassemble(&wrapped), dxshift::disassemble(SPRITE));
    let archive = [b"XNBw", &wrapped[..], b"...", SCENE, b"."].concat();
    assert!(
        Scanner::new()
            .scan(&archive[..])
            .map(|found| found.unwrap().bytes)
            .eq([wrapped, SCENE.to_vec()])
    );
}

#[test]
fn a_compiled_effect_has_the_parameters_and_shaders_of_fxc() {
    let outline = |effect: Effect| {
        let shaders: Vec<_> = effect.shaders().unwrap().into_iter().map(|it| it.name).collect();
        (
            shaders,
            effect.variables.into_iter().map(|it| (it.name, it.ty, it.offset)).collect::<Vec<_>>(),
        )
    };
    for (source, version, theirs) in SOURCES {
        let theirs = dxshift::effect::read(theirs, &Options::default()).unwrap();
        assert_eq!(outline(compile(source, version, Options::default()).unwrap()), outline(theirs));
    }
}

#[test]
fn a_state_object_depends_on_parameters_only_if_that_is_allowed() {
    let source = b"int bias;\nRasterizerState state { DepthBias = bias; };";
    let error = compile(source, Version::V4_0, Options::default()).unwrap_err();
    assert!(error.to_string().contains("(2,37)"), "{error}");
    let mut options = Options::default();
    options.hlsl.variable_state_objects = true;
    let effect = compile(source, Version::V4_0, options).unwrap();
    let dxshift::effect::Value::Blocks(blocks) = &effect.variables[0].value else {
        panic!("{effect:?}")
    };
    assert_eq!(blocks[0][0].source, Source::Variable("bias".into()));
}

#[test]
fn a_child_effect_leaves_what_is_shared_to_its_pool() {
    for is_child in [false, true] {
        let mut options = Options::default();
        options.hlsl.child_effect = is_child;
        let effect =
            compile(b"shared Texture2D common; Texture2D own;", Version::V4_0, options).unwrap();
        let shared = effect.variables.iter().filter(|it| it.is_shared).map(|it| it.name.as_str());
        assert!(shared.eq(is_child.then_some("common")));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damaged_sources_give_an_effect_or_an_error(edits in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..3)) {
        for (source, version, _) in SOURCES {
            let mut words: Vec<_> = source.split_inclusive(|byte| !byte.is_ascii_alphanumeric()).collect();
            edits.iter().for_each(|[to, from]| *to.get_mut(&mut words) = *from.get(&words));
            let mut options = Options::default();
            (options.from, options.hlsl.effect) = (Some(Format::Hlsl), Some(version));
            if let Ok(compiled) = dxshift::translate(&words.concat(), Format::Effect, &options) {
                prop_assert!(dxshift::disassemble(&compiled.bytes).is_ok());
            }
        }
    }

    #[test]
    fn damaged_effects_give_output_or_an_error(edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..4)) {
        let mut options = Options::default();
        options.ignore_checksum = true;
        for mut file in effects().chain(common::fixtures("txo").into_iter().map(|(_, shader)| shader)) {
            edits.iter().for_each(|(place, byte)| *place.get_mut(&mut file) = *byte);
            let mut errors = vec![dxshift::disassemble(&file).err(), dxshift::reflect(&file, &options).err()];
            if let Ok(effect) = dxshift::effect::read(&file, &options) {
                errors.extend(effect.shaders().unwrap().iter().map(|it| dxshift::translate(&it.shader.code, Format::Spirv, &options).err()));
            }
            for error in errors.into_iter().flatten() {
                prop_assert!(error.offset().unwrap_or(0) <= file.len() && !error.to_string().contains('\n'), "{error}");
            }
        }
    }
}
