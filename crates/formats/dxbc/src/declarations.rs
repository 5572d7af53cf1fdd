//! Reads a program's declarations into an [`Interface`], and into the tables that lifting needs.

use crate::limits::{BUFFER_ROWS, ROW_BYTES};
use crate::names::{Dimension, GlobalFlag, ReturnType, SamplerMode, SystemName, controls};
use crate::{ALL_LANES, File, Instruction, Opcode, Operand, Program, first_lanes, token};
use dxshift_container::{Container, signature};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{
    ComponentType, Domain, InputPrimitive, Interface, Interpolation, Model, Partitioning, Register,
    RegisterClass, Resource, ResourceKind, Result, Side, Stage, SystemValue, TessellatorOutput,
    Topology, Varying, bail, ensure, error, lane_runs, limits,
};

/// A mask of lanes for each register.
pub(crate) type Masks = [u8; REGISTERS];

#[derive(Default)]
pub(crate) struct Declarations {
    /// For each class, by register or range id, one more than the resource's place in the
    /// interface.
    resources: [Vec<u16>; 4],
    /// By side, the lanes that are declared, in any stream.
    pub declared: [Masks; 3],
    /// By side, the lanes that lie in an index range.
    pub indexable: [Masks; 3],
    pub is_refactorable: bool,
    /// The declarations that lifting turns into objects or looks up later, by position in the
    /// program.
    pub deferred: Vec<usize>,
    /// The stream, and whether outputs are patch constants, at the declaration being read.
    stream: u8,
    in_patch_phase: bool,
}

/// The signature that a register file shows.
pub(crate) fn side_of(file: File, in_patch_phase: bool) -> Option<Side> {
    match file {
        File::Input | File::InputControlPoint => Some(Side::Input),
        File::Output if in_patch_phase => Some(Side::Patch),
        File::Output | File::OutputControlPoint => Some(Side::Output),
        File::PatchConstant => Some(Side::Patch),
        _ => None,
    }
}

fn known<T>(decode: fn(u32) -> Option<T>, code: u32, what: &str) -> Result<T> {
    decode(code).ok_or_else(|| error!(Invalid, "{what} {code} is unknown"))
}

impl Declarations {
    /// The place in the interface of the resource with this register or range id.
    #[inline]
    pub fn resource(&self, class: RegisterClass, id: u32) -> Result<usize> {
        match self.resources[class as usize & 3].get(id as usize) {
            Some(&place @ 1..) => Ok(usize::from(place) - 1),
            _ => bail!(Invalid, "{class}{id} is used but not declared"),
        }
    }

    pub fn read(
        &mut self,
        container: &Container,
        program: &Program,
        interface: &mut Interface,
    ) -> Result<()> {
        for places in &mut self.resources {
            places.clear();
        }
        self.deferred.clear();
        self.declared = Default::default();
        self.indexable = Default::default();
        // FXC sets the flag only from model 4.1 on, so in 4.0 its absence says nothing.
        self.is_refactorable = program.model == Model::new(4, 0);
        self.stream = 0;
        self.in_patch_phase = false;
        interface.stage = program.stage;
        interface.model = program.model;
        interface.features = container.features();
        signature::read_all(container, interface)?;
        for (position, instruction) in program.instructions.iter().enumerate() {
            if instruction.opcode.is_declaration()
                || instruction.opcode.is_phase()
                || instruction.opcode == Opcode::Label
            {
                self.declaration(program, position, interface)
                    .map_err(|error| error.at(instruction.offset as usize))?;
            }
        }
        let execution = &mut interface.execution;
        if program.stage == Stage::Hull && execution.output_vertices == 0 {
            // Without control points of its own, a hull shader passes on those that it gets.
            execution.output_vertices = execution.input_vertices;
        }
        Ok(())
    }

