//! What the final code uses: its registers and resources, its features, and the model that has them
//! all.

use super::objects::{Objects, words_of};
use super::resources::{ELEMENT, PLACE, ROW};
use super::signature::Signatures;
use super::varyings::system_file;
use super::{Instruction, Phase};
use crate::declarations::side_of;
use crate::limits::{
    BASIC_VIEW_SLOTS, BUFFER_ROWS, MODEL_4_0_REGISTERS, TEMPS, ThreadGroup, slots, thread_group,
};
use crate::{File, Kind, Opcode};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{
    Feature, Features, InputPrimitive, Model, Name, Profile, RegisterClass, Resource, ResourceKind,
    Result, Side, Stage, SystemValue, TexelFormat, Varying, bail, ensure, format_name,
};
use dxshift_ir::{Module, Scalar, Space};
use dxshift_registers::{Fixed, Home, Source, Traits};

const MODEL_4_1: Model = Model::new(4, 1);
const MODEL_5_0: Model = Model::new(5, 0);
const MODEL_5_1: Model = Model::new(5, 1);
/// The codes of the files have no gaps.
const FILES: usize = File::ALL.len();

/// Where FXC declares the resources of a class.
fn rank(class: RegisterClass) -> usize {
    match class {
        RegisterClass::ConstantBuffer => 0,
        RegisterClass::Sampler => 1,
        RegisterClass::ShaderResource => 2,
        _ => 3,
    }
}

/// What the code does with one resource.
#[derive(Clone, Default)]
pub(super) struct Use {
    /// The elements that it names by number; only 0 unless it is a descriptor array.
    pub elements: Vec<u32>,
    pub is_indexed: bool,
    /// The rows of a constant buffer up to the last that it names by number, and whether it
    /// computes one.
    pub rows: u32,
    pub has_computed_row: bool,
    /// Its number among the used ones of its class.
    pub id: u32,
}

impl Use {
    pub fn is_used(&self) -> bool {
        self.is_indexed || !self.elements.is_empty()
    }
}

/// The lanes that one function reads.
pub(super) struct Reads {
    /// By side and register.
    pub varyings: [[u8; REGISTERS]; 3],
    /// By file, for those without an index.
    pub files: [u8; FILES],
    /// The `x` registers.
    pub arrays: Vec<bool>,
}

pub(super) struct Survey {
    /// The lowest model that has all that the code uses, and one thing that needs it.
    model: Model,
    reason: Name,
    /// The same for what only compute shaders have before model 5.
    buffers_reason: Option<Name>,
    pub features: Features,
    pub is_precise: bool,
    pub compares: bool,
    pub resources: Vec<Use>,
    /// The places of the used resources, in the order of their declarations.
    pub order: Vec<usize>,
    pub reads: Vec<Reads>,
}

/// The resource that an access has as its second source.
fn resource_of<'m>(module: &'m Module, phase: &Phase, sources: &[Source]) -> Option<&'m Resource> {
    let Home::Fixed(id) = sources[1].home else { return None };
    module.interface.resources.get(phase.code.fixed[id as usize].indices[PLACE] as usize)
}

impl Survey {
    pub fn of(
        module: &Module,
        phases: &[Phase],
        signatures: &mut Signatures,
        objects: &Objects,
        profile: Option<Profile>,
    ) -> Result<Self> {
        let interface = &module.interface;
        let mut survey = Self {
            model: Model::new(4, 0),
            reason: Name::default(),
            buffers_reason: None,
            features: Features::empty(),
            is_precise: false,
            compares: false,
            resources: vec![Use::default(); interface.resources.len()],
            order: Vec::new(),
            reads: Vec::new(),
        };
        for phase in phases {
            let mut reads = Reads {
                varyings: Default::default(),
                files: [0; FILES],
                arrays: vec![false; module.objects.len()],
            };
            for instruction in &phase.code.instructions {
                survey.instruction(module, phase, instruction, &mut reads);
            }
            let mut rows = 0;
            for (object, place) in objects.used(module) {
                if object.space == Space::Local && reads.arrays[place.number as usize] {
                    let length = u64::from(object.length);
                    rows += length;
                }
            }
            let fits = rows + u64::from(phase.temps) <= TEMPS.into();
            ensure!(
                fits,
                Unsupported,
                "the shader needs more than Shader Model 5's {TEMPS} temporaries, arrays included"
            );
            survey.reads.push(reads);
            if phase.code.has_min_precision() {
                survey.features.insert(Feature::MinimumPrecision);
            }
        }
        for &side in Side::ALL {
            for varying in signatures.interface.signature_mut(side) {
                survey.varying(interface.stage, side, varying);
            }
        }
        for &(place, rows) in module.linkage.iter().flat_map(|linkage| &linkage.bound) {
            let used = &mut survey.resources[place];
            used.elements = vec![0];
            used.rows = used.rows.max(rows);
        }
        let is_bound =
            |&place: &usize| survey.resources[place].is_used() && module.linked(place).is_none();
        survey.order = (0..interface.resources.len()).filter(is_bound).collect();
        survey.order.sort_by_key(|&place| {
            let register = interface.resources[place].register;
            (rank(register.class), register)
        });
        let mut counts = [0; 4];
        for place in survey.order.clone() {
            let count = &mut counts[rank(interface.resources[place].register.class)];
            survey.resources[place].id = *count;
            *count += 1;
            survey.resource(module, place)?;
        }
        survey.view_slots(module, profile);
        survey.stage(module, objects, profile)?;
        Ok(survey)
    }

