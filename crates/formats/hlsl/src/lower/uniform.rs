//! Constant buffers: where each uniform lies, and what reflection says of it.

use super::Lower;
use super::place::{Place, Root};
use super::resource::Origin;
use crate::fault::{Result, require};
use crate::layout::Packing;
use crate::tree::{Reservation, Storage, VariableId};
use crate::types::{Base, Type};
use dxshift_interface::{
    ComponentType, Flavour, Layout, Member, Register, RegisterClass, Resource, ResourceKind,
};
use dxshift_ir::{Flags, Scalar, Value};
use foldhash::{HashMap, HashSet};

/// Direct3D's limit on the rows of a constant buffer.
const ROWS: u32 = 4096;

#[derive(Default)]
pub(super) struct Uniforms {
    /// The offset of each variable in its buffer, in words.
    pub offsets: HashMap<VariableId, u32>,
    /// The numeric variables of each buffer.
    pub members: HashMap<Origin, Vec<VariableId>>,
    pub read: HashSet<VariableId>,
    /// Each initial value, as a literal holds it.
    defaults: HashMap<VariableId, Vec<u64>>,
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
        for &id in globals
            .chain(parameters)
            .filter(|&&id| self.types.content(self.program[id].ty).has_numbers)
        {
            own.members.entry(self.buffer_of(id)).or_default().push(id);
            if let Some(value) = self.program[id].initializer {
                own.defaults.extend(self.evaluate(value)?.map(|bits| (id, bits)));
            }
        }
        let mut buffers: Vec<_> = own.members.iter().collect();
        buffers.sort_unstable_by_key(|buffer| buffer.0);
        let result = buffers
            .into_iter()
            .try_for_each(|(_, members)| self.lay_out(members, &mut own.offsets));
        self.t.uniforms = own;
        self.t.is_laid_out = result.is_ok();
        result
    }

    /// Where the source puts a variable, in words.
    fn stated_offset(&self, id: VariableId) -> Result<Option<u32>> {
        let variable = &self.program[id];
        let Some((at, offset)) = variable.decorations.as_ref().and_then(|it| it.packed_at) else {
            let reserved = self
                .reservation(self.reservations_of(id), b'c')?
                .filter(|_| variable.buffer.is_none());
            return Ok(reserved.map(|it| it.index.min(1 << 28) * 4));
        };
        let is_line = variable.ty.numeric().is_some_and(|it| !it.is_matrix());
        let fits = offset.is_multiple_of(4)
            || is_line && self.types.align(offset, variable.ty, Packing::Rows) == offset;
        require!(
            fits,
            at,
            InvalidBinding,
            "register or offset bind c{}.{} not valid",
            offset / 4,
            ['x', 'y', 'z', 'w'][offset as usize % 4]
        );
        Ok(Some(offset))
    }

    fn lay_out(
        &self,
        members: &[VariableId],
        offsets: &mut HashMap<VariableId, u32>,
    ) -> Result<()> {
        let size = |id: VariableId| self.types.size(self.program[id].ty, Packing::Rows);
        let mut stated = Vec::new();
        let mut free = Vec::new();
        for &id in members {
            match self.stated_offset(id)? {
                Some(offset) => stated.push((offset, id)),
                None => free.push(id),
            }
        }

        offsets.extend(stated.iter().map(|&(offset, id)| (id, offset)));
        let mut end = stated.iter().map(|&(offset, id)| offset + size(id)).max().unwrap_or(0);
        let mut previous = None;
        for id in free {
            let ty = self.program[id].ty;
            let offset =
                self.types.align_after(previous.replace(ty), end, ty, Packing::Rows).min(1 << 30);
            offsets.insert(id, offset);
            end = offset + size(id);
        }
        Ok(())
    }

    /// The words of a variable's initial value.
    pub(super) fn default_words(&self, id: VariableId, packing: Packing) -> Option<Vec<u32>> {
        let bits = self.t.uniforms.defaults.get(&id)?;
        let ty = self.program[id].ty;
        let mut words = vec![0; self.types.size(ty, packing) as usize];
        let mut put = |leaf: Type, component: u32, offset: u32| {
            let numeric = leaf.numeric().ok_or(())?;
            for index in 0..numeric.count() as u32 {
                let bits = bits[(component + index) as usize];
                let at = (offset + packing.offset_of(numeric, index)) as usize;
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
        let rows = ids.iter().map(|id| offsets[id] + size(id)).max().unwrap_or(0).div_ceil(4);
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
                .with_offset(4 * offsets[id])
                .with_size(4 * size(id))
                .with_ty(self.program.describe(
                    self.program[*id].ty,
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

    /// The buffer that holds a place, and the word at which its root starts.
    pub(super) fn constants_of(&mut self, place: &Place) -> Result<(Value, u32)> {
        let id = match (place.root, place.owner) {
            (Root::View(view), _) => return self.handle(view).map(|handle| (handle, 0)),
            (_, owner) => owner.unwrap_or_default(),
        };
        self.t.uniforms.read.insert(id);
        let is_alone = self.is_legacy() || self.purpose == super::Purpose::State;
        let origin =
            if is_alone { Origin::Constants(id, self.bank_of(id)) } else { self.buffer_of(id) };
        let resource = self.resource(origin, |lower| match origin {
            Origin::Constants(..) => {
                Ok(Resource::new(ResourceKind::ConstantBuffer, Register::default()))
            }
            _ => lower.describe_buffer(origin),
        })?;
        Ok((
            self.b.handle(resource, Value::NONE, false),
            if is_alone { 0 } else { self.t.uniforms.offsets[&id] },
        ))
    }

    pub(super) fn load_constants(&mut self, handle: Value, row: Value, scalar: Scalar) -> Value {
        if self.b.resource(handle).kind == ResourceKind::ConstantBuffer {
            return self.b.load_row(handle, row, scalar);
        }
        let words = self.fetch(handle, row, Flags::empty());
        self.b.reinterpret(words, scalar)
    }
}
