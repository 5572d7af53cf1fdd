//! Arrays, handles and specialization constants.

use crate::pieces::{Binding, Typed, any, put, put_line, uint};
use crate::{Language, Memory, Printer};
use dxshift_interface::{Parameter, Register, RegisterClass, ResourceKind};
use dxshift_ir::{Combine, Flags, Inst, Object, Op, Space, Usage};

impl<L: Language> Printer<'_, L> {
    pub(crate) fn name_memory(&mut self) {
        let module = self.module;
        self.resources.reserve(module.interface.resources.len());
        for resource in &module.interface.resources {
            let name = if self.job.names && !resource.name.is_empty() {
                self.names.add(resource.name.as_bytes())
            } else {
                self.new_name(|p| p.register_name(resource.register))
            };
            let is_signed = resource.kind.has_texels() && resource.component.is_signed_integer();
            self.resources.push(Memory { name, is_signed });
        }
        for object in &module.objects {
            let wish = match object.space {
                _ if self.job.names && !object.name.is_empty() => &object.name,
                Space::RayQuery => "query",
                Space::Shared => "group_memory",
                Space::Constant => "table",
                _ => "array",
            };
            self.objects.push(Memory { name: self.names.add(wish.as_bytes()), is_signed: false });
        }
        let may_have_atomics = !module.objects.is_empty()
            || self.usage.iter().any(|usage| usage.contains(Usage::ATOMIC));
        if may_have_atomics {
            self.choose_memory_signs();
        }
    }

    fn register_name(&mut self, register: Register) {
        let class = register.class;
        let prefix = if class == RegisterClass::ConstantBuffer { "cb" } else { class.name() };
        put!(self, prefix, register.index);
        if register.space != 0 {
            put!(self, "_space", register.space);
        }
    }

    /// The type of the memory decides how an atomic compares.
    fn choose_memory_signs(&mut self) {
        for function in self.module.functions() {
            for inst in function.insts() {
                let is_atomic = matches!(inst.op, Op::Atomic | Op::AtomicBuffer | Op::AtomicWord);
                if !is_atomic || !matches!(inst.atomic(), Combine::SMin | Combine::SMax) {
                    continue;
                }
                if inst.op == Op::Atomic {
                    self.objects[inst.object()].is_signed = true;
                    continue;
                }
                let index = function.resource_of(inst);
                let kind = self.module.interface.resources[index].kind;
                if kind == ResourceKind::StructuredBuffer || !self.abilities.has_untyped_raw_buffers
                {
                    self.resources[index].is_signed = true;
                }
            }
        }
    }

    /// The end of an atomic function's name.
    pub(crate) fn atomic_name(&mut self, inst: &Inst, is_signed: bool) -> &'static str {
        let (name, needs_signed) = match inst.atomic() {
            Combine::And => ("And", is_signed),
            Combine::Or => ("Or", is_signed),
            Combine::Xor => ("Xor", is_signed),
            Combine::SMin => ("Min", true),
            Combine::SMax => ("Max", true),
            Combine::UMin => ("Min", false),
            Combine::UMax => ("Max", false),
            Combine::Exchange => ("Exchange", is_signed),
            Combine::CompareExchange => (self.spelling.compare_exchange, is_signed),
            Combine::Add | Combine::Mul => ("Add", is_signed),
        };
        if needs_signed != is_signed {
            self.lack("comparing one memory as both signed and unsigned in atomics");
        }
        name
    }

    /// Whether the array gets one more element, which takes all accesses past its end.
    fn has_spare(&self, space: Space) -> bool {
        space == Space::Constant || space == Space::Local && !self.abilities.guards_local_arrays
    }

    fn declare_array(&mut self, index: usize) {
        let object = &self.module.objects[index];
        let Memory { name, is_signed } = self.objects[index];
        let length = if self.has_spare(object.space) { object.length + 1 } else { object.length };
        put!(self, Typed::new(object.element, is_signed), " ", name, "[", length, "]");
    }

    /// The tables and the group-shared arrays.
    pub(crate) fn declare_objects(&mut self) {
        for (index, object) in self.module.objects.iter().enumerate() {
            match object.space {
                Space::Shared => {
                    put!(self, self.spelling.shared_qualifier);
                    self.declare_array(index);
                    put!(self, ";\n");
                }
                Space::Constant => self.declare_table(index, object),
                Space::Payload => self.lack("a mesh payload"),
                Space::RayQuery if self.spelling.ray_query.is_none() => self.lack("a ray query"),
                Space::Local | Space::RayQuery => {}
            }
        }
    }

    fn declare_table(&mut self, index: usize, table: &Object) {
        let ty = Typed::unsigned(table.element);
        put!(self, self.spelling.table_qualifier);
        self.declare_array(index);
        L::begin_table(self, ty);
        for element in table.data.chunks(ty.lanes()) {
            put!(self, "\n    ");
            self.literals(ty, element, Binding::Choice);
            put!(self, ",");
        }
        // Past its end a table reads 0.
        put!(self, "\n    ");
        self.literals(ty, &[0; 4][..ty.lanes()], Binding::Choice);
        put!(self, self.spelling.table_end, ";\n");
    }

    pub(crate) fn declare_locals(&mut self) {
        if self.module.objects.is_empty() {
            return;
        }
        let mut is_used = vec![false; self.module.objects.len()];
        for inst in self.function.insts() {
            if matches!(inst.op, Op::Load | Op::Store) {
                is_used[inst.object()] = true;
            }
        }
        for (index, object) in self.module.objects.iter().enumerate() {
            match object.space {
                Space::Local if is_used[index] => {
                    self.indent();
                    self.declare_array(index);
                    put!(self, ";\n");
                }
                Space::RayQuery if let Some(ty) = self.spelling.ray_query => {
                    put_line!(self, ty, " ", self.objects[index].name, ";");
                }
                _ => {}
            }
        }
    }

    /// The element of an array that an instruction accesses.
    #[inline(never)]
    pub(crate) fn element(&mut self, inst: &Inst) {
        let object = &self.module.objects[inst.object()];
        let index = inst.as_object_access().index;
        let spare = object.length;
        put!(self, self.objects[inst.object()].name, "[");
        match self.function.splat_bits(index) {
            Some(known) => put!(self, (known as u32).min(spare)),
            None if inst.flags().contains(Flags::INSIDE) => put!(self, index),
            // Without unsigned integers, a negative index is not a large one.
            None if !self.abilities.has_integers => {
                put!(self, any(index).at(Binding::Sum), " < 0 ? ", spare);
                put!(self, " : min(", index, ", ", spare, ")");
            }
            None if self.has_spare(object.space) => {
                put!(self, "min(", uint(index), ", ", spare, "u)")
            }
            None => put!(self, index),
        }
        put!(self, "]");
    }

    #[inline(never)]
    pub(crate) fn handle(&mut self, inst: &Inst) {
        put!(self, self.resources[inst.resource()].name);
        self.descriptor_index(inst);
    }

    /// The subscript of a handle, if its resource is an array.
    pub(crate) fn descriptor_index(&mut self, handle: &Inst) {
        let resource = &self.module.interface.resources[handle.resource()];
        if !resource.is_descriptor_array() {
            return;
        }
        let [open, close] = if resource.heap { self.spelling.heap_brackets } else { ["[", "]"] };
        match handle.as_handle().index.some() {
            None => put!(self, open, "0", close),
            Some(index) if handle.flags().contains(Flags::NON_UNIFORM) => {
                put!(self, open, L::non_uniform(self), "(", index, ")", close);
            }
            Some(index) => put!(self, open, index, close),
        }
    }

    /// The parameter that a specialization constant stands for, and which lane of it.
    fn parameter_of(&self, id: u32) -> Option<(Parameter, u32)> {
        self.module.specialization.iter().find_map(|&(parameter, first)| {
            let lane = id.checked_sub(first)?;
            ((lane as usize) < parameter.default_bits().len()).then_some((parameter, lane))
        })
    }

    /// A specialization constant, which is declared at its first use.
    #[inline(never)]
    pub(crate) fn specialized(&mut self, inst: &Inst) {
        let id = inst.spec_id();
        let parameter = self.parameter_of(id);
        if let Some(built_in) = parameter.and_then(|(it, _)| L::built_in_parameter(it)) {
            return put!(self, built_in);
        }
        if let Some(&(_, name)) = self.specialized.iter().find(|(known, _)| *known == id) {
            return put!(self, name);
        }
        let name = self.new_name(|p| match parameter {
            Some((parameter, lane)) => put!(p, parameter.name(), "_", lane),
            None => put!(p, "constant", id),
        });
        self.declare(|p| L::declare_constant(p, inst, name));
        put!(self, name);
        self.specialized.push((id, name));
    }
}
