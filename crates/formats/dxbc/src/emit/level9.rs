//! The `Aon9` part of the level 9 profiles: the same shader as a Direct3D 9 program, with the
//! tables from which the runtime fills its constant registers and samplers.

use crate::ALL_LANES;
use crate::level9::{self, FIRST_CLIP_PLANE, POSITION_OFFSET, Record, Table};
use crate::limits::{BUFFER_ROWS, ROW_BYTES};
use dxshift_d3d9::emit as legacy;
use dxshift_interface::{
    BaseType, DataType, Interface, Layout, Member, Model, Profile, Register, RegisterClass,
    Resource, ResourceKind, Result, Side, Stage, SystemValue, TypeClass, Varying, ensure, error,
};
use dxshift_ir::view::{Binary, LoadRow, StoreVarying};
use dxshift_ir::{
    Builder, Flags, Inst, Module, Op, Pass, Properties, Scalar, TextureOperands, Value, Variable,
    VaryingId,
};
use dxshift_registers::split_sum;
use std::collections::{BTreeMap, BTreeSet};

/// No level has more float constants.
const CONSTANTS: usize = 256;
/// No constant buffer has more bytes. Reflection that says so is damaged.
const BUFFER_BYTES: u32 = BUFFER_ROWS * ROW_BYTES;
/// The last number of the profile `4_0_level_9_3`.
const LEVEL_9_3: u8 = 3;
/// The register, and the place among the resources, of the buffer that stands for the `i`
/// registers.
const COUNTS: usize = 1;

/// The `c` register that holds one row of a buffer.
#[derive(Clone, Copy, Default)]
struct Constant {
    register: u32,
    /// How the runtime makes a float of each lane: see [`conversion_of`].
    conversions: [u8; 4],
}

/// The position of a type in [`level9::CONVERSIONS`].
fn conversion_of(base: BaseType) -> u8 {
    match base {
        BaseType::Bool => 1,
        BaseType::Int | BaseType::Min12Int | BaseType::Min16Int => 2,
        BaseType::Uint | BaseType::Min16Uint => 3,
        _ => 0,
    }
}

/// The variables of a buffer, if it has reflection.
fn members_of(buffer: &Resource) -> &[Member] {
    buffer.layout.as_ref().map_or(&[], |layout| &layout.members)
}

fn stores_distance(module: &Module, inst: &Inst) -> bool {
    inst.op == Op::StoreVarying
        && module.varying(inst.varying()).system_value == Some(SystemValue::ClipDistance)
}

/// The buffer's register and the row of each clip plane. Level 9 has a distance only as the product
/// of the position and such a row, which the runtime hands to Direct3D 9 as a user clip plane.
fn clip_planes(module: &Module) -> Result<Vec<[u16; 2]>> {
    let function = &module.main;
    let stores_position = |inst: &&Inst| {
        inst.op == Op::StoreVarying
            && module.varying(inst.varying()).system_value == Some(SystemValue::Position)
    };
    let position =
        function.insts().iter().rfind(stores_position).map(|inst| inst.as_store_varying().value);
    let plane_of = |distance: Value| {
        let product = &function[distance];
        if product.op != Op::Dot || Some(product.as_binary().left) != position {
            return None;
        }
        let load = &function[product.as_binary().right];
        if load.op != Op::LoadRow {
            return None;
        }
        let LoadRow { handle, row } = load.as_load_row();
        Some([
            module.resource(function, handle).register.index as u16,
            function.splat_bits(row)? as u16,
        ])
    };
    let mut planes = Vec::new();
    for store in function.insts().iter().filter(|inst| stores_distance(module, inst)) {
        let distances = store.as_store_varying().value;
        for lane in 0..function[distances].ty.lanes() {
            let plane = plane_of(function.lane(distances, lane).value());
            planes.push(plane.ok_or_else(|| error!(Unsupported, "level 9 has clip distances only through [clipplanes], with planes from a constant buffer"))?);
        }
    }
    Ok(planes)
}

