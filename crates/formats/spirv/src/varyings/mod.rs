//! Loads and stores of inputs and outputs, with Direct3D's meaning for each system value.

mod declare;

pub(crate) use declare::Varyings;

use crate::Emit;
use crate::sections::{STANDARD, put, result};
use declare::{Place, widened};
use dxshift_interface::{Result, Side, Stage, Varying};
use dxshift_ir::{Inst, Op, Scalar, Type};
use smallvec::{SmallVec, smallvec};
use spirv::{BuiltIn, Capability, GlslStd450Op, Op as Spv, StorageClass};

/// A variable, followed by indices into it.
type Path = SmallVec<[u32; 3]>;

impl Emit<'_> {
    pub(crate) fn invocation_id(&mut self) -> u32 {
        self.load_integer_builtin(BuiltIn::InvocationId)
    }

    pub(crate) fn load_integer_builtin(&mut self, builtin: BuiltIn) -> u32 {
        let ty = self.ty(Type::I32);
        result!(self, Spv::Load, ty, self.builtin_variable(builtin, StorageClass::Input, ty))
    }

    fn pointer_to(&mut self, place: &Place, path: &[u32], pointee: u32) -> u32 {
        if let [variable] = path {
            return *variable;
        }
        let pointer_type = self.w.out.pointer(place.class, pointee);
        self.w.out.result_of(Spv::AccessChain, pointer_type, path)
    }

    /// Loads what `path` leads to, or interpolates it anew.
    fn read(&mut self, inst: &Inst, place: &Place, path: &[u32], ty: u32) -> u32 {
        let pointer = self.pointer_to(place, path, ty);
        if inst.op == Op::LoadVarying || !place.is_interpolated {
            return result!(self, Spv::Load, ty, pointer);
        }
        self.w.out.need(Capability::InterpolationFunction);
        match inst.op {
            Op::AtCentroid => result!(
                self,
                Spv::ExtInst,
                ty,
                STANDARD,
                GlslStd450Op::InterpolateAtCentroid,
                pointer
            ),
            Op::AtSample => result!(
                self,
                Spv::ExtInst,
                ty,
                STANDARD,
                GlslStd450Op::InterpolateAtSample,
                pointer,
                self.id(inst.args[0])
            ),
            _ => {
                let pair = Scalar::F32.times(2);
                let sixteenths =
                    result!(self, Spv::ConvertSToF, self.ty(pair), self.id(inst.args[0]));
                let offset = result!(
                    self,
                    Spv::FMul,
                    self.ty(pair),
                    sixteenths,
                    self.w.out.float(pair, 1.0 / 16.0)
                );
                result!(
                    self,
                    Spv::ExtInst,
                    ty,
                    STANDARD,
                    GlslStd450Op::InterpolateAtOffset,
                    pointer,
                    offset
                )
            }
        }
    }

    pub(crate) fn load_varying(&mut self, inst: &Inst) -> Result<u32> {
        let place = self.place(inst.varying())?;
        let mut path: Path = smallvec![place.variable];
        if place.is_per_vertex {
            path.push(if inst.args[0].is_some() {
                self.id(inst.args[0])
            } else {
                self.w.out.uint(0)
            });
        }
        let (stored, own) = (place.ty, inst.ty.with_scalar(place.ty.scalar()));
        let loaded = if let Some(first) = place.first_element {
            let lane_type = self.ty(stored.lane());
            self.construct(own, |emit, lane| {
                let path: Path =
                    path.iter().copied().chain([emit.w.out.uint(first + lane as u32)]).collect();
                emit.read(inst, &place, &path, lane_type)
            })
        } else if let Some(builtin) = place.builtin {
            let (ty, varying) = (self.ty(stored), self.module.varying(inst.varying()));
            let whole = self.read(inst, &place, &path, ty);
            if stored == Type::BOOL {
                let set = if builtin == BuiltIn::FrontFacing { u32::MAX } else { 1 };
                let [set, clear] =
                    [set, 0].map(|bits| self.w.out.constant(inst.ty.scalar(), bits.into()));
                return Ok(result!(self, Spv::Select, self.ty(inst.ty), whole, set, clear));
            }
            let whole = self.as_in_direct3d(builtin, varying, whole);
            let first = varying.first_lane();
            if own == stored {
                whole
            } else {
                self.construct(own, |emit, lane| emit.extract(whole, stored, first + lane))
            }
        } else {
            let ty = self.w.out.signed_type(stored, place.is_signed);
            self.read(inst, &place, &path, ty)
        };
        let (from, to) = (self.w.out.signed_type(own, place.is_signed), self.ty(widened(inst.ty)));
        let loaded = self.retype(loaded, from, to);
        Ok(self.resize(loaded, widened(inst.ty), inst.ty, false))
    }

    fn resize(&mut self, id: u32, from: Type, to: Type, is_signed: bool) -> u32 {
        let op = if is_signed { Spv::SConvert } else { Spv::UConvert };
        if from == to {
            id
        } else {
            result!(self, if to.scalar().is_float() { Spv::FConvert } else { op }, self.ty(to), id)
        }
    }

    fn as_in_direct3d(&mut self, builtin: BuiltIn, varying: &Varying, mut value: u32) -> u32 {
        match builtin {
            BuiltIn::VertexIndex | BuiltIn::InstanceIndex => {
                let base = if builtin == BuiltIn::VertexIndex {
                    BuiltIn::BaseVertex
                } else {
                    BuiltIn::BaseInstance
                };
                result!(self, Spv::ISub, self.ty(Type::I32), value, self.load_integer_builtin(base))
            }
            BuiltIn::FragCoord => {
                let (ty, one) = (Scalar::F32.times(4), self.w.out.float(Type::F32, 1.0));
                if self.module.interface.runs_per_sample() && !varying.interpolation.is_per_sample()
                {
                    // Vulkan moves to the sample whenever the shader runs for each one; Direct3D
                    // only on request.
                    let corner = result!(
                        self,
                        Spv::ExtInst,
                        self.ty(ty),
                        STANDARD,
                        GlslStd450Op::Floor,
                        value
                    );
                    let centre =
                        result!(self, Spv::FAdd, self.ty(ty), corner, self.w.out.float(ty, 0.5));
                    value =
                        result!(self, Spv::VectorShuffle, self.ty(ty), centre, value, 0, 1, 6, 7);
                }
                let w =
                    result!(self, Spv::FDiv, self.ty(Type::F32), one, self.extract(value, ty, 3));
                result!(self, Spv::CompositeInsert, self.ty(ty), w, value, 3)
            }
            _ => value,
        }
    }

    pub(crate) fn store_varying(&mut self, inst: &Inst) -> Result<()> {
        let place = self.place(inst.varying())?;
        self.store_to(inst, &place);
        // A later stage can read these only from a location, and the rasterizer only from the
        // built-in.
        if matches!(place.builtin, Some(BuiltIn::Layer | BuiltIn::ViewportIndex))
            && !matches!(self.module.interface.stage, Stage::Geometry | Stage::Mesh)
        {
            let copy = self.located_copy(inst.varying())?;
            self.store_to(inst, &copy);
        }
        Ok(())
    }

    fn store_to(&mut self, inst: &Inst, place: &Place) {
        let [value, vertex, ..] = inst.args;
        let mut path: Path = smallvec![place.variable];
        if place.is_per_vertex {
            path.push(if vertex.is_some() { self.id(vertex) } else { self.invocation_id() });
        }
        let (own, id) = (self.function[value].ty, self.id(value));
        let (ty, id) = (widened(own), self.resize(id, own, widened(own), place.is_signed));
        if place.ty == Type::BOOL {
            // lavapipe cannot compile the store of a computed boolean.
            let is_set =
                result!(self, Spv::INotEqual, self.ty(Type::BOOL), self.w.out.splat(ty, 0), id);
            let (boolean, [clear, set]) =
                (self.ty(Type::BOOL), [0, 1].map(|bits| self.w.out.splat(Type::BOOL, bits)));
            let pointer = self.pointer_to(place, &path, boolean);
            put!(self.w.out.code, Spv::Store, pointer, clear);
            return self.only_if(is_set, |emit| put!(emit.w.out.code, Spv::Store, pointer, set));
        }
        if ty.lanes() == place.ty.lanes() && place.first_element.is_none() {
            let (own, stored) = (self.ty(ty), self.w.out.signed_type(place.ty, place.is_signed));
            return put!(
                self.w.out.code,
                Spv::Store,
                self.pointer_to(place, &path, stored),
                self.retype(id, own, stored)
            );
        }
        let varying = self.module.varying(inst.varying());
        let in_builtin = if place.builtin.is_some() && inst.varying().side() != Side::Patch {
            varying.first_lane()
        } else {
            0
        };
        let first =
            place.first_element.map_or(in_builtin, |first| first as usize) + inst.first_lane();
        let lane_type = self.w.out.signed_type(place.ty.lane(), place.is_signed);
        self.store_lanes(place.class, lane_type, &path, first, id, ty);
    }
}
