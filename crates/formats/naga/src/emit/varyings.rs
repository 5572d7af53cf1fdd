//! Inputs and outputs.
//!
//! WebGPU demands the same type at a location in both stages and cannot share one between
//! variables. So each location is one vector of four lanes: floats if all its elements are, and
//! otherwise integers.

use super::values::scalar_of;
use super::{Emit, Expr, NOWHERE};
use dxshift_interface::{
    Interpolation, Result, Side, Stage, SystemValue, Varying, VaryingPlacement, bail, ensure,
};
use dxshift_ir::{Inst, Op, Scalar, Type, VaryingId};
use naga::{
    BinaryOperator, Binding, BuiltIn, Expression, Handle, Sampling, StructMember, TypeInner,
};

/// Direct3D's limit on clip distances.
const DISTANCES: usize = 8;

/// A location or built-in.
#[derive(Clone, Copy)]
struct Port {
    /// The argument of an input, or the variable of an output.
    expression: Expr,
    scalar: naga::Scalar,
    lanes: usize,
    key: Key,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Location(u32),
    BuiltIn(BuiltIn),
}

#[derive(Default)]
pub(super) struct Varyings {
    inputs: Vec<Port>,
    outputs: Vec<Port>,
}

impl Emit<'_> {
    fn key(&self, side: Side, varying: &Varying) -> Result<Key> {
        use SystemValue::*;
        let Some(value) = varying.system_value.filter(|&value| value != Target) else {
            let chosen = self
                .job
                .bindings
                .locations
                .iter()
                .find(|at| at.side == side && varying.has_semantic(&at.semantic, at.index));
            let Some(location) = chosen.map(|at| at.location).or(varying.register) else {
                bail!(Invalid, "the {side} {varying} has no register")
            };
            return Ok(Key::Location(location));
        };
        Ok(Key::BuiltIn(match (self.module.interface.stage, side, value) {
            (Stage::Vertex, Side::Input, VertexId) => BuiltIn::VertexIndex,
            (Stage::Vertex, Side::Input, InstanceId) => BuiltIn::InstanceIndex,
            (Stage::Vertex, Side::Input, _) if varying.register.is_some() => {
                return self.key(side, &varying.clone().with_system_value(None));
            }
            (Stage::Vertex, Side::Output, Position) => BuiltIn::Position { invariant: true },
            (Stage::Vertex, Side::Output, ClipDistance) => BuiltIn::ClipDistances,
            (Stage::Vertex, Side::Output, PointSize) if !self.is_wgsl() => BuiltIn::PointSize,
            (Stage::Pixel, Side::Input, Position) => BuiltIn::Position { invariant: false },
            (Stage::Pixel, Side::Input, IsFrontFace) => BuiltIn::FrontFacing,
            (Stage::Pixel, Side::Input, SampleIndex) => BuiltIn::SampleIndex,
            (Stage::Pixel, Side::Input, PrimitiveId) if !self.is_wgsl() => BuiltIn::PrimitiveIndex,
            (Stage::Pixel, Side::Input, PointCoordinate) if !self.is_wgsl() => BuiltIn::PointCoord,
            (Stage::Pixel, Side::Input, Barycentrics) if !self.is_wgsl() => {
                BuiltIn::Barycentric { perspective: !varying.interpolation.is_no_perspective() }
            }
            (Stage::Pixel, _, Coverage) => BuiltIn::SampleMask,
            (Stage::Pixel, Side::Output, Depth | DepthGreaterEqual | DepthLessEqual) => {
                BuiltIn::FragDepth
            }
            (Stage::Vertex | Stage::Pixel, Side::Input, ViewId) if !self.is_wgsl() => {
                BuiltIn::ViewIndex
            }
            (Stage::Compute, _, DispatchThreadId) => BuiltIn::GlobalInvocationId,
            (Stage::Compute, _, GroupId) => BuiltIn::WorkGroupId,
            (Stage::Compute, _, GroupThreadId) => BuiltIn::LocalInvocationId,
            (Stage::Compute, _, GroupIndex) => BuiltIn::LocalInvocationIndex,
            (Stage::Compute, _, GroupCount) => BuiltIn::NumWorkGroups,
            (Stage::Compute | Stage::Pixel, _, WaveLaneIndex) => BuiltIn::SubgroupInvocationId,
            (Stage::Compute | Stage::Pixel, _, WaveLaneCount) => BuiltIn::SubgroupSize,
            (stage, ..) => {
                bail!(
                    Unsupported,
                    "{} has no {value} as the {stage} shader's {side}",
                    self.job.dialect.name()
                )
            }
        }))
    }

    /// The elements of a signature that share a port.
    fn sharing(&self, side: Side, key: Key) -> impl Iterator<Item = (usize, &Varying)> + Clone {
        let signature = self.module.interface.signature(side).iter().enumerate();
        signature
            .filter(move |(_, varying)| self.key(side, varying).is_ok_and(|other| other == key))
    }

    /// The binding of a location, and what it is made of.
    fn located(&mut self, side: Side, location: u32) -> Result<(Binding, naga::Scalar)> {
        let stage = self.module.interface.stage;
        let elements = self.sharing(side, Key::Location(location));
        let passes_stages = (stage == Stage::Vertex) == (side == Side::Output);
        let mut taken = 0;
        for (_, varying) in elements.clone() {
            ensure!(
                taken & varying.span() == 0,
                Invalid,
                "{varying} overlaps another {side} at location {location}"
            );
            self.need(Scalar::from(varying.component).bits() <= 32, "64-bit varyings")?;
            taken |= varying.span();
        }
        let components = || elements.clone().map(|(_, varying)| varying.component);
        let scalar = if components().all(|it| it.is_float()) {
            naga::Scalar::F32
        } else if !passes_stages && components().all(|it| it.is_signed_integer()) {
            naga::Scalar::I32
        } else {
            naga::Scalar::U32
        };
        // An output takes the mode of the input that reads it.
        let next: &[Varying] = match self.job.neighbour {
            Some(next) if side == Side::Output => &next.inputs,
            _ => &[],
        };
        let modes = elements.clone().map(|(_, own)| {
            next.iter().find(|input| input.has_semantic(&own.semantic, own.index)).unwrap_or(own)
        });
        // The elements of one register have one mode, unless some state none.
        let mode = modes
            .map(|varying| varying.interpolation)
            .find(|&mode| mode != Interpolation::Undefined)
            .unwrap_or_default();
        let is_flat = mode == Interpolation::Constant || scalar != naga::Scalar::F32;
        let interpolation = match mode {
            _ if is_flat => naga::Interpolation::Flat,
            _ if mode.is_no_perspective() => naga::Interpolation::Linear,
            _ => naga::Interpolation::Perspective,
        };
        let sampling = match mode {
            _ if is_flat => None,
            _ if mode.is_centroid() => Some(Sampling::Centroid),
            _ if mode.is_per_sample() => Some(Sampling::Sample),
            _ => None,
        };
        let is_source =
            self.job.bindings.dual_source_blending && (stage, side) == (Stage::Pixel, Side::Output);
        let (location, blend_src) = if is_source { (0, Some(location)) } else { (location, None) };
        let placed: Vec<_> =
            elements.map(|(element, _)| VaryingPlacement { side, element, location }).collect();
        self.placements.varyings.extend(placed);
        let interpolation = passes_stages.then_some(interpolation);
        Ok((
            Binding::Location {
                location,
                interpolation,
                sampling,
                blend_src,
                per_primitive: false,
            },
            scalar,
        ))
    }

    /// The name, binding and type of a new port, with its scalar and lanes.
    fn describe(
        &mut self,
        side: Side,
        varying: &Varying,
        key: Key,
    ) -> Result<(StructMember, naga::Scalar, usize)> {
        let shape = varying.system_value.and_then(SystemValue::shape);
        let (binding, scalar, lanes) = match (key, shape) {
            (Key::Location(location), _) => {
                let (binding, scalar) = self.located(side, location)?;
                (binding, scalar, 4)
            }
            (Key::BuiltIn(BuiltIn::FrontFacing), _) => {
                (Binding::BuiltIn(BuiltIn::FrontFacing), naga::Scalar::BOOL, 1)
            }
            (Key::BuiltIn(builtin), Some((component, lanes))) => {
                (Binding::BuiltIn(builtin), scalar_of(component.into()), lanes.into())
            }
            (Key::BuiltIn(builtin), None) => (
                Binding::BuiltIn(builtin),
                naga::Scalar::F32,
                self.sharing(side, key).map(|(_, it)| it.lanes()).sum(),
            ),
        };
        self.out.uses_waves |=
            matches!(key, Key::BuiltIn(BuiltIn::SubgroupInvocationId | BuiltIn::SubgroupSize));
        let ty = if key == Key::BuiltIn(BuiltIn::ClipDistances) {
            ensure!(lanes <= DISTANCES, Invalid, "there are more than {DISTANCES} clip distances");
            let float = self.ty(Type::F32);
            self.array_type(float, Some(lanes as u32), 4)
        } else {
            self.vector_type(scalar, lanes)
        };
        let semantic = varying
            .system_value
            .map_or(if self.job.names { &*varying.semantic } else { "varying" }, |value| {
                value.name()
            });
        let index =
            if matches!(key, Key::Location(_)) { varying.index.to_string() } else { String::new() };
        let name = Some(semantic.to_ascii_lowercase() + &index);
        Ok((StructMember { name, ty, binding: Some(binding), offset: 0 }, scalar, lanes))
    }

    /// Declares the outputs that the shader stores to, and the position, which WebGPU demands.
    pub(super) fn declare_outputs(&mut self) -> Result<()> {
        let outputs = &self.module.interface.outputs;
        let position = Varying::system(SystemValue::Position);
        let mut is_stored = vec![false; outputs.len()];
        for store in self.function.insts().iter().filter(|inst| inst.op == Op::StoreVarying) {
            is_stored[store.varying().index()] = true;
        }
        let stored = outputs
            .iter()
            .zip(is_stored)
            .filter_map(|(output, is_stored)| is_stored.then_some(output));
        let mut members = Vec::new();
        let mut span = 0;
        for output in
            stored.chain((self.module.interface.stage == Stage::Vertex).then_some(&position))
        {
            let key = self.key(Side::Output, output)?;
            if self.varyings.outputs.iter().all(|port| port.key != key) {
                let (member, scalar, lanes) = self.describe(Side::Output, output, key)?;
                let expression = self.variable(
                    &format!("out_{}", member.name.as_deref().unwrap_or_default()),
                    member.ty,
                    None,
                );
                self.varyings.outputs.push(Port { expression, scalar, lanes, key });
                // The distances are an array of scalars.
                let is_vector = lanes > 1 && key != Key::BuiltIn(BuiltIn::ClipDistances);
                let offset = u32::next_multiple_of(span, if is_vector { 16 } else { 4 });
                members.push(StructMember { offset, ..member });
                span = offset + 4 * lanes as u32;
            }
        }
        if !members.is_empty() {
            let has_vector = self.varyings.outputs.iter().any(|port| port.lanes > 1);
            let inner = TypeInner::Struct {
                members,
                span: span.next_multiple_of(if has_vector { 16 } else { 4 }),
            };
            let ty = self
                .out
                .module
                .types
                .insert(naga::Type { name: Some("Outputs".into()), inner }, NOWHERE);
            self.main.result = Some(naga::FunctionResult { ty, binding: None });
        }
        Ok(())
    }

    /// What the entry point returns.
    pub(super) fn gather_outputs(&mut self) -> Option<Expr> {
        let ty: Handle<naga::Type> = self.main.result.as_ref()?.ty;
        let components = (0..self.varyings.outputs.len())
            .map(|port| self.load(self.varyings.outputs[port].expression))
            .collect();
        Some(self.add(Expression::Compose { ty, components }))
    }

    /// Where a varying starts within its port.
    fn first_lane(&self, id: VaryingId, port: &Port) -> Result<usize> {
        let varying = self.module.varying(id);
        let first = if port.key == Key::BuiltIn(BuiltIn::ClipDistances) {
            let before = self
                .sharing(id.side(), port.key)
                .filter(|(_, it)| (it.index, it.register) < (varying.index, varying.register));
            before.map(|(_, other)| other.lanes()).sum()
        } else if port.lanes == 1 {
            0
        } else {
            varying.first_lane()
        };
        ensure!(
            first + varying.lanes() <= port.lanes,
            Invalid,
            "{varying} has more lanes than its system value"
        );
        Ok(first)
    }

    pub(super) fn input(&mut self, varying: &Varying) -> Result<Expr> {
        Ok(self.input_port(varying)?.expression)
    }

    fn input_port(&mut self, varying: &Varying) -> Result<Port> {
        let key = self.key(Side::Input, varying)?;
        if let Some(&port) = self.varyings.inputs.iter().find(|port| port.key == key) {
            return Ok(port);
        }
        let (StructMember { name, ty, binding, .. }, scalar, lanes) =
            self.describe(Side::Input, varying, key)?;
        let expression =
            self.add_given(Expression::FunctionArgument(self.main.arguments.len() as u32));
        self.main.arguments.push(naga::FunctionArgument { name, ty, binding });
        Ok(*self.varyings.inputs.push_mut(Port { expression, scalar, lanes, key }))
    }

    pub(super) fn load_varying(&mut self, inst: &Inst) -> Result<Expr> {
        self.need(
            inst.varying().side() == Side::Input && !inst.as_load_varying().vertex.is_some(),
            "reading of outputs or of single vertices",
        )?;
        let port = self.input_port(self.module.varying(inst.varying()))?;
        let first = self.first_lane(inst.varying(), &port)?;
        let lanes = inst.ty.lanes();
        let own = scalar_of(inst.ty.scalar());
        let mut whole = port.expression;
        let mut held = port.scalar;
        match port.key {
            Key::BuiltIn(BuiltIn::FrontFacing) => {
                let ones = self.uint(u32::MAX);
                let zero = self.uint(0);
                whole = self.select(whole, ones, zero);
                held = naga::Scalar::U32;
            }
            Key::BuiltIn(BuiltIn::Position { .. }) => whole = self.pixel_position(whole),
            _ => {}
        }
        let value = self.swizzle(whole, port.lanes, first..first + lanes);
        let value = self.retype(value, held, own, lanes);
        Ok(self.narrow(value, inst.ty))
    }

    /// The pixel's centre, though some devices give the sample's place if the shader runs for each
    /// one.
    fn pixel_position(&mut self, position: Expr) -> Expr {
        let is_per_sample = |input: &Varying| {
            input.interpolation.is_per_sample()
                || input.system_value == Some(SystemValue::SampleIndex)
        };
        let mut place = self.swizzle(position, 4, 0..2);
        if self.module.interface.inputs.iter().any(is_per_sample) {
            let corner = self.math(naga::MathFunction::Floor, &[place]);
            place = self.binary_bits(
                BinaryOperator::Add,
                corner,
                Scalar::F32.times(2),
                0.5_f32.to_bits().into(),
            );
        }
        // Direct3D gives w, and the others its reciprocal.
        let one = self.constant(Type::F32, 1_f32.to_bits().into());
        let w = self.member(position, 3);
        let parts =
            vec![place, self.member(position, 2), self.binary(BinaryOperator::Divide, one, w)];
        self.construct(Scalar::F32.times(4), parts)
    }

    pub(super) fn store_varying(&mut self, inst: &Inst) -> Result<()> {
        let key = self.key(Side::Output, self.module.varying(inst.varying()))?;
        let Some(&port) = self.varyings.outputs.iter().find(|port| port.key == key) else {
            return Ok(());
        };
        let stored = inst.as_store_varying().value;
        let ty = self.function[stored].ty;
        let first = self.first_lane(inst.varying(), &port)? + inst.first_lane();
        let value = self.stored_as(stored, port.scalar);
        // An array takes no vector, even of its own length.
        let held =
            if key == Key::BuiltIn(BuiltIn::ClipDistances) { usize::MAX } else { port.lanes };
        self.store_lanes(port.expression, held, first, value, ty.lanes());
        Ok(())
    }
}
