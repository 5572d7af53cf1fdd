//! Seeded random programs compute the same after every pass, and after every write and read back.
//!
//! `DXSHIFT_SEEDS=2000` runs more of them. naga cannot read our GLSL, nor SPIR-V that demotes, so
//! `cargo xtask random-hlsl` runs those on a driver.

use dxshift::cpu::{self, Machine, Program, Resources, Storage, Trace};
use dxshift::slice::{self, Cut, Slice, Transform};
use dxshift::{AlphaTest, ErrorKind, Format, Options, RegisterClass, Stage, translate};
use dxshift_runner::random_hlsl::{PROFILES, program};

const SEEDS: u64 = 24;

struct Case {
    seed: u64,
    source: String,
    /// Reads the source for model 4 or 5.
    options: Options,
    is_legacy: bool,
}

fn cases() -> impl Iterator<Item = Case> {
    (0..std::env::var("DXSHIFT_SEEDS").map_or(SEEDS, |count| count.parse().unwrap())).map(|seed| {
        let profile = PROFILES[seed as usize % PROFILES.len()];
        let mut options = Options::default();
        options.from = Some(Format::Hlsl);
        options.profile = Some(profile.replace("3_0", "5_0").parse().unwrap());
        Case { seed, source: program(seed, profile), options, is_legacy: profile == "ps_3_0" }
    })
}

/// Formats move resources to other registers, and a program has one of each class.
fn resources(program: &Program) -> Resources {
    let constants: Vec<_> = (0..16).map(|at| (0.37 * (at * at) as f32 + 0.06).to_bits()).collect();
    let mut resources = Resources::default();
    for resource in &program.interface().resources {
        let is_constant = resource.register.class == RegisterClass::ConstantBuffer;
        let storage = if is_constant {
            Storage::buffer(&constants, 4)
        } else {
            Storage::buffer(&[0; 128], 1)
        };
        resources.storage.insert(resource.register, storage.into());
    }
    resources
}

/// All that a program writes. Zeros lose their sign, which no format promises.
fn results(shader: &[u8], options: &Options) -> dxshift::Result<Vec<u32>> {
    let program = cpu::program(shader, options)?;
    let resources = resources(&program);
    if program.interface().stage == Stage::Compute {
        cpu::dispatch(&program, &resources, [1; 3])?;
        let written = resources
            .storage
            .iter()
            .filter(|(register, _)| register.class == RegisterClass::UnorderedAccess);
        return Ok(written.flat_map(|(_, storage)| storage.words()).collect());
    }
    let input = |_, [u, v]: [f32; 2]| [u, v, 1.0 - u, (u + v) / 2.0].map(f32::to_bits);
    let pixels = cpu::bake(&program, &resources, [8, 4], 0, input)?;
    Ok(pixels
        .into_iter()
        .flatten()
        .flatten()
        .map(|word| (f32::from_bits(word) + 0.0).to_bits())
        .collect())
}

impl Case {
    fn bytecode(&self, format: Format) -> dxshift::Result<Vec<u8>> {
        let mut options = self.options.clone();
        options.profile =
            if format == Format::D3dbc { Some("ps_3_0".parse()?) } else { options.profile };
        Ok(translate(self.source.as_bytes(), format, &options)?.bytes)
    }

    /// Direct3D 9 bytecode only holds some programs.
    fn bytecodes(&self) -> impl Iterator<Item = (Format, Vec<u8>)> {
        let legacy = self.is_legacy.then(|| self.bytecode(Format::D3dbc).ok()).flatten();
        let modern =
            [Format::Dxbc, Format::Dxil].map(|format| (format, self.bytecode(format).unwrap()));
        modern.into_iter().chain(legacy.map(|code| (Format::D3dbc, code)))
    }

    fn expected(&self) -> Vec<u32> {
        results(self.source.as_bytes(), &self.options).unwrap()
    }
}

/// dxshift's HLSL states its profile on its first line.
fn reading(written: &[u8], format: Format) -> Options {
    let mut options = Options::default();
    options.from = Some(format);
    if format == Format::Hlsl {
        options.profile = String::from_utf8_lossy(written)
            .replacen("s_6_0", "s_5_0", 1)
            .split(' ')
            .nth(2)
            .map(|it| it.parse().unwrap());
    }
    options
}

