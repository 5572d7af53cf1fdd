//! The variables of inputs and outputs.
//!
//! A varying's location is its register, and its component is its first lane. After the registers
//! come those of patch constants or of further streams, and last the varyings that have none.

use crate::Emit;
use crate::builtins::{builtin_of, is_per_vertex};
use dxshift_interface::{
    Feature, Interpolation, Result, Side, Stage, SystemValue, Varying, VaryingPlacement, bail,
    ensure, format_name,
};
use dxshift_ir::{Module, Op, Scalar, Type, VaryingId};
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

/// Direct3D's limit on clip and cull distances.
const DISTANCES: u32 = 8;

/// Many devices have no 16-bit varyings, so those pass as 32-bit ones.
pub(super) fn widened(ty: Type) -> Type {
    match ty.scalar() {
        Scalar::F16 => ty.with_scalar(Scalar::F32),
        Scalar::I16 => ty.with_scalar(Scalar::I32),
        _ => ty,
    }
}

/// Where one varying is.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub variable: u32,
    pub class: StorageClass,
    pub builtin: Option<BuiltIn>,
    /// What the variable holds for one vertex; for an array of scalars, one of them.
    pub ty: Type,
    pub is_signed: bool,
    /// Whether the variable is an array of vertices.
    pub is_per_vertex: bool,
    /// Where the varying starts, if the built-in is an array of scalars.
    pub first_element: Option<u32>,
    pub is_interpolated: bool,
}

#[derive(Default)]
pub(crate) struct Varyings {
    /// By id. The id whose side is 3 holds the located copy of an output.
    places: Vec<Option<Place>>,
    builtins: Vec<(BuiltIn, StorageClass, u32)>,
    /// Each location that is taken, with its lanes.
    taken: Vec<(StorageClass, (u32, bool), u8)>,
}

impl Varyings {
    pub fn reset(&mut self, module: &Module) {
        let longest = Side::ALL.iter().map(|&side| module.interface.signature(side).len()).max();
        self.places.clear();
        self.places.resize(4 * longest.unwrap_or(0), None);
        self.builtins.clear();
        self.taken.clear();
    }

    pub fn writes_builtin(&self, builtin: BuiltIn) -> bool {
        self.builtins
            .iter()
            .any(|&(known, class, _)| (known, class) == (builtin, StorageClass::Output))
    }
}

