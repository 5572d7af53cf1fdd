//! What must be known before any code is written: the shader model, and which lanes are used.

use dxshift_interface::{Model, Resource, ResourceKind, Result, Side, Stage, SystemValue, bail};
use dxshift_ir::{
    Denormals, Effect, Function, Inst, Module, Op, Scalar, Space, TextureOperands, Usage,
};

pub(super) struct Survey {
    /// The lowest shader model that has all that the module uses, and one thing that needs it.
    pub model: Model,
    pub reason: &'static str,
    pub has_native_16_bit: bool,

    /// By side and element, the lanes that are stored, counted from the element's first.
    pub stored: [Vec<u8>; 3],
}

impl Survey {
    fn need(&mut self, minor: u8, reason: &'static str) {
        if minor > self.model.minor {
            (self.model.minor, self.reason) = (minor, reason);
        }
    }

    fn instruction(&mut self, module: &Module, function: &Function, inst: &Inst) {
        let is_64_bit = |at: usize| {
            function
                .operands(inst)
                .get(at)
                .is_some_and(|&value| function[value].ty.scalar().bits() == 64)
        };
        let has_groups = module.interface.stage.has_thread_groups();

        match inst.op {
            Op::StoreVarying => {
                let lanes = (1 << function[inst.args[0]].ty.lanes()) - 1;
                self.stored[inst.varying().side() as usize][inst.varying().index()] |=
                    lanes << inst.first_lane();
            }
            Op::LoadVarying => match module.varying(inst.varying()).system_value {
                Some(SystemValue::ViewId) => self.need(1, "SV_ViewID"),
                Some(SystemValue::StartVertex | SystemValue::StartInstance) => {
                    self.need(8, "the start of a draw")
                }
                _ if module.interface.stage == Stage::Pixel && inst.args[0].is_some() => {
                    self.need(1, "an attribute at a vertex")
                }
                _ => {}
            },
            Op::LoadBuffer if inst.ty.scalar().bits() == 64 => {
                self.need(3, "a 64-bit buffer access")
            }
            Op::StoreBuffer if is_64_bit(3) => self.need(3, "a 64-bit buffer access"),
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
            Op::StoreTexel if inst.args[3].is_some() => {
                self.need(7, "a writable multisampled texture")
            }
            Op::Sample | Op::SampleLevel | Op::SampleGradient | Op::Fetch => {
                let access = TextureOperands::from_list(function.operands(inst));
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
    interface
        .resources
        .iter()
        .zip(usage)
        .try_for_each(|(resource, &usage)| survey.resource(resource, usage))?;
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
    needs
        .into_iter()
        .filter(|need| need.0)
        .for_each(|(_, minor, reason)| survey.need(minor, reason));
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
            || inst.op == Op::Bitcast && function[operands[0]].ty.lanes() == inst.ty.lanes();
        if is_lanewise {
            operands.iter().for_each(|operand| used[operand.index()] |= own);
        } else if inst.op == Op::Compose {
            dxshift_interface::lanes_of(own)
                .map(|at| inst.composed(at))
                .for_each(|lane| used[lane.value().index()] |= 1 << lane.index());
        } else if inst.op == Op::Exit {
            let first_merge = function[inst.partner()].partner().index() + 1;
            operands
                .iter()
                .enumerate()
                .for_each(|(column, operand)| used[operand.index()] |= used[first_merge + column]);
        } else {
            // A status needs its access, but none of the lanes. The bit above them says so.
            let is_status = inst.op == Op::IsResident;
            operands.iter().for_each(|&operand| {
                used[operand.index()] |= if is_status { 16 } else { all(&function[operand]) }
            });
        }
    }
}