/// Makes a module of model 4 look like one of model 2.
struct Levelling<'a> {
    source: &'a Module,
    /// The constant register for each row that is read, by the buffer's place and the row.
    rows: BTreeMap<(usize, u32), Constant>,
    /// The register that moves a vertex by half a pixel.
    offset_register: u32,
    /// The buffer's register and the row of each clip plane.
    planes: Vec<[u16; 2]>,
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
    let mut end = start;
    for element in 0..ty.elements.clamp(1, CONSTANTS as u32) {
        // Each further element of an array starts a row.
        let first = if element == 0 { start } else { end.next_multiple_of(ROW_BYTES) };
        let members =
            ty.members.iter().filter(|member| first.saturating_add(member.offset) < BUFFER_BYTES);
        let ends = members.map(|member| visit_numbers(&member.ty, first + member.offset, visit));
        if let Some(last_end) = ends.max() {
            end = last_end;
            continue;
        }
        end = first;
        for row in 0..rows.min(4) {
            for lane in 0..lanes.min(4) {
                let offset = first + ROW_BYTES * row + 4 * lane;
                visit(offset, ty.base);
                end = offset + 4;
            }
        }
    }
    end
}

impl<'a> Levelling<'a> {
    fn new(source: &'a Module, level: u8) -> Result<Self> {
        let function = &source.main;
        let mut rows = BTreeMap::new();
        let mut indexed = BTreeSet::new();
        let planes = clip_planes(source)?;
        // A plane is no constant of the program, unless something else reads it too.
        let needed = function.needed_lanes_without(|inst| stores_distance(source, inst));
        for (_, load) in function
            .iter()
            .filter(|(value, inst)| inst.op == Op::LoadRow && needed[value.index()] != 0)
        {
            let place = function.resource_of(load);
            let (computed, row) = split_sum(function, load.as_load_row().row);
            let buffer = &source.interface.resources[place];
            ensure!(
                !buffer.is_descriptor_array(),
                Unsupported,
                "level 9 has no arrays of constant buffers"
            );
            let read = if computed.is_some() {
                indexed.insert(place);
                Self::array_at(buffer, row)
            } else {
                row..row.saturating_add(1)
            };
            for row in read.take(CONSTANTS + 1) {
                rows.insert((place, row), Constant::default());
            }
            ensure!(
                rows.len() <= CONSTANTS,
                Unsupported,
                "level 9 has at most {CONSTANTS} constant registers"
            );
        }
        // FXC maps a buffer that is indexed from its first row on, and before all others.
        for &place in &indexed {
            let end =
                rows.range((place, 0)..(place + 1, 0)).next_back().map_or(0, |(key, _)| key.1);
            let own = rows.range((place, 0)..(place + 1, 0)).count();
            if rows.len() - own + (end as usize) + 1 < CONSTANTS {
                for row in 0..end {
                    rows.entry((place, row)).or_default();
                }
            }
        }
        let offset_register =
            rows.keys().filter(|(place, _)| indexed.contains(place)).count() as u32;
        let mut next_indexed = 0;
        let mut next_other = offset_register;
        if source.interface.stage == Stage::Vertex {
            next_other += 1;
        }
        for ((place, _), constant) in &mut rows {
            let next = if indexed.contains(place) { &mut next_indexed } else { &mut next_other };
            constant.register = *next;
            *next += 1;
        }
        for (place, buffer) in source.interface.resources.iter().enumerate() {
            if buffer.kind != ResourceKind::ConstantBuffer {
                continue;
            }
            for member in members_of(buffer).iter().filter(|member| member.offset < BUFFER_BYTES) {
                visit_numbers(&member.ty, member.offset, &mut |offset, base| {
                    if let Some(constant) = rows.get_mut(&(place, offset / ROW_BYTES)) {
                        constant.conversions[offset as usize / 4 % 4] = conversion_of(base);
                    }
                });
            }
        }
        Ok(Self {
            source,
            rows,
            offset_register,
            planes,
            samplers: Vec::new(),
            counts: (level < LEVEL_9_3).then(Vec::new),
            position: Variable::default(),
        })
    }

    /// The rows that an index from `row` on can reach.
    fn array_at(buffer: &Resource, row: u32) -> std::ops::Range<u32> {
        let mut arrays = members_of(buffer).iter().map(|member| {
            let end = member.offset.saturating_add(member.size);
            member.offset / ROW_BYTES..end.div_ceil(ROW_BYTES)
        });
        let whole_buffer = 0..buffer.size.div_ceil(ROW_BYTES).max(row + 1);
        arrays.rfind(|rows| rows.contains(&row)).unwrap_or(whole_buffer)
    }