    fn need(&mut self, model: Model, reason: impl std::fmt::Display) {
        if model > self.model {
            self.model = model;
            self.reason = format_name!("{reason}");
        }
    }

    fn need_feature(&mut self, feature: Feature) {
        self.features.insert(feature);
        self.need(MODEL_5_0, format_args!("the feature \"{feature}\""));
    }

    /// The profile to write.
    pub fn profile(&self, stage: Stage, wanted: Option<Profile>) -> Result<Profile> {
        let Some(profile) = wanted else { return Ok(Profile::new(stage, self.model)) };
        ensure!(
            profile.model >= self.model,
            Unsupported,
            "{} needs Shader Model {}, not {profile}",
            self.reason,
            self.model
        );
        Ok(profile)
    }

    #[inline]
    fn instruction(
        &mut self,
        module: &Module,
        phase: &Phase,
        instruction: &Instruction,
        reads: &mut Reads,
    ) {
        let code = &phase.code;
        let mask = instruction.destination.mask;
        self.is_precise |= instruction.traits.contains(Traits::PRECISE);
        if let Home::Fixed(id) = instruction.destination.home {
            self.register(&code.fixed[id as usize], 0, reads);
        }
        for source in code.sources(instruction) {
            if let Home::Fixed(id) = source.home {
                self.register(&code.fixed[id as usize], source.lanes_read(mask), reads);
            }
        }
        match instruction.opcode {
            Opcode::SampleC | Opcode::SampleCLz => {
                self.compares = true;
                if resource_of(module, phase, code.sources(instruction))
                    .is_some_and(|it| it.kind.is_array())
                {
                    self.need(MODEL_4_1, "comparing in an array of textures");
                }
            }
            Opcode::Emit | Opcode::Cut if instruction.controls != 0 => {
                self.need(MODEL_5_0, "a second stream")
            }
            opcode if opcode.since() >= MODEL_4_1 => {
                self.later_opcode(module, phase, opcode, code.sources(instruction))
            }
            _ => {}
        }
    }

    fn later_opcode(&mut self, module: &Module, phase: &Phase, opcode: Opcode, sources: &[Source]) {
        use Opcode::*;
        match opcode {
            // The lane of the sampler, which is the third source, is the channel.
            Gather4 if sources[2].lanes[0] != 0 => {
                self.need(MODEL_5_0, "gathering another channel than red")
            }
            _ if opcode.since() == MODEL_4_1 => self.need(MODEL_4_1, opcode),
            LdRaw | LdStructured | StoreRaw | StoreStructured | BufInfo | Sync => {
                self.buffers_reason = Some(opcode.name().into())
            }
            Msad => self.need_feature(Feature::ShaderExtensions),
            _ if opcode.needs_tiles() => self.need_feature(Feature::TiledResources),
            _ if opcode.operands().contains(&Kind::Double) => {
                self.need_feature(Feature::Doubles);
                if opcode.extends_doubles() {
                    self.need_feature(Feature::DoubleExtensions);
                }
            }
            _ => self.need(MODEL_5_0, opcode),
        }
        if opcode.without_feedback() == LdUavTyped {
            // Without the feature, only a format of one 32-bit lane can be loaded.
            let is_wide = |view: &Resource| match (view.declared.lanes, view.format) {
                (0, Some(format)) => format != TexelFormat::single(view.component),
                (0, None) => module.interface.features.contains(Feature::TypedUavLoadFormats),
                (lanes, _) => lanes > 1,
            };
            if resource_of(module, phase, sources).is_some_and(is_wide) {
                self.need_feature(Feature::TypedUavLoadFormats);
            }
        }
    }

