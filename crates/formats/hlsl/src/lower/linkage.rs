//! Calls through interfaces whose classes the application chooses. `dxshift_ir::Linkage` describes
//! what they become.

use super::call::Arguments;
use super::place::{Place, Root};
use super::resource::Origin;
use super::{Lower, Parts};
use crate::fault::{At, Result, Spot, fail, require};
use crate::layout::{Packing, ROW};
use crate::tree::{FunctionId, Storage, VariableId};
use crate::types::Type;
use dxshift_container::linkage::{self, ClassInstance, ClassType, SlotRange};
use dxshift_interface::{
    BaseType, DataType, Layout, Member, Register, RegisterClass, Resource, ResourceKind, Stage,
    TypeClass,
};
use dxshift_ir::{Hint, Linkage, Linked, LinkedInterface, Op, Scalar, Usage, Value};

/// The lanes of an instance's row.
pub(super) const BUFFER_LANE: usize = 0;
pub(super) const ROW_LANE: usize = 1;
pub(super) const TEXTURE_LANE: usize = 2;
pub(super) const SAMPLER_LANE: usize = 3;

/// Direct3D 11 has so many slots for interfaces.
const SLOTS: u32 = 253;
/// What an instance has in place of a register that it does not need.
const NOWHERE: u32 = 0xffff;
/// The offset of an interface variable that is never called.
const NO_SLOT: u32 = u32::MAX;

/// A variable of one of the classes that are called.
pub(super) struct Instance {
    variable: VariableId,
    class: Type,
    /// The resource that has its numbers.
    buffer: Option<usize>,
}

