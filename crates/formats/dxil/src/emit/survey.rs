//! What must be known before any code is written: the shader model, and which lanes are used.

use dxshift_interface::{Model, Resource, ResourceKind, Result, Side, Stage, SystemValue, bail};
use dxshift_ir::{Denormals, Effect, Function, Inst, Module, Op, Scalar, Space, Usage};

/// The bits of the four lanes in an entry of [`find_used_lanes`].
pub(super) const ALL_LANES: u8 = 0b1111;
/// The bit above them: an access is needed for its status, whether or not for any lane.
const STATUS_USED: u8 = 1 << 4;

pub(super) struct Survey {
    /// The lowest shader model that has all that the module uses, and one thing that needs it.
    pub model: Model,
    pub reason: &'static str,
    pub has_native_16_bit: bool,

    /// By side and element, the lanes that are stored, counted from the element's first.
    pub stored: [Vec<u8>; 3],
}

impl Survey {
    /// Raises the model to 6.`minor`, unless it is that high already.
    fn need(&mut self, minor: u8, reason: &'static str) {
        if minor > self.model.minor {
            self.model.minor = minor;
            self.reason = reason;
        }
    }

    fn instruction(&mut self, module: &Module, function: &Function, inst: &Inst) {
        let has_groups = module.interface.stage.has_thread_groups();

        match inst.op {
            Op::StoreVarying => {
                let lanes = (1 << function[inst.as_store_varying().value].ty.lanes()) - 1;
                self.stored[inst.varying().side() as usize][inst.varying().index()] |=
                    lanes << inst.first_lane();
            }
            Op::LoadVarying => match module.varying(inst.varying()).system_value {
                Some(SystemValue::ViewId) => self.need(1, "SV_ViewID"),
                Some(SystemValue::StartVertex | SystemValue::StartInstance) => {
                    self.need(8, "the start of a draw")
                }
                _ if module.interface.stage == Stage::Pixel
                    && inst.as_load_varying().vertex.is_some() =>
                {
                    self.need(1, "an attribute at a vertex")
                }
                _ => {}
            },
            Op::LoadBuffer if inst.ty.scalar().bits() == 64 => {
                self.need(3, "a 64-bit buffer access")
            }
            Op::StoreBuffer => {
                let stored = function.as_buffer_access(inst).value;
                if function[stored].ty.scalar().bits() == 64 {
                    self.need(3, "a 64-bit buffer access");
                }
            }
            Op::Atomic | Op::AtomicBuffer | Op::AtomicTexel if inst.ty.scalar() == Scalar::I64 => {
                self.need(6, "a 64-bit atomic")
            }
            Op::WaveMatch => self.need(5, "WaveMatch"),
            Op::WaveMultiPrefix => self.need(5, "a partitioned prefix"),
            Op::RayStart => self.need(5, "a ray query"),
            Op::IsHelper => self.need(6, "IsHelperLane"),
            Op::DerivativeX | Op::DerivativeY | Op::QueryLevel if has_groups => {
                self.need(6, "a derivative in a thread group")
            }
            Op::StoreTexel if inst.as_store_texel().sample.is_some() => {
                self.need(7, "a writable multisampled texture")
            }
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Fetch => {
                let access = function.as_texture(inst);
                if inst.op == Op::Sample && has_groups {
                    self.need(6, "a derivative in a thread group");
                }
                if access.offset.is_some() && !function[access.offset].is_constant() {
                    self.need(7, "a computed texel offset");
                }
                match inst.op {
                    Op::Fetch => {}
                    _ if !inst.ty.scalar().is_float() => self.need(7, "sampling integers"),
                    _ if !access.reference.is_some() => {}
                    Op::SampleLevel if function.splat_bits(access.level) != Some(0) => {
                        self.need(7, "a comparison at a level")
                    }
                    Op::SampleGradient => self.need(8, "a comparison with gradients"),
                    Op::Sample if access.level.is_some() => {
                        self.need(8, "a comparison with a bias")
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn resource(&mut self, resource: &Resource, usage: Usage) -> Result<()> {
        match resource.kind {
            _ if resource.heap => self.need(6, "a descriptor heap"),
            ResourceKind::AccelerationStructure => self.need(5, "an acceleration structure"),
            kind if kind.is_multisampled() && resource.is_writable() => {
                self.need(7, "a writable multisampled texture")
            }
            ResourceKind::Sampler
                if usage.contains(Usage::COMPARE | Usage::SAMPLE) && !resource.comparison =>
            {
                bail!(
                    Unsupported,
                    "DXIL has no sampler that both compares and does not, as {} does",
                    resource.register
                );
            }
            ResourceKind::Sampler if usage.contains(Usage::SAMPLE) && resource.comparison => {
                self.need(8, "a level from a comparison sampler")
            }
            _ => {}
        }
        Ok(())
    }
}

pub(super) fn survey(module: &Module, usage: &[Usage]) -> Result<Survey> {
    let interface = &module.interface;

    let stored = [Side::Input, Side::Output, Side::Patch]
        .map(|side| vec![0; interface.signature(side).len()]);
    let mut survey =
        Survey { model: Model::new(6, 0), reason: "DXIL", has_native_16_bit: false, stored };
    for function in module.functions() {
        for inst in function.insts() {
            survey.has_native_16_bit |= inst.ty.scalar().bits() == 16;
            if inst.op.effect() != Effect::Pure {
                survey.instruction(module, function, inst);
            }
        }
    }
    for (resource, &usage) in interface.resources.iter().zip(usage) {
        survey.resource(resource, usage)?;
    }
    survey.has_native_16_bit |= module
        .objects
        .iter()
        .any(|it| it.space == Space::Payload && it.element.scalar().bits() == 16);
    for varying in Side::ALL.iter().flat_map(|&side| interface.signature(side)) {
        survey.has_native_16_bit |= Scalar::from(varying.component).bits() == 16;
        match varying.system_value {
            Some(SystemValue::Barycentrics) => survey.need(1, "SV_Barycentrics"),
            Some(SystemValue::ShadingRate) => survey.need(4, "SV_ShadingRate"),
            _ => {}
        }
    }
    let needs = [
        (survey.has_native_16_bit, 2, "a 16-bit type"),
        (module.denormals == Denormals::Preserve, 2, "keeping denormals"),
        (interface.execution.wave_size.is_some(), 6, "a fixed wave size"),
        (interface.execution.wave_size_range.is_some(), 8, "a range of wave sizes"),
        (
            matches!(interface.stage, Stage::Mesh | Stage::Amplification),
            5,
            "a mesh or amplification shader",
        ),
        (interface.execution.waves_include_helpers, 7, "WaveOpsIncludeHelperLanes"),
    ];
    for (applies, minor, reason) in needs {
        if applies {
            survey.need(minor, reason);
        }
    }
    Ok(survey)
}

/// Finds the lanes of each value that something uses. A loop keeps all lanes that it carries.
pub(super) fn find_used_lanes(function: &Function, used: &mut Vec<u8>) {
    used.clear();
    used.resize(function.insts().len(), 0);
    let all = |inst: &Inst| (1_u8 << inst.ty.lanes()) - 1;
    for (value, inst) in function.iter().rev() {
        if inst.op == Op::Param {
            used[value.index()] = all(inst);
        }
        let own = used[value.index()];
        if own == 0 && !inst.op.effect().is_always_needed() {
            continue;
        }
        let operands = function.operands(inst);
        let is_lanewise = inst.op.is_lanewise()
            || matches!(inst.op, Op::DerivativeX | Op::DerivativeY)
            || inst.op == Op::Bitcast
                && function[inst.as_unary().operand].ty.lanes() == inst.ty.lanes();
        if is_lanewise {
            for operand in operands {
                used[operand.index()] |= own;
            }
        } else if inst.op == Op::Compose {
            for index in dxshift_interface::lanes_of(own) {
                let lane = inst.composed(index);
                used[lane.value().index()] |= 1 << lane.index();
            }
        } else if inst.op == Op::Exit {
            // The merges follow the `End` of the construct that it leaves.
            let first_merge = function[inst.partner()].partner().index() + 1;
            for (column, operand) in operands.iter().enumerate() {
                used[operand.index()] |= used[first_merge + column];
            }
        } else if inst.op == Op::IsResident {
            used[inst.as_unary().operand.index()] |= STATUS_USED;
        } else {
            for &operand in operands {
                used[operand.index()] |= all(&function[operand]);
            }
        }
    }
}
