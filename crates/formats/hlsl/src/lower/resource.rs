//! Objects as values, and the resources behind them.
//!
//! An object is a constant that numbers an entry of a table, so it is copied and passed like any
//! other lane. A resource is declared when it is first used, and gets its register at the end.

use super::Lower;
use super::linkage::{SAMPLER_LANE, TEXTURE_LANE};
use super::place::{Place, Root};
use crate::fault::{At, Result, fail, require};
use crate::layout::Packing;
use crate::object::Role;
use crate::symbol::Symbol;
use crate::syntax::Modifiers;
use crate::tree::{BufferId, VariableId};
use crate::types::{Base, Object, StructId, Type};
use dxshift_interface::{
    ComponentType, Declared, Flavour, Layout, Member, Name, Register, RegisterClass, Resource,
    ResourceKind, format_name,
};
use dxshift_ir::{Lane, Op, Scalar, Usage, Value};
use foldhash::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Referent {
    /// An object within a uniform variable, by its component and a computed number on top.
    Uniform(VariableId, u32, Value),
    /// An object within an instance of a class, by its component and the row that says where that is.
    Member(StructId, u32, Value),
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
    /// What class linkage reads: the function tables and the instances of an interface variable, any
    /// constant buffer, and the object at a component of any instance of a class.
    Tables(VariableId),
    Instances(VariableId),
    AnyBuffer,
    Member(StructId, u32),
    /// Its rows stand for values that were computed from lanes that were never written.
    Poison,
}

impl Origin {
    /// The variable that holds its object.
    pub fn object(self) -> Option<VariableId> {
        if let Self::Object(id, _) | Self::Combined(id, _) = self { Some(id) } else { None }
    }
}

/// The first time that a Direct3D 9 sampler is read with one dimension.
struct SamplerReading {
    /// All readings with the same one must agree.
    sampler: Origin,
    dimension: ResourceKind,
    texture: usize,
    at: At,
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
    /// The texture and the sampler for each dimension that a Direct3D 9 sampler is read with.
    pairs: HashMap<(Origin, ResourceKind), [usize; 2]>,
    readings: Vec<SamplerReading>,
    /// The way that each counter goes.
    pub counters: HashMap<usize, Op>,
}

impl Resources {
    pub fn reset(&mut self) {
        self.origins.clear();
        self.places.clear();
        self.pairs.clear();
        self.readings.clear();
        self.counters.clear();
    }

    pub fn place_of(&self, origin: Origin) -> Option<usize> {
        self.places.get(&origin).copied()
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
        if let Root::Instance { class: Type::Struct(class), instance } = place.root {
            require!(
                !place.dynamic.is_some(),
                self.at,
                ComputedResourceIndex,
                "an index into resources or samplers must be a literal expression"
            );
            return Ok(self.object_lane(Referent::Member(
                class,
                place.component + position,
                instance,
            )));
        }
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
        let place = self.add_resource(origin, resource)?;
        self.t.resources.places.insert(origin, place);
        Ok(place)
    }

    fn add_resource(&mut self, origin: Origin, resource: Resource) -> Result<usize> {
        let place = self.b.declare_resource(resource);
        self.t.resources.origins.push(origin);
        self.b.check()?;
        Ok(place)
    }

    /// The object at a component of a variable, and its name as reflection has it.
    pub(super) fn object_at(&self, variable: VariableId, component: u32) -> Result<(Object, Name)> {
        self.object_within(self.program[variable].ty, self.reflected_name(variable), component)
    }