#[test]
fn every_write_and_read_back_keeps_the_results() {
    use Format::*;
    let writing = Options::default();
    let mut faults = Vec::new();
    let mut agreed = Vec::new();
    for case in cases() {
        let expected = case.expected();
        for (from, code) in case.bytecodes() {
            for via in
                [None, Some(Dxbc), Some(Dxil), Some(D3dbc), Some(Hlsl), Some(Wgsl), Some(Spirv)]
            {
                let written = via.map_or(Ok(code.clone()), |via| {
                    translate(&code, via, &writing).map(|it| it.bytes)
                });
                match written
                    .and_then(|written| results(&written, &reading(&written, via.unwrap_or(from))))
                {
                    Ok(found) if found == expected => agreed.push(via),
                    Err(error)
                        if via == Some(D3dbc)
                            && matches!(
                                error.kind(),
                                ErrorKind::Unsupported | ErrorKind::Limit
                            ) => {}
                    Err(error)
                        if via == Some(Spirv) && error.to_string().contains("DemoteToHelper") => {}
                    Err(error)
                        if via == Some(Wgsl) && error.to_string().contains("no 64-bit floats") => {}
                    other => faults.push(format!(
                        "seed {} from {from} via {via:?}: {:?}",
                        case.seed,
                        other.err()
                    )),
                }
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} of {}:\n{}",
        faults.len(),
        faults.len() + agreed.len(),
        faults.join("\n")
    );
    assert!(agreed.contains(&Some(D3dbc)) && agreed.contains(&Some(Spirv)));
}

#[test]
fn passes_that_have_nothing_to_change_keep_the_results() {
    let plain = Options::default();
    for case in
        cases().filter(|case| case.options.profile.is_some_and(|it| it.stage == Stage::Pixel))
    {
        let expected = case.expected();
        for (format, code) in case.bytecodes() {
            let mut tested = plain.clone();
            let mut linked = plain.clone();
            let mut feeding = case.options.clone();
            tested.fixed_function.alpha_test = AlphaTest::Dynamic;
            feeding.profile = Some("vs_5_0".parse().unwrap());
            let feeder = b"float4 main(inout float4 t : TEXCOORD0) : SV_Position { return t; }";
            linked.link = Some(dxshift::reflect(feeder, &feeding).unwrap().interface);
            for options in [tested, linked] {
                assert_eq!(
                    results(&code, &options).unwrap(),
                    expected,
                    "seed {} from {format}",
                    case.seed
                );
            }
            let output = dxshift::reflect(&code, &plain).unwrap().interface.outputs[0].to_string();
            // A slice keeps no discard.
            if case.source.contains("discard") {
                continue;
            }
            let lane = case.seed as usize / PROFILES.len() % 4;
            let keep =
                Slice::new(Transform::Keep(vec![format!("{output}.{}", &"xyzw"[lane..=lane])]));
            let kept =
                results(&slice::slice(&code, &keep, Format::Dxil, &plain).unwrap().bytes, &plain)
                    .unwrap();
            let filled = |(at, &word): (usize, &u32)| {
                if at % 4 == lane { word } else { f32::from(at % 4 == 3).to_bits() }
            };
            assert_eq!(
                kept,
                expected.iter().enumerate().map(filled).collect::<Vec<_>>(),
                "seed {} from {format}",
                case.seed
            );
        }
    }
}

/// Runs one pixel, and gives its colour unless it is discarded. Any second input is `fed`.
fn pixel(program: &Program, fed: f32, mut trace: Option<&mut Trace>) -> Option<[f32; 4]> {
    let resources = resources(program);
    let mut machine = Machine::new(program, &resources, 4).unwrap();
    for (element, input) in program.interface().inputs.iter().enumerate() {
        machine.set_input(
            element,
            0,
            if input.index == 0 { [0.2, 0.9, 0.5, 0.7] } else { [fed; 4] }.map(f32::to_bits),
        );
    }
    machine
        .run(
            &[false],
            Some(&mut |step| {
                if let Some(trace) = &mut trace {
                    trace.add(step);
                }
            }),
        )
        .unwrap();
    (!machine.is_helper(0)).then(|| machine.output(0, 0).map(f32::from_bits))
}

/// The line's number, its first lane and the float in it, for a line of a trace that computes
/// floats.
fn traced(line: &str) -> Option<(&str, String, f32)> {
    let (number, rest) = line.split_once('|')?;
    let (_, values) = line.split_once("=>")?;
    let words: Vec<_> = rest.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    let lane = match words[..] {
        [value, "=", "fadd" | "fmul" | "fsub", ..] => value.into(),
        ["add" | "mul" | "mad", register, ..] if register.starts_with('r') => register
            .split_once('.')
            .map_or(format!("{register}.x"), |(name, lanes)| format!("{name}.{}", &lanes[..1])),
        _ => return None,
    };
    Some((number.trim(), lane, values.split(',').next()?.trim().parse().ok()?))
}

#[test]
fn a_cut_holds_what_the_trace_shows_and_feeding_that_back_changes_nothing() {
    let plain = Options::default();
    let mut cuts = 0;
    for case in cases().filter(|case| case.is_legacy) {
        for (format, code) in case.bytecodes() {
            let (program, mut trace) = Trace::of(&code, &plain).unwrap();
            let whole = pixel(&program, 0.0, Some(&mut trace));
            let steps: Vec<_> = trace.text().lines().filter_map(traced).collect();
            for (line, lane, _) in steps.iter().step_by(1 + steps.len() / 6) {
                let cut = Cut::new(lane).after(line);
                let visits = steps.iter().filter(|it| it.0 == *line);
                let values: Vec<_> = visits.map(|it| it.2).collect();
                let run = |transform| {
                    let sliced =
                        slice::slice(&code, &Slice::new(transform), Format::Dxbc, &plain).unwrap();
                    pixel(&cpu::program(&sliced.bytes, &plain).unwrap(), values[0], None)
                };
                let place = format!("seed {} from {format}, {lane} after line {line}", case.seed);
                assert_eq!(
                    run(Transform::Project(cut.clone())),
                    Some([values[0], 0.0, 0.0, 1.0]),
                    "{place}"
                );
                assert!(values.len() > 1 || run(Transform::Replace(cut)) == whole, "{place}");
                cuts += 1;
            }
        }
    }
    assert!(cuts > 20, "{cuts}");
}
