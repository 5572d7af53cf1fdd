//! The declarations, in FXC's order, and the phases that they belong to.

use super::objects::words_of;
use super::resources::file_of;
use super::survey::Reads;
use super::varyings::system_file;
use super::{Phase, Program};
use crate::declarations::BUFFER_ROWS;
use crate::encode::{Argument, Encoder, IN_ORDER};
use crate::names::{Dimension, GlobalFlag, ReturnType, SamplerMode, SystemName, controls};
use crate::{File, Opcode};
use dxshift_interface::{
    ComponentType, Domain, Feature, Flavour, InputPrimitive, Interface, Resource, ResourceKind,
    Side, Stage, SystemValue, Varying,
};
use dxshift_ir::Space;
use smallvec::SmallVec;

pub(super) fn dimension_of(kind: ResourceKind) -> Dimension {
    Dimension::ALL
        .iter()
        .copied()
        .find(|dimension| dimension.kind() == Some(kind))
        .unwrap_or(Dimension::Unknown)
}

pub(super) fn return_type_of(resource: &Resource) -> ReturnType {
    // The flavour comes from reflection, which may be damaged.
    let holds_constants = (resource.kind, resource.declared.flavour)
        == (ResourceKind::TypedBuffer, Flavour::TextureBuffer);
    match resource.component {
        _ if !resource.kind.has_texels() || holds_constants => ReturnType::Mixed,
        ComponentType::Unorm => ReturnType::Unorm,
        ComponentType::Snorm => ReturnType::Snorm,
        ComponentType::Sint32 => ReturnType::Sint,
        ComponentType::Uint32 => ReturnType::Uint,
        _ => ReturnType::Float,
    }
}

fn system_name(varying: &Varying, domain: Option<Domain>) -> Option<SystemName> {
    let (value, index) = (varying.system_value?, varying.index);
    SystemName::from_code(match (value, domain) {
        (SystemValue::TessFactor, Some(Domain::Isoline)) => {
            SystemName::LineDensity as u32 - index.min(1)
        }
        (SystemValue::TessFactor, Some(Domain::Triangle)) => {
            SystemName::TriangleEdgeU as u32 + index.min(2)
        }
        (SystemValue::TessFactor, _) => SystemName::QuadEdgeU0 as u32 + index.min(3),
        (SystemValue::InsideTessFactor, Some(Domain::Triangle)) => {
            SystemName::TriangleInside as u32
        }
        (SystemValue::InsideTessFactor, _) => SystemName::QuadInsideU as u32 + index.min(1),
        _ => value as u32,
    })
}

/// The operand that declares a file without an index.
fn declared_file(file: File, lanes: u8) -> Argument {
    match file {
        File::DomainPoint
        | File::ThreadId
        | File::GroupId
        | File::ThreadIdInGroup
        | File::CycleCounter => Argument::new(file).masked(lanes),
        File::PrimitiveId
        | File::OutputControlPointId
        | File::ThreadIndexInGroup
        | File::GsInstanceId
        | File::OutputCoverage => Argument::new(file),
        _ => Argument::new(file).scalar(),
    }
}