    fn object_within(
        &self,
        mut ty: Type,
        mut name: Name,
        mut component: u32,
    ) -> Result<(Object, Name)> {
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

    /// The resource for an object of a variable.
    pub(super) fn object_resource(
        &mut self,
        variable: VariableId,
        component: u32,
    ) -> Result<usize> {
        let (first, count) = self.range_of(variable, component);
        self.resource(Origin::Object(variable, first), |lower| {
            let declared = &lower.program[variable];
            let (object, name) = lower.object_at(variable, first)?;
            let mut resource = lower.describe_object(object, name)?.with_count(count);
            resource.globally_coherent = declared.modifiers.contains(Modifiers::GLOBALLY_COHERENT);
            if lower.model() >= 51 {
                let dimensions = std::iter::successors(lower.types.array(declared.ty), |array| {
                    lower.types.array(array.element)
                });
                resource.declared.dimensions = dimensions.count() as u8;
            }
            if let Some(layout) = &mut resource.layout
                && declared.alias != Symbol::NONE
                && lower.types.innermost_object(declared.ty).is_some()
            {
                layout.members[0].ty.name = Some(lower.name(declared.alias).into());
            }
            if let (Role::Constants(_), Some(layout)) = (object.kind.role, &mut resource.layout) {
                layout.members[0].ty.elements = lower.types.array(declared.ty).is_some().into();
            }
            Ok(resource)
        })
    }

    /// The handle for an object of an instance. Its register counts from the instance's first.
    fn member_handle(&mut self, class: StructId, component: u32, instance: Value) -> Result<Value> {
        let resource = self.resource(Origin::Member(class, component), |lower| {
            let (object, name) =
                lower.object_within(Type::Struct(class), Name::default(), component)?;
            Ok(lower.describe_object(object, name)?.with_count(None))
        })?;
        let kind = self.b.module.interface.resources[resource].register.class;
        let lane = match kind {
            RegisterClass::ShaderResource => TEXTURE_LANE,
            RegisterClass::Sampler => SAMPLER_LANE,
            _ => fail!(self.at, CannotMap, "class linkage reaches no writable resources"),
        };
        let first = self.b.extract(instance, lane);
        let register =
            self.offset_by(first, self.objects_before(Type::Struct(class), kind, component));
        Ok(self.b.handle(resource, register, false))
    }

    fn describe_object(&self, object: Object, name: Name) -> Result<Resource> {
        let Some((kind, class)) = object.kind.resource() else {
            fail!(self.at, CannotMap, "a shader cannot use a {}", object.kind.name)
        };
        let mut resource = Resource::new(kind, Register::new(class, 0)).with_name(name);
        resource.comparison = object.kind.role == Role::ComparisonSampler;
        resource.rasterizer_ordered = matches!(object.kind.role, Role::Ordered(_));

        resource.samples = object.count;
        let member = |packing, name: Name| {
            let size = self.types.size(object.element, packing);
            let ty = self.program.describe(object.element, packing, &self.sources.symbols);
            Member::default().with_name(name).with_size(size).with_ty(ty).with_used(true)
        };
        match object.kind.role {
            Role::Constants(flavour) => {
                let members = vec![member(Packing::Rows, resource.name.clone())];
                resource = self.constant_resource(resource, flavour, members);
            }
            _ if kind == ResourceKind::StructuredBuffer => {
                resource.size = self.types.stride(object.element, Packing::Tight);
                require!(
                    (1..=2048).contains(&resource.size),
                    self.at,
                    ElementSize,
                    "structured buffer elements must have from 1 to 2048 bytes"
                );
                let element = member(Packing::Tight, "$Element".into()).with_size(resource.size);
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
        if let Referent::Member(class, component, instance) = self.referent(lane)? {
            return self.member_handle(class, component, instance);
        }
        let (variable, component, dynamic) = self.uniform_of(lane)?;
        let resource = self.object_resource(variable, component)?;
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
        let is_apart = texture.is_some() || self.is_legacy();
        let (key, dimension) =
            if is_apart { (origins[0], kind) } else { (Origin::Combined(variable, 0), bound) };
        let [view, state] =
            if let Some(&known) = self.t.resources.pairs.get(&(origins[0], dimension)) {
                known
            } else {
                let view = Resource::new(bound, Register::new(RegisterClass::ShaderResource, 0));
                let view =
                    view.with_name(name.clone()).with_declared(Declared::default().with_lanes(4));
                let view = self.add_resource(origins[0], view)?;
                let state =
                    Resource::new(ResourceKind::Sampler, Register::new(RegisterClass::Sampler, 0));
                // After Direct3D 9, the sampler is an object like any other.
                let state = if self.is_legacy() {
                    self.add_resource(origins[1], state.with_name(name))?
                } else {
                    view
                };
                self.t.resources.pairs.insert((origins[0], dimension), [view, state]);
                self.t.resources.readings.push(SamplerReading {
                    sampler: key,
                    dimension,
                    texture: view,
                    at: self.at,
                });
                [view, state]
            };
        let view = self.b.handle(view, Value::NONE, false);
        let state = if self.is_legacy() {
            self.b.handle(state, Value::NONE, false)
        } else {
            self.handle(sampler)?
        };
        Ok([view, state])
    }

    /// Refuses a sampler that the finished code reads with two dimensions.
    pub(super) fn check_dimensions(&self, usage: &[Usage]) -> Result<()> {
        let mut dimensions = HashMap::default();
        for reading in self.t.resources.readings.iter().filter(|it| !usage[it.texture].is_empty()) {
            let first = *dimensions.entry(reading.sampler).or_insert(reading.dimension);
            require!(
                first == reading.dimension,
                reading.at,
                SamplerMismatch,
                "sampler mismatch: sampler used inconsistently"
            );
        }
        Ok(())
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