impl Lower<'_> {
    fn element_type(&self, id: VariableId) -> Type {
        self.types.innermost(self.program[id].ty).0
    }

    /// The classes that fit an interface. As in FXC, the latest comes first.
    fn classes_of(&self, interface: Type) -> Vec<Type> {
        self.types
            .all_structs()
            .rev()
            .filter(|&class| self.types.derives(class, interface))
            .collect()
    }

    /// One slot of an array of interfaces.
    pub(super) fn slot(&mut self, array: Place, index: Value, ty: Type) -> Place {
        let each = self.types.innermost(ty).1;
        let step = self.b.binary_bits(Op::IMul, index, each.into());
        let dynamic = if array.dynamic.is_some() {
            self.b.binary(Op::IAdd, array.dynamic, step)
        } else {
            step
        };
        Place { ty, dynamic, ..array }
    }

    /// A buffer that stands for something else.
    pub(super) fn linked_buffer(&mut self, origin: Origin, index: Value) -> Result<Value> {
        let count = if index.is_some() { None } else { Some(1) };
        let buffer =
            Resource::new(ResourceKind::ConstantBuffer, Register::default()).with_count(count);
        let resource = self.resource(origin, |_| Ok(buffer))?;
        Ok(self.b.handle(resource, index, false))
    }

    fn slot_row(&mut self, origin: Origin, slot: Value) -> Result<Value> {
        let handle = self.linked_buffer(origin, Value::NONE)?;
        Ok(self.b.load_row(handle, slot, Scalar::I32))
    }

    /// Calls the method of an interface on its first argument, whose class is not known.
    pub(super) fn call_interface(
        &mut self,
        method: FunctionId,
        mut arguments: Arguments,
        at: At,
    ) -> Result<Parts> {
        let interface = arguments.sources[0];
        let variable = match (interface.root, interface.owner) {
            (Root::Uniform, Some(variable)) if self.element_type(variable) == interface.ty => {
                variable
            }
            _ => fail!(
                at,
                Unsupported,
                "an interface must come from one uniform variable, or from one instance of a class"
            ),
        };
        require!(
            self.model() == 50,
            at,
            AbstractInterface,
            "abstract interfaces are not supported on {}; the class must be known",
            self.profile
        );
        require!(
            self.profile.stage != Stage::Hull,
            at,
            Unsupported,
            "class linkage in a hull shader"
        );
        let classes = self.classes_of(interface.ty);
        let name = self.name(self.program[method].name);
        require!(!classes.is_empty(), at, NoClass, "no class implements '{name}'");
        let implementation = |class| self.program.implementation(class, method).unwrap_or(method);
        if let [only] = classes[..]
            && self.types.components(only) == 0
        {
            arguments.sources[0] = Place::new(Root::Nowhere, only, None);
            return self.invoke(implementation(only), &arguments, at);
        }

        let ty = self.program[method].result;
        let result = Place::new(Root::Variables(self.temporary(ty)?), ty, None);
        let slot = self.offset_by(interface.dynamic, 0);
        let tables = self.slot_row(Origin::Tables(variable), slot)?;
        let selector = self.b.extract(tables, 0);
        self.b.begin_switch(selector);
        self.b.hint(Hint::Keep);
        self.frame.conditions += 1;
        for (class, number) in classes.into_iter().zip(0..) {
            self.b.begin_case(&[number], false);
            let instance = self.slot_row(Origin::Instances(variable), slot)?;
            arguments.sources[0] = Place::new(Root::Instance { class, instance }, class, None);
            let own = self.program.implementation(class, method).unwrap_or(method);
            let parts = self.invoke(own, &arguments, at)?;
            self.store(result, &parts)?;
        }
        self.b.begin_case(&[], true);
        self.b.unreachable();
        self.frame.conditions -= 1;
        self.b.end();
        self.load(result)
    }

    /// Whether the finished code uses what an origin stands for.
    fn is_used(&self, origin: Origin, usage: &[Usage]) -> bool {
        self.t.resources.place_of(origin).is_some_and(|place| !usage[place].is_empty())
    }

    fn interface_variables(&self, uniforms: &[VariableId]) -> Vec<VariableId> {
        let mut variables: Vec<_> = self.program.globals.iter().chain(uniforms).copied().collect();
        variables.retain(|&id| {
            self.program[id].storage != Storage::Static
                && self.types.is_interface(self.element_type(id))
        });
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// Whether some call reaches a texture or a sampler of a class.
    fn uses_objects(&self, class: Type, usage: &[Usage]) -> bool {
        let mut origins = self.t.resources.origins.iter().zip(usage);
        origins.any(|(origin, usage)| {
            matches!((origin, class), (Origin::Member(own, _), Type::Struct(id)) if *own == id)
                && !usage.is_empty()
        })
    }

    /// The classes that some call may reach.
    fn called_classes(&self, usage: &[Usage]) -> Vec<Type> {
        let interfaces: Vec<Type> = self
            .t
            .resources
            .origins
            .iter()
            .zip(usage)
            .filter_map(|(origin, usage)| match origin {
                Origin::Tables(variable) if !usage.is_empty() => Some(self.element_type(*variable)),
                _ => None,
            })
            .collect();
        if interfaces.is_empty() {
            return Vec::new();
        }
        let fits = |&class: &Type| {
            interfaces.iter().any(|&interface| self.types.derives(class, interface))
        };
        self.types.all_structs().rev().filter(fits).collect()
    }

    /// The application may choose any of the shader's own instances, so all that they hold counts as used.
    pub(super) fn bind_instances(&mut self, usage: &mut Vec<Usage>) -> Result<Vec<Instance>> {
        let classes = self.called_classes(usage);
        let mut instances = Vec::new();
        for &variable in self.program.globals.iter().filter(|_| !classes.is_empty()) {
            let class = self.element_type(variable);
            if self.program[variable].storage != Storage::Uniform || !classes.contains(&class) {
                continue;
            }
            let mut places = Vec::new();
            if self.uses_objects(class, usage) {
                let mut components = Vec::new();
                self.types.flatten(self.program[variable].ty, &mut components);
                for (component, _) in (0..).zip(components).filter(|(_, ty)| ty.numeric().is_none())
                {
                    places.push(self.object_resource(variable, component)?);
                }
            }
            let has_numbers = self.types.content(class).has_numbers;
            let buffer = if has_numbers { Some(self.buffer_resource(variable)?) } else { None };
            places.extend(buffer);
            usage.resize(self.t.resources.origins.len(), Usage::empty());
            for &place in &places {
                usage[place] |= Usage::READ;
            }
            if !places.is_empty() {
                self.t.uniforms.instances.insert(variable);
                instances.push(Instance { variable, class, buffer });
            }
        }
        Ok(instances)
    }

    fn class_type(&self, class: Type, usage: &[Usage]) -> ClassType {
        let described = self.program.describe(class, Packing::Rows, &self.sources.symbols);
        let components =
            if self.uses_objects(class, usage) { self.types.components(class) as u32 } else { 0 };
        let [textures, samplers] = [RegisterClass::ShaderResource, RegisterClass::Sampler]
            .map(|kind| self.objects_before(class, kind, components));
        let rows = self.types.size(class, Packing::Rows).div_ceil(ROW);
        ClassType { name: described.name.unwrap_or_default(), sizes: [rows, textures, samplers] }
    }

    fn class_instance(&self, instance: &Instance, classes: &[Type]) -> ClassInstance {
        let resources = &self.b.module.interface.resources;
        let variable = instance.variable;
        let [buffer, row] = instance.buffer.map_or([NOWHERE; 2], |place| {
            [resources[place].register.index, self.t.uniforms.offsets[&variable] / ROW]
        });
        let slots = self.t.uniforms.object_slots.get(&variable).copied().unwrap_or_default();
        let [texture, sampler] = slots.map(|slots| slots.map_or(NOWHERE, |(first, _)| first));
        ClassInstance {
            name: self.reflected_name(variable),
            class: classes.iter().position(|&class| class == instance.class).unwrap_or(0) as u32,
            count: self.types.innermost(self.program[variable].ty).1,
            places: [buffer, row, texture, sampler],
        }
    }

    fn interface_member(&self, variable: VariableId, slots: Option<LinkedInterface>) -> Member {
        let described =
            self.program.describe(self.program[variable].ty, Packing::Rows, &self.sources.symbols);
        let ty = DataType::default()
            .with_class(TypeClass::InterfacePointer)
            .with_base(BaseType::InterfacePointer)
            .with_name(described.name)
            .with_rows(1)
            .with_columns(4)
            .with_elements(described.elements);
        let member = Member::default().with_name(self.reflected_name(variable)).with_ty(ty);
        match slots {
            Some(slots) => {
                member.with_offset(slots.first_slot).with_size(slots.slots).with_used(true)
            }
            None => member.with_offset(NO_SLOT),
        }
    }

    /// Refuses a call whose slot differs between invocations.
    fn check_slots(&self) -> Result<()> {
        let module = &self.b.module;
        let code = &module.main;
        let uniformity = super::divergence::among_invocations(module);
        for load in code.insts().iter().filter(|inst| inst.op == Op::LoadRow) {
            let is_call =
                matches!(self.t.resources.origins[code.resource_of(load)], Origin::Tables(_));
            require!(
                !is_call || uniformity.is_uniform(load.as_load_row().row),
                Spot::Text(load.origin, load.origin),
                VaryingInterface,
                "interface calls cannot be indexed with varying values"
            );
        }
        Ok(())
    }

    /// Describes the interfaces, once the resources have their registers. `order` has those that
    /// stay, and gets those that stand for something else.
    pub(super) fn link(
        &self,
        uniforms: &[VariableId],
        instances: &[Instance],
        usage: &[Usage],
        order: &mut Vec<usize>,
    ) -> Result<Option<Box<Linkage>>> {
        let classes = self.called_classes(usage);
        if classes.is_empty() {
            return Ok(None);
        }
        self.check_slots()?;
        let mut part = linkage::Linkage {
            types: classes.iter().map(|&class| self.class_type(class, usage)).collect(),
            instances: instances.iter().map(|it| self.class_instance(it, &classes)).collect(),
            slots: Vec::new(),
        };
        // FXC lists those of named buffers first.
        let mut ranked: Vec<_> = instances.iter().zip(part.instances).collect();
        ranked.sort_by_key(|(instance, _)| self.program[instance.variable].buffer.is_none());
        part.instances = ranked.into_iter().map(|(_, described)| described).collect();

        let variables = self.interface_variables(uniforms);
        let mut called = Vec::new();
        let mut interfaces = Vec::<LinkedInterface>::new();
        let mut members = Vec::new();
        for &variable in &variables {
            if !self.is_used(Origin::Tables(variable), usage) {
                members.push(self.interface_member(variable, None));
                continue;
            }
            let own = self.classes_of(self.element_type(variable));
            let last = interfaces.last();
            let interface = LinkedInterface {
                first_slot: last.map_or(0, |last| last.first_slot + last.slots),
                slots: self.types.innermost(self.program[variable].ty).1,
                first_table: last.map_or(0, |last| last.first_table + last.classes),
                classes: own.len() as u32,
            };
            require!(
                interface.slots <= SLOTS - interface.first_slot,
                self.program[variable].at,
                CannotMap,
                "the interfaces take more than {SLOTS} slots"
            );
            let ids =
                (0..).zip(&classes).filter(|(_, class)| own.contains(class)).map(|(id, _)| id);
            part.slots.push(SlotRange {
                count: interface.slots,
                choices: ids.zip(interface.first_table..).collect(),
            });
            members.push(self.interface_member(variable, Some(interface)));
            interfaces.push(interface);
            called.push(variable);
        }

        let origins = &self.t.resources.origins;
        let first_at = variables.first().map_or(self.at, |&first| self.program[first].at);
        let is_earlier = |&&place: &&usize| match origins[place] {
            Origin::Globals | Origin::Parameters => true,
            Origin::Buffer(id) => self.program[id].at < first_at,
            _ => false,
        };
        let declared_after = order.iter().take_while(is_earlier).count();
        let role = |place: usize| match origins[place] {
            Origin::Tables(variable) => {
                called.iter().position(|&it| it == variable).map(Linked::Tables)
            }
            Origin::Instances(variable) => {
                called.iter().position(|&it| it == variable).map(Linked::Instances)
            }
            Origin::AnyBuffer | Origin::Member(..) => Some(Linked::AnyRegister),
            _ => None,
        };
        let rows_of = |place: usize| {
            let within = instances.iter().filter(|instance| instance.buffer == Some(place));
            within
                .map(|it| {
                    (self.t.uniforms.offsets[&it.variable]
                        + self.types.size(self.program[it.variable].ty, Packing::Rows))
                    .div_ceil(ROW)
                })
                .max()
        };
        let bound = order
            .iter()
            .enumerate()
            .filter_map(|(new, &old)| match origins[old] {
                Origin::Object(variable, _) => {
                    self.t.uniforms.instances.contains(&variable).then_some((new, 0))
                }
                _ => Some((new, rows_of(old)?)),
            })
            .collect();
        order.extend(
            (0..origins.len()).filter(|&place| !usage[place].is_empty() && role(place).is_some()),
        );
        Ok(Some(Box::new(Linkage {
            interfaces,
            roles: order.iter().map(|&place| role(place)).collect(),
            bound,
            part: part.to_bytes(),
            variables: Layout::default().with_members(members),
            declared_after,
        })))
    }
}
