//! Sends one random program through each compiler and down each route, and compares the results.

use super::{PROFILES, program};
use crate::script::{Action, Code, Key, Kind, Source, Step, plan};
use crate::{Backend, Compiler, Cpu, Route, Session, Variant, precompile, recompile_all};
use anyhow::Result;
use dxshift::{ErrorKind, Format, Options, Stage};

const COMPUTE: &str = "[uav 0]\nstride 16\nsize (buffer, 32)\n";
/// `SHIFT` undoes the half pixel by which Shader Model 3 is drawn.
const PIXEL: &str = "[rtv 0]\nsize (2d, 8, 8)\n[vertex shader]
void main(float4 p : POSITION, out float4 t : TEXCOORD0, out float4 o : SV_Position) {
    o = p;
    t = 0.5 + (p.xy + float2(SHIFT, -SHIFT)).xyxy * float4(0.5, 0.5, -0.5, -0.5);
}
";

/// How a run fails if FXC takes too long, crashes or is at a loss, as it often is with flattened
/// code.
const GIVING_UP: [&str; 3] = ["gave no result", "internal error", "aborted unexpectedly"];

const CPU_DETOURS: [Format; 3] = [Format::Dxbc, Format::Dxil, Format::D3dbc];
const DEVICE_DETOURS: [Format; 6] =
    [Format::Dxbc, Format::Dxil, Format::D3dbc, Format::Hlsl, Format::Glsl, Format::Wgsl];

/// One compiler's view of the program.
struct Origin {
    name: &'static str,
    compiler: Compiler,
    steps: Vec<Step>,
}

/// One program.
pub struct Trial {
    /// Its HLSL.
    pub source: String,
    /// The profile that it was written for.
    pub profile: &'static str,
    origins: Vec<Origin>,
}

/// What became of one program.
#[derive(Default)]
pub struct Report {
    /// The runs that gave what they should.
    pub agreed: usize,
    /// Where a compiler or a format cannot hold the program, or Microsoft's compilers disagree with
    /// each other.
    pub remarks: Vec<String>,
    /// The runs that failed or gave something else.
    pub faults: Vec<String>,
}

fn sources(steps: &[Step]) -> impl Iterator<Item = &Source> {
    steps.iter().flat_map(|step| {
        if let Action::Run(sources, ..) = &step.action { &sources[..] } else { &[] }
    })
}

fn sources_mut(steps: &mut [Step]) -> impl Iterator<Item = &mut Source> {
    steps.iter_mut().flat_map(|step| {
        if let Action::Run(sources, ..) = &mut step.action { &mut sources[..] } else { &mut [] }
    })
}

fn is_refusal(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|it: &dxshift::Error| {
        matches!(it.kind(), ErrorKind::Unsupported | ErrorKind::Limit)
    })
}

fn difference(found: &[u32], expected: &[u32]) -> Option<String> {
    let mut places = (0..expected.len()).filter(|&at| found[at] != expected[at]);
    let at = places.next()?;
    Some(format!(
        "word {at} is {:#x} and not {:#x}; {} more differ",
        found[at],
        expected[at],
        places.count()
    ))
}

impl Trial {
    /// The program of a seed.
    pub fn new(seed: u64) -> Result<Self> {
        let profile = PROFILES[seed as usize % PROFILES.len()];
        Self::of(program(seed, profile), profile)
    }

