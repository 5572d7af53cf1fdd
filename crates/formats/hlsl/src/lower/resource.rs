//! Objects as values, and the resources behind them.
//!
//! An object is a constant that numbers an entry of a table, so it is copied and passed like any
//! other lane. A resource is declared when it is first used, and gets its register at the end.

use super::Lower;
use super::place::{Place, Root};
use crate::fault::{Result, fail, require};
use crate::layout::Packing;
use crate::object::Role;
use crate::syntax::Modifiers;
use crate::tree::{BufferId, VariableId};
use crate::types::{Base, Object};
use dxshift_interface::{
    ComponentType, Declared, Flavour, Layout, Member, Name, Register, RegisterClass, Resource,
    ResourceKind, format_name,
};
use dxshift_ir::{Lane, Op, Scalar, Value};
use foldhash::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Referent {
    /// An object within a uniform variable, by its component and a computed number on top.
    Uniform(VariableId, u32, Value),
    /// A stream, by its wiring.
    Wired(u32),
}

/// What a resource stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The texture that Direct3D 9's intrinsics read through a sampler.
    Combined(VariableId, u32),
    Object(VariableId, u32),
    /// In Direct3D 9, a sampler that is used with a texture object; and that texture.
    Pair([(VariableId, u32); 2], bool),
    Buffer(BufferId),
    Globals,
    Parameters,
    /// In Direct3D 9, one uniform, until the registers are known.
    Constants(VariableId, super::legacy::Bank),
    /// Its rows stand for values that were computed from lanes that were never written.
    Poison,
}