    fn register(&mut self, fixed: &Fixed, lanes: u8, reads: &mut Reads) {
        let file = File::from_code(fixed.file.into()).unwrap_or(File::Null);
        if file.class().is_some() {
            let used = &mut self.resources[fixed.indices[PLACE] as usize];
            let element = fixed.indices[ELEMENT];
            if fixed.relative[ELEMENT].is_some() {
                used.is_indexed = true;
            } else if let Err(place) = used.elements.binary_search(&element) {
                used.elements.insert(place, element);
            }
            used.has_computed_row |= fixed.relative[ROW].is_some();
            used.rows = used.rows.max(fixed.indices[ROW].saturating_add(1));
        } else if let Some(side) = side_of(file, false) {
            // The last index is the register, which `Signatures::arrange` has held to the limit.
            let register = fixed.indices[usize::from(fixed.count) - 1];
            reads.varyings[side as usize][register as usize] |= lanes;
        } else if file == File::IndexableTemp {
            reads.arrays[fixed.indices[0] as usize] = true;
        } else {
            reads.files[file as usize] |= lanes;
            if file == File::CycleCounter {
                self.need(MODEL_5_0, "the cycle counter");
            }
        }
    }

    /// The lanes that any function reads of an element's register or file.
    fn lanes_read(&self, side: Side, varying: &Varying) -> u8 {
        let read_by = |reads: &Reads| match (varying.register, varying.system_value) {
            (Some(register), _) => reads.varyings[side as usize][register as usize],
            (None, Some(value)) => {
                system_file(value, false).map_or(0, |file| reads.files[file as usize])
            }
            (None, None) => 0,
        };
        self.reads.iter().fold(0, |lanes, reads| lanes | read_by(reads))
    }

    /// Notes what an element needs, and gives it the lanes that are read of it.
    fn varying(&mut self, stage: Stage, side: Side, varying: &mut Varying) {
        use SystemValue::*;
        let is_read = side == Side::Input || (stage, side) == (Stage::Domain, Side::Patch);
        if is_read {
            varying.used |= varying.mask & self.lanes_read(side, varying);
        }
        if varying.min_precision.is_some() {
            self.features.insert(Feature::MinimumPrecision);
        }
        let is_narrow = stage == Stage::Vertex || (stage, side) == (Stage::Geometry, Side::Input);
        match varying.system_value {
            Some(StencilRef) => self.need_feature(Feature::StencilRef),
            Some(InnerCoverage) => self.need_feature(Feature::InnerCoverage),
            Some(RenderTargetArrayIndex | ViewportArrayIndex)
                if side == Side::Output && matches!(stage, Stage::Vertex | Stage::Domain) =>
            {
                self.features.insert(Feature::ArrayIndexFromAnyStage);
            }
            Some(DepthGreaterEqual | DepthLessEqual | GsInstanceId) => {
                self.need(MODEL_5_0, &varying.semantic)
            }
            Some(Coverage) if is_read => self.need(MODEL_5_0, "reading SV_Coverage"),
            Some(Coverage | SampleIndex) => self.need(MODEL_4_1, &varying.semantic),
            _ if varying.stream > 0 => self.need(MODEL_5_0, "a second stream"),
            _ if stage == Stage::Pixel && varying.interpolation.is_per_sample() => {
                self.need(MODEL_4_1, "shading each sample")
            }
            _ => {}
        }
        if is_narrow && varying.register.is_some_and(|register| register >= MODEL_4_0_REGISTERS) {
            self.need(MODEL_4_1, format_args!("{varying}, in a register past the 16th,"));
        }
    }