    fn declaration(
        &mut self,
        program: &Program,
        position: usize,
        interface: &mut Interface,
    ) -> Result<()> {
        let instruction = &program.instructions[position];
        let controls = instruction.controls;
        let word = |position| program.word(instruction, position);
        let execution = &mut interface.execution;
        match instruction.opcode {
            Opcode::DclGlobalFlags => {
                self.is_refactorable |= GlobalFlag::RefactoringAllowed.is_in(controls);
                execution.early_depth_stencil |= GlobalFlag::EarlyDepthStencil.is_in(controls);
            }
            Opcode::DclThreadGroup => execution.thread_group = [word(0), word(1), word(2)],
            Opcode::DclOutputTopology => {
                execution.topology = Some(known(Topology::from_code, controls, "topology")?)
            }
            Opcode::DclInputPrimitive => {
                let (primitive, vertices) =
                    known(InputPrimitive::with_vertex_count, controls, "primitive")?;
                execution.input_primitive = Some(primitive);
                execution.input_vertices = vertices;
            }
            Opcode::DclMaxOut => execution.output_vertices = word(0),
            Opcode::DclGsInstances => execution.instances = word(0),
            Opcode::DclInputControlPointCount => {
                execution.input_vertices = token::CONTROL_POINTS.get(controls)
            }
            Opcode::DclOutputControlPointCount => {
                execution.output_vertices = token::CONTROL_POINTS.get(controls)
            }
            Opcode::DclTessDomain => {
                execution.domain = Some(known(Domain::from_code, controls, "domain")?)
            }
            Opcode::DclTessPartitioning => {
                execution.partitioning =
                    Some(known(Partitioning::from_code, controls, "partitioning")?);
            }
            Opcode::DclTessOutputPrimitive => {
                execution.tessellator_output =
                    Some(known(TessellatorOutput::from_code, controls, "primitive")?);
            }
            Opcode::DclMaxTessFactor => execution.max_tess_factor = Some(f32::from_bits(word(0))),
            Opcode::DclStream => self.stream = stream_of(&program.operands(instruction)[0])? as u8,
            Opcode::DclIndexRange => {
                let operand = &program.operands(instruction)[0];
                let (side, first) = self.register_of(operand)?;
                let lanes = if operand.mask() == 0 { ALL_LANES } else { operand.mask() };
                for mask in self.indexable[side as usize][first..].iter_mut().take(word(0) as usize)
                {
                    *mask |= lanes;
                }
            }
            opcode if opcode.declares_varying() => self.varying(program, instruction, interface)?,
            opcode if opcode.declared_file().is_some() => {
                self.bind(program, instruction, interface)?
            }
            // The decoder counts the temporaries, and a function's body is found by its label.
            Opcode::DclTemps | Opcode::DclFunctionBody => {}
            opcode => {
                if opcode.is_phase() {
                    ensure!(
                        program.stage == Stage::Hull,
                        Invalid,
                        "{opcode} is in a {} shader",
                        program.stage
                    );
                    self.in_patch_phase = opcode.is_patch_phase();
                }
                self.deferred.push(position);
            }
        }
        Ok(())
    }

    /// The signature and register of a declared input or output. Its last index is the register.
    fn register_of(&self, operand: &Operand) -> Result<(Side, usize)> {
        let register = operand.last_index() as usize;
        match side_of(operand.file, self.in_patch_phase) {
            Some(side) if register < REGISTERS => Ok((side, register)),
            _ => bail!(
                Invalid,
                "{}{register} cannot be declared as an input or output",
                operand.file
            ),
        }
    }

