//! The variables of inputs and outputs.
//!
//! A varying's location is its register, and its component is its first lane. After the registers
//! come those of patch constants or of further streams, and last the varyings that have none.

use crate::Emit;
use crate::builtins::{builtin_of, is_per_vertex};
use dxshift_interface::{
    Feature, Interpolation, Result, Side, Stage, SystemValue, Varying, VaryingPlacement, bail,
    ensure, limits,
};
use dxshift_ir::{Module, Op, Scalar, Type, VaryingId};
use spirv::{BuiltIn, Capability, Decoration, StorageClass};

/// Direct3D's limit on clip and cull distances.
const DISTANCES: u32 = 8;

/// The groups of locations, in order: the rasterized stream, each of the other streams, patch
/// constants, and the varyings without a register.
const RASTERIZED_GROUP: usize = 0;
const FIRST_STREAM_GROUP: usize = 1;
const PATCH_GROUP: usize = FIRST_STREAM_GROUP + limits::STREAMS;
const UNPLACED_GROUP: usize = PATCH_GROUP + 1;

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
    builtins: Vec<BuiltinVariable>,
    /// Each slot that is taken, with the mask of its lanes.
    taken: Vec<(Slot, u8)>,
}

struct BuiltinVariable {
    builtin: BuiltIn,
    class: StorageClass,
    variable: u32,
}