    /// Each register of the signatures is a `TEXCOORD`, but for the position.
    fn levelled(element: &Varying, signature: &[Varying]) -> Varying {
        let (Some(register), None) = (element.register, element.system_value) else {
            return element.clone();
        };
        let position = signature.iter().find(|it| it.system_value == Some(SystemValue::Position));
        let follows_position = position.and_then(|it| it.register).is_some_and(|it| it < register);
        let sharing = signature.iter().filter(|other| other.register == element.register);
        let mut varying = Varying::default();
        varying.semantic = "TEXCOORD".into();
        varying.index = if follows_position { register - 1 } else { register };
        varying.register = Some(varying.index);
        varying.mask = ALL_LANES;
        varying.used = sharing.fold(0, |used, other| used | other.mask);
        varying.interpolation = element.interpolation;
        varying
    }

    /// The `c` registers as one buffer, with a member for each array that their rows come from.
    fn layout(&self) -> Layout {
        let mut layout = Layout::default();
        layout.size = ROW_BYTES * (self.rows.len() as u32 + 1);
        let mut last_array = None;
        for (&(place, row), constant) in &self.rows {
            let array = Some((place, Self::array_at(&self.source.interface.resources[place], row)));
            if array == last_array
                && let Some(member) = layout.members.last_mut()
            {
                member.size += ROW_BYTES;
            } else {
                let mut member = Member::default();
                member.offset = ROW_BYTES * constant.register;
                member.size = ROW_BYTES;
                member.used = true;
                layout.members.push(member);
            }
            last_array = array;
        }
        layout
    }

    fn interface(&self) -> Interface {
        let mut interface = Interface::default();
        interface.stage = self.source.interface.stage;
        interface.model = Model::new(2, 0);
        for side in [Side::Input, Side::Output] {
            let signature = self.source.interface.signature(side);
            // Elements of one register all stand for it, and the first of them is used.
            *interface.signature_mut(side) = signature
                .iter()
                .filter(|element| {
                    side == Side::Input || element.system_value != Some(SystemValue::ClipDistance)
                })
                .map(|element| Self::levelled(element, signature))
                .collect();
        }
        let layout = self.layout();
        let mut floats = Resource::new(ResourceKind::ConstantBuffer, Register::default());
        floats.size = layout.size;
        floats.layout = Some(layout);
        let counts = Register::new(RegisterClass::ConstantBuffer, COUNTS as u32);
        interface.resources = vec![floats, Resource::new(ResourceKind::ConstantBuffer, counts)];
        interface
    }

    /// The element that stands for a varying's register, and the lane of that at which the varying
    /// starts.
    fn varying(&self, id: VaryingId) -> (VaryingId, usize) {
        let elements = self.source.interface.signature(id.side());
        let own = self.source.varying(id);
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
        let (_, base) = split_sum(function, inst.as_load_row().row);
        let register = self.rows.get(&(function.resource_of(inst), base))?.register;
        let row = b.binary_bits(Op::IAdd, row, register.wrapping_sub(base).into());
        Some(Self::constants(b, row, inst.ty.scalar()))
    }

    /// Compares a loop's counter with an `i` register, if it compares it with a number of a buffer.
    fn test_count(&mut self, b: &mut Builder, inst: &Inst, counter: Value) -> Option<Value> {
        let function = &self.source.main;
        let Binary { left, right } = inst.as_binary();
        let tested = function.lane(left, 0);
        let limit = function.lane(right, 0);
        let load = &function[limit.value()];
        let is_count = inst.ty.lanes() == 1
            && function[tested.value()].op == Op::Param
            && load.op == Op::LoadRow;
        if !is_count {
            return None;
        }
        let counts = self.counts.as_mut()?;
        let LoadRow { handle, row } = load.as_load_row();
        let buffer = self.source.resource(function, handle).register.index;
        let place = [buffer as u16, function.splat_bits(row)? as u16, limit.index() as u16];
        if !counts.contains(&place) {
            counts.push(place);
        }
        let handle = b.handle(COUNTS, Value::NONE, false);
        let number = b.uint(counts.iter().position(|known| *known == place)? as u32);
        let register = b.load_row(handle, number, Scalar::I32);
        let count = b.extract(register, 0);
        Some(b.binary(inst.op, counter, count))
    }

