//! `cargo xtask wgsl`: naga's own SPIR-V is the reference for what a compute shader leaves in its
//! buffers.

use crate::support::{check_all, files_in, output_of, timed_worker};
use crate::tally::Tally;
use anyhow::{Context, Result, bail};
use dxshift::naga::{BindTarget, Parsed, Source};
use dxshift::{
    DescriptorKind, ErrorKind, Format, Model, Options, Placement, Register, RegisterClass, Slot,
    Stage, Translator,
};
use dxshift_runner::script::{self, Action, Key, Kind, Number, Resource, Shape, State, Work, plan};
use dxshift_runner::{Backend, Call, Shader, Vulkan};
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::{AddressSpace, StorageAccess, TypeInner};
use std::path::{Path, PathBuf};

const WORDS: u32 = 4096;
/// The constant buffer that tells Direct3D the number of groups.
const GROUP_COUNT: u32 = 99;
const GROUPS: [u32; 3] = [1; 3];
const SECONDS_FOR_ONE_RUN: u32 = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files, or folders of them
    #[arg(required = true)]
    pub paths: Vec<PathBuf>,
    /// Translate to this format, and back from it, on the way
    #[arg(long, value_name = "FORMAT")]
    pub via: Option<Format>,
    /// Compare this entry point of one file in this process
    #[arg(long, hide = true)]
    pub worker: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    if let Some(entry) = &arguments.worker {
        println!("{}", compare(&arguments.paths[0], entry, arguments.via)?);
        // Unloading the driver under its own threads would crash.
        std::process::exit(0)
    }
    let mut entries = Vec::new();
    let mut tally = Tally::default();
    for path in files_in(&arguments.paths, "wgsl")? {
        let parsed = match Parsed::wgsl(&std::fs::read(&path)?) {
            Ok(parsed) => parsed,
            Err(error) => {
                tally += Tally::refusal(path.display(), &error);
                continue;
            }
        };
        let computing =
            parsed.source().entry_points().filter(|(_, stage)| *stage == Some(Stage::Compute));
        entries.extend(computing.map(|(name, _)| (path.clone(), name.to_string())));
    }
    tally += check_all(&entries, |(path, entry)| {
        let mut command = timed_worker(SECONDS_FOR_ONE_RUN);
        command.args(["wgsl", "--worker", entry]).arg(path);
        if let Some(via) = arguments.via {
            command.args(["--via", via.name()]);
        }
        let verdict = output_of(&mut command);
        Tally::of_worker(format_args!("{} {entry}", path.display()), verdict)
    });
    Ok(tally)
}

/// Gives each buffer a register of its own. There is none if the entry point needs more than
/// buffers, or writes none.
fn bind(source: Source, entry: usize, options: &mut Options) -> Result<Option<spv::BindingMap>> {
    let mut map = spv::BindingMap::new();
    let mut writes = false;
    let used = source
        .module
        .global_variables
        .iter()
        .filter(|(it, _)| !source.info.get_entry_point(entry)[*it].is_empty());
    for (index, (_, global)) in (0..).zip(used) {
        let class = match global.space {
            _ if matches!(source.module.types[global.ty].inner, TypeInner::BindingArray { .. }) => {
                return Ok(None);
            }
            AddressSpace::Private | AddressSpace::WorkGroup => continue,
            AddressSpace::Uniform => RegisterClass::ConstantBuffer,
            AddressSpace::Storage { access: StorageAccess::LOAD } => RegisterClass::ShaderResource,
            AddressSpace::Storage { .. } => RegisterClass::UnorderedAccess,
            _ => return Ok(None),
        };
        writes |= class == RegisterClass::UnorderedAccess;
        let own = global.binding.context("a buffer has no binding")?;
        let binding = Slot::default_for(Stage::Compute, Register::new(class, index))?.binding;
        options
            .naga
            .binding_map
            .insert((own.group, own.binding), BindTarget { register: index, ..Default::default() });
        map.insert(
            own,
            spv::BindingInfo {
                descriptor_set: 0,
                binding,
                binding_array_size: None,
                external_texture: false,
            },
        );
    }
    Ok(writes.then_some(map))
}

fn reference(source: Source, entry: &str, binding_map: spv::BindingMap) -> Result<Vec<u8>> {
    let chosen = Some((naga::ShaderStage::Compute, entry));
    let (module, info) = naga::back::pipeline_constants::process_overrides(
        source.module,
        source.info,
        chosen,
        &Default::default(),
    )?;
    // The runner calls the entry point `main`.
    let mut module = module.into_owned();
    for it in &mut module.entry_points {
        it.name = if it.name == entry { "main" } else { "other" }.into();
    }
    let bounds_check_policies = BoundsCheckPolicies {
        index: BoundsCheckPolicy::Restrict,
        buffer: BoundsCheckPolicy::Restrict,
        ..Default::default()
    };
    let options = spv::Options {
        lang_version: (1, 3),
        binding_map,
        bounds_check_policies,
        ..Default::default()
    };
    let pipeline = spv::PipelineOptions {
        shader_stage: naga::ShaderStage::Compute,
        entry_point: "main".into(),
    };
    Ok(spv::write_vec(&module, &info, &options, Some(&pipeline))?
        .into_iter()
        .flat_map(u32::to_ne_bytes)
        .collect())
}