impl Origin {
    /// The variable that holds its object.
    pub fn object(self) -> Option<VariableId> {
        if let Self::Object(id, _) | Self::Combined(id, _) = self { Some(id) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Resources {
    referents: Vec<Referent>,
    numbers: HashMap<Referent, u32>,
    pub origins: Vec<Origin>,
    places: HashMap<Origin, usize>,
    /// The values that `NonUniformResourceIndex` has seen.
    pub non_uniform: HashSet<Value>,
    poison: Option<u32>,
    /// The dimension that each sampler is used with.
    dimensions: HashMap<Origin, ResourceKind>,
    /// The way that each counter goes.
    pub counters: HashMap<usize, Op>,
}

impl Resources {
    pub fn reset(&mut self) {
        self.origins.clear();
        self.places.clear();
        self.dimensions.clear();
        self.counters.clear();
    }

    pub fn forget_values(&mut self) {
        self.referents.clear();
        self.numbers.clear();
        self.non_uniform.clear();
        self.poison = None;
    }
}

impl Lower<'_> {
    pub(super) fn object_lane(&mut self, referent: Referent) -> Lane {
        let Resources { referents, numbers, .. } = &mut self.t.resources;
        let number = *numbers.entry(referent).or_insert_with(|| {
            referents.push(referent);
            referents.len() as u32
        });
        Lane::new(self.b.uint(number), 0)
    }

    pub(super) fn uniform_object(&mut self, place: &Place, position: u32) -> Result<Lane> {
        let (Root::Uniform, Some(owner)) = (place.root, place.owner) else {
            return Ok(Lane::UNDEFINED);
        };
        let is_table = self.types.object(self.types.innermost(self.program[owner].ty).0).is_some();
        require!(
            is_table || !place.dynamic.is_some(),
            self.at,
            ComputedResourceIndex,
            "an index into resources or samplers must be a literal expression"
        );
        require!(
            is_table || self.model() >= 50,
            self.at,
            ObjectInStruct,
            "{} does not allow textures or samplers to be members of compound types",
            self.profile
        );
        Ok(self.object_lane(Referent::Uniform(
            owner,
            place.component.wrapping_add(position),
            place.dynamic,
        )))
    }

    fn referent(&mut self, lane: Lane) -> Result<Referent> {
        let known = self
            .bits(lane)
            .and_then(|number| self.t.resources.referents.get((number as usize).wrapping_sub(1)));
        let Some(&referent) = known else {
            self.unroll_enclosing(true);
            fail!(
                self.at,
                ComputedResource,
                "a resource or sampler must come from a literal expression"
            )
        };
        Ok(referent)
    }

    pub(super) fn wiring_of(&mut self, lane: Lane) -> Result<u32> {
        let Referent::Wired(wiring) = self.referent(lane)? else {
            fail!(self.at, ComputedResource, "a stream must be a parameter of the entry point")
        };
        Ok(wiring)
    }

    pub(super) fn uniform_of(&mut self, lane: Lane) -> Result<(VariableId, u32, Value)> {
        let Referent::Uniform(variable, component, index) = self.referent(lane)? else {
            fail!(self.at, ComputedResource, "a resource is expected")
        };
        Ok((variable, component, index))
    }

    /// The place of a resource among the module's, where `make` declares it the first time.
    pub(super) fn resource(
        &mut self,
        origin: Origin,
        make: impl FnOnce(&mut Self) -> Result<Resource>,
    ) -> Result<usize> {
        if let Some(&known) = self.t.resources.places.get(&origin) {
            return Ok(known);
        }
        let resource = make(self)?;
        let place = self.b.declare_resource(resource);
        self.t.resources.origins.push(origin);
        self.t.resources.places.insert(origin, place);
        Ok(self.b.check().map(|()| place)?)
    }

    /// The object at a component of a variable, and its name as reflection has it.
    pub(super) fn object_at(
        &self,
        variable: VariableId,
        mut component: u32,
    ) -> Result<(Object, Name)> {
        let mut ty = self.program[variable].ty;
        let mut name = self.reflected_name(variable);
        loop {
            if let Some(object) = self.types.object(ty) {
                return Ok((object, name));
            } else if let Some(array) = self.types.array(ty) {
                let each = self.types.components(array.element).max(1) as u32;
                if self.model() == 50 {
                    name = format_name!("{name}[{}]", component / each);
                } else if self.model() / 10 == 4 && !name.ends_with(']') {
                    name = format_name!("{name}[{component}]");
                }
                ty = array.element;
                component %= each;
            } else {
                let field = self.types.fields(ty).iter().rfind(|field| {
                    field.offsets[0] <= component && self.types.components(field.ty) > 0
                });
                let Some(field) = field else {
                    fail!(self.at, ComputedResource, "a resource is expected")
                };
                ty = field.ty;
                component -= field.offsets[0];
                name = format_name!("{name}.{}", self.name(field.name));
            }
        }
    }

    pub(super) fn reflected_name(&self, variable: VariableId) -> Name {
        let is_marked =
            self.is_legacy() && self.program[variable].storage == crate::tree::Storage::Parameter;
        format_name!(
            "{}{}",
            if is_marked { "$" } else { "" },
            self.program.qualified(
                self.program[variable].name,
                self.program[variable].namespace,
                &self.sources.symbols
            )
        )
    }

    /// The first component of the descriptor array that holds a component, and its length.
    fn range_of(&self, variable: VariableId, component: u32) -> (u32, Option<u32>) {
        let (inner, length) = self.types.innermost(self.program[variable].ty);
        match self.types.object(inner) {
            Some(_) if self.model() >= 51 => {
                (0, Some(length).filter(|&length| length > 0 && length < u32::MAX))
            }
            _ => (component, Some(1)),
        }
    }

    fn describe_object(&mut self, variable: VariableId, component: u32) -> Result<Resource> {
        let (object, name) = self.object_at(variable, component)?;
        let Some((kind, class)) = object.kind.resource() else {
            fail!(self.at, CannotMap, "a shader cannot use a {}", object.kind.name)
        };
        let mut resource = Resource::new(kind, Register::new(class, 0))
            .with_name(name)
            .with_count(self.range_of(variable, component).1);
        resource.comparison = object.kind.role == Role::ComparisonSampler;
        resource.rasterizer_ordered = matches!(object.kind.role, Role::Ordered(_));
        resource.globally_coherent =
            self.program[variable].modifiers.contains(Modifiers::GLOBALLY_COHERENT);
        resource.samples = object.count;
        let member = |packing, name: Name| {
            let size = 4 * self.types.size(object.element, packing);
            let ty = self.program.describe(object.element, packing, &self.sources.symbols);
            Member::default().with_name(name).with_size(size).with_ty(ty).with_used(true)
        };
        match object.kind.role {
            Role::Constants(flavour) => {
                let mut members = vec![member(Packing::Rows, resource.name.clone())];
                members[0].ty.elements =
                    self.types.array(self.program[variable].ty).is_some().into();
                resource = self.constant_resource(resource, flavour, members);
            }
            _ if kind == ResourceKind::StructuredBuffer => {
                resource.size = 4 * self.types.stride(object.element, Packing::Words);
                require!(
                    (1..=2048).contains(&resource.size),
                    self.at,
                    ElementSize,
                    "structured buffer elements must have from 1 to 2048 bytes"
                );
                let element = member(Packing::Words, "$Element".into()).with_size(resource.size);
                resource.layout =
                    Some(Layout::default().with_size(resource.size).with_members(vec![element]));
                resource.declared.flavour = match object.kind.role {
                    Role::Append => Flavour::Append,
                    Role::Consume => Flavour::Consume,
                    _ => Flavour::Plain,
                };
            }
            _ if kind.has_texels() => {
                let mut first = None;
                let mut words = 0;
                self.types.each_leaf(object.element, &mut |leaf| {
                    first = first.or(leaf.numeric());
                    words += leaf.numeric().map_or(0, |it| it.count() as u32 * it.base.words());
                });
                let component = |it: crate::types::Numeric| {
                    if it.base == Base::Double {
                        ComponentType::Uint32
                    } else {
                        it.base.component()
                    }
                };
                resource.component =
                    first.map_or(ComponentType::Float32, |it| it.range.unwrap_or(component(it)));
                resource.declared.lanes = words as u8;
            }
            _ => {}
        }
        Ok(resource)
    }

    pub(super) fn handle(&mut self, lane: Lane) -> Result<Value> {
        let (variable, component, dynamic) = self.uniform_of(lane)?;
        let first = self.range_of(variable, component).0;
        let resource = self.resource(Origin::Object(variable, first), |lower| {
            lower.describe_object(variable, first)
        })?;
        if !self.b.module.interface.resources[resource].is_descriptor_array() {
            return Ok(self.b.handle(resource, Value::NONE, false));
        }
        let index = self.offset_by(dynamic, component);
        Ok(self.b.handle(resource, index, self.is_non_uniform(dynamic, 8)))
    }

    fn is_non_uniform(&self, index: Value, depth: usize) -> bool {
        let marked = &self.t.resources.non_uniform;
        let code = self.b.code();
        let from_operands = || {
            code.operands(&code[index])
                .iter()
                .any(|&operand| self.is_non_uniform(operand, depth - 1))
        };
        index.is_some()
            && !marked.is_empty()
            && (marked.contains(&index) || depth == 0 || from_operands())
    }

    /// The texture and the sampler of a Direct3D 9 sampler, which `texture` or `kind` gives a
    /// dimension.
    pub(super) fn combined(
        &mut self,
        sampler: Lane,
        texture: Option<Lane>,
        kind: Option<ResourceKind>,
    ) -> Result<[Value; 2]> {
        let (variable, component, dynamic) = self.uniform_of(sampler)?;
        require!(
            !dynamic.is_some(),
            self.at,
            ComputedResourceIndex,
            "sampler array index must be a literal expression"
        );
        let mut name = self.object_at(variable, component)?.1;
        let mut kind = kind.unwrap_or_default();
        let mut origins =
            [Origin::Combined(variable, component), Origin::Object(variable, component)];
        if let Some(texture) = texture {
            let (other, position, _) = self.uniform_of(texture)?;
            let (object, other_name) = self.object_at(other, position)?;
            name = format_name!("{name}+{other_name}");
            kind = object.kind.view().unwrap_or_default();
            require!(
                !kind.is_array(),
                self.at,
                CannotMap,
                "{} has no texture arrays",
                self.profile
            );
            origins = [true, false].map(|is_texture| {
                Origin::Pair([(variable, component), (other, position)], is_texture)
            });
        }
        let bound = if kind == ResourceKind::Texture1D { ResourceKind::Texture2D } else { kind };
        let view = Resource::new(bound, Register::new(RegisterClass::ShaderResource, 0));
        let view = view.with_name(name.clone()).with_declared(Declared::default().with_lanes(4));
        let view = self.resource(origins[0], |_| Ok(view))?;
        let is_apart = texture.is_some() || self.is_legacy();
        let (key, dimension) =
            if is_apart { (origins[0], kind) } else { (Origin::Combined(variable, 0), bound) };
        let is_consistent =
            *self.t.resources.dimensions.entry(key).or_insert(dimension) == dimension;
        require!(
            is_consistent,
            self.at,
            SamplerMismatch,
            "sampler mismatch: sampler used inconsistently"
        );
        if !self.is_legacy() {
            return Ok([self.b.handle(view, Value::NONE, false), self.handle(sampler)?]);
        }
        let state = Resource::new(ResourceKind::Sampler, Register::new(RegisterClass::Sampler, 0))
            .with_name(name);
        let state = self.resource(origins[1], |_| Ok(state))?;
        Ok([view, state].map(|place| self.b.handle(place, Value::NONE, false)))
    }

    /// A lane that is an error if the shader's results depend on it.
    pub(super) fn poison(&mut self, base: Base) -> Lane {
        let scalar = self.scalar(base);
        let stand_in = Resource::new(ResourceKind::ConstantBuffer, Register::default());
        let resource = (scalar.bits() == 32 && !self.is_folding())
            .then(|| self.resource(Origin::Poison, |_| Ok(stand_in)).ok())
            .flatten();
        let Some(resource) = resource else { return Lane::UNDEFINED };
        let handle = self.b.handle(resource, Value::NONE, false);
        let row = self.b.uint(self.at.0);
        self.t.resources.poison = Some(resource as u32);
        Lane::new(
            self.b.load_row(handle, row, if scalar == Scalar::F32 { scalar } else { Scalar::I32 }),
            0,
        )
    }

    /// Whether a lane was never written, or comes from one that was not.
    #[inline]
    pub(super) fn is_unwritten(&self, lane: Lane) -> bool {
        let code = self.b.code();
        lane == Lane::UNDEFINED
            || self.t.resources.poison.is_some_and(|poison| {
                let inst = &code[lane.value()];
                inst.op == Op::LoadRow && code.resource_of(inst) == poison as usize
            })
    }
}
