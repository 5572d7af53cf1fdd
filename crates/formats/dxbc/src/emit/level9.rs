//! The `Aon9` part of the level 9 profiles: the same shader as a Direct3D 9 program, with the
//! tables from which the runtime fills its constant registers and samplers.

use dxshift_d3d9::emit as legacy;
use dxshift_interface::{
    BaseType, DataType, Interface, Layout, Member, Model, Profile, Register, RegisterClass,
    Resource, ResourceKind, Result, Side, Stage, SystemValue, TypeClass, Varying, ensure, error,
};
use dxshift_ir::{
    Builder, Flags, Inst, Module, Op, Pass, Scalar, TextureOperands, Value, Variable, VaryingId,
};
use dxshift_registers::split_sum;
use std::collections::BTreeMap;

const HEADER_WORDS: usize = 9;
/// No level has more float constants.
const CONSTANTS: usize = 256;
/// The register, and the place among the resources, of the buffer that stands for the `i`
/// registers.
const COUNTS: usize = 1;

/// For each lane of a row, how the runtime makes it a float: as it is, or from a `bool`, an `int`
/// or a `uint`.
type Conversions = [u8; 4];

/// Makes a module of model 4 look like one of model 2.
struct Levelling<'a> {
    source: &'a Module,
    /// The constant register for each row that is read, by the buffer's place and the row.
    rows: BTreeMap<(usize, u32), (u32, Conversions)>,
    /// The texture's and the sampler's register for each `s` register.
    samplers: Vec<[u32; 2]>,
    /// The buffer's register, the row and the lane for each `i` register, where loops need those.
    counts: Option<Vec<[u16; 3]>>,
    position: Variable,
}

/// Calls `visit` with the byte offset and the type of each number, and gives the offset after the
/// last.
fn visit_numbers(ty: &DataType, start: u32, visit: &mut impl FnMut(u32, BaseType)) -> u32 {
    let (rows, lanes) = if ty.class == TypeClass::ColumnMajorMatrix {
        (ty.columns, ty.rows)
    } else {
        (ty.rows, ty.columns)
    };
    (0..ty.elements.clamp(1, CONSTANTS as u32)).fold(start, |end, element| {
        let first = if element == 0 { start } else { end.next_multiple_of(16) };
        let members =
            ty.members.iter().filter(|member| first.saturating_add(member.offset) < 1 << 16);
        let end =
            members.map(|member| visit_numbers(&member.ty, first + member.offset, visit)).max();
        let offsets = (0..rows.min(4))
            .flat_map(|row| (0..lanes.min(4)).map(move |lane| first + 16 * row + 4 * lane));
        end.or_else(|| {
            offsets.inspect(|&offset| visit(offset, ty.base)).last().map(|last| last + 4)
        })
        .unwrap_or(first)
    })
}