    fn varying(
        &mut self,
        program: &Program,
        instruction: &Instruction,
        interface: &mut Interface,
    ) -> Result<()> {
        let operand = &program.operands(instruction)[0];
        if let Some(value) = operand.file.system_input() {
            declare_without_register(&mut interface.inputs, value, operand);
            return Ok(());
        }
        if let Some(value) = operand.file.system_output() {
            declare_without_register(&mut interface.outputs, value, operand);
            return Ok(());
        }
        if matches!(operand.file, File::ForkInstanceId | File::JoinInstanceId | File::CycleCounter)
        {
            return Ok(());
        }
        let (side, register) = self.register_of(operand)?;
        self.declared[side as usize][register] |= operand.mask();
        let register = register as u32;
        let mode = if instruction.opcode.declares_interpolation() {
            instruction.declared_mode()
        } else {
            0
        };
        let interpolation = known(Interpolation::from_code, mode, "interpolation mode")?;
        let stream = if side == Side::Output { self.stream } else { 0 };
        let mut missing = operand.mask();
        let signature = interface.signature_mut(side);
        for varying in signature
            .iter_mut()
            .filter(|varying| varying.register == Some(register) && varying.stream == stream)
        {
            if matches!(varying.system_value, Some(SystemValue::Position | SystemValue::Target)) {
                varying.mask |= operand.mask();
            }
            if varying.span() & operand.mask() != 0 {
                varying.interpolation = interpolation;
                missing &= !varying.span();
            }
        }
        // Windows runs bytecode whose signature lacks something that it declares.
        for run in lane_runs(missing) {
            let name = known(SystemName::from_code, program.word(instruction, 0), "system value")?;
            let is_target = program.stage == Stage::Pixel && side == Side::Output;
            let mut varying = Varying::default();
            (varying.system_value, varying.index) = match name.system_value() {
                Some((value, index)) => (Some(value), index),
                None if is_target => (Some(SystemValue::Target), register),
                None => (None, register),
            };
            let plain = ["REGISTER", "REGISTER_Y", "REGISTER_Z", "REGISTER_W"][run.start];
            varying.semantic = varying.system_value.map_or(plain, SystemValue::name).into();
            varying.component = match varying.system_value.and_then(SystemValue::shape) {
                Some((component, _)) => component,
                None => ComponentType::Float32,
            };
            varying.register = Some(register);
            varying.mask = first_lanes(run.len()) << run.start;
            varying.used = varying.mask;
            varying.min_precision = operand.min_precision();
            varying.stream = stream;
            varying.interpolation = interpolation;
            signature.push(completed(varying, signature));
        }
        Ok(())
    }

    fn bind(
        &mut self,
        program: &Program,
        instruction: &Instruction,
        interface: &mut Interface,
    ) -> Result<()> {
        let operand = &program.operands(instruction)[0];
        let mut resource = describe_resource(program, instruction)?;
        let class = resource.register.class;
        ensure!(
            operand.file.class() == Some(class),
            Invalid,
            "{} cannot declare {}",
            instruction.opcode,
            operand.file
        );
        let [id, first, last, _] = operand.values;
        resource.register.index = id;
        if program.has_ranges() {
            ensure!(
                first <= last,
                Invalid,
                "a range of registers runs from {first} back to {last}"
            );
            resource.register.index = first;
            resource.register.space = program.words(instruction).last().copied().unwrap_or(0);
            // A range without an end has all ones for its last register.
            resource.count = (last != u32::MAX).then(|| last - first + 1);
        }
        let most = limits::DECLARATIONS;
        ensure!(
            (id as usize) < most && interface.resources.len() < most,
            Limit,
            "resources are numbered up to {most}"
        );
        let places = &mut self.resources[class as usize & 3];
        places.resize(places.len().max(id as usize + 1), 0);
        // Of two declarations of one register, the first counts.
        if places[id as usize] == 0 {
            interface.resources.push(resource);
            places[id as usize] = interface.resources.len() as u16;
        }
        Ok(())
    }
}

/// Notes a system value that has a file of its own. A signature need not list those.
fn declare_without_register(signature: &mut Vec<Varying>, value: SystemValue, operand: &Operand) {
    let is_listed =
        |varying: &&mut Varying| varying.system_value == Some(value) && varying.register.is_none();
    match signature.iter_mut().find(is_listed) {
        Some(varying) => varying.used = varying.mask,
        None => signature.push(Varying::system(value).with_min_precision(operand.min_precision())),
    }
}