    /// A program that has the interface of the random ones.
    pub fn of(source: String, profile: &'static str) -> Result<Self> {
        let major = profile.as_bytes()[3] - b'0';
        let is_pixel = profile.starts_with("ps");
        let uniforms: String = (0..16)
            .map(|at| format!("uniform {at} float {}\n", 0.37 * f64::from(at * at) + 0.06))
            .collect();
        let script = if is_pixel {
            format!(
                "{PIXEL}[pixel shader]\n{source}[test]\n{uniforms}\
                 clear rtv 0 99 99 99 99\ndraw quad\n"
            )
        } else {
            format!(
                "{COMPUTE}{}\n[compute shader]\n{source}[test]\n{uniforms}dispatch 1 1 1\n",
                "0 ".repeat(128)
            )
        };
        // A line that starts with a bracket would start a section.
        let script =
            script.replace(&source, &format!(" {}\n", source.trim_end().replace('\n', "\n ")));
        let steps = |major: u8| {
            let script = script.replace("SHIFT", if major < 4 { "0.125" } else { "0" });
            plan(&format!("[require]\nshader model >= {major}.0\n{script}"), major)
        };
        let mut direct = steps(major.max(4))?;
        for source in sources_mut(&mut direct) {
            let Code::Hlsl(text) = &source.code else { continue };
            source.code = Code::Text(Format::Hlsl, text.clone());
        }
        let origins = [
            ("FXC", Compiler::Microsoft, steps(major)?),
            ("DXC", Compiler::Microsoft, steps(6)?),
            ("dxshift's bytecode", Compiler::Dxshift, steps(major)?),
            ("the source", Compiler::Dxshift, direct),
        ];
        let origins = origins
            .into_iter()
            .map(|(name, compiler, steps)| Origin { name, compiler, steps })
            .collect();
        Ok(Self { source, profile, origins })
    }

    /// Runs Microsoft's compilers on these programs, in batches; with `on_device` also on dxshift's
    /// HLSL for them.
    pub fn precompile(trials: &[Self], on_device: bool) -> Result<()> {
        let origins = || trials.iter().flat_map(|trial| &trial.origins);
        precompile(
            origins()
                .filter(|it| it.compiler == Compiler::Microsoft)
                .flat_map(|it| sources(&it.steps)),
        )?;
        if !on_device {
            return Ok(());
        }
        let hlsl = |compiler: Compiler, source| {
            let output = dxshift::translate(
                &compiler.compile(source).ok()?,
                Format::Hlsl,
                &Options::default(),
            );
            String::from_utf8(output.ok()?.bytes).ok()
        };
        let all = origins()
            .flat_map(|it| sources(&it.steps).filter_map(|source| hlsl(it.compiler, source)));
        recompile_all(&all.collect::<Vec<_>>())?;
        Ok(())
    }

    /// Each route must give what its bytecode gives on the CPU, and dxshift's compiler what one of
    /// Microsoft's gives. Without a device, the routes through source code are left out.
    pub fn run(&self, mut device: Option<&mut dyn Backend>) -> Report {
        let mut report = Report::default();
        let mut microsoft = Vec::<Vec<u32>>::new();
        for origin @ Origin { name, compiler, .. } in &self.origins {
            let is_microsoft = *compiler == Compiler::Microsoft;
            let expected = match origin.run(None, None) {
                Ok(words) => words,
                Err(error) => {
                    let is_rejected = sources(&origin.steps)
                        .any(|it| is_microsoft && compiler.compile(it).is_err());
                    let is_remark = is_rejected || is_refusal(&error) && self.profile == "ps_3_0";
                    // A compiler's warnings come before its error.
                    let message = format!("{error:#}");
                    let message = &message[message.find("error").unwrap_or(0)..];
                    let list = if is_remark { &mut report.remarks } else { &mut report.faults };
                    list.push(format!("{name}: {message}"));
                    continue;
                }
            };
            let differences: Option<Vec<_>> =
                microsoft.iter().map(|it| difference(&expected, it)).collect();
            match differences.as_ref().and_then(|all| all.last()) {
                Some(why) if is_microsoft => {
                    report.remarks.push(format!("{name} disagrees with FXC: {why}"));
                }
                Some(why) => report
                    .faults
                    .push(format!("{name} disagrees with Microsoft's compilers: {why}")),
                None if microsoft.is_empty() => {}
                None => report.agreed += 1,
            }
            if is_microsoft {
                microsoft.push(expected.clone());
            } else if microsoft.len() == 2
                && microsoft[0] != microsoft[1]
                && microsoft.contains(&expected)
            {
                report.remarks.push(format!(
                    "{name} sides with {}",
                    if microsoft[0] == expected { "FXC" } else { "DXC" }
                ));
            }
            for via in self.detours(origin, &CPU_DETOURS) {
                origin.check_route(Some(via), None, &expected, &mut report);
            }
            if let Some(device) = device.as_deref_mut() {
                for via in self.detours(origin, &DEVICE_DETOURS) {
                    origin.check_route(Some(via), Some(device), &expected, &mut report);
                }
                origin.check_route(None, Some(device), &expected, &mut report);
            }
        }
        report
    }