    /// A shift or a mask by a constant as the arithmetic that it stands for.
    fn without_bits(b: &mut Builder, inst: &Inst, Binary { left, right }: Binary) -> Option<Value> {
        let bits = b.code().splat_bits(right)?;
        match inst.op {
            Op::UShr => Some(b.binary_bits(Op::UDiv, left, 1 << (bits % 32))),
            Op::Shl => Some(b.binary_bits(Op::IMul, left, 1 << (bits % 32))),
            _ if inst.ty.scalar() == Scalar::I32 && (bits + 1).is_power_of_two() => {
                Some(b.binary_bits(Op::URem, left, bits + 1))
            }
            _ => None,
        }
    }

    /// The register that a handle of a texture or a sampler names.
    fn register_of(&self, b: &mut Builder, handle: Value) -> u32 {
        let function = &self.source.main;
        let (computed, element) = split_sum(function, function[handle].as_handle().index);
        if computed.is_some() {
            b.refuse(error!(Unsupported, "level 9 cannot index textures or samplers"));
        }
        self.source.resource(function, handle).register.index.saturating_add(element)
    }

    /// The `s` register for the texture and the sampler of an access. Direct3D 9 binds them as one.
    fn sampler_for(&mut self, b: &mut Builder, access: &TextureOperands) -> usize {
        let pair = [self.register_of(b, access.texture), self.register_of(b, access.sampler)];
        if let Some(number) = self.samplers.iter().position(|known| *known == pair) {
            return number;
        }
        let number = self.samplers.len();
        for (handle, class) in [
            (access.texture, RegisterClass::ShaderResource),
            (access.sampler, RegisterClass::Sampler),
        ] {
            let original = self.source.resource(&self.source.main, handle);
            let resource = Resource::new(original.kind, Register::new(class, number as u32));
            b.declare_resource(resource.with_component(original.component));
        }
        self.samplers.push(pair);
        number
    }

    fn sample(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Value {
        let number = self.sampler_for(b, &self.source.main.as_texture(inst));
        let mut access = TextureOperands::from_list(operands);
        // After the two buffers, each `s` register has a texture and a sampler.
        let texture = COUNTS + 1 + 2 * number;
        access.texture = b.handle(texture, Value::NONE, false);
        access.sampler = b.handle(texture + 1, Value::NONE, false);
        let mut op = inst.op;
        // A depth texture of level 9 has only its first level.
        if access.reference.is_some() && op == Op::SampleLevel {
            op = Op::Sample;
            access.level = Value::NONE;
        }
        b.texture(op, Flags::empty(), 0, &access)
    }

    fn store_position(&self, b: &mut Builder) {
        let is_position = |output: &Varying| output.system_value == Some(SystemValue::Position);
        let Some(index) = self.source.interface.outputs.iter().position(is_position) else {
            return;
        };
        let position = b.read(self.position, Scalar::F32.times(4));
        let row = b.uint(self.offset_register);
        let offset = Self::constants(b, row, Scalar::F32);
        // `xy += w * offset`, as Direct3D 9 has the centres of its pixels elsewhere.
        let operands =
            [b.swizzle(position, [3, 3]), b.swizzle(offset, 0..2), b.swizzle(position, 0..2)];
        let parts = [b.apply(Op::FMad, Flags::empty(), operands), b.swizzle(position, 2..4)];
        let moved = b.concatenate(&parts);
        b.store_varying(VaryingId::new(Side::Output, index), 0, moved, Value::NONE);
    }

    fn records(&self) -> Vec<Record> {
        let mut records: Vec<Record> = Vec::new();
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|(_, constant)| constant.register);
        for (&(place, row), constant) in rows {
            let buffer = self.source.interface.resources[place].register.index as u16;
            let row = row as u16;
            let [x, y, z, w] = constant.conversions;
            let conversions = [u16::from_le_bytes([x, y]), u16::from_le_bytes([z, w])];
            // Neighbouring rows that are converted alike share a record.
            if let Some(last) = records.last_mut()
                && let [last_buffer, start, count, _, last_conversions @ ..] = &mut last.fields[..]
                && *last_buffer == buffer
                && *start + *count == row
                && *last_conversions == conversions
            {
                *count += 1;
                continue;
            }
            let mut fields = vec![buffer, row, 1, constant.register as u16];
            fields.extend(conversions);
            records.push(Record { table: Table::Floats, fields });
        }
        for (&[buffer, row], register) in self.planes.iter().zip(FIRST_CLIP_PLANE..) {
            records.push(Record {
                table: Table::Floats,
                fields: vec![buffer, row, 1, register, 0, 0],
            });
        }
        for (&[texture, sampler], register) in self.samplers.iter().zip(0..) {
            let fields = vec![(texture | sampler << 8) as u16, register];
            records.push(Record { table: Table::Samplers, fields });
        }
        for (&[buffer, row, lane], register) in self.counts.iter().flatten().zip(0..) {
            let fields = vec![buffer, row, lane, register];
            records.push(Record { table: Table::Integers, fields });
        }
        if self.source.interface.stage == Stage::Vertex {
            let fields = vec![POSITION_OFFSET, self.offset_register as u16];
            records.push(Record { table: Table::Generated, fields });
        }
        records
    }
}

