//! The declarations of resources.

use super::Emit;
use crate::constants::{Field, Matrix};
use crate::pieces::{Typed, put};
use dxshift_interface::{ComponentType, Feature, Flavour, Model, Resource, ResourceKind};
use dxshift_ir::{Scalar, Usage};

/// The constant buffers of one stage before Shader Model 5.1.
const CONSTANT_BUFFER_SLOTS: u32 = 14;

impl Emit<'_> {
    pub(super) fn declare_resources(&mut self) {
        let is_legacy = self.is_legacy();
        self.survey_buffers();
        self.lay_out_buffers(|_, field| {
            !is_legacy || field.word % 4 == 0 && field.ty.scalar().is_float()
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

    pub(super) fn declare_field(&mut self, field: &Field) {
        let scalar = field.ty.with_lanes(1);
        let lanes = field.ty.lanes();
        match field.matrix {
            Some(Matrix { rows: columns, is_column_major: true }) => {
                put!(self, "column_major ", scalar, lanes, "x", columns)
            }
            Some(Matrix { rows, .. }) => put!(self, "row_major ", scalar, rows, "x", lanes),
            None => put!(self, field.ty),
        }
        put!(self, " ", field.name);
        if field.elements > 0 {
            put!(self, "[", field.elements, "]");
        }
    }

    fn declare_cbuffer(&mut self, index: usize, resource: &Resource) {
        let name = self.resources[index].name;
        let buffer = self.buffers[index].clone();
        if self.language.target.model < Model::new(5, 1)
            && resource.register.index >= CONSTANT_BUFFER_SLOTS
        {
            self.lack(format_args!(
                "class linkage, or any constant buffer at {}",
                resource.register
            ));
        }
        put!(self, "cbuffer ", name);
        if buffer.fields.is_empty() {
            self.resources[index].name = self.new_name(|p| put!(p, name, "_rows"));
        }
        self.register(resource);
        put!(self, " {\n");
        for field in &buffer.fields {
            put!(self, "    ");
            self.declare_field(field);
            put!(self, " : packoffset(c", field.word / 4);
            put!(self, ["", ".y", ".z", ".w"][field.word as usize % 4], ");\n");
        }
        if buffer.fields.is_empty() {
            put!(self, "    ", buffer.row_type(), " ", self.resources[index].name);
            put!(self, "[", buffer.rows, "];\n");
        }
        put!(self, "}\n");
    }

    /// The lanes of a texel. Atomics need one, and so do loads unless the device has further
    /// formats.
    pub(super) fn texel_lanes(&self, index: usize) -> usize {
        let interface = &self.module.interface;
        let usage = self.usage[index];
        let resource = &interface.resources[index];
        let has_formats = interface.features.contains(Feature::TypedUavLoadFormats)
            || self.language.target.is_for_dxc();
        let is_single =
            usage.contains(Usage::ATOMIC) || usage.contains(Usage::READ) && !has_formats;
        let is_wide = Scalar::from(resource.component).bits() == 64;
        if resource.is_writable() && is_single || is_wide { 1 } else { 4 }
    }

    fn declare_resource(&mut self, index: usize, resource: &Resource) {
        let name = self.resources[index].name;
        let mut element = Default::default();
        if resource.kind == ResourceKind::ConstantBuffer {
            element = self.names.unique(&format!("{}_type", self.names.text(name)));
            let ty = self.buffers[index].row_type();
            let rows = self.buffers[index].rows;
            put!(self, "struct ", element.as_str(), " { ", ty, " rows[", rows, "]; };\n");
        } else if resource.kind == ResourceKind::StructuredBuffer {
            self.declare_element_type(index);
        }
        if resource.globally_coherent {
            put!(self, "globallycoherent ");
        }
        if resource.rasterizer_ordered {
            put!(self, "RasterizerOrdered");
        } else if self.language.structured[index].is_queue {
            put!(
                self,
                if resource.declared.flavour == Flavour::Append { "Append" } else { "Consume" }
            );
        } else if resource.is_writable() {
            put!(self, "RW");
        }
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