impl Program<'_> {
    /// Gives the number of declarations of inputs and outputs.
    pub(super) fn encode(&self, out: &mut Encoder) -> u32 {
        let (stage, mut count) = (self.profile.stage, 0);
        out.start(stage, self.profile.model);
        if stage == Stage::Hull {
            out.instruction(Opcode::HsDecls, 0, &[]);
        }
        self.tessellation(out);
        self.global_flags(out);
        if !self.objects.immediate_buffer.is_empty() {
            out.custom_data(
                controls::IMMEDIATE_BUFFER,
                self.objects.immediate_buffer.as_flattened(),
            );
        }
        self.survey.order.iter().for_each(|&place| self.resource(out, place));
        for (index, (phase, reads)) in self.phases.iter().zip(&self.survey.reads).enumerate() {
            let is_patch_function = index == 1;
            if stage == Stage::Hull {
                // Without a phase of its own, a hull shader passes on the control points that it
                // gets.
                let Interface { outputs, execution, .. } = &self.signatures.interface;
                let is_idle = outputs.is_empty() && phase.code.instructions.len() == 1;
                if !is_patch_function
                    && is_idle
                    && execution.input_vertices == execution.output_vertices
                {
                    continue;
                }
                out.instruction(
                    if is_patch_function {
                        Opcode::HsForkPhase
                    } else {
                        Opcode::HsControlPointPhase
                    },
                    0,
                    &[],
                );
            }
            count += self.inputs(out, reads, is_patch_function);
            if stage != Stage::Geometry {
                count += self.outputs(
                    out,
                    if is_patch_function { Side::Patch } else { Side::Output },
                    0,
                );
            }
            self.storage(out, phase, reads);
            if stage == Stage::Geometry {
                count += self.geometry(out);
            }
            self.code(out, phase);
        }
        count
    }

    fn tessellation(&self, out: &mut Encoder) {
        let (stage, execution) = (self.profile.stage, &self.module.interface.execution);
        let of_hull = |code: Option<u32>| code.filter(|_| stage == Stage::Hull);
        let settings = [
            (Opcode::DclInputControlPointCount, Some(execution.input_vertices)),
            (Opcode::DclOutputControlPointCount, of_hull(Some(execution.output_vertices))),
            (Opcode::DclTessDomain, execution.domain.map(|it| it as u32)),
            (Opcode::DclTessPartitioning, of_hull(execution.partitioning.map(|it| it as u32))),
            (
                Opcode::DclTessOutputPrimitive,
                of_hull(execution.tessellator_output.map(|it| it as u32)),
            ),
        ];
        for (opcode, code) in
            settings.into_iter().filter(|_| matches!(stage, Stage::Hull | Stage::Domain))
        {
            code.inspect(|&code| out.instruction(opcode, code, &[]));
        }
        if let Some(bits) = of_hull(execution.max_tess_factor.map(f32::to_bits)) {
            out.declaration(Opcode::DclMaxTessFactor, 0, None, &[bits]);
        }
    }

    fn global_flags(&self, out: &mut Encoder) {
        let has = |feature| self.survey.features.contains(feature);
        let is_refactorable = match (self.profile.model.major, self.profile.model.minor) {
            // FXC never sets it here.
            (4, 0) => false,
            // This model cannot mark single instructions as precise.
            (4, _) => !self.survey.is_precise,
            _ => true,
        };
        let flags = [
            (is_refactorable, GlobalFlag::RefactoringAllowed),
            (has(Feature::Doubles), GlobalFlag::Doubles),
            (self.module.interface.execution.early_depth_stencil, GlobalFlag::EarlyDepthStencil),
            (has(Feature::RawBuffersInModel4), GlobalFlag::RawAndStructuredBuffers),
            (has(Feature::MinimumPrecision), GlobalFlag::MinimumPrecision),
            (has(Feature::DoubleExtensions), GlobalFlag::DoubleExtensions),
            (has(Feature::ShaderExtensions), GlobalFlag::ShaderExtensions),
        ];
        let bits = flags.into_iter().map(|(is_set, flag)| u32::from(is_set) << flag as u32).sum();
        (bits != 0).then(|| out.instruction(Opcode::DclGlobalFlags, bits, &[]));
    }

    fn resource(&self, out: &mut Encoder, place: usize) {
        let (resource, used) =
            (&self.module.interface.resources[place], &self.survey.resources[place]);
        let (kind, is_writable, flag) =
            (resource.kind, resource.is_writable(), |is_set: bool, bit: u32| {
                bit * u32::from(is_set)
            });
        let access = flag(resource.globally_coherent, controls::COHERENT)
            | flag(resource.rasterizer_ordered, controls::ORDERED);
        let either = |read_only, writable| if is_writable { writable } else { read_only };
        let (opcode, controls, word) = match kind {
            ResourceKind::ConstantBuffer => {
                let rows = if used.has_computed_row {
                    resource.size.div_ceil(16).clamp(used.rows, BUFFER_ROWS)
                } else {
                    used.rows
                };
                (
                    Opcode::DclConstantBuffer,
                    flag(used.has_computed_row, controls::DYNAMIC),
                    Some(rows),
                )
            }
            ResourceKind::Sampler => (
                Opcode::DclSampler,
                flag(resource.comparison, SamplerMode::Comparison as u32),
                None,
            ),
            ResourceKind::RawBuffer => {
                (either(Opcode::DclResourceRaw, Opcode::DclUavRaw), access, None)
            }
            ResourceKind::StructuredBuffer => {
                let counter = flag(
                    resource.counter && resource.declared.flavour == Flavour::Plain,
                    controls::COUNTER,
                );
                (
                    either(Opcode::DclResourceStructured, Opcode::DclUavStructured),
                    access | counter,
                    Some(resource.size),
                )
            }
            _ => {
                let controls = dimension_of(kind) as u32
                    | if is_writable { access } else { (resource.samples & 0x7f) << 5 };
                (
                    either(Opcode::DclResource, Opcode::DclUavTyped),
                    controls,
                    Some(0x1111 * return_type_of(resource) as u32),
                )
            }
        };
        let (file, first) = (file_of(resource.register.class), resource.register.index);
        if self.has_ranges() {
            let last = resource
                .count
                .map_or(u32::MAX, |count| first.saturating_add(count.saturating_sub(1)));
            let range =
                Argument::register(file, used.id).indexed(first).indexed(last).swizzled(IN_ORDER);
            let words: SmallVec<[u32; 2]> =
                word.into_iter().chain([resource.register.space]).collect();
            return out.declaration(opcode, controls, Some(range), &words);
        }
        for register in
            used.elements.iter().map(|element| Argument::register(file, first + element))
        {
            match word.filter(|_| kind == ResourceKind::ConstantBuffer) {
                Some(rows) => out.declaration(
                    opcode,
                    controls,
                    Some(register.indexed(rows).swizzled(IN_ORDER)),
                    &[],
                ),
                None => out.declaration(opcode, controls, Some(register), word.as_slice()),
            }
        }
    }

    /// `opcodes` are the forms for a plain element, for a generated system value and for an
    /// interpreted one.
    fn varying(
        &self,
        out: &mut Encoder,
        opcodes: [Opcode; 3],
        controls: u32,
        operand: Argument,
        varying: &Varying,
        is_named: bool,
    ) {
        let name =
            system_name(varying, self.module.interface.execution.domain).filter(|_| is_named);
        let form = name.map_or(0, |name| {
            if (SystemName::VertexId..=SystemName::SampleIndex).contains(&name) { 1 } else { 2 }
        });
        let operand = operand.with_precision(varying.min_precision);
        out.declaration(
            opcodes[form],
            controls,
            Some(operand),
            name.map(|name| name as u32).as_slice(),
        );
    }

    fn inputs(&self, out: &mut Encoder, reads: &Reads, is_patch_function: bool) -> u32 {
        let (interface, stage, mut count) = (&self.signatures.interface, self.profile.stage, 0);
        for &side in Side::ALL {
            let file = match side {
                Side::Input if stage == Stage::Domain || is_patch_function => {
                    File::InputControlPoint
                }
                Side::Input => File::Input,
                Side::Output => File::OutputControlPoint,
                Side::Patch => File::PatchConstant,
            };
            for varying in interface.signature(side) {
                let Some(register) = varying.register else { continue };
                // Declaring the sample's number is what makes a shader run for each sample.
                let is_needed = varying.system_value == Some(SystemValue::SampleIndex)
                    || stage == Stage::Geometry;
                let read = reads.varyings[side as usize][register as usize] & varying.mask;
                let lanes = if is_needed && side == Side::Input { varying.mask } else { read };
                if lanes == 0 {
                    continue;
                }
                let operand = interface
                    .vertex_count(side)
                    .into_iter()
                    .chain([register])
                    .fold(Argument::new(file), Argument::indexed);
                let (opcodes, controls) = match stage {
                    Stage::Pixel => (
                        [Opcode::DclInputPs, Opcode::DclInputPsSgv, Opcode::DclInputPsSiv],
                        varying.interpolation as u32,
                    ),
                    _ => ([Opcode::DclInput, Opcode::DclInputSgv, Opcode::DclInputSiv], 0),
                };
                let is_named = side == Side::Patch || !matches!(stage, Stage::Hull | Stage::Domain);
                self.varying(out, opcodes, controls, operand.masked(lanes), varying, is_named);
                count += 1;
            }
        }
        for &file in File::ALL
            .iter()
            .filter(|file| file.system_input().is_some() || **file == File::CycleCounter)
        {
            if let lanes @ 1.. = reads.files[file as usize] {
                out.instruction(Opcode::DclInput, 0, &[declared_file(file, lanes)]);
                count += 1;
            }
        }
        count
    }

    fn outputs(&self, out: &mut Encoder, side: Side, stream: u8) -> u32 {
        let (stage, mut count) = (self.profile.stage, 0);
        for varying in self
            .signatures
            .interface
            .signature(side)
            .iter()
            .filter(|it| it.stream == stream && it.used != 0)
        {
            let file = varying.system_value.and_then(|value| system_file(value, true));
            let operand = match varying.register {
                Some(register) => Argument::register(File::Output, register).masked(varying.used),
                None => declared_file(file.unwrap_or(File::Null), varying.used),
            };
            let is_named = stage != Stage::Pixel && (stage, side) != (Stage::Hull, Side::Output);
            self.varying(
                out,
                [Opcode::DclOutput, Opcode::DclOutputSgv, Opcode::DclOutputSiv],
                0,
                operand,
                varying,
                is_named,
            );
            count += 1;
        }
        count
    }

    fn storage(&self, out: &mut Encoder, phase: &Phase, reads: &Reads) {
        (phase.temps > 0).then(|| out.declaration(Opcode::DclTemps, 0, None, &[phase.temps]));
        for (object, place) in
            self.module.objects.iter().zip(&self.objects.places).filter(|(_, place)| place.is_used)
        {
            match object.space {
                Space::Local if reads.arrays[place.number as usize] => {
                    out.declaration(
                        Opcode::DclIndexableTemp,
                        0,
                        None,
                        &[place.number, object.length, 4],
                    );
                }
                Space::Shared => {
                    let shape =
                        [4 * words_of(object) * place.grouped, object.length / place.grouped];
                    out.declaration(
                        Opcode::DclTgsmStructured,
                        0,
                        Some(Argument::register(File::Shared, place.number)),
                        &shape,
                    );
                }
                _ => {}
            }
        }
        if self.profile.stage == Stage::Compute {
            out.declaration(
                Opcode::DclThreadGroup,
                0,
                None,
                &self.module.interface.execution.thread_group,
            );
        }
    }

    /// The `D3D_PRIMITIVE` that a geometry or hull shader takes.
    pub(super) fn input_primitive(&self) -> u32 {
        let execution = &self.module.interface.execution;
        match execution.input_primitive {
            Some(primitive) if primitive != InputPrimitive::Patch => primitive as u32,
            // DXIL states none for a geometry shader without inputs.
            None if self.profile.stage == Stage::Geometry => InputPrimitive::Point as u32,
            None if self.profile.stage != Stage::Hull => 0,
            _ => InputPrimitive::Patch as u32 - 1 + execution.input_vertices,
        }
    }

    fn geometry(&self, out: &mut Encoder) -> u32 {
        let (execution, outputs, mut count) =
            (&self.module.interface.execution, &self.signatures.interface.outputs, 0);
        (execution.instances > 0)
            .then(|| out.declaration(Opcode::DclGsInstances, 0, None, &[execution.instances]));
        out.instruction(Opcode::DclInputPrimitive, self.input_primitive(), &[]);
        let emits_to = |stream: u8| {
            let mut instructions = self.phases[0].code.instructions.iter();
            instructions.any(|it| {
                matches!(it.opcode, Opcode::Emit | Opcode::Cut) && it.controls == stream.into()
            })
        };
        for stream in (0..4).filter(|&stream| {
            outputs.iter().any(|it| it.stream == stream)
                || outputs.is_empty() && stream == 0
                || emits_to(stream)
        }) {
            if self.profile.model.major >= 5 && (execution.topology.is_some() || emits_to(stream)) {
                out.instruction(
                    Opcode::DclStream,
                    0,
                    &[Argument::register(File::Stream, stream.into())],
                );
            }
            execution.topology.inspect(|&topology| {
                out.instruction(Opcode::DclOutputTopology, topology as u32, &[])
            });
            count += self.outputs(out, Side::Output, stream);
        }
        out.declaration(Opcode::DclMaxOut, 0, None, &[execution.output_vertices]);
        count
    }
}
