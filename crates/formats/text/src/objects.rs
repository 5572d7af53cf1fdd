//! Arrays, handles and specialization constants.

use crate::glsl::Feature;
use crate::pieces::{Binding, Typed, any, put, put_line, uint};
use crate::{Language, Memory, Printer};
use dxshift_interface::{Name, Parameter, RegisterClass, ResourceKind, format_name};
use dxshift_ir::{Combine, Flags, Inst, Op, Space};

impl<L: Language> Printer<'_, L> {
    pub(crate) fn name_memory(&mut self) {
        let module = self.module;
        for resource in &module.interface.resources {
            let (register, class) = (resource.register, resource.register.class);
            let prefix = if class == RegisterClass::ConstantBuffer { "cb" } else { class.name() };
            let name = match register.space {
                _ if self.job.names && !resource.name.is_empty() => resource.name.clone(),
                0 => format_name!("{prefix}{}", register.index),
                space => format_name!("{prefix}{}_space{space}", register.index),
            };
            let is_signed = resource.kind.has_texels() && resource.component.is_signed_integer();
            self.resources.push(Memory { name: self.names.unique(&name), is_signed, unit: None });
        }
        for object in &module.objects {
            let name = self.names.unique(match object.space {
                _ if self.job.names && !object.name.is_empty() => &object.name,
                Space::RayQuery => "query",
                Space::Shared => "group_memory",
                Space::Constant => "table",
                _ => "array",
            });
            self.objects.push(Memory { name, ..Memory::default() });
        }
        // The type of the memory decides how an atomic compares.
        for function in module.functions() {
            for inst in function
                .insts()
                .iter()
                .filter(|inst| matches!(inst.op, Op::Atomic | Op::AtomicBuffer | Op::AtomicWord))
            {
                let is_signed = matches!(inst.atomic(), Combine::SMin | Combine::SMax);
                let handle = function.operands(inst)[0];
                if inst.op == Op::Atomic {
                    self.objects[inst.object()].is_signed |= is_signed;
                } else if L::IS_GLSL
                    || module.resource(function, handle).kind == ResourceKind::StructuredBuffer
                {
                    self.resources[function[handle].imm as usize].is_signed |= is_signed;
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
            Combine::CompareExchange => {
                (if L::IS_GLSL { "CompSwap" } else { "CompareExchange" }, is_signed)
            }
            Combine::Add | Combine::Mul => ("Add", is_signed),
        };
        if needs_signed != is_signed {
            self.lack("comparing one memory as both signed and unsigned in atomics");
        }
        name
    }

    /// Whether the array gets one more element, which takes all accesses past its end.
    fn has_spare(&self, space: Space) -> bool {
        let is_native = !L::IS_GLSL && self.module.interface.model.major < 6;
        space == Space::Constant || space == Space::Local && !is_native
    }

    fn declare_array(&mut self, index: usize) {
        let (object, Memory { name, is_signed, .. }) =
            (&self.module.objects[index], self.objects[index].clone());
        put!(
            self,
            Typed(object.element, is_signed),
            " ",
            name,
            "[",
            object.length + u32::from(self.has_spare(object.space)),
            "]"
        );
    }

    /// The tables and the group-shared arrays.
    pub(crate) fn declare_objects(&mut self) {
        for (index, object) in self.module.objects.iter().enumerate() {
            let (ty, lanes) = (Typed(object.element, false), object.element.lanes());
            match object.space {
                Space::Local => continue,
                Space::Shared => put!(self, if L::IS_GLSL { "shared " } else { "groupshared " }),
                Space::Constant => put!(self, if L::IS_GLSL { "const " } else { "static const " }),
                Space::Payload => self.lack("a mesh payload"),
                Space::RayQuery if L::IS_GLSL => self.lack("a ray query"),
                Space::RayQuery => continue,
            }
            self.declare_array(index);
            if object.space == Space::Constant {
                if L::IS_GLSL {
                    put!(self, " = ", ty, "[](")
                } else {
                    put!(self, " = {")
                }
                for (at, row) in object.data.chunks(lanes).chain([&[0; 4][..lanes]]).enumerate() {
                    put!(self, if at == 0 { "\n    " } else { ",\n    " });
                    self.literals(ty, row, Binding::Choice);
                }
                put!(self, if L::IS_GLSL { ")" } else { "}" });
            }
            put!(self, ";\n");
        }
    }

    pub(crate) fn declare_locals(&mut self) {
        let mut is_used = vec![false; self.module.objects.len()];
        let accesses =
            self.function.insts().iter().filter(|inst| matches!(inst.op, Op::Load | Op::Store));
        accesses.for_each(|inst| is_used[inst.object()] = true);
        for (index, object) in self.module.objects.iter().enumerate() {
            if is_used[index] && object.space == Space::Local {
                self.indent();
                self.declare_array(index);
                put!(self, ";\n");
            } else if object.space == Space::RayQuery {
                put_line!(self, "RayQuery<RAY_FLAG_NONE> ", self.objects[index].name.clone(), ";");
            }
        }
    }

    pub(crate) fn element(&mut self, inst: &Inst) {
        let (object, index) = (&self.module.objects[inst.object()], inst.args[0]);
        put!(self, self.objects[inst.object()].name.clone());
        match self.function.splat_bits(index) {
            Some(known) => put!(self, "[", (known as u32).min(object.length), "]"),
            None if self.is_legacy() => put!(
                self,
                "[",
                any(index).at(Binding::Sum),
                " < 0 ? ",
                object.length,
                " : min(",
                index,
                ", ",
                object.length,
                ")]"
            ),
            None if self.has_spare(object.space) => {
                put!(self, "[min(", uint(index), ", ", object.length, "u)]")
            }
            None => put!(self, "[", index, "]"),
        }
    }

    pub(crate) fn handle(&mut self, inst: &Inst) {
        put!(self, self.resources[inst.imm as usize].name.clone());
        self.descriptor_index(inst);
    }

    pub(crate) fn descriptor_index(&mut self, handle: &Inst) {
        let (resource, index) =
            (&self.module.interface.resources[handle.imm as usize], handle.args[0]);
        let [open, close] = if resource.heap && !L::IS_GLSL { ["(", ")"] } else { ["[", "]"] };
        match index.some() {
            _ if !resource.is_descriptor_array() => {}
            None => put!(self, open, "0", close),
            Some(index) if handle.flags().contains(Flags::NON_UNIFORM) => {
                L::need(self, Feature::NonUniform);
                put!(
                    self,
                    open,
                    if L::IS_GLSL { "nonuniformEXT(" } else { "NonUniformResourceIndex(" },
                    index,
                    ")",
                    close
                );
            }
            Some(index) => put!(self, open, index, close),
        }
    }

    /// A specialization constant, or where there are none a uniform.
    pub(crate) fn specialized(&mut self, inst: &Inst) {
        let lane_of = |&(parameter, first): &(Parameter, u32)| {
            inst.imm
                .checked_sub(first)
                .filter(|&lane| (lane as usize) < parameter.default_bits().len())
                .map(|lane| (parameter, lane))
        };
        let parameter = self.module.specialization.iter().find_map(lane_of);
        if !L::IS_GLSL && matches!(parameter, Some((Parameter::SampleCount, _))) {
            return put!(self, "GetRenderTargetSampleCount()");
        }
        if let Some((_, name)) = self.specialized.iter().find(|(id, _)| *id == inst.imm) {
            return put!(self, name.clone());
        }
        let wish = parameter.map_or_else(
            || format_name!("constant{}", inst.imm),
            |(it, lane)| format_name!("{it}_{lane}"),
        );
        let name: Name = self.names.unique(&wish);
        self.declare(|p| {
            match L::IS_GLSL && L::has(p, Feature::Vulkan) {
                true => put!(p, "layout(constant_id = ", inst.imm, ") const "),
                false => put!(p, "uniform "),
            }
            put!(p, Typed(inst.ty, false), " ", name.as_str());
            if L::has(p, Feature::Desktop) {
                put!(p, " = ", uint(inst.args[0]));
            }
            put!(p, ";\n");
        });
        put!(self, name.as_str());
        self.specialized.push((inst.imm, name));
    }
}
