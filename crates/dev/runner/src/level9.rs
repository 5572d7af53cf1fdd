//! Stands in for the Direct3D 11 runtime on a level 9 device: feeds a container's Direct3D 9
//! program as its tables say, and gives the result as a shader of model 4 with the container's
//! interface.

use anyhow::{Context, Result};
use dxshift::{Interface, Register, RegisterClass, Side, Varying, d3d9};
use dxshift_container::{Container, Reader};
use dxshift_d3d9::{Lifter, Neighbour, Target};
use dxshift_dxbc::emit::{Job, LOWERING, Writer};
use dxshift_ir::view::{LoadRow, StoreVarying};
use dxshift_ir::{Builder, Flags, Inst, Lane, Op, Pass, Scalar, Value, VaryingId};

// The places of the fields in the header of the `Aon9` part.
const PROGRAM_OFFSET: u32 = 12;
const FLOAT_TABLE: u32 = 16;
const COUNT_TABLE: u32 = 20;
const SAMPLER_TABLE: u32 = 28;

// What a lane of a constant buffer holds before it becomes a float. Any other code is unsigned.
const FROM_FLOAT: u8 = 0;
const FROM_BOOL: u8 = 1;
const FROM_INT: u8 = 2;

struct Runtime {
    /// What the program shows outside.
    inner: Interface,
    /// The buffer, its first row, the number of rows, the first register, and two conversions in
    /// each of two fields.
    floats: Vec<[u16; 6]>,
    /// The buffer, the row, the lane and the `i` register.
    counts: Vec<[u16; 4]>,
    /// The texture and the sampler in one field, and the `s` register.
    samplers: Vec<[u16; 2]>,
}

fn table<const FIELDS: usize>(part: Reader, place: u32) -> Result<Vec<[u16; FIELDS]>> {
    // The low half counts the records, and the high half is their offset.
    let word = part.at(place).word()?;
    let fields: Vec<u16> =
        part.at(word >> 16).half_list((word & 0xffff) * FIELDS as u32)?.collect();
    Ok(fields.as_chunks().0.to_vec())
}

fn handle(b: &mut Builder, register: Register) -> Option<Value> {
    let place =
        b.module.interface.resources.iter().position(|resource| resource.register == register)?;
    Some(b.handle(place, Value::NONE, false))
}

/// The elements that are in the register for which a `TEXCOORD` of the program stands.
fn elements(interface: &Interface, side: Side, inner: &Varying) -> Vec<(VaryingId, Varying)> {
    let signature = interface.signature(side);
    let is_plain = |register: &u32| {
        signature.iter().all(|it| it.register != Some(*register) || it.system_value.is_none())
    };
    let register = (0..).filter(is_plain).nth(inner.index as usize);
    let is_it = |it: &Varying| match inner.system_value {
        Some(_) => (it.system_value, it.index) == (inner.system_value, inner.index),
        None => it.register == register,
    };
    signature
        .iter()
        .enumerate()
        .filter(|(_, it)| is_it(it))
        .map(|(index, it)| (VaryingId::new(side, index), it.clone()))
        .collect()
}

impl Runtime {
    /// A register that no table names is zero, as the position offset is here.
    fn constant(&self, b: &mut Builder, number: Value) -> Option<Value> {
        let mut value = b.float(Scalar::F32.times(4), 0.0);
        for &[buffer, first_row, count, first, low, high] in &self.floats {
            let step = b.binary_bits(Op::ISub, number, first.into());
            let is_inside = b.binary_bits(Op::ULt, step, count.into());
            let row = b.binary_bits(Op::IAdd, step, first_row.into());
            let buffer = handle(b, Register::new(RegisterClass::ConstantBuffer, buffer.into()))?;
            let bits = b.load_row(buffer, row, Scalar::I32);
            let mut lanes = Vec::new();
            for (at, conversion) in [low, high].into_iter().flat_map(u16::to_le_bytes).enumerate() {
                let word = b.extract(bits, at);
                let word =
                    if conversion == FROM_BOOL { b.binary_bits(Op::UMin, word, 1) } else { word };
                lanes.push(match conversion {
                    FROM_FLOAT => b.reinterpret(word, Scalar::F32),
                    FROM_INT => b.convert(Op::SintToFloat, Flags::empty(), word, Scalar::F32),
                    _ => b.convert(Op::UintToFloat, Flags::empty(), word, Scalar::F32),
                });
            }
            let converted = b.concatenate(&lanes);
            value = b.select(is_inside, converted, value);
        }
        Some(value)
    }
}