fn compare(path: &Path, entry: &str, via: Option<Format>) -> Result<String> {
    let parsed = Parsed::wgsl(&std::fs::read(path)?)?;
    let mut options = Options::default();
    let mut translator = Translator::new();
    let source = parsed.source();
    options.entry = Some(entry.into());
    let index = source
        .entry_points()
        .position(|(name, _)| name == entry)
        .context("there is no such entry point")?;
    if via.is_some() {
        options.naga.special_constants =
            Some(Register::new(RegisterClass::ConstantBuffer, GROUP_COUNT));
    }
    let Some(map) = bind(source, index, &mut options)? else {
        return Ok("skipped: it needs more than buffers, or writes none".into());
    };
    let mut output = match translator.translate_naga(source, via.unwrap_or(Format::Spirv), &options)
    {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Options) => {
            return Ok(format!("skipped: {}", error.message()));
        }
        output => output?.clone(),
    };
    if via.is_some() {
        output = dxshift::translate(&output.bytes, Format::Spirv, &Options::default())?;
    }
    let mut shaders =
        [output.clone(), output].map(|output| Shader { interface: Default::default(), output });
    for shader in &mut shaders {
        shader.interface.stage = Stage::Compute;
    }
    // naga keeps what we find dead, so its layout comes from the map.
    let reference_output = &mut shaders[1].output;
    reference_output.placements.descriptors =
        map.values().map(|info| placement(info.binding)).collect();
    reference_output.bytes = reference(source, entry, map)?;
    let mut backend = Vulkan::new(false)?;
    // Small integers make useful sizes and indices, but are denormal as floats; so floats get a
    // turn too.
    let fillings: [fn(u32) -> u32; 2] =
        [|at| at * 7 % 11 + 1, |at| ((at * 37 % 64) as f32 / 16.0 + 0.25).to_bits()];
    for (round, fill) in fillings.into_iter().enumerate() {
        let [ours, theirs] = [0, 1].map(|which| execute(&mut backend, &shaders, which, fill));
        if let Some((at, (ours, theirs))) =
            (0..).zip(ours?.into_iter().zip(theirs?)).find(|(_, (a, b))| !agree(*a, *b))
        {
            bail!(
                "filling {round}, buffer {}, word {}: {ours:#x} is not {theirs:#x}",
                at / WORDS,
                at % WORDS
            );
        }
    }
    Ok("passed".into())
}

/// What the default layout has at this binding.
fn placement(binding: u32) -> Placement {
    const BINDINGS_PER_INDEX: u32 = 32;
    let class = RegisterClass::from_code(binding % BINDINGS_PER_INDEX).unwrap_or_default();
    let register = Register::new(class, binding / BINDINGS_PER_INDEX);
    let descriptor = match class {
        RegisterClass::ConstantBuffer => DescriptorKind::UniformBuffer,
        _ => DescriptorKind::StorageBuffer,
    };
    let slot = Slot { set: 0, binding };
    Placement::new(register, descriptor, slot).with_first_element(0).with_count(Some(1))
}

/// The same bits, or normal floats that differ only by rounding, or two NaNs.
fn agree(ours: u32, theirs: u32) -> bool {
    let [a, b] = [ours, theirs].map(f32::from_bits);
    ours == theirs
        || a.is_normal() && b.is_normal() && ((a - b) / b).abs() < 1e-4
        || a.is_nan() && b.is_nan()
}

/// The words of all storage buffers after one group has run.
fn execute(
    backend: &mut Vulkan,
    shaders: &[Shader; 2],
    which: usize,
    fill: fn(u32) -> u32,
) -> Result<Vec<u32>> {
    let mut script = String::new();
    let mut keys = Vec::new();
    for register in
        shaders[1].output.placements.descriptors.iter().map(|placement| placement.register)
    {
        let kind = if register.class == RegisterClass::UnorderedAccess { "uav" } else { "srv" };
        let words: Vec<_> = (0..WORDS).map(|at| fill(at + register.index).to_string()).collect();
        script += &format!(
            "[{kind} {}]\nformat r32-uint\nsize (buffer, {WORDS})\n{}\n",
            register.index,
            words.join(" ")
        );
    }
    for step in plan(&script, 6)? {
        if let Action::Create(key, resource) = step.action {
            backend.create(key, &resource)?;
            keys.push(key);
        }
    }
    let data = GROUPS.into_iter().chain([0]).flat_map(u32::to_le_bytes).collect();
    let format = script::Format { lanes: 4, number: Number::Uint };
    let counts = Resource {
        shape: Shape::Buffer,
        format,
        extent: [1; 3],
        layers: 1,
        levels: 1,
        samples: 1,
        data,
    };
    backend.create(Key { kind: Kind::Constants, slot: GROUP_COUNT }, &counts)?;
    let state = State { uniforms: (0..WORDS).map(fill).collect(), ..State::default() };
    let shaders = &shaders[which..=which];
    let model = Model::new(6, 0);
    backend.run(&Call { shaders, model, state: &state, work: Work::Dispatch(GROUPS) })?;
    let bytes = keys.into_iter().map(|key| backend.read(key)).collect::<Result<Vec<_>>>()?.concat();
    Ok(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
}
