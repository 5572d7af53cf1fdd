//! The declarations, in FXC's order, and the phases that they belong to.

use super::linkage::Calls;
use super::objects::words_of;
use super::resources::file_of;
use super::survey::{Reads, Use};
use super::varyings::system_file;
use super::{Phase, Program};
use crate::encode::{Argument, Encoder, IN_ORDER};
use crate::limits::{BUFFER_ROWS, ROW_BYTES};
use crate::names::{
    Dimension, GlobalFlag, ReturnType, SamplerMode, SystemName, controls, patch_code,
};
use crate::{File, Opcode, token};
use dxshift_interface::limits::STREAMS;
use dxshift_interface::{
    ComponentType, Flavour, InputPrimitive, Interface, Resource, ResourceKind, Side, Stage, Varying,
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

/// The declarations of a plain register, of a system value that the pipeline generates, and of one
/// that it interprets.
#[derive(Clone, Copy)]
struct Forms {
    plain: Opcode,
    generated: Opcode,
    interpreted: Opcode,
}

const INPUT: Forms = Forms {
    plain: Opcode::DclInput,
    generated: Opcode::DclInputSgv,
    interpreted: Opcode::DclInputSiv,
};
const PIXEL_INPUT: Forms = Forms {
    plain: Opcode::DclInputPs,
    generated: Opcode::DclInputPsSgv,
    interpreted: Opcode::DclInputPsSiv,
};
const OUTPUT: Forms = Forms {
    plain: Opcode::DclOutput,
    generated: Opcode::DclOutputSgv,
    interpreted: Opcode::DclOutputSiv,
};

/// The opcode and the controls that declare a resource, and the word after its register.
fn resource_form(resource: &Resource, used: &Use) -> (Opcode, u32, Option<u32>) {
    let either = |read_only, writable| if resource.is_writable() { writable } else { read_only };
    let mut access = 0;
    if resource.globally_coherent {
        access |= controls::COHERENT;
    }
    if resource.rasterizer_ordered {
        access |= controls::ORDERED;
    }
    match resource.kind {
        ResourceKind::ConstantBuffer if used.has_computed_row => {
            let rows = resource.size.div_ceil(ROW_BYTES).clamp(used.rows, BUFFER_ROWS);
            (Opcode::DclConstantBuffer, controls::DYNAMIC, Some(rows))
        }
        ResourceKind::ConstantBuffer => (Opcode::DclConstantBuffer, 0, Some(used.rows)),
        ResourceKind::Sampler => {
            let mode =
                if resource.comparison { SamplerMode::Comparison } else { SamplerMode::Default };
            (Opcode::DclSampler, mode as u32, None)
        }
        ResourceKind::RawBuffer => {
            (either(Opcode::DclResourceRaw, Opcode::DclUavRaw), access, None)
        }
        ResourceKind::StructuredBuffer => {
            // The declarations of append and consume buffers do not mention the counter.
            if resource.counter && resource.declared.flavour == Flavour::Plain {
                access |= controls::COUNTER;
            }
            let opcode = either(Opcode::DclResourceStructured, Opcode::DclUavStructured);
            (opcode, access, Some(resource.size))
        }
        kind => {
            // A writable view has its flags where a texture has its number of samples.
            let samples = token::DECLARED_SAMPLES.put(resource.samples);
            let detail = if resource.is_writable() { access } else { samples };
            let opcode = either(Opcode::DclResource, Opcode::DclUavTyped);
            let types = return_type_of(resource).in_all_lanes();
            (opcode, dimension_of(kind) as u32 | detail, Some(types))
        }
    }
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
        let stage = self.profile.stage;
        let mut count = 0;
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
        for &place in &self.survey.order {
            self.resource(out, place);
        }
        // Only the main function can have calls.
        let linked = self
            .module
            .linkage
            .as_ref()
            .map(|linkage| (linkage, Calls::of(linkage, &self.phases[0])));
        if let Some((linkage, calls)) = &linked {
            calls.declare(out, linkage);
        }
        for (index, (phase, reads)) in self.phases.iter().zip(&self.survey.reads).enumerate() {
            let is_patch_function = index == 1;
            if is_patch_function {
                out.instruction(Opcode::HsForkPhase, 0, &[]);
            } else if stage == Stage::Hull {
                if self.needs_no_control_point_phase(phase) {
                    continue;
                }
                out.instruction(Opcode::HsControlPointPhase, 0, &[]);
            }
            count += self.inputs(out, reads, is_patch_function);
            // A geometry shader declares its outputs stream by stream.
            if stage != Stage::Geometry {
                let side = if is_patch_function { Side::Patch } else { Side::Output };
                count += self.outputs(out, side, 0);
            }
            self.storage(out, phase, reads);
            if stage == Stage::Geometry {
                count += self.geometry(out);
            }
            match &linked {
                Some((_, calls)) => self.code_with_calls(out, phase, calls),
                None => self.code(out, phase),
            }
        }
        count
    }

    /// Without that phase, a hull shader passes on the control points that it gets.
    fn needs_no_control_point_phase(&self, phase: &Phase) -> bool {
        let Interface { outputs, execution, .. } = &self.signatures.interface;
        let only_returns = phase.code.instructions.len() == 1;
        outputs.is_empty() && only_returns && execution.input_vertices == execution.output_vertices
    }

    fn tessellation(&self, out: &mut Encoder) {
        let execution = &self.module.interface.execution;
        let is_hull = self.profile.stage == Stage::Hull;
        if !is_hull && self.profile.stage != Stage::Domain {
            return;
        }
        out.instruction(Opcode::DclInputControlPointCount, execution.input_vertices, &[]);
        if is_hull {
            out.instruction(Opcode::DclOutputControlPointCount, execution.output_vertices, &[]);
        }
        if let Some(domain) = execution.domain {
            out.instruction(Opcode::DclTessDomain, domain as u32, &[]);
        }
        if !is_hull {
            return;
        }
        if let Some(partitioning) = execution.partitioning {
            out.instruction(Opcode::DclTessPartitioning, partitioning as u32, &[]);
        }
        if let Some(output) = execution.tessellator_output {
            out.instruction(Opcode::DclTessOutputPrimitive, output as u32, &[]);
        }
        if let Some(factor) = execution.max_tess_factor {
            out.declaration(Opcode::DclMaxTessFactor, 0, None, &[factor.to_bits()]);
        }
    }

    fn global_flags(&self, out: &mut Encoder) {
        let is_refactorable = match (self.profile.model.major, self.profile.model.minor) {
            // FXC never sets it here.
            (4, 0) => false,
            // This model cannot mark single instructions as precise.
            (4, _) => !self.survey.is_precise,
            _ => true,
        };
        let mut bits = 0;
        if is_refactorable {
            bits |= GlobalFlag::RefactoringAllowed.bit();
        }
        if self.module.interface.execution.early_depth_stencil {
            bits |= GlobalFlag::EarlyDepthStencil.bit();
        }
        for (flag, feature) in GlobalFlag::FEATURES {
            if self.survey.features.contains(feature) {
                bits |= flag.bit();
            }
        }
        if bits != 0 {
            out.instruction(Opcode::DclGlobalFlags, bits, &[]);
        }
    }

    fn resource(&self, out: &mut Encoder, place: usize) {
        let resource = &self.module.interface.resources[place];
        let used = &self.survey.resources[place];
        let (opcode, controls, word) = resource_form(resource, used);
        let file = file_of(resource.register.class);
        let first = resource.register.index;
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
        for element in &used.elements {
            let register = Argument::register(file, first + element);
            match word {
                // Before model 5.1, the size of a constant buffer is its second index.
                Some(rows) if file == File::ConstantBuffer => {
                    let sized = register.indexed(rows).swizzled(IN_ORDER);
                    out.declaration(opcode, controls, Some(sized), &[]);
                }
                _ => out.declaration(opcode, controls, Some(register), word.as_slice()),
            }
        }
    }

    /// Unless `is_named`, a system value is declared like a plain register.
    fn varying(
        &self,
        out: &mut Encoder,
        forms: Forms,
        controls: u32,
        operand: Argument,
        varying: &Varying,
        is_named: bool,
    ) {
        let domain = self.module.interface.execution.domain;
        let name = match varying.system_value {
            Some(value) if is_named => SystemName::of(value, varying.index, domain),
            _ => None,
        };
        let opcode = match name {
            None => forms.plain,
            Some(name) if name.is_generated() => forms.generated,
            Some(_) => forms.interpreted,
        };
        let operand = operand.with_precision(varying.min_precision);
        out.declaration(opcode, controls, Some(operand), name.map(|name| name as u32).as_slice());
    }

    fn inputs(&self, out: &mut Encoder, reads: &Reads, is_patch_function: bool) -> u32 {
        let interface = &self.signatures.interface;
        let stage = self.profile.stage;
        let mut count = 0;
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
                let is_needed = varying.declares_sample_index() || stage == Stage::Geometry;
                let read = reads.varyings[side as usize][register as usize] & varying.mask;
                let lanes = if is_needed && side == Side::Input { varying.mask } else { read };
                if lanes == 0 {
                    continue;
                }
                let operand = match interface.vertex_count(side) {
                    Some(vertices) => Argument::register(file, vertices).indexed(register),
                    None => Argument::register(file, register),
                };
                let (forms, controls) = match stage {
                    Stage::Pixel => (PIXEL_INPUT, varying.interpolation as u32),
                    _ => (INPUT, 0),
                };
                // Control points are only passed on, so their system values mean nothing here.
                let is_named = side == Side::Patch || !matches!(stage, Stage::Hull | Stage::Domain);
                self.varying(out, forms, controls, operand.masked(lanes), varying, is_named);
                count += 1;
            }
        }
        for &file in File::ALL {
            let lanes = reads.files[file as usize];
            if lanes != 0 && (file.system_input().is_some() || file == File::CycleCounter) {
                out.instruction(Opcode::DclInput, 0, &[declared_file(file, lanes)]);
                count += 1;
            }
        }
        count
    }

    fn outputs(&self, out: &mut Encoder, side: Side, stream: u8) -> u32 {
        let stage = self.profile.stage;
        let signature = self.signatures.interface.signature(side);
        let mut count = 0;
        for varying in signature.iter().filter(|it| it.stream == stream && it.used != 0) {
            let file = varying.system_value.and_then(|value| system_file(value, true));
            let operand = match varying.register {
                Some(register) => Argument::register(File::Output, register).masked(varying.used),
                None => declared_file(file.unwrap_or(File::Null), varying.used),
            };
            let is_named = stage != Stage::Pixel && (stage, side) != (Stage::Hull, Side::Output);
            self.varying(out, OUTPUT, 0, operand, varying, is_named);
            count += 1;
        }
        count
    }

    fn storage(&self, out: &mut Encoder, phase: &Phase, reads: &Reads) {
        if phase.temps > 0 {
            out.declaration(Opcode::DclTemps, 0, None, &[phase.temps]);
        }
        for (object, place) in self.objects.used(self.module) {
            match object.space {
                Space::Local if reads.arrays[place.number as usize] => {
                    let lanes = 4;
                    out.declaration(
                        Opcode::DclIndexableTemp,
                        0,
                        None,
                        &[place.number, object.length, lanes],
                    );
                }
                Space::Shared => {
                    let register = Argument::register(File::Shared, place.number);
                    let stride = 4 * words_of(object) * place.grouped;
                    let length = object.length / place.grouped;
                    out.declaration(
                        Opcode::DclTgsmStructured,
                        0,
                        Some(register),
                        &[stride, length],
                    );
                }
                _ => {}
            }
        }
        if self.profile.stage == Stage::Compute {
            let size = &self.module.interface.execution.thread_group;
            out.declaration(Opcode::DclThreadGroup, 0, None, size);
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
            _ => patch_code(execution.input_vertices),
        }
    }

    fn geometry(&self, out: &mut Encoder) -> u32 {
        let execution = &self.module.interface.execution;
        let outputs = &self.signatures.interface.outputs;
        let mut count = 0;
        if execution.instances > 0 {
            out.declaration(Opcode::DclGsInstances, 0, None, &[execution.instances]);
        }
        out.instruction(Opcode::DclInputPrimitive, self.input_primitive(), &[]);
        let emits_to = |stream: u8| {
            let mut instructions = self.phases[0].code.instructions.iter();
            instructions.any(|it| {
                matches!(it.opcode, Opcode::Emit | Opcode::Cut) && it.controls == stream.into()
            })
        };
        for stream in 0..STREAMS as u8 {
            let has_outputs = outputs.iter().any(|output| output.stream == stream);
            // A shader without outputs still declares its topology.
            let is_default = outputs.is_empty() && stream == 0;
            if !has_outputs && !is_default && !emits_to(stream) {
                continue;
            }
            if self.profile.model.major >= 5 && (execution.topology.is_some() || emits_to(stream)) {
                let register = Argument::register(File::Stream, stream.into());
                out.instruction(Opcode::DclStream, 0, &[register]);
            }
            if let Some(topology) = execution.topology {
                out.instruction(Opcode::DclOutputTopology, topology as u32, &[]);
            }
            count += self.outputs(out, Side::Output, stream);
        }
        out.declaration(Opcode::DclMaxOut, 0, None, &[execution.output_vertices]);
        count
    }
}
