//! The declarations of resources.

use super::Emit;
use crate::constants::Field;
use crate::pieces::{Typed, put};
use dxshift_interface::{ComponentType, Feature, Flavour, Resource, ResourceKind, Stage};
use dxshift_ir::{Inst, Op, Type, Usage, Value};

impl Emit<'_> {
    pub(super) fn declare_resources(&mut self) {
        let is_legacy = self.is_legacy();
        self.survey_buffers();
        self.lay_out_buffers(|_, field| {
            !is_legacy || field.word % 4 == 0 && field.ty.0.scalar().is_float()
        });
        for (index, resource) in self.module.interface.resources.iter().enumerate() {
            match resource.kind {
                _ if self.usage[index].is_empty()
                    && resource.kind != ResourceKind::AccelerationStructure => {}
                _ if is_legacy => self.declare_legacy(index, resource),
                ResourceKind::ConstantBuffer if !resource.is_descriptor_array() => {
                    self.declare_cbuffer(index, resource)
                }
                _ => self.declare_resource(index, resource),
            }
        }
    }

    fn register(&mut self, resource: &Resource) {
        put!(self, " : register(", resource.register.class.name(), resource.register.index);
        if resource.register.space != 0 {
            put!(self, ", space", resource.register.space);
        }
        put!(self, ")");
    }

    fn declare_field(&mut self, field: &Field) {
        let (scalar, lanes) = (field.ty.lanes(1), field.ty.0.lanes());
        match field.matrix {
            Some((columns, true)) => put!(self, "column_major ", scalar, lanes, "x", columns),
            Some((rows, false)) => put!(self, "row_major ", scalar, rows, "x", lanes),
            None => put!(self, field.ty),
        }
        put!(self, " ", field.name.as_str());
        if field.elements > 0 {
            put!(self, "[", field.elements, "]");
        }
    }

    fn declare_cbuffer(&mut self, index: usize, resource: &Resource) {
        let (name, buffer) = (self.resources[index].name.clone(), self.buffers[index].clone());
        if self.module.interface.model < dxshift_interface::Model::new(5, 1)
            && resource.register.index >= 14
        {
            self.lack(format_args!(
                "class linkage, or any constant buffer at {}",
                resource.register
            ));
        }
        put!(self, "cbuffer ", name.as_str());
        if buffer.fields.is_empty() {
            self.resources[index].name = self.names.unique(&format!("{name}_rows"));
        }
        self.register(resource);
        put!(self, " {\n");
        for field in &buffer.fields {
            put!(self, "    ");
            self.declare_field(field);
            put!(
                self,
                " : packoffset(c",
                field.word / 4,
                ["", ".y", ".z", ".w"][field.word as usize % 4],
                ");\n"
            );
        }
        if buffer.fields.is_empty() {
            put!(
                self,
                "    ",
                buffer.row_type(),
                " ",
                self.resources[index].name.clone(),
                "[",
                buffer.rows,
                "];\n"
            );
        }
        put!(self, "}\n");
    }

    /// Direct3D 9's constant registers and samplers.
    fn declare_legacy(&mut self, index: usize, resource: &Resource) {
        let (name, buffer) = (self.resources[index].name.clone(), self.buffers[index].clone());
        if (resource.kind, resource.register.index) == (ResourceKind::ConstantBuffer, 0) {
            self.need_constants(
                buffer.fields.iter().map(|it| it.word / 4 + it.rows()).max().unwrap_or(buffer.rows),
            );
        }
        let shape = match (resource.kind, resource.register.index) {
            (ResourceKind::Sampler, _) => return,
            (ResourceKind::ConstantBuffer, 0) if !buffer.fields.is_empty() => {
                for field in &buffer.fields {
                    self.declare_field(field);
                    put!(self, " : register(c", field.word / 4, ");\n");
                }
                return;
            }
            (ResourceKind::ConstantBuffer, 0) => {
                return put!(self, "float4 ", name, "[", buffer.rows, "] : register(c0);\n");
            }
            (ResourceKind::ConstantBuffer, bank @ (1 | 2)) => {
                return self.declare_flow_constants(index, bank == 1);
            }
            (ResourceKind::ConstantBuffer, _) => {
                return self.lack("a constant buffer in Shader Model 3");
            }
            (kind, _) => super::texture::legacy_shape(kind),
        };
        put!(self, "sampler", shape, " ", name, " : register(s", resource.register.index, ");\n");
    }

    fn need_constants(&mut self, rows: u32) {
        match (self.stage(), rows) {
            (Stage::Pixel, 225..) | (_, 257..) => {
                self.lack(format_args!("{rows} constants in Shader Model 3"))
            }
            (Stage::Pixel, 33..) => self.need_model(3, 0),
            _ => {}
        }
    }

    /// FXC keeps a constant in an `i` or `b` register only if it is a scalar, and only counts a
    /// loop or picks a branch.
    fn declare_flow_constants(&mut self, index: usize, is_count: bool) {
        let (code, mut rows) = (&self.module.main, std::collections::BTreeSet::new());
        let is_own = |row: &Inst| row.op == Op::LoadRow && code[row.args[0]].imm as usize == index;
        for inst in code.insts() {
            rows.extend(is_own(inst).then(|| code.splat_bits(inst.args[1])).flatten());
            let is_other_lane = |(at, &row): (usize, &Value)| {
                is_own(&code[row]) && (inst.op != Op::Compose || inst.composed(at).index() != 0)
            };
            if code.operands(inst).iter().enumerate().any(is_other_lane) {
                self.lack("a loop whose start and step are in an i register");
            }
        }
        let (ty, letter, wish) =
            if is_count { ("int ", "i", "loop_count") } else { ("bool ", "b", "condition") };
        self.buffers[index].fields.clear();
        if rows.last() >= Some(&16) {
            self.lack(format_args!("more than 16 {letter} registers"));
        }
        for row in rows.into_iter().map(|row| row as u32) {
            let name = self.names.unique(&format!("{wish}{row}"));
            put!(self, ty, name.as_str(), " : register(", letter, row, ");\n");
            self.buffers[index].fields.push(Field {
                name,
                word: 4 * row,
                ty: Typed(Type::I32, true),
                matrix: None,
                elements: 0,
            });
        }
    }

    /// The lanes of a texel. Atomics need one, and so do loads unless the device has further
    /// formats.
    pub(super) fn texel_lanes(&self, index: usize) -> usize {
        let (interface, usage) = (&self.module.interface, self.usage[index]);
        let resource = &interface.resources[index];
        let has_formats =
            interface.features.contains(Feature::TypedUavLoadFormats) || interface.model.major >= 6;
        let is_single =
            usage.contains(Usage::ATOMIC) || usage.contains(Usage::READ) && !has_formats;
        if resource.is_writable() && is_single
            || Typed::of(resource.component, 1).0.scalar().bits() == 64
        {
            1
        } else {
            4
        }
    }

    fn declare_resource(&mut self, index: usize, resource: &Resource) {
        let (name, mut element) = (self.resources[index].name.clone(), Default::default());
        if resource.kind == ResourceKind::ConstantBuffer {
            element = self.names.unique(&format!("{name}_type"));
            let (ty, rows) = (self.buffers[index].row_type(), self.buffers[index].rows);
            put!(self, "struct ", element.as_str(), " { ", ty, " rows[", rows, "]; };\n");
        } else if resource.kind == ResourceKind::StructuredBuffer {
            self.declare_element_type(index);
        }
        put!(self, if resource.globally_coherent { "globallycoherent " } else { "" });
        put!(
            self,
            if resource.rasterizer_ordered {
                "RasterizerOrdered"
            } else if self.language.structured[index].is_queue {
                if resource.declared.flavour == Flavour::Append { "Append" } else { "Consume" }
            } else if resource.is_writable() {
                "RW"
            } else {
                ""
            }
        );
        match resource.kind {
            ResourceKind::Sampler
                if resource.comparison || self.usage[index].contains(Usage::COMPARE) =>
            {
                put!(self, "SamplerComparisonState");
            }
            ResourceKind::Sampler => put!(self, "SamplerState"),
            kind if !element.is_empty() => put!(self, kind.name(), "<", element, ">"),
            ResourceKind::StructuredBuffer => {
                put!(self, "StructuredBuffer<");
                self.element_type_name(index);
                put!(self, ">");
            }
            kind if kind.has_texels() => {
                let is_normalized =
                    matches!(resource.component, ComponentType::Unorm | ComponentType::Snorm);
                put!(self, kind.name(), "<");
                if is_normalized {
                    put!(self, resource.component.name(), " ");
                }
                put!(self, Typed::of(resource.component, self.texel_lanes(index)));
                if kind.is_multisampled() && resource.samples > 0 {
                    put!(self, ", ", resource.samples);
                }
                put!(self, ">");
            }
            kind => put!(self, kind.name()),
        }
        put!(self, " ", name);
        if resource.heap {
            let heap = if resource.kind == ResourceKind::Sampler { "Sampler" } else { "Resource" };
            return put!(self, "(uint index) { return ", heap, "DescriptorHeap[index]; }\n");
        }
        match resource.count {
            Some(1) => {}
            Some(count) => put!(self, "[", count, "]"),
            None => put!(self, "[]"),
        }
        self.register(resource);
        put!(self, ";\n");
    }
}