    /// Those of the formats that are tried. Direct3D 9 is only for the bytecode of its own
    /// programs.
    fn detours(&self, origin: &Origin, formats: &[Format]) -> Vec<Format> {
        let is_source = sources(&origin.steps).any(|it| matches!(it.code, Code::Text(..)));
        let fits_direct3d_9 = !is_source && self.profile == "ps_3_0";
        formats.iter().copied().filter(|&via| via != Format::D3dbc || fits_direct3d_9).collect()
    }
}

impl Origin {
    /// Runs one route, on the CPU if there is no device, and notes what became of it.
    fn check_route(
        &self,
        via: Option<Format>,
        device: Option<&mut dyn Backend>,
        expected: &[u32],
        report: &mut Report,
    ) {
        let place = if device.is_some() { "device" } else { "CPU" };
        let route =
            format!("{} via {} on the {place}", self.name, via.map_or("nothing", Format::name));
        let found = match self.run(via, device) {
            Ok(found) => found,
            Err(error) => {
                let message = format!("{error:#}");
                let has_given_up = GIVING_UP.iter().any(|words| message.contains(words));
                let may_refuse = matches!(via, Some(Format::D3dbc | Format::Wgsl));
                let is_remark = has_given_up || may_refuse && is_refusal(&error);
                let list = if is_remark { &mut report.remarks } else { &mut report.faults };
                list.push(format!("{route}: {message}"));
                return;
            }
        };
        let Some(why) = difference(&found, expected) else {
            report.agreed += 1;
            return;
        };
        if via == Some(Format::Hlsl) && self.without_fxc().is_ok_and(|it| it == expected) {
            report
                .remarks
                .push(format!("{route}: FXC and dxshift compile that HLSL differently: {why}"));
        } else {
            report.faults.push(format!("{route}: {why}"));
        }
    }

    /// The way through HLSL, with dxshift's compiler in the place of FXC.
    fn without_fxc(&self) -> Result<Vec<u32>> {
        let mut steps = self.steps.clone();
        for source in sources_mut(&mut steps) {
            let hlsl = String::from_utf8(
                dxshift::translate(
                    &self.compiler.compile(source)?,
                    Format::Hlsl,
                    &Options::default(),
                )?
                .bytes,
            )?;
            source.code = Code::Hlsl(hlsl);
        }
        Self { compiler: Compiler::Dxshift, steps, ..*self }.run(None, None)
    }

    /// All that the program writes. Zeros lose their sign, which no format promises.
    fn run(&self, via: Option<Format>, device: Option<&mut dyn Backend>) -> Result<Vec<u32>> {
        let route = Route {
            compiler: self.compiler,
            via,
            profile: None,
            variant: device.is_none().then_some(Variant::Cpu),
        };
        let mut cpu = Cpu::default();
        let is_pixel = sources(&self.steps).any(|it| it.stage == Stage::Pixel);
        let mut session = Session::new(device.map_or(&mut cpu, |it| it as &mut dyn Backend), route);
        for step in &self.steps {
            // These scripts have no probes, and `finish` reports a failure.
            session.step(step);
        }
        let bytes = session.finish(if is_pixel {
            Key::FIRST_TARGET
        } else {
            Key { kind: Kind::Writable, slot: 0 }
        })?;
        let word = |bytes: &[u8; 4]| {
            if is_pixel {
                (f32::from_le_bytes(*bytes) + 0.0).to_bits()
            } else {
                u32::from_le_bytes(*bytes)
            }
        };
        Ok(bytes.as_chunks().0.iter().map(word).collect())
    }
}
