//! Constant buffers: where each uniform lies, and what reflection says of it.

use super::Lower;
use super::legacy::Bank;
use super::linkage::{BUFFER_LANE, ROW_LANE};
use super::place::{Place, Root};
use super::resource::Origin;
use crate::fault::{Result, require};
use crate::layout::{Packing, ROW, WORD};
use crate::object::Role;
use crate::tree::{Reservation, Storage, VariableId};
use crate::types::{Base, Type};
use dxshift_interface::{
    ComponentType, Flavour, Layout, Member, Register, RegisterClass, Resource, ResourceKind,
};
use dxshift_ir::{Flags, Op, Scalar, Value};
use foldhash::{HashMap, HashSet};

/// Direct3D's limit on the rows of a constant buffer.
const ROWS: u32 = 4096;
/// No buffer is so long, and a size can still be added to this offset.
const FARTHEST: u32 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    AtKnownRows,
    /// At least once with a computed index.
    Indexed,
}

#[derive(Default)]
pub(super) struct Uniforms {
    /// The offset of each variable in its buffer, in bytes.
    pub offsets: HashMap<VariableId, u32>,
    /// The numeric variables of each buffer.
    pub members: HashMap<Origin, Vec<VariableId>>,
    /// How each is read, even by dead code.
    pub read: HashMap<VariableId, Reading>,
    /// Those that class linkage may read.
    pub instances: HashSet<VariableId>,
    /// The first register and the number of the textures of each, and the same for samplers.
    pub object_slots: HashMap<VariableId, [Option<(u32, u32)>; 2]>,
    /// Each initial value, as a literal holds it.
    pub defaults: HashMap<VariableId, Vec<u64>>,
}