impl<'a> Levelling<'a> {
    fn new(source: &'a Module, level: u8) -> Result<Self> {
        let (function, mut rows) = (&source.main, BTreeMap::new());
        for load in function.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
            let (place, (computed, row)) =
                (function[load.args[0]].imm as usize, split_sum(function, load.args[1]));
            let buffer = &source.interface.resources[place];
            ensure!(
                !buffer.is_descriptor_array(),
                Unsupported,
                "level 9 has no arrays of constant buffers"
            );
            let read = if computed.is_some() {
                Self::array_at(buffer, row)
            } else {
                row..row.saturating_add(1)
            };
            rows.extend(
                read.take(CONSTANTS + 1).map(|row| ((place, row), (0, Conversions::default()))),
            );
            ensure!(
                rows.len() <= CONSTANTS,
                Unsupported,
                "level 9 has at most {CONSTANTS} constant registers"
            );
        }
        rows.values_mut().zip(0..).for_each(|(row, number)| row.0 = number);
        for (place, buffer) in source
            .interface
            .resources
            .iter()
            .enumerate()
            .filter(|it| it.1.kind == ResourceKind::ConstantBuffer)
        {
            for member in buffer
                .layout
                .iter()
                .flat_map(|layout| &layout.members)
                .filter(|member| member.offset < 1 << 16)
            {
                visit_numbers(&member.ty, member.offset, &mut |offset, base| {
                    rows.entry((place, offset / 16)).and_modify(|row| {
                        row.1[offset as usize / 4 % 4] = match base {
                            BaseType::Bool => 1,
                            BaseType::Int | BaseType::Min12Int | BaseType::Min16Int => 2,
                            BaseType::Uint | BaseType::Min16Uint => 3,
                            _ => 0,
                        }
                    });
                });
            }
        }
        Ok(Self {
            source,
            rows,
            samplers: Vec::new(),
            counts: (level < 3).then(Vec::new),
            position: Variable::default(),
        })
    }

    /// The rows that an index from `row` on can reach.
    fn array_at(buffer: &Resource, row: u32) -> std::ops::Range<u32> {
        let members = buffer.layout.iter().flat_map(|layout| &layout.members);
        let mut rows = members.map(|member| {
            member.offset / 16..member.offset.saturating_add(member.size).div_ceil(16)
        });
        rows.rfind(|rows| rows.contains(&row)).unwrap_or(0..buffer.size.div_ceil(16).max(row + 1))
    }

    /// The register after the buffers' rows moves a vertex by half a pixel.
    fn offset_register(&self) -> u32 {
        self.rows.len() as u32
    }

    /// Each register of the signatures is a `TEXCOORD`, but for the position.
    fn interface(&self) -> Interface {
        let stage = self.source.interface.stage;
        let mut interface = Interface::default().with_stage(stage).with_model(Model::new(2, 0));
        for side in [Side::Input, Side::Output] {
            let elements = self.source.interface.signature(side);
            let position = elements
                .iter()
                .find(|it| it.system_value == Some(SystemValue::Position))
                .and_then(|it| it.register);
            let level = |element: &Varying| {
                let Some(register) = element.register.filter(|_| element.system_value.is_none())
                else {
                    return element.clone();
                };
                let sharing = elements.iter().filter(|other| other.register == element.register);
                let (index, used) = (
                    register - u32::from(position.is_some_and(|it| it < register)),
                    sharing.fold(0, |used, it| used | it.mask),
                );
                let (register, interpolation) = (Some(index), element.interpolation);
                Varying::default()
                    .with_semantic("TEXCOORD".into())
                    .with_index(index)
                    .with_register(register)
                    .with_mask(15)
                    .with_used(used)
                    .with_interpolation(interpolation)
            };
            // Elements of one register all stand for it, and the first of them is used.
            interface.signature_mut(side).extend(elements.iter().map(level));
        }
        let mut members: Vec<Member> = Vec::new();
        let mut last = None;
        for (&(place, row), &(number, _)) in &self.rows {
            let array = Some((place, Self::array_at(&self.source.interface.resources[place], row)));
            match members.last_mut().filter(|_| array == last) {
                Some(member) => member.size += 16,
                None => members
                    .push(Member::default().with_offset(16 * number).with_size(16).with_used(true)),
            }
            last = array;
        }
        let layout =
            Layout::default().with_size(16 * self.offset_register() + 16).with_members(members);
        let buffer = Resource::new(ResourceKind::ConstantBuffer, Register::default());
        let counts =
            Resource::new(buffer.kind, Register::new(RegisterClass::ConstantBuffer, COUNTS as u32));
        interface
            .resources
            .extend([buffer.with_size(layout.size).with_layout(Some(layout)), counts]);
        interface
    }

    /// The element that stands for a varying's register, and the lane of that at which the varying
    /// starts.
    fn varying(&self, id: VaryingId) -> (VaryingId, usize) {
        let (elements, own) = (self.source.interface.signature(id.side()), self.source.varying(id));
        let is_plain = |it: &Varying| it.system_value.is_none() && it.register.is_some();
        let first = elements
            .iter()
            .position(|it| is_plain(it) && is_plain(own) && it.register == own.register);
        first.map_or((id, 0), |first| (VaryingId::new(id.side(), first), own.first_lane()))
    }

    fn constants(b: &mut Builder, row: Value, scalar: Scalar) -> Value {
        let handle = b.handle(0, Value::NONE, false);
        b.load_row(handle, row, scalar)
    }

    fn load_row(&self, b: &mut Builder, inst: &Inst, row: Value) -> Option<Value> {
        let function = &self.source.main;
        let base = split_sum(function, inst.args[1]).1;
        let number = self.rows.get(&(function[inst.args[0]].imm as usize, base))?.0;
        let row = b.binary_bits(Op::IAdd, row, number.wrapping_sub(base).into());
        Some(Self::constants(b, row, inst.ty.scalar()))
    }

    /// Compares a loop's counter with an `i` register, if it compares it with a number of a buffer.
    fn test_count(&mut self, b: &mut Builder, inst: &Inst, counter: Value) -> Option<Value> {
        let function = &self.source.main;
        let [tested, limit] = [0, 1].map(|at| function.lane(inst.args[at], 0));
        let load = &function[limit.value()];
        let is_count = inst.ty.lanes() == 1
            && function[tested.value()].op == Op::Param
            && load.op == Op::LoadRow;
        let (counts, row) =
            (self.counts.as_mut().filter(|_| is_count)?, function.splat_bits(load.args[1])?);
        let place = [
            self.source.resource(function, load.args[0]).register.index as u16,
            row as u16,
            limit.index() as u16,
        ];
        counts.extend((!counts.contains(&place)).then_some(place));
        let (handle, number) = (
            b.handle(COUNTS, Value::NONE, false),
            b.uint(counts.iter().position(|it| *it == place)? as u32),
        );
        let register = b.load_row(handle, number, Scalar::I32);
        let count = b.extract(register, 0);
        Some(b.binary(inst.op, counter, count))
    }

    fn sample(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Value {
        let (function, mut access) = (&self.source.main, TextureOperands::from_list(operands));
        let original = TextureOperands::from_list(function.operands(inst));
        let resources = [original.texture, original.sampler]
            .map(|handle| self.source.resource(function, handle));
        let elements = [original.texture, original.sampler]
            .map(|handle| split_sum(function, function[handle].args[0]));
        if elements.iter().any(|element| element.0.is_some()) {
            b.refuse(error!(Unsupported, "level 9 cannot index textures or samplers"));
        }
        let pair = [0, 1].map(|at| resources[at].register.index.saturating_add(elements[at].1));
        let number = self.samplers.iter().position(|known| *known == pair).unwrap_or_else(|| {
            for (resource, class) in
                resources.into_iter().zip([RegisterClass::ShaderResource, RegisterClass::Sampler])
            {
                let register = Register::new(class, self.samplers.len() as u32);
                b.declare_resource(
                    Resource::new(resource.kind, register).with_component(resource.component),
                );
            }
            self.samplers.push(pair);
            self.samplers.len() - 1
        });
        [access.texture, access.sampler] =
            [1, 2].map(|step| b.handle(COUNTS + 2 * number + step, Value::NONE, false));
        // A depth texture of level 9 has only its first level.
        let op = if access.reference.is_some() && inst.op == Op::SampleLevel {
            Op::Sample
        } else {
            inst.op
        };
        access.level = if op == inst.op { access.level } else { Value::NONE };
        b.texture(op, Flags::empty(), 0, &access)
    }

    fn store_position(&self, b: &mut Builder) {
        let Some(index) = self
            .source
            .interface
            .outputs
            .iter()
            .position(|it| it.system_value == Some(SystemValue::Position))
        else {
            return;
        };
        let (position, row) =
            (b.read(self.position, Scalar::F32.times(4)), b.uint(self.offset_register()));
        let offset = Self::constants(b, row, Scalar::F32);
        let operands =
            [b.swizzle(position, [3, 3]), b.swizzle(offset, 0..2), b.swizzle(position, 0..2)];
        let parts = [b.apply(Op::FMad, Flags::empty(), operands), b.swizzle(position, 2..4)];
        let moved = b.concatenate(&parts);
        b.store_varying(VaryingId::new(Side::Output, index), 0, moved, Value::NONE);
    }

    fn tables(&self) -> [Vec<Vec<u16>>; 4] {
        let samplers = self
            .samplers
            .iter()
            .zip(0..)
            .map(|(&[texture, sampler], number)| vec![(texture | sampler << 8) as u16, number]);
        let mut floats: Vec<Vec<u16>> = Vec::new();
        for (&(place, row), &(number, [x, y, z, w])) in &self.rows {
            let buffer = self.source.interface.resources[place].register.index as u16;
            let (row, kinds) =
                (row as u16, [u16::from_le_bytes([x, y]), u16::from_le_bytes([z, w])]);
            match floats
                .last_mut()
                .filter(|last| (last[0], last[1] + last[2]) == (buffer, row) && last[4..] == kinds)
            {
                Some(last) => last[2] += 1,
                None => floats.push([[buffer, row, 1, number as u16].as_slice(), &kinds].concat()),
            }
        }
        let offset = (self.source.interface.stage == Stage::Vertex)
            .then(|| vec![0, self.offset_register() as u16]);
        let counts = self
            .counts
            .iter()
            .flatten()
            .zip(0..)
            .map(|(count, number)| [&count[..], &[number]].concat());
        [samplers.collect(), floats, counts.collect(), offset.into_iter().collect()]
    }
}

