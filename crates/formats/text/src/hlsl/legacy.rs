//! The constant registers and samplers of Direct3D 9.

use super::Emit;
use super::target::{BOOLEAN_BANK, FLOAT_BANK, INTEGER_BANK};
use crate::constants::Field;
use crate::pieces::{Also, Typed, any, put};
use dxshift_interface::{Resource, ResourceKind, Stage};
use dxshift_ir::{Inst, Op, TextureOperands, Type};
use std::collections::BTreeSet;

/// The `c` registers of `ps_2_a`, of `ps_3_0`, and of vertex shaders.
const PIXEL_2_CONSTANTS: u32 = 32;
const PIXEL_3_CONSTANTS: u32 = 224;
const VERTEX_CONSTANTS: u32 = 256;
/// The `i` registers, and likewise the `b` registers.
const FLOW_CONSTANTS: u64 = 16;

fn legacy_shape(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::Texture1D => "1D",
        ResourceKind::Texture3D => "3D",
        ResourceKind::TextureCube => "CUBE",
        _ => "2D",
    }
}

impl Emit<'_> {
    pub(super) fn declare_legacy(&mut self, index: usize, resource: &Resource) {
        let number = resource.register.index;
        match resource.kind {
            // A sampler and its texture are one, which is declared for the texture.
            ResourceKind::Sampler => {}
            ResourceKind::ConstantBuffer => match number {
                FLOAT_BANK => self.declare_float_constants(index),
                INTEGER_BANK => self.declare_flow_constants(index, "int", "i", "loop_count"),
                BOOLEAN_BANK => self.declare_flow_constants(index, "bool", "b", "condition"),
                _ => self.lack("a constant buffer in Shader Model 3"),
            },
            kind => {
                let name = self.resources[index].name;
                put!(
                    self,
                    "sampler",
                    legacy_shape(kind),
                    " ",
                    name,
                    " : register(s",
                    number,
                    ");\n"
                );
            }
        }
    }

    fn declare_float_constants(&mut self, index: usize) {
        let buffer = self.buffers[index].clone();
        let ends = buffer.fields.iter().map(|field| field.word / 4 + field.rows());
        let rows = ends.max().unwrap_or(buffer.rows);
        let is_pixel = self.stage() == Stage::Pixel;
        let most = if is_pixel { PIXEL_3_CONSTANTS } else { VERTEX_CONSTANTS };
        if rows > most {
            self.lack(format_args!("{rows} constants in Shader Model 3"));
        } else if is_pixel && rows > PIXEL_2_CONSTANTS {
            self.need_model(3, 0);
        }
        if buffer.fields.is_empty() {
            let name = self.resources[index].name;
            put!(self, "float4 ", name, "[", buffer.rows, "] : register(c0);\n");
        }
        for field in &buffer.fields {
            self.declare_field(field);
            put!(self, " : register(c", field.word / 4, ");\n");
        }
    }

    /// FXC keeps a constant in an `i` or `b` register only if it is a scalar, and only counts a
    /// loop or picks a branch.
    fn declare_flow_constants(&mut self, index: usize, ty: &str, letter: &str, wish: &str) {
        let code = &self.module.main;
        let is_own = |inst: &Inst| inst.op == Op::LoadRow && code.resource_of(inst) == index;
        let mut rows = BTreeSet::new();
        for inst in code.insts() {
            if is_own(inst)
                && let Some(row) = code.splat_bits(inst.as_load_row().row)
            {
                rows.insert(row);
            }
            for (position, &operand) in code.operands(inst).iter().enumerate() {
                let takes_first_lane =
                    inst.op == Op::Compose && inst.composed(position).index() == 0;
                if is_own(&code[operand]) && !takes_first_lane {
                    self.lack("a loop whose start and step are in an i register");
                }
            }
        }
        if rows.last().is_some_and(|&last| last >= FLOW_CONSTANTS) {
            self.lack(format_args!("more than {FLOW_CONSTANTS} {letter} registers"));
        }
        self.buffers[index].fields.clear();
        for row in rows.into_iter().map(|row| row as u32) {
            let name = self.new_name(|p| put!(p, wish, row));
            put!(self, ty, " ", name, " : register(", letter, row, ");\n");
            let field = Field {
                name,
                word: 4 * row,
                ty: Typed::signed(Type::I32),
                matrix: None,
                elements: 0,
            };
            self.buffers[index].fields.push(field);
        }
    }

    pub(super) fn sample_legacy(&mut self, op: Op, access: TextureOperands) {
        let TextureOperands { texture, coordinate, level, gradient_x, gradient_y, .. } = access;
        let kind = self.resource(texture).kind;
        if access.reference.is_some() {
            self.lack("a comparing sampler in Shader Model 3");
        }
        put!(self, "tex", legacy_shape(kind));
        if level.is_some() {
            // The level or bias is the fourth lane of the coordinate.
            put!(
                self,
                if op == Op::Sample { "bias(" } else { "lod(" },
                texture,
                ", float4(",
                coordinate
            );
            for _ in kind.dimensions()..3 {
                put!(self, ", 0.0");
            }
            put!(self, ", ", level, "))");
        } else {
            put!(self, if gradient_x.is_some() { "grad(" } else { "(" }, texture, ", ", coordinate);
            put!(self, Also(any(gradient_x)), Also(any(gradient_y)), ")");
        }
    }
}