impl Pass for Runtime {
    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let linked = |b: &Builder, id: VaryingId| {
            elements(&b.module.interface, id.side(), &self.inner.signature(id.side())[id.index()])
        };
        match inst.op {
            Op::Handle => {
                let Register { class, index, .. } = self.inner.resources[inst.resource()].register;
                // The program's constant buffers are replaced where they are read.
                if class == RegisterClass::ConstantBuffer {
                    return Some(Value::default());
                }
                let record =
                    self.samplers.iter().find(|&&[_, register]| u32::from(register) == index);
                let Some(&[pair, _]) = record else { return Some(Value::default()) };
                let [texture, sampler] = pair.to_le_bytes();
                let number = if class == RegisterClass::Sampler { sampler } else { texture };
                Some(handle(b, Register::new(class, number.into())).unwrap_or_default())
            }
            Op::LoadRow if inst.ty.scalar() == Scalar::F32 => {
                self.constant(b, LoadRow::from_list(operands).row)
            }
            Op::LoadRow => {
                let number = b.code().splat_bits(LoadRow::from_list(operands).row)?;
                let &[buffer, row, lane, _] =
                    self.counts.iter().find(|&&[.., register]| u64::from(register) == number)?;
                let buffer =
                    handle(b, Register::new(RegisterClass::ConstantBuffer, buffer.into()))?;
                let row = b.uint(row.into());
                let loaded = b.load_row(buffer, row, Scalar::I32);
                Some(b.swizzle(loaded, [lane.into(); 4]))
            }
            Op::LoadVarying => {
                let mut lanes = [Lane::UNDEFINED; 4];
                for (id, element) in linked(b, inst.varying()) {
                    let mut value = b.load_varying(id, Value::NONE);
                    if !element.component.is_float() {
                        value = b.convert(Op::SintToFloat, Flags::empty(), value, Scalar::F32);
                    }
                    for at in 0..element.lanes() {
                        lanes[element.first_lane() + at] = b.lane(value, at);
                    }
                }
                Some(b.cast(&lanes, Scalar::F32))
            }
            Op::StoreVarying => {
                for (id, element) in linked(b, inst.varying()) {
                    let mut value = b.swizzle(
                        StoreVarying::from_list(operands).value,
                        element.first_lane()..element.first_lane() + element.lanes(),
                    );
                    if !element.component.is_float() {
                        value = b.convert(Op::FloatToSint, Flags::GUARDED, value, Scalar::I32);
                    }
                    b.store_varying(id, 0, value, Value::NONE);
                }
                Some(Value::NONE)
            }
            _ => None,
        }
    }
}

pub(crate) fn unwrap(container: &[u8]) -> Result<Vec<u8>> {
    let outer = dxshift::reflect(container, &Default::default())?.interface;
    let part = Container::parse(container)?
        .find(&[b"Aon9"])
        .context("the container has no level 9 part")?
        .reader();
    let floats = table(part, FLOAT_TABLE)?;
    let samplers = table::<2>(part, SAMPLER_TABLE)?;
    let mut options = d3d9::Options::default();
    for &[pair, number] in &samplers {
        let register = Register::new(RegisterClass::Sampler, (pair >> 8).into());
        options.samplers.entry(number.into()).or_default().shadow =
            outer.resources.iter().any(|it| it.register == register && it.comparison);
    }
    let mut b = Builder::default();
    let program = part.at(part.at(PROGRAM_OFFSET).word()?);
    b.set_target(&LOWERING, &Default::default());
    let target = Target {
        neighbour: Neighbour::BySemantic,
        sums: dxshift_d3d9::Sums::Written,
        has_registers: false,
        has_few_locations: false,
    };
    Lifter::default().lift(program.rest(), &options, target, &mut b)?;
    let mut module = b.finish_module();
    let inner = std::mem::replace(&mut module.interface, outer);
    let module = b.rewrite(
        module,
        &mut Runtime { inner, floats, counts: table(part, COUNT_TABLE)?, samplers },
    )?;
    Ok(Writer::default().write(Job { module: &module, profile: None, reflection: true })?)
}