/// An element that is known only from its declaration, as a signature would state it after those in
/// `earlier`.
pub(crate) fn completed(mut element: Varying, earlier: &[Varying]) -> Varying {
    let is_alike = |other: &&Varying| {
        (other.system_value, other.stream) == (element.system_value, element.stream)
    };
    match element.system_value {
        Some(SystemValue::Position) => element.mask = ALL_LANES,
        // A target starts at `x`, so it gets the lanes below its first.
        Some(SystemValue::Target) => {
            element.mask |= element.mask.saturating_sub(1) & !element.span()
        }
        Some(SystemValue::ClipDistance | SystemValue::CullDistance) => {
            element.index = earlier.iter().filter(is_alike).count() as u32;
        }
        _ => {}
    }
    element
}

/// The number of the stream that an operand names.
pub(crate) fn stream_of(operand: &Operand) -> Result<u32> {
    ensure!(
        operand.file == File::Stream && (operand.values[0] as usize) < limits::STREAMS,
        Invalid,
        "the operand is not one of the four streams"
    );
    Ok(operand.values[0])
}

/// Checks the stride of a structured buffer or group-shared array.
pub(crate) fn stride(bytes: u32) -> Result<u32> {
    ensure!(
        bytes != 0 && bytes.is_multiple_of(4),
        Invalid,
        "a stride of {bytes} bytes is not a positive multiple of 4"
    );
    Ok(bytes)
}

/// Everything about a declared resource but its registers.
fn describe_resource(program: &Program, instruction: &Instruction) -> Result<Resource> {
    let Instruction { opcode, controls, .. } = *instruction;
    let word = program.word(instruction, 0);
    // Only the declarations of resources come here, and each has a class.
    let class =
        opcode.declared_file().and_then(File::class).unwrap_or(RegisterClass::ShaderResource);
    let mut resource = Resource::new(ResourceKind::RawBuffer, Register::new(class, 0));
    match opcode {
        Opcode::DclConstantBuffer => {
            let rows = if program.has_ranges() {
                word
            } else {
                program.operands(instruction)[0].values[1]
            };
            resource.kind = ResourceKind::ConstantBuffer;
            // A size of 0 stands for the largest.
            resource.size = ROW_BYTES * if rows == 0 { BUFFER_ROWS } else { rows.min(BUFFER_ROWS) };
        }
        Opcode::DclSampler => {
            resource.kind = ResourceKind::Sampler;
            resource.comparison = instruction.declared_mode() == SamplerMode::Comparison as u32;
        }
        Opcode::DclResource | Opcode::DclUavTyped => {
            let dimension = token::DECLARED_DIMENSION.get(controls);
            let return_type = token::return_type(0).get(word);
            resource.kind = known(Dimension::typed_kind, dimension, "resource dimension")?;
            resource.component =
                known(ReturnType::from_code, return_type, "return type")?.component();
            if resource.kind.is_multisampled() {
                resource.samples = token::DECLARED_SAMPLES.get(controls);
            }
        }
        Opcode::DclResourceStructured | Opcode::DclUavStructured => {
            resource.kind = ResourceKind::StructuredBuffer;
            resource.size = stride(word)?;
        }
        _ => {}
    }
    if resource.is_writable() {
        let can_be_written = !resource.kind.is_cube() && !resource.kind.is_multisampled();
        ensure!(can_be_written, Invalid, "a {} cannot be writable", resource.kind);
        resource.globally_coherent = controls & controls::COHERENT != 0;
        resource.rasterizer_ordered = controls & controls::ORDERED != 0;
        resource.counter = controls & controls::COUNTER != 0;
    }
    Ok(resource)
}