/// Four lanes that varyings can share.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    class: StorageClass,
    location: u32,
    is_second_source: bool,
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
        self.builtin(builtin, StorageClass::Output).is_some()
    }

    fn builtin(&self, builtin: BuiltIn, class: StorageClass) -> Option<u32> {
        let known = self.builtins.iter().find(|it| it.builtin == builtin && it.class == class)?;
        Some(known.variable)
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
        if let Some(variable) = self.varyings.builtin(builtin, class) {
            return variable;
        }
        let stage = self.module.interface.stage;
        let out = &mut self.out;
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
            // Vulkan wants every integer input of a pixel shader to be flat.
            (_, StorageClass::Input) if stage == Stage::Pixel && ty == out.ty(Type::I32) => {
                out.decorate(variable, Decoration::Flat)
            }
            _ => {}
        }
        self.varyings.builtins.push(BuiltinVariable { builtin, class, variable });
        if class == StorageClass::Output {
            self.assign_stream(variable, self.job.bindings.stream_output.rasterized_stream);
        }
        variable
    }

    fn assign_stream(&mut self, variable: u32, stream: u8) {
        if stream != 0 && self.module.interface.stage == Stage::Geometry {
            self.out.need(Capability::GeometryStreams);
            self.out.decorate_with(variable, Decoration::Stream, stream.into());
        }
    }

    pub(super) fn place(&mut self, id: VaryingId) -> Result<Place> {
        if let Some(place) = self.varyings.places[id.0 as usize] {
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
        Ok(*self.varyings.places[id.0 as usize].insert(place))
    }

    /// A second variable, at a location, for an output that is a built-in.
    pub(super) fn located_copy(&mut self, id: VaryingId) -> Result<Place> {
        let index = id.0 as usize | 3;
        let place = match self.varyings.places[index] {
            Some(place) => place,
            None => self.declare_located(id)?,
        };
        Ok(*self.varyings.places[index].insert(place))
    }

    fn is_rasterized(&self, side: Side, varying: &Varying) -> bool {
        let has_streams = (self.module.interface.stage, side) == (Stage::Geometry, Side::Output);
        !has_streams || varying.stream == self.job.bindings.stream_output.rasterized_stream
    }

    fn builtin_of(&self, side: Side, varying: &Varying) -> Option<BuiltIn> {
        if !self.is_rasterized(side, varying) {
            return None;
        }
        builtin_of(self.module.interface.stage, side, varying)
    }

    fn class_of(&self, side: Side) -> StorageClass {
        let is_input = side == Side::Input
            || (self.module.interface.stage, side) == (Stage::Domain, Side::Patch);
        if is_input { StorageClass::Input } else { StorageClass::Output }
    }

    /// The type with the id `ty` as an array of vertices, if the signature is one.
    fn per_vertex(&mut self, side: Side, ty: u32) -> u32 {
        match self.module.interface.vertex_count(side) {
            Some(count) => self.out.array(ty, Some(count.max(1)), 0),
            None => ty,
        }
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
        let varying = self.module.varying(id);
        let class = self.class_of(id.side());
        let range = self.array_range(id, builtin);
        let is_boolean = matches!(
            builtin,
            BuiltIn::FrontFacing | BuiltIn::FullyCoveredEXT | BuiltIn::CullPrimitiveEXT
        );
        let ty = match varying.system_value.and_then(SystemValue::shape) {
            _ if is_boolean => Type::BOOL,
            Some((component, lanes)) => Scalar::from(component).times(lanes.into()),
            None => Type::F32,
        };
        let fits = match range {
            Some((first, length)) => first.saturating_add(varying.lanes() as u32) <= length,
            // A scalar may lie in any lane of its register.
            None if ty.lanes() == 1 => varying.lanes() <= 1,
            None => varying.first_lane() + varying.lanes() <= ty.lanes(),
        };
        ensure!(fits, Invalid, "{varying} has more lanes than its system value");
        let is_per_vertex = (is_per_vertex(builtin) || id.side() == Side::Patch)
            && self.module.interface.vertex_count(id.side()).is_some();
        let mut held = self.ty(ty);
        if let Some((_, length)) = range {
            held = self.out.array(held, Some(length), 0);
        }
        if is_per_vertex {
            held = self.per_vertex(id.side(), held);
        }
        let variable = self.builtin_variable(builtin, class, held);
        let is_barycentric = varying.system_value == Some(SystemValue::Barycentrics);
        if is_barycentric && varying.interpolation.is_centroid() {
            self.out.decorate(variable, Decoration::Centroid);
        } else if is_barycentric && varying.interpolation.is_per_sample() {
            self.out.decorate(variable, Decoration::Sample);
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
        let interface = &self.module.interface;
        let side = id.side();
        let varying = self.module.varying(id);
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
        let class = self.class_of(side);
        let Some(register) = varying.register else {
            let earlier = interface.signature(side)[..id.index()].iter();
            let unplaced = earlier.filter(|other| other.register.is_none()).count() as u32;
            return self.locations_before(UNPLACED_GROUP, class) + unplaced;
        };
        self.locations_before(self.group_of(side, varying), class) + register
    }

    /// The group of a varying that has a register.
    fn group_of(&self, side: Side, varying: &Varying) -> usize {
        if side == Side::Patch {
            PATCH_GROUP
        } else if self.is_rasterized(side, varying) {
            RASTERIZED_GROUP
        } else {
            FIRST_STREAM_GROUP + usize::from(varying.stream) % limits::STREAMS
        }
    }

    /// How many locations of the inputs, or of the outputs, the earlier groups take.
    fn locations_before(&self, group: usize, class: StorageClass) -> u32 {
        if group == RASTERIZED_GROUP {
            return 0;
        }
        let mut sizes = [0; UNPLACED_GROUP];
        for &side in Side::ALL.iter().filter(|&&side| self.class_of(side) == class) {
            for varying in self.module.interface.signature(side) {
                if let Some(register) = varying.register {
                    let size = &mut sizes[self.group_of(side, varying)];
                    *size = (register + 1).max(*size);
                }
            }
        }
        sizes[..group].iter().sum()
    }

    fn declare_located(&mut self, id: VaryingId) -> Result<Place> {
        let stage = self.module.interface.stage;
        let side = id.side();
        let varying = self.module.varying(id);
        let has_patch =
            side != Side::Patch || matches!(stage, Stage::Hull | Stage::Domain | Stage::Mesh);
        if stage == Stage::Compute
            || !has_patch
            || varying.register.is_none() && varying.system_value.is_some()
        {
            bail!(Invalid, "{stage} shaders cannot have the {side} {varying}");
        }
        let class = self.class_of(side);
        let ty = widened(self.module.varying_type(id));
        let is_signed = varying.component.is_signed_integer();
        let location = self.location(id);
        let is_second_source = self.job.bindings.dual_source_blending
            && (stage, side, location) == (Stage::Pixel, Side::Output, 1);
        // The second source of blending is location 0 with index 1.
        let slot =
            Slot { class, location: if is_second_source { 0 } else { location }, is_second_source };
        let taken = &mut self.varyings.taken;
        let collides =
            taken.iter().any(|&(other, lanes)| other == slot && lanes & varying.span() != 0);
        ensure!(!collides, Invalid, "{varying} overlaps another {side} at location {location}");
        taken.push((slot, varying.span()));
        self.placements.varyings.push(VaryingPlacement {
            side,
            element: id.index(),
            location: slot.location,
        });

        let held = self.out.signed_type(ty, is_signed);
        let has_corners = self.is_read_at_corners(id);
        let held = if has_corners {
            self.out.array(held, Some(3), 0)
        } else {
            self.per_vertex(side, held)
        };
        let variable = self.out.variable(class, held, None);
        self.out.decorate_with(variable, Decoration::Location, slot.location);
        if is_second_source {
            self.out.decorate_with(variable, Decoration::Index, 1);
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
        let interface = &self.module.interface;
        let mut code = self.module.main.insts().iter();
        (interface.stage == Stage::Pixel && interface.features.contains(Feature::Barycentrics))
            && code.any(|inst| {
                inst.op == Op::LoadVarying
                    && inst.varying() == id
                    && inst.as_load_varying().vertex.is_some()
            })
    }

    /// Gives whether the variable is interpolated.
    fn decorate_located(&mut self, variable: u32, id: VaryingId, has_corners: bool) -> bool {
        let varying = self.module.varying(id);
        let out = &mut self.out;
        if self.job.names {
            out.numbered_name(variable, &varying.semantic, varying.index);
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
                if mode.is_no_perspective() {
                    out.decorate(variable, Decoration::NoPerspective);
                }
                if mode.is_centroid() {
                    out.decorate(variable, Decoration::Centroid);
                }
                if mode.is_per_sample() {
                    out.decorate(variable, Decoration::Sample);
                }
                return true;
            }
            _ => {}
        }
        false
    }
}