impl Pass for Levelling<'_> {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        self.position = b.declare(Scalar::F32, 4);
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        match inst.op {
            Op::Handle => {}
            Op::SLt | Op::SGe | Op::ULt | Op::UGe => return self.test_count(b, inst, operands[0]),
            Op::LoadRow => return self.load_row(b, inst, operands[1]),
            Op::Sample | Op::SampleLevel | Op::SampleGradient => {
                return Some(self.sample(b, inst, operands));
            }
            Op::LoadVarying if self.source.varying(inst.varying()).system_value.is_none() => {
                let (id, first) = self.varying(inst.varying());
                let register = b.load_varying(id, Value::NONE);
                let loaded = b.swizzle(register, first..first + inst.ty.lanes());
                return Some(if inst.ty.scalar().is_float() {
                    loaded
                } else {
                    b.convert(Op::FloatToSint, Flags::empty(), loaded, Scalar::I32)
                });
            }
            Op::StoreVarying
                if self.source.varying(inst.varying()).system_value
                    == Some(SystemValue::Position) =>
            {
                b.write(self.position.offset(inst.first_lane()), operands[0]);
            }
            Op::StoreVarying => {
                let ((id, first), mut value) = (self.varying(inst.varying()), operands[0]);
                if b.type_of(value).scalar() != b.module.varying_type(id).scalar() {
                    value = b.convert(Op::SintToFloat, Flags::empty(), value, Scalar::F32);
                }
                b.store_varying(id, first + inst.first_lane(), value, Value::NONE);
            }
            Op::Return => {
                self.store_position(b);
                return None;
            }
            op if op.shape() == dxshift_ir::Shape::Resource || op == Op::SamplePosition => {
                b.refuse(error!(Unsupported, "level 9 has no {}", op.name()));
            }
            _ => return None,
        }
        Some(Value::NONE)
    }
}

