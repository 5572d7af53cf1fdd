//! vkd3d's fog: a varying carries a distance, and the pixel shader makes the factor of it.

use crate::failure::{Result, require};
use crate::parameters::{Parameters, name};
use crate::signature::{Element, Signatures};
use dxshift::{Interpolation, ParameterSource, Side, Stage, SystemValue};
use dxshift_ir::transform::Held;
use dxshift_ir::{Builder, Inst, Module, Op, Pass, Type, Value, VaryingId};

// `vkd3d_shader_fog_fragment_mode`.
const NO_FOG: u32 = 0;
const EXP2: u32 = 2;
const LINEAR: u32 = 3;
// `vkd3d_shader_fog_source`. Those from the position are the numbers of its lanes.
const FROM_FOG: u32 = 0;
const FROM_FOG_OR_SPECULAR: u32 = 1;
const FROM_W: u32 = 3;

/// The output and its lane that a vertex shader's fog is made of, unless it is the shader's own.
#[derive(Clone, Copy)]
pub enum Origin {
    Specular,
    Position(usize),
}

pub fn origin(parameters: &Parameters, signatures: &Signatures) -> Result<Option<Origin>> {
    let source = parameters.known(name::FOG_SOURCE)?.unwrap_or(FROM_FOG);
    require!(source <= FROM_W, "the fog source {source} is unknown");
    let has_own = signatures.find(Side::Output, "FOG", 0).is_some_and(|it| !it.is_added);
    let has_specular =
        signatures.find(Side::Output, "COLOR", 1).is_some_and(|it| it.varying.mask & 8 != 0);
    Ok(match source {
        FROM_FOG => None,
        FROM_FOG_OR_SPECULAR => (has_specular && !has_own).then_some(Origin::Specular),
        lane => Some(Origin::Position(lane as usize)),
    })
}

pub fn add_varying(
    parameters: &Parameters,
    signatures: &mut Signatures,
    stage: Stage,
) -> Result<()> {
    let side = match stage {
        Stage::Pixel if parameters.known(name::FOG_MODE)?.is_some() => Side::Input,
        Stage::Vertex if origin(parameters, signatures)?.is_some() => Side::Output,
        _ => return Ok(()),
    };
    if signatures.find(side, "FOG", 0).is_none() {
        let free = signatures[side]
            .iter()
            .filter_map(|it| it.varying.register)
            .max()
            .map_or(0, |last| last.saturating_add(1));
        signatures[side].push(Element { is_added: true, ..Element::plain("FOG", 0, free, 1) });
    }
    Ok(())
}

struct Blend {
    mode: u32,
    input: VaryingId,
    colour: Held,
    mist: ParameterSource,
    end: ParameterSource,
    scale: ParameterSource,
}

pub fn blend(
    b: &mut Builder,
    mut module: Module,
    parameters: &Parameters,
    signatures: &Signatures,
) -> Result<Module> {
    let interface = &mut module.interface;
    if interface.stage != Stage::Pixel {
        return Ok(module);
    }
    let mode = parameters.known(name::FOG_MODE)?.unwrap_or(NO_FOG);
    require!(mode <= LINEAR, "the fog mode {mode} is unknown");
    if mode == NO_FOG {
        return Ok(module);
    }
    let colour = Held::find(&interface.outputs, |it| {
        (it.system_value, it.index) == (Some(SystemValue::Target), 0)
    });
    let Some((colour, element)) = colour.zip(signatures.find(Side::Input, "FOG", 0)) else {
        return Ok(module);
    };
    let place =
        interface.inputs.iter().position(|it| it.has_semantic("FOG", 0)).unwrap_or_else(|| {
            let mask = if interface.links_by_semantic() { 0b1111 } else { 0b0001 };
            interface.inputs.push(
                element.varying.clone().with_mask(mask).with_interpolation(Interpolation::Linear),
            );
            interface.inputs.len() - 1
        });
    let mut pass = Blend {
        mode,
        input: VaryingId::new(Side::Input, place),
        colour,
        mist: parameters.source(name::FOG_COLOUR, &[0.0; 4])?,
        end: parameters.source(name::FOG_END, &[1.0])?,
        scale: parameters.source(name::FOG_SCALE, &[1.0])?,
    };
    Ok(b.rewrite(module, &mut pass)?)
}

impl Blend {
    fn factor(&self, b: &mut Builder) -> Value {
        let input = b.load_varying(self.input, Value::NONE);
        let one = b.float(Type::F32, 1.0);
        let distance = b.extract(input, 0);
        let scale = b.parameter_lane(&self.scale, 0, one);
        let distance = b.reinterpret(distance, Type::F32.scalar());
        if self.mode == LINEAR {
            let end = b.parameter_lane(&self.end, 0, one);
            let left = b.binary(Op::FSub, end, distance);
            return b.binary(Op::FMul, left, scale);
        }
        let depth = b.binary(Op::FMul, distance, scale);
        let depth = if self.mode == EXP2 { b.binary(Op::FMul, depth, depth) } else { depth };
        let exponent = b.unary(Op::FNeg, depth);
        b.unary(Op::Exp2, exponent)
    }
}

impl Pass for Blend {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        self.colour.declare(b);
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        if inst.op == Op::StoreVarying {
            self.colour.note(b, inst, operands);
        } else if inst.op == Op::Return {
            let factor = self.factor(b);
            let zero = b.float(Type::F32, 0.0);
            let own = self.colour.read(b);
            let factor = b.unary(Op::Saturate, factor);
            let mist = [0, 1, 2, 3].map(|lane| b.parameter_lane(&self.mist, lane, zero));
            let factor = b.broadcast(factor, 4);
            let mist = b.concatenate(&mist);
            let difference = b.binary(Op::FSub, own, mist);
            let share = b.binary(Op::FMul, difference, factor);
            let blended = b.binary(Op::FAdd, share, mist);
            self.colour.replace(b, blended);
        }
        None
    }
}