impl Pass for Levelling<'_> {
    fn begin(&mut self, b: &mut Builder, _: bool) {
        self.position = b.declare(Scalar::F32, 4);
    }

    fn visit(&mut self, b: &mut Builder, inst: &Inst, operands: &[Value]) -> Option<Value> {
        match inst.op {
            Op::Handle => {}
            _ if stores_distance(self.source, inst) => {}
            Op::UShr | Op::Shl | Op::And => {
                return Self::without_bits(b, inst, Binary::from_list(operands));
            }
            Op::SLt | Op::SGe | Op::ULt | Op::UGe => {
                return self.test_count(b, inst, Binary::from_list(operands).left);
            }
            Op::LoadRow => {
                // Only a clip plane has no register, and nothing is left that reads it.
                let row = self.load_row(b, inst, LoadRow::from_list(operands).row);
                return Some(row.unwrap_or_else(|| b.splat(inst.ty, 0)));
            }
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
                let value = StoreVarying::from_list(operands).value;
                b.write(self.position.offset(inst.first_lane()), value);
            }
            Op::StoreVarying => {
                let (id, first) = self.varying(inst.varying());
                let mut value = StoreVarying::from_list(operands).value;
                if b.type_of(value).scalar() != b.module.varying_type(id).scalar() {
                    value = b.convert(Op::SintToFloat, Flags::empty(), value, Scalar::F32);
                }
                b.store_varying(id, first + inst.first_lane(), value, Value::NONE);
            }
            Op::Return => {
                self.store_position(b);
                return None;
            }
            op if op.accesses_resource() || op == Op::SamplePosition => {
                b.refuse(error!(Unsupported, "level 9 has no {}", op.name()));
            }
            _ => return None,
        }
        Some(Value::NONE)
    }
}

/// The content of the part. `level` is the last number of the profile's name.
pub(super) fn part(writer: &mut legacy::Writer, module: &Module, level: u8) -> Result<Vec<u8>> {
    let stage = module.interface.stage;
    let mut pass = Levelling::new(module, level)?;
    let mut b = Builder::default();
    b.set_target(&legacy::LOWERING, &BTreeMap::new());
    let levelled = Module {
        interface: pass.interface(),
        objects: module.objects.clone(),
        main: module.main.clone(),
        properties: Properties::of_model(Model::new(2, 0)),
        ..Module::default()
    };
    let levelled = b.rewrite(levelled, &mut pass)?;
    let model = if level == LEVEL_9_3 { Model::new(2, 1) } else { Model::new(2, 0) };
    let profile = Profile::new(stage, model);
    let code = writer.write(legacy::Job {
        module: &levelled,
        profile: Some(profile),
        reflection: false,
        bounded_loops: false,
    })?;
    level9::write(stage, &pass.records(), code)
}