/// The content of the part. `level` is the last number of the profile's name.
pub(super) fn part(writer: &mut legacy::Writer, module: &Module, level: u8) -> Result<Vec<u8>> {
    let (stage, mut pass, mut b) =
        (module.interface.stage, Levelling::new(module, level)?, Builder::default());
    b.set_target(&legacy::LOWERING, &BTreeMap::new());
    let levelled = Module {
        interface: pass.interface(),
        objects: module.objects.clone(),
        main: module.main.clone(),
        properties: dxshift_ir::Properties::of_model(Model::new(2, 0)),
        ..Module::default()
    };
    let levelled = b.rewrite(levelled, &mut pass)?;
    let profile = Profile::new(stage, Model::new(2, u8::from(level == 3)));
    let code = writer.write(legacy::Job {
        module: &levelled,
        profile: Some(profile),
        reflection: false,
        bounded_loops: false,
    })?;
    let ([samplers, floats, counts, generated], mut fields, mut header) =
        (pass.tables(), Vec::<u16>::new(), [0; HEADER_WORDS]);
    // The header names the tables in another order than they are stored in. That for `b` registers
    // stays empty.
    for (word, records) in
        [(7, samplers), (4, floats), (5, counts), (6, Vec::new()), (8, generated)]
    {
        header[word] = ((4 * HEADER_WORDS + 2 * fields.len()) << 16 | records.len()) as u32;
        fields.extend(records.into_iter().flatten());
    }
    let (start, size) = ((4 * HEADER_WORDS + 2 * fields.len()) as u32, 4 * code.len() as u32);
    header[..4].copy_from_slice(&[start + size, code[0] & !0xff, size, start]);
    let bytes =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    Ok([bytes(&header), fields.iter().flat_map(|field| field.to_le_bytes()).collect(), bytes(code)]
        .concat())
}