    fn resource(&mut self, module: &Module, place: usize) -> Result<()> {
        let resource = &module.interface.resources[place];
        let used = &self.resources[place];
        let stage = module.interface.stage;
        let Resource { register, kind, .. } = *resource;
        ensure!(!resource.heap, Unsupported, "Shader Model 5 has no descriptor heaps");
        let exists = (kind.has_texels()
            || kind.has_bytes()
            || matches!(kind, ResourceKind::ConstantBuffer | ResourceKind::Sampler))
            && !(resource.is_writable() && kind.is_multisampled());
        ensure!(exists, Unsupported, "Shader Model 5 has nothing like the {kind} at {register}");
        let bits = Scalar::from(resource.component).bits();
        ensure!(
            bits == 32,
            Unsupported,
            "Shader Model 5 has no {bits}-bit texels, as at {register}"
        );
        ensure!(
            used.rows <= BUFFER_ROWS,
            Unsupported,
            "{register} is read past the {BUFFER_ROWS} rows of a constant buffer"
        );
        let first = register.index.saturating_add(used.elements.first().copied().unwrap_or(0));
        let last = register.index.saturating_add(used.elements.last().copied().unwrap_or(0));
        if used.is_indexed || resource.count.is_none() {
            self.need(MODEL_5_1, format_args!("the array of resources at {register}"));
        } else if register.space != 0 || last >= slots(register.class) {
            self.need(MODEL_5_1, format_args!("the register {register}"));
        }
        match kind {
            ResourceKind::TextureCubeArray => self.need(MODEL_4_1, kind),
            _ if kind.is_multisampled() && resource.samples == 0 => {
                self.need(MODEL_4_1, format_args!("a {kind} without a sample count"))
            }
            _ if kind.has_bytes() => self.buffers_reason = Some(kind.name().into()),
            _ => {}
        }
        if resource.is_writable() {
            if stage != Stage::Compute || last > 0 || !kind.has_bytes() {
                self.need(MODEL_5_0, format_args!("the writable {kind} at {register}"));
            }
            let mut targets = module
                .interface
                .outputs
                .iter()
                .filter(|it| it.system_value == Some(SystemValue::Target));
            // Direct3D 11 has one set of slots for both, and the targets come first.
            if targets.any(|target| target.index >= first) {
                self.need(MODEL_5_1, format_args!("{register}, in the slot of a render target,"));
            }
            if !matches!(stage, Stage::Pixel | Stage::Compute) {
                self.need_feature(Feature::UavsAtEveryStage);
            }

            if resource.rasterizer_ordered {
                self.need_feature(Feature::OrderedViews);
            }
        }
        Ok(())
    }

    /// In model 5.1 the views count, whatever their registers.
    fn view_slots(&mut self, module: &Module, profile: Option<Profile>) {
        let resources = &module.interface.resources;
        let views = self.order.iter().filter(|&&place| resources[place].is_writable());
        let last_register = |&place: &usize| {
            resources[place]
                .register
                .index
                .saturating_add(self.resources[place].elements.last().copied().unwrap_or(0))
        };
        let is_beyond = if profile.map_or(self.model, |profile| profile.model) >= MODEL_5_1 {
            views.count() > BASIC_VIEW_SLOTS as usize
        } else {
            views.map(last_register).any(|register| register >= BASIC_VIEW_SLOTS)
        };
        if is_beyond {
            self.need_feature(Feature::UavSlots64);
        }
    }

    fn stage(
        &mut self,
        module: &Module,
        objects: &Objects,
        profile: Option<Profile>,
    ) -> Result<()> {
        let stage = module.interface.stage;
        let execution = &module.interface.execution;
        let is_model_4 = profile.is_some_and(|profile| profile.model.major == 4);
        // Model 4.0 has no way to tell precise code from other code.
        if self.is_precise && profile.is_none() {
            self.need(MODEL_4_1, "precise arithmetic");
        }
        let is_patch = execution.input_primitive == Some(InputPrimitive::Patch);
        // Few devices run the compute shaders and the buffers of model 4, so they are written only
        // on request.
        if matches!(stage, Stage::Hull | Stage::Domain) || (stage == Stage::Compute && !is_model_4)
        {
            self.need(MODEL_5_0, format_args!("the {stage} stage"));
        } else if execution.early_depth_stencil || execution.instances > 0 || is_patch {
            self.need(
                MODEL_5_0,
                "an early depth test, or a geometry shader with instances or patches,",
            );
        }
        match self.buffers_reason.take() {
            // The compute shaders of model 4 have them without asking.
            Some(_) if is_model_4 && stage == Stage::Compute => {}
            Some(_) if is_model_4 => self.features.insert(Feature::RawBuffersInModel4),
            Some(reason) => self.need(MODEL_5_0, reason),
            None => {}
        }
        let shared = objects.used(module).filter(|(object, _)| object.space == Space::Shared);
        let bytes: u128 = shared
            .map(|(object, _)| 4 * u128::from(words_of(object)) * u128::from(object.length))
            .sum();
        let ThreadGroup { threads: most_threads, layers: deepest, shared_bytes: most_bytes } =
            thread_group(is_model_4);
        ensure!(
            bytes <= most_bytes,
            Unsupported,
            "group-shared memory takes {bytes} bytes; the limit is {most_bytes}"
        );
        let [x, y, z] = execution.thread_group.map(u128::from);
        if x * y * z > most_threads || z > deepest {
            bail!(
                Unsupported,
                "a thread group of {x}x{y}x{z} has more than {most_threads} threads \
                 or {deepest} layers"
            );
        }
        Ok(())
    }
}
