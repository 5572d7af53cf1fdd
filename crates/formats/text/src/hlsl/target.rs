//! The shader model that the text is written for.

use dxshift_interface::{Model, Resource, ResourceKind, Stage};
use dxshift_ir::{Module, Op};

/// The constant buffers that stand for Direct3D 9's registers.
pub(super) const FLOAT_BANK: u32 = 0;
pub(super) const INTEGER_BANK: u32 = 1;
pub(super) const BOOLEAN_BANK: u32 = 2;

/// It is chosen once. A feature may raise the model in the first line, but not change the dialect.
#[derive(Clone, Copy, Default)]
pub(super) struct Target {
    pub model: Model,
}

impl Target {
    /// The source's own model, so that the result can replace it. Before model 3 the pipeline still
    /// applies fog, so those rise only if they must.
    pub fn choose(module: &Module) -> Self {
        let own = module.interface.model;
        let rises = own.major < 3 && needs_model_3(module);
        Self { model: if rises { Model::new(3, 0) } else { own } }
    }

    /// Whether it is for Direct3D 9, which has no integers.
    pub fn is_legacy(self) -> bool {
        self.model.major < 4
    }

    /// Whether DXC compiles it, and not FXC.
    pub fn is_for_dxc(self) -> bool {
        self.model.major >= 6
    }
}

/// Before model 3, FXC has no flow control in pixel shaders, and no textures in vertex shaders.
fn needs_model_3(module: &Module) -> bool {
    let interface = &module.interface;
    if interface.stage != Stage::Pixel {
        return interface.resources.iter().any(|resource| resource.kind.is_texture());
    }
    let steers_flow = |resource: &Resource| {
        resource.kind == ResourceKind::ConstantBuffer
            && matches!(resource.register.index, INTEGER_BANK | BOOLEAN_BANK)
    };
    interface.resources.iter().any(steers_flow)
        || module.main.insts().iter().any(|inst| inst.op == Op::Loop)
        || interface.inputs.iter().any(|input| input.system_value.is_some())
}