impl Emit<'_> {
    /// The variable of a built-in, which holds the type with the id `ty`.
    pub(crate) fn builtin_variable(
        &mut self,
        builtin: BuiltIn,
        class: StorageClass,
        ty: u32,
    ) -> u32 {
        if let Some(&(.., variable)) =
            self.w.varyings.builtins.iter().find(|known| (known.0, known.1) == (builtin, class))
        {
            return variable;
        }
        let (stage, out) = (self.module.interface.stage, &mut self.w.out);
        let variable = out.variable(class, ty, None);
        out.decorate_with(variable, Decoration::BuiltIn, builtin as u32);
        out.need_builtin(stage, builtin);
        match (builtin, class) {
            // Games draw the same mesh with several shaders and test its depth for equality.
            (BuiltIn::Position, StorageClass::Output) => {
                out.decorate(variable, Decoration::Invariant)
            }
            (BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner, _) => {
                out.decorate(variable, Decoration::Patch)
            }
            (BuiltIn::PrimitiveLineIndicesEXT | BuiltIn::PrimitiveTriangleIndicesEXT, _) => {}
            (_, StorageClass::Output) if stage == Stage::Mesh && !is_per_vertex(builtin) => {
                out.decorate(variable, Decoration::PerPrimitiveEXT);
            }
            (_, StorageClass::Input) if stage == Stage::Pixel && ty == out.ty(Type::I32) => {
                out.decorate(variable, Decoration::Flat)
            }
            _ => {}
        }
        self.w.varyings.builtins.push((builtin, class, variable));
        if class == StorageClass::Output {
            self.assign_stream(variable, self.job.bindings.stream_output.rasterized_stream);
        }
        variable
    }

    fn assign_stream(&mut self, variable: u32, stream: u8) {
        if stream != 0 && self.module.interface.stage == Stage::Geometry {
            self.w.out.need(Capability::GeometryStreams);
            self.w.out.decorate_with(variable, Decoration::Stream, stream.into());
        }
    }

    pub(super) fn place(&mut self, id: VaryingId) -> Result<Place> {
        if let Some(place) = self.w.varyings.places[id.0 as usize] {
            return Ok(place);
        }
        let varying = self.module.varying(id);
        let is_narrow = Scalar::from(varying.component).bits() <= 32;
        ensure!(
            is_narrow,
            Unsupported,
            "{varying} is a {}, which a varying cannot be",
            varying.component
        );
        let place = match self.builtin_of(id.side(), varying) {
            Some(builtin) => self.declare_builtin(id, builtin)?,
            None => self.declare_located(id)?,
        };
        Ok(*self.w.varyings.places[id.0 as usize].insert(place))
    }

    pub(super) fn located_copy(&mut self, id: VaryingId) -> Result<Place> {
        let index = id.0 as usize | 3;
        let place = self.w.varyings.places[index].map_or_else(|| self.declare_located(id), Ok)?;
        Ok(*self.w.varyings.places[index].insert(place))
    }

    fn is_rasterized(&self, side: Side, varying: &Varying) -> bool {
        let has_streams = (self.module.interface.stage, side) == (Stage::Geometry, Side::Output);
        !has_streams || varying.stream == self.job.bindings.stream_output.rasterized_stream
    }

    fn builtin_of(&self, side: Side, varying: &Varying) -> Option<BuiltIn> {
        builtin_of(self.module.interface.stage, side, varying)
            .filter(|_| self.is_rasterized(side, varying))
    }

    fn class_of(&self, side: Side) -> StorageClass {
        let is_input = side == Side::Input
            || (self.module.interface.stage, side) == (Stage::Domain, Side::Patch);
        if is_input { StorageClass::Input } else { StorageClass::Output }
    }

    /// The type with the id `ty` as an array of vertices, if the signature is one.
    fn per_vertex(&mut self, side: Side, ty: u32) -> u32 {
        self.module
            .interface
            .vertex_count(side)
            .map_or(ty, |count| self.w.out.array(ty, Some(count.max(1)), 0))
    }

    /// Where a varying starts in a built-in that is an array of scalars, and the array's length.
    fn array_range(&self, id: VaryingId, builtin: BuiltIn) -> Option<(u32, u32)> {
        let varying = self.module.varying(id);
        match builtin {
            BuiltIn::TessLevelOuter => Some((varying.index, 4)),
            BuiltIn::TessLevelInner => Some((varying.index, 2)),
            BuiltIn::SampleMask => Some((0, 1)),
            BuiltIn::ClipDistance | BuiltIn::CullDistance => {
                let signature = self.module.interface.signature(id.side()).iter();
                let all =
                    signature.filter(|other| self.builtin_of(id.side(), other) == Some(builtin));
                let before = all.clone().filter(|other| {
                    (other.index, other.register) < (varying.index, varying.register)
                });
                let lanes = |varying: &Varying| varying.lanes() as u32;
                Some((before.map(lanes).sum(), all.map(lanes).sum::<u32>().min(DISTANCES)))
            }
            _ => None,
        }
    }

    fn declare_builtin(&mut self, id: VaryingId, builtin: BuiltIn) -> Result<Place> {
        let (varying, class, range) =
            (self.module.varying(id), self.class_of(id.side()), self.array_range(id, builtin));
        let ty = match varying.system_value.and_then(SystemValue::shape) {
            _ if matches!(
                builtin,
                BuiltIn::FrontFacing | BuiltIn::FullyCoveredEXT | BuiltIn::CullPrimitiveEXT
            ) =>
            {
                Type::BOOL
            }
            Some((component, lanes)) => Scalar::from(component).times(lanes.into()),
            None => Type::F32,
        };
        let fits = match range {
            Some((first, length)) => first.saturating_add(varying.lanes() as u32) <= length,
            None => {
                varying.lanes() + if ty.lanes() > 1 { varying.first_lane() } else { 0 }
                    <= ty.lanes()
            }
        };
        ensure!(fits, Invalid, "{varying} has more lanes than its system value");
        let is_per_vertex = (is_per_vertex(builtin) || id.side() == Side::Patch)
            && self.module.interface.vertex_count(id.side()).is_some();
        let mut held = self.ty(ty);
        held = range.map_or(held, |(_, length)| self.w.out.array(held, Some(length), 0));
        held = if is_per_vertex { self.per_vertex(id.side(), held) } else { held };
        let variable = self.builtin_variable(builtin, class, held);
        let is_barycentric = varying.system_value == Some(SystemValue::Barycentrics);
        if is_barycentric
            && (varying.interpolation.is_centroid() || varying.interpolation.is_per_sample())
        {
            let is_centroid = varying.interpolation.is_centroid();
            self.w.out.decorate(
                variable,
                if is_centroid { Decoration::Centroid } else { Decoration::Sample },
            );
        }
        let is_interpolated =
            is_barycentric || matches!(builtin, BuiltIn::ClipDistance | BuiltIn::CullDistance);
        let first_element = range.map(|(first, _)| first);
        Ok(Place {
            variable,
            class,
            builtin: Some(builtin),
            ty,
            is_signed: false,
            is_per_vertex,
            first_element,
            is_interpolated,
        })
    }

    fn location(&self, id: VaryingId) -> u32 {
        let (interface, side, varying) =
            (&self.module.interface, id.side(), self.module.varying(id));
        let mut chosen = self.job.bindings.locations.iter();
        if let Some(chosen) =
            chosen.find(|at| at.side == side && varying.has_semantic(&at.semantic, at.index))
        {
            return chosen.location;
        }
        if let (Stage::Mesh, Side::Patch, Some(register)) =
            (interface.stage, side, varying.register)
        {
            return dxshift_ir::transform::primitive_location(interface, register);
        }
        let main_side =
            if self.class_of(side) == StorageClass::Input { Side::Input } else { Side::Output };
        // The groups of registers, in order: the rasterized stream, the other streams, patch
        // constants.
        let group = |side: Side, varying: &Varying| match side {
            Side::Patch => 5,
            _ => {
                if self.is_rasterized(side, varying) {
                    0
                } else {
                    1 + usize::from(varying.stream & 3)
                }
            }
        };
        let own_group = if varying.register.is_some() { group(side, varying) } else { 6 };
        let mut sizes = [0; 6];
        for other_side in [main_side, Side::Patch]
            .into_iter()
            .filter(|&other| own_group > 0 && self.class_of(other) == self.class_of(side))
        {
            for other in interface.signature(other_side) {
                let size = &mut sizes[group(other_side, other)];
                *size = other.register.map_or(*size, |register| (*size).max(register + 1));
            }
        }
        let earlier = interface.signature(side)[..id.index()].iter();
        let own = varying
            .register
            .unwrap_or_else(|| earlier.filter(|other| other.register.is_none()).count() as u32);
        sizes[..own_group].iter().sum::<u32>() + own
    }

    fn declare_located(&mut self, id: VaryingId) -> Result<Place> {
        let (stage, side, varying) =
            (self.module.interface.stage, id.side(), self.module.varying(id));
        let has_patch =
            side != Side::Patch || matches!(stage, Stage::Hull | Stage::Domain | Stage::Mesh);
        if stage == Stage::Compute
            || !has_patch
            || varying.register.is_none() && varying.system_value.is_some()
        {
            bail!(Invalid, "{stage} shaders cannot have the {side} {varying}");
        }
        let (class, ty, is_signed) = (
            self.class_of(side),
            widened(self.module.varying_type(id)),
            varying.component.is_signed_integer(),
        );
        let location = self.location(id);
        let is_second_source = self.job.bindings.dual_source_blending
            && (stage, side, location) == (Stage::Pixel, Side::Output, 1);
        let slot = (location - u32::from(is_second_source), is_second_source);
        let taken = &mut self.w.varyings.taken;
        let collides = taken
            .iter()
            .any(|other| (other.0, other.1) == (class, slot) && other.2 & varying.span() != 0);
        ensure!(!collides, Invalid, "{varying} overlaps another {side} at location {location}");
        taken.push((class, slot, varying.span()));
        self.placements.varyings.push(VaryingPlacement {
            side,
            element: id.index(),
            location: slot.0,
        });

        let held = self.w.out.signed_type(ty, is_signed);
        let has_corners = self.is_read_at_corners(id);
        let held = if has_corners {
            self.w.out.array(held, Some(3), 0)
        } else {
            self.per_vertex(side, held)
        };
        let variable = self.w.out.variable(class, held, None);
        self.w.out.decorate_with(variable, Decoration::Location, slot.0);
        if is_second_source {
            self.w.out.decorate_with(variable, Decoration::Index, 1);
        }
        let is_interpolated = self.decorate_located(variable, id, has_corners);
        let is_per_vertex = has_corners || self.module.interface.vertex_count(side).is_some();
        Ok(Place {
            variable,
            class,
            builtin: None,
            ty,
            is_signed,
            is_per_vertex,
            first_element: None,
            is_interpolated,
        })
    }

    /// Whether a pixel shader reads an input at the vertices of its primitive.
    fn is_read_at_corners(&self, id: VaryingId) -> bool {
        let (interface, mut code) = (&self.module.interface, self.module.main.insts().iter());
        (interface.stage == Stage::Pixel && interface.features.contains(Feature::Barycentrics))
            && code.any(|inst| {
                inst.op == Op::LoadVarying && inst.varying() == id && inst.args[0].is_some()
            })
    }

    /// Gives whether the variable is interpolated.
    fn decorate_located(&mut self, variable: u32, id: VaryingId, has_corners: bool) -> bool {
        let (varying, out) = (self.module.varying(id), &mut self.w.out);
        if self.job.names {
            out.name(variable, &format_name!("{}{}", varying.semantic, varying.index));
        }
        if varying.first_lane() != 0 {
            out.decorate_with(variable, Decoration::Component, varying.first_lane() as u32);
        }
        if let Some(captured) = self.module.captured.iter().find(|captured| captured.varying == id)
        {
            out.decorate_with(variable, Decoration::XfbBuffer, captured.buffer);
            out.decorate_with(variable, Decoration::XfbStride, captured.stride);
            out.decorate_with(variable, Decoration::Offset, captured.offset);
        }
        let per_primitive = self.module.interface.execution.per_primitive_inputs;
        if id.side() == Side::Input
            && varying.register.is_some_and(|it| per_primitive.unbounded_shr(it) & 1 != 0)
        {
            out.need_extended(Capability::MeshShadingEXT, "SPV_EXT_mesh_shader", None);
            out.decorate(variable, Decoration::PerPrimitiveEXT);
        }
        let mode = varying.interpolation;
        match (self.module.interface.stage, id.side()) {
            _ if has_corners => {
                out.need_barycentrics();
                out.decorate(variable, Decoration::PerVertexKHR);
            }
            (Stage::Mesh, Side::Patch) => out.decorate(variable, Decoration::PerPrimitiveEXT),
            (_, Side::Patch) => out.decorate(variable, Decoration::Patch),
            (Stage::Geometry, Side::Output) => self.assign_stream(variable, varying.stream),
            (Stage::Pixel, Side::Input)
                if mode == Interpolation::Constant || !varying.component.is_float() =>
            {
                out.decorate(variable, Decoration::Flat);
            }
            (Stage::Pixel, Side::Input) => {
                let modes = [
                    (mode.is_no_perspective(), Decoration::NoPerspective),
                    (mode.is_centroid(), Decoration::Centroid),
                    (mode.is_per_sample(), Decoration::Sample),
                ];
                modes
                    .into_iter()
                    .filter(|(applies, _)| *applies)
                    .for_each(|(_, decoration)| out.decorate(variable, decoration));
                return true;
            }
            _ => {}
        }
        false
    }
}
