//! Loads and stores of inputs and outputs, with Direct3D's meaning for each system value.

mod declare;

pub(crate) use declare::Varyings;

use crate::Emit;
use crate::sections::{STANDARD, put, result};
use declare::{Place, widened};
use dxshift_interface::{Result, Side, Stage, Varying};
use dxshift_ir::view::StoreVarying;
use dxshift_ir::{Inst, Op, Scalar, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{BuiltIn, Capability, GlslStd450Op as Std, Op as Spv, StorageClass};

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
        let pointer_type = self.out.pointer(place.class, pointee);
        self.out.result_of(Spv::AccessChain, pointer_type, path)
    }

    /// Loads what `path` leads to, or interpolates it anew.
    fn read(&mut self, inst: &Inst, place: &Place, path: &[u32], ty: u32) -> u32 {
        let pointer = self.pointer_to(place, path, ty);
        if inst.op == Op::LoadVarying || !place.is_interpolated {
            return result!(self, Spv::Load, ty, pointer);
        }
        self.out.need(Capability::InterpolationFunction);
        match inst.op {
            Op::AtCentroid => {
                result!(self, Spv::ExtInst, ty, STANDARD, Std::InterpolateAtCentroid, pointer)
            }
            Op::AtSample => {
                let sample = self.id(inst.as_at_sample().sample);
                result!(self, Spv::ExtInst, ty, STANDARD, Std::InterpolateAtSample, pointer, sample)
            }
            _ => {
                // Direct3D counts the offset in sixteenths of a pixel, and SPIR-V in pixels.
                let pair = Scalar::F32.times(2);
                let pair_type = self.ty(pair);
                let offset = self.id(inst.as_at_offset().offset);
                let sixteenths = result!(self, Spv::ConvertSToF, pair_type, offset);
                let scale = self.out.float(pair, 1.0 / 16.0);
                let pixels = result!(self, Spv::FMul, pair_type, sixteenths, scale);
                result!(self, Spv::ExtInst, ty, STANDARD, Std::InterpolateAtOffset, pointer, pixels)
            }
        }
    }

    pub(crate) fn load_varying(&mut self, inst: &Inst) -> Result<u32> {
        let place = self.place(inst.varying())?;
        let mut path: Path = smallvec![place.variable];
        if place.is_per_vertex {
            let vertex = if inst.op == Op::LoadVarying {
                inst.as_load_varying().vertex
            } else {
                Value::NONE
            };
            path.push(self.id_or_zero(vertex));
        }
        let stored = place.ty;
        let own = inst.ty.with_scalar(stored.scalar());
        let loaded = if let Some(first) = place.first_element {
            let lane_type = self.ty(stored.lane());
            self.construct(own, |emit, lane| {
                let mut path = path.clone();
                path.push(emit.out.uint(first + lane as u32));
                emit.read(inst, &place, &path, lane_type)
            })
        } else if let Some(builtin) = place.builtin {
            let ty = self.ty(stored);
            let whole = self.read(inst, &place, &path, ty);
            if stored == Type::BOOL {
                return Ok(self.boolean_as_integer(builtin, whole, inst.ty));
            }
            let varying = self.module.varying(inst.varying());
            let whole = self.as_in_direct3d(builtin, varying, whole);
            let first = varying.first_lane();
            if own == stored {
                whole
            } else {
                self.construct(own, |emit, lane| emit.extract(whole, stored, first + lane))
            }
        } else {
            let ty = self.out.signed_type(stored, place.is_signed);
            self.read(inst, &place, &path, ty)
        };
        let from = self.out.signed_type(own, place.is_signed);
        let to = self.ty(widened(inst.ty));
        let loaded = self.retype(loaded, from, to);
        Ok(self.resize(loaded, widened(inst.ty), inst.ty, false))
    }

    /// In Direct3D a front face is all ones, and inner coverage is 1.
    fn boolean_as_integer(&mut self, builtin: BuiltIn, boolean: u32, ty: Type) -> u32 {
        let bits = if builtin == BuiltIn::FrontFacing { u32::MAX } else { 1 };
        let set = self.out.constant(ty.scalar(), bits.into());
        let clear = self.out.constant(ty.scalar(), 0);
        result!(self, Spv::Select, self.ty(ty), boolean, set, clear)
    }

    fn resize(&mut self, id: u32, from: Type, to: Type, is_signed: bool) -> u32 {
        if from == to {
            return id;
        }
        let op = if to.scalar().is_float() {
            Spv::FConvert
        } else if is_signed {
            Spv::SConvert
        } else {
            Spv::UConvert
        };
        result!(self, op, self.ty(to), id)
    }

    /// What Direct3D gives for a built-in that has `value` in Vulkan.
    fn as_in_direct3d(&mut self, builtin: BuiltIn, varying: &Varying, value: u32) -> u32 {
        // Direct3D counts vertices and instances from the first of the draw.
        let base = match builtin {
            BuiltIn::VertexIndex => BuiltIn::BaseVertex,
            BuiltIn::InstanceIndex => BuiltIn::BaseInstance,
            BuiltIn::FragCoord => return self.pixel_position(varying, value),
            _ => return value,
        };
        result!(self, Spv::ISub, self.ty(Type::I32), value, self.load_integer_builtin(base))
    }

    fn pixel_position(&mut self, varying: &Varying, mut position: u32) -> u32 {
        let vector = Scalar::F32.times(4);
        let one = self.out.float(Type::F32, 1.0);
        let ty = self.ty(vector);
        if self.module.interface.runs_per_sample() && !varying.interpolation.is_per_sample() {
            // Vulkan moves to the sample whenever the shader runs for each one; Direct3D only on
            // request.
            let corner = result!(self, Spv::ExtInst, ty, STANDARD, Std::Floor, position);
            let centre = result!(self, Spv::FAdd, ty, corner, self.out.float(vector, 0.5));
            position = result!(self, Spv::VectorShuffle, ty, centre, position, 0, 1, 6, 7);
        }
        // Vulkan gives the reciprocal of Direct3D's w.
        let w =
            result!(self, Spv::FDiv, self.ty(Type::F32), one, self.extract(position, vector, 3));
        result!(self, Spv::CompositeInsert, ty, w, position, 3)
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
        let StoreVarying { value, vertex } = inst.as_store_varying();
        let mut path: Path = smallvec![place.variable];
        if place.is_per_vertex {
            // A hull shader names no vertex: it writes its own control point.
            path.push(if vertex.is_some() { self.id(vertex) } else { self.invocation_id() });
        }
        let own = self.function[value].ty;
        let id = self.id(value);
        let ty = widened(own);
        let id = self.resize(id, own, widened(own), place.is_signed);
        if place.ty == Type::BOOL {
            // lavapipe cannot compile the store of a computed boolean.
            let is_set =
                result!(self, Spv::INotEqual, self.ty(Type::BOOL), self.out.splat(ty, 0), id);
            let boolean = self.ty(Type::BOOL);
            let [clear, set] = [0, 1].map(|bits| self.out.splat(Type::BOOL, bits));
            let pointer = self.pointer_to(place, &path, boolean);
            put!(self.out.code, Spv::Store, pointer, clear);
            return self.only_if(is_set, |emit| put!(emit.out.code, Spv::Store, pointer, set));
        }
        if ty.lanes() == place.ty.lanes() && place.first_element.is_none() {
            let own = self.ty(ty);
            let stored = self.out.signed_type(place.ty, place.is_signed);
            let pointer = self.pointer_to(place, &path, stored);
            return put!(self.out.code, Spv::Store, pointer, self.retype(id, own, stored));
        }
        let varying = self.module.varying(inst.varying());
        // A built-in has all lanes of the register, and a located variable only the varying's.
        let in_builtin = if place.builtin.is_some() && inst.varying().side() != Side::Patch {
            varying.first_lane()
        } else {
            0
        };
        let first =
            place.first_element.map_or(in_builtin, |first| first as usize) + inst.first_lane();
        let lane_type = self.out.signed_type(place.ty.lane(), place.is_signed);
        self.store_lanes(place.class, lane_type, &path, first, id, ty);
    }
}