impl Lower<'_> {
    fn buffer_of(&self, id: VariableId) -> Origin {
        let variable = &self.program[id];
        variable.buffer.map_or(
            if variable.storage == Storage::Parameter {
                Origin::Parameters
            } else {
                Origin::Globals
            },
            Origin::Buffer,
        )
    }

    /// The `register` of one letter that counts for this profile.
    pub(super) fn reservation(
        &self,
        reservations: &[Reservation],
        letter: u8,
    ) -> Result<Option<Reservation>> {
        let own = || reservations.iter().filter(|it| it.applies && it.letter == letter);
        let is_targeted = |it: &&Reservation| it.target != crate::symbol::Symbol::NONE;
        let Some(&best) = own().max_by_key(is_targeted) else { return Ok(None) };
        let agrees = !own().any(|it| it.is_exact) || own().all(|it| it.index == best.index);
        require!(
            agrees,
            best.at,
            SeveralRegisters,
            "cannot bind the same variable to multiple registers of one kind"
        );
        Ok(Some(best))
    }

    pub(super) fn reservations_of(&self, id: VariableId) -> &'_ [Reservation] {
        self.program[id].decorations.as_ref().map_or(&[], |it| &it.reservations)
    }

    /// Places the numeric globals and `parameters`, and works out their initial values, unless that
    /// is done. It ends any function in the builder.
    pub(super) fn lay_out_uniforms(&mut self, parameters: &[VariableId]) -> Result<()> {
        if self.t.is_laid_out {
            return Ok(());
        }
        let globals =
            self.program.globals.iter().filter(|&&id| self.program[id].storage == Storage::Uniform);
        let mut own = std::mem::take(&mut self.t.uniforms);
        own.offsets.clear();
        own.members.clear();
        own.defaults.clear();
        for &id in globals.chain(parameters) {
            // It takes no room, and does not move what follows it.
            let ty = self.program[id].ty;
            let is_buffers = self
                .types
                .innermost_object(ty)
                .is_some_and(|it| matches!(it.kind.role, Role::Constants(_)));
            if self.types.object(ty).is_some()
                || is_buffers
                || self.types.is_interface(self.types.innermost(ty).0)
            {
                continue;
            }
            own.members.entry(self.buffer_of(id)).or_default().push(id);
            if let Some(value) = self.program[id].initializer {
                own.defaults.extend(self.evaluate(value)?.map(|bits| (id, bits)));
            }
        }
        let mut buffers: Vec<_> = own.members.iter_mut().collect();
        buffers.sort_unstable_by_key(|buffer| *buffer.0);
        let result = buffers
            .into_iter()
            .try_for_each(|(_, members)| self.lay_out(members, &mut own.offsets));
        self.t.uniforms = own;
        self.t.is_laid_out = result.is_ok();
        result
    }

    /// Where the source puts a variable, in bytes.
    fn stated_offset(&self, id: VariableId) -> Result<Option<u32>> {
        let variable = &self.program[id];
        let Some((at, offset)) = variable.decorations.as_ref().and_then(|it| it.packed_at) else {
            let reserved = self
                .reservation(self.reservations_of(id), b'c')?
                .filter(|_| variable.buffer.is_none());
            return Ok(reserved.map(|it| it.index.min(FARTHEST / ROW) * ROW));
        };
        let is_line = variable.ty.numeric().is_some_and(|it| !it.is_matrix());
        let fits = offset.is_multiple_of(ROW)
            || is_line && self.types.align(offset, variable.ty, Packing::Rows) == offset;
        require!(
            fits,
            at,
            InvalidBinding,
            "register or offset bind c{}.{} not valid",
            offset / ROW,
            ['x', 'y', 'z', 'w'][(offset % ROW / WORD) as usize]
        );
        Ok(Some(offset))
    }

    /// Leaves those members that reflection lists, in its order.
    fn lay_out(
        &self,
        members: &mut Vec<VariableId>,
        offsets: &mut HashMap<VariableId, u32>,
    ) -> Result<()> {
        let size = |id: VariableId| self.types.size(self.program[id].ty, Packing::Rows);
        let mut stated = Vec::new();
        let mut free = Vec::new();
        let has_numbers = |id: VariableId| self.types.content(self.program[id].ty).has_numbers;
        // The free ones follow the farthest that states its place, but in model 5.1 the last.
        let follows_last = self.model() >= 51;
        let mut end = 0;
        for &id in members.iter() {
            let ty = self.program[id].ty;
            let has_objects = self.types.content(ty).has_objects;
            let offset =
                if has_numbers(id) || !has_objects { self.stated_offset(id)? } else { None };
            let states_register =
                self.reservations_of(id).iter().any(|it| it.applies && !it.names_another_stage)
                    && self.program[id].buffer.is_none();
            match offset {
                Some(offset) if has_numbers(id) => {
                    stated.push(id);
                    offsets.insert(id, offset);
                    end = if follows_last { offset + size(id) } else { end.max(offset + size(id)) };
                }
                Some(offset) if follows_last => {
                    end = offset;
                    offsets.insert(id, end);
                }
                None if has_numbers(id) || !states_register => free.push(id),
                // An empty struct or an array of objects that states a place takes no room, but ends
                // the row of those before it.
                _ => {
                    end = end.next_multiple_of(ROW);
                    offsets.insert(id, end);
                }
            }
        }
        // There, precisions share rows as soon as one variable states its place.
        let keeps_precisions_apart = !follows_last || stated.is_empty();
        let last = stated.iter().max_by_key(|id| offsets[id]);
        let mut previous = last.map(|&id| self.program[id].ty);
        for &id in &free {
            let ty = self.program[id].ty;
            let before = previous.replace(ty).filter(|_| keeps_precisions_apart);
            let offset = self.types.align_after(before, end, ty, Packing::Rows).min(FARTHEST);
            offsets.insert(id, offset);
            end = offset + size(id);
        }
        members.clear();
        members.extend(stated);
        members.extend(free.into_iter().filter(|&id| has_numbers(id)));
        Ok(())
    }

    /// The words of a variable's initial value.
    pub(super) fn default_words(&self, id: VariableId, packing: Packing) -> Option<Vec<u32>> {
        let bits = self.t.uniforms.defaults.get(&id)?;
        let ty = self.program[id].ty;
        let mut words = vec![0; (self.types.size(ty, packing) / WORD) as usize];
        let mut put = |leaf: Type, component: u32, offset: u32| {
            let numeric = leaf.numeric().ok_or(())?;
            for index in 0..numeric.count() as u32 {
                let bits = bits[(component + index) as usize];
                let at = ((offset + packing.offset_of(numeric, index)) / WORD) as usize;
                words[at] = match numeric.base {
                    Base::Double if packing == Packing::Rows => {
                        words[at + 1] = (bits >> 32) as u32;
                        bits as u32
                    }
                    base if base.is_float() => (f64::from_bits(bits) as f32).to_bits(),
                    _ if packing == Packing::Registers => (bits as i64 as f32).to_bits(),
                    Base::Bool => (bits as u32).wrapping_neg(),
                    _ => bits as u32,
                };
            }
            Ok::<(), ()>(())
        };
        self.types.each_placed(ty, packing, (0, 0), &mut put).ok().map(|()| words)
    }

    /// Makes a resource hold these constants.
    pub(super) fn constant_resource(
        &self,
        mut resource: Resource,
        flavour: Flavour,
        members: Vec<Member>,
    ) -> Resource {
        let size = members
            .iter()
            .map(|it| it.offset.saturating_add(it.size))
            .max()
            .unwrap_or(0)
            .min(1 << 31)
            .next_multiple_of(16);
        resource.size = size;
        resource.layout = Some(Layout::default().with_size(size).with_members(members));
        resource.declared.flavour = flavour;
        if flavour == Flavour::TextureBuffer {
            resource.kind = ResourceKind::TypedBuffer;
            resource.component = ComponentType::Uint32;
            resource.register.class = RegisterClass::ShaderResource;
            resource.size = 0;
        }
        resource
    }

    fn describe_buffer(&self, origin: Origin) -> Result<Resource> {
        let (name, is_texture, at) = match origin {
            Origin::Buffer(id) => {
                let buffer = &self.program[id];
                (
                    self.program.qualified(buffer.name, buffer.namespace, &self.sources.symbols),
                    buffer.is_texture,
                    buffer.at,
                )
            }
            Origin::Parameters => ("$Params".into(), false, self.at),
            _ => ("$Globals".into(), false, self.at),
        };
        let ids = &self.t.uniforms.members[&origin];
        let offsets = &self.t.uniforms.offsets;
        let size = |id: &VariableId| self.types.size(self.program[*id].ty, Packing::Rows);
        let rows = ids.iter().map(|id| offsets[id] + size(id)).max().unwrap_or(0).div_ceil(ROW);
        let most = if is_texture { 1 << 24 } else { ROWS };
        require!(
            rows <= most,
            at,
            BufferSize,
            "the size of constant buffer {name} is {rows} 16-byte entries, which exceeds the maximum of {most}"
        );
        let member = |id: &VariableId| {
            Member::default()
                .with_name(self.reflected_name(*id))
                .with_offset(offsets[id])
                .with_size(size(id))
                .with_ty(self.program.describe_as(
                    self.program[*id].ty,
                    self.program[*id].alias,
                    Packing::Rows,
                    &self.sources.symbols,
                ))
                .with_default(self.default_words(*id, Packing::Rows))
        };
        let resource =
            Resource::new(ResourceKind::ConstantBuffer, Register::default()).with_name(name);
        Ok(self.constant_resource(
            resource,
            if is_texture { Flavour::TextureBuffer } else { Flavour::Plain },
            ids.iter().map(member).collect(),
        ))
    }

    pub(super) fn buffer_resource(&mut self, id: VariableId) -> Result<usize> {
        let origin = self.buffer_of(id);
        self.resource(origin, |lower| lower.describe_buffer(origin))
    }

    /// The buffer that holds a place, and the byte at which its root starts. Where that is not
    /// known, the place gets a computed offset.
    pub(super) fn constants_of(&mut self, place: &mut Place) -> Result<(Value, u32)> {
        let id = match (place.root, place.owner) {
            (Root::View(view), _) => return self.handle(view).map(|handle| (handle, 0)),
            (Root::Instance { instance, .. }, _) => {
                let [buffer, row] =
                    [BUFFER_LANE, ROW_LANE].map(|lane| self.b.extract(instance, lane));
                place.dynamic = if place.dynamic.is_some() {
                    self.b.binary(Op::IAdd, place.dynamic, row)
                } else {
                    row
                };
                return Ok((self.linked_buffer(Origin::AnyBuffer, buffer)?, 0));
            }
            (_, owner) => owner.unwrap_or_default(),
        };
        let reading = self.t.uniforms.read.entry(id).or_insert(Reading::AtKnownRows);
        if place.dynamic.is_some() {
            *reading = Reading::Indexed;
        }
        if self.is_legacy() || self.purpose == super::Purpose::State {
            let own = Resource::new(ResourceKind::ConstantBuffer, Register::default());
            let resource = self.resource(Origin::Constants(id, Bank::Float), |_| Ok(own))?;
            return Ok((self.b.handle(resource, Value::NONE, false), 0));
        }
        let resource = self.buffer_resource(id)?;
        Ok((self.b.handle(resource, Value::NONE, false), self.t.uniforms.offsets[&id]))
    }

    pub(super) fn load_constants(&mut self, handle: Value, row: Value, scalar: Scalar) -> Value {
        if self.b.resource(handle).kind == ResourceKind::ConstantBuffer {
            return self.b.load_row(handle, row, scalar);
        }
        let words = self.fetch(handle, row, Flags::empty());
        self.b.reinterpret(words, scalar)
    }
}
