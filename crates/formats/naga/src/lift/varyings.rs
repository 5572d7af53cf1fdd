//! The inputs and outputs of an entry point.
//!
//! `@location(n)` is `LOCn` in register `n`, and each built-in has a fixed register at the top. So
//! a stage links with any other that reads a part of what it writes.

use super::calc::calc;
use super::{Lift, Term, types};
use dxshift_interface::limits::REGISTERS;
use dxshift_interface::{Interpolation, Result, Side, Stage, SystemValue, Varying, bail, ensure};
use dxshift_ir::{Scalar, Value, VaryingId};
use naga::{Binding, BuiltIn, ConservativeDepth, EarlyDepthTest, Handle, Sampling, TypeInner};

/// The first register of a system value that passes through one.
fn register_of(value: SystemValue) -> Option<u32> {
    match value {
        SystemValue::Position | SystemValue::VertexId => Some(31),
        SystemValue::InstanceId | SystemValue::PrimitiveId => Some(30),
        SystemValue::IsFrontFace => Some(29),
        SystemValue::ClipDistance => Some(27),
        SystemValue::CullDistance => Some(25),
        _ => None,
    }
}

fn interpolation_of(
    kind: Option<naga::Interpolation>,
    sampling: Option<Sampling>,
) -> Result<Interpolation> {
    use Interpolation::*;
    let is_linear = match kind {
        Some(naga::Interpolation::Flat) => return Ok(Constant),
        Some(naga::Interpolation::PerVertex) => {
            bail!(Unsupported, "per-vertex inputs cannot be translated")
        }
        // naga's `Linear` has no perspective, and Direct3D's has.
        kind => kind == Some(naga::Interpolation::Linear),
    };
    Ok(match sampling {
        Some(Sampling::Centroid) if is_linear => NoPerspectiveCentroid,
        Some(Sampling::Centroid) => LinearCentroid,
        Some(Sampling::Sample) if is_linear => NoPerspectiveSample,
        Some(Sampling::Sample) => LinearSample,
        _ if is_linear => NoPerspective,
        _ => Linear,
    })
}

/// A parameter, result or member with its binding, and where its leaves start in the whole.
#[derive(Clone, Copy)]
pub(super) struct Bound<'a> {
    pub binding: &'a Binding,
    pub ty: Handle<naga::Type>,
    pub first_leaf: usize,
}

impl<'a> Lift<'a> {
    /// The value itself if it has a binding, and otherwise its members.
    pub(super) fn bound(
        &self,
        ty: Handle<naga::Type>,
        binding: Option<&'a Binding>,
    ) -> Vec<Bound<'a>> {
        let (None, TypeInner::Struct { members, .. }) = (binding, &self.module.types[ty].inner)
        else {
            return binding
                .map(|binding| Bound { binding, ty, first_leaf: 0 })
                .into_iter()
                .collect();
        };
        let mut next = 0;
        let parts = members.iter().filter_map(|member| {
            let first_leaf = next;
            next += self.sizes[member.ty.index()].leaves as usize;
            Some(Bound { binding: member.binding.as_ref()?, ty: member.ty, first_leaf })
        });
        parts.collect()
    }

    fn declare(&mut self, side: Side, mut varying: Varying) -> Result<VaryingId> {
        let signature = self.b.module.interface.signature(side);
        if let Some(known) =
            signature.iter().position(|it| it.has_semantic(&varying.semantic, varying.index))
        {
            return Ok(VaryingId::new(side, known));
        }
        if let Some(register) = varying.register {
            let is_free = register < REGISTERS as u32
                && signature.iter().all(|other| other.register != varying.register);
            ensure!(
                is_free,
                Unsupported,
                "location {register} is past Direct3D's registers, or a built-in needs it"
            );
        }
        let stage = self.b.module.interface.stage;
        // Only the inputs of a pixel shader and the outputs of the other stages have a mode.
        if (stage == Stage::Pixel) != (side == Side::Input) {
            varying.interpolation = Interpolation::Undefined;
        }
        Ok(self.b.declare_varying(side, varying))
    }

    fn declare_location(&mut self, side: Side, bound: Bound) -> Result<VaryingId> {
        let Binding::Location { location, interpolation, sampling, blend_src, per_primitive } =
            *bound.binding
        else {
            bail!(Invalid, "a built-in has no location")
        };
        let interpolation = interpolation_of(interpolation, sampling)?;
        let inner = &self.module.types[bound.ty].inner;
        let Some((size, scalar)) =
            inner.vector_size_and_scalar().filter(|(_, scalar)| scalar.width <= 4)
        else {
            bail!(Unsupported, "location {location} is not a scalar or vector of at most 32 bits")
        };
        let index = blend_src.unwrap_or(location);
        let mask = (1 << size.map_or(1, |size| size as u8)) - 1;
        let mut varying = match (self.b.module.interface.stage, side) {
            (Stage::Pixel, Side::Output) => Varying::system(SystemValue::Target),
            _ => Varying::default().with_semantic("LOC".into()),
        };
        let component = types::component(scalar);
        if per_primitive && side == Side::Input {
            self.b.module.interface.execution.per_primitive_inputs |= 1_u64.unbounded_shl(location);
        }
        let interpolation = if component.is_float() && !per_primitive {
            interpolation
        } else {
            Interpolation::Constant
        };
        varying.index = index;
        varying.register = Some(index);
        varying.mask = mask;
        varying.used = mask;
        varying.component = component;
        varying.interpolation = interpolation;
        self.declare(side, varying)
    }

    fn declare_system(&mut self, side: Side, value: SystemValue) -> Result<VaryingId> {
        let interpolation = match value {
            SystemValue::Position => Interpolation::NoPerspective,
            SystemValue::IsFrontFace | SystemValue::PrimitiveId | SystemValue::SampleIndex => {
                Interpolation::Constant
            }
            _ => Interpolation::Undefined,
        };
        let mut varying = Varying::system(value);
        varying.register = register_of(value);
        varying.interpolation = interpolation;
        self.declare(side, varying)
    }

    fn system_input(&mut self, value: SystemValue) -> Result<Value> {
        let id = self.declare_system(Side::Input, value)?;
        Ok(self.b.load_varying(id, Value::NONE))
    }

    pub(super) fn load_inputs(&mut self) -> Result<Vec<Term>> {
        let mut arguments = Vec::new();
        for argument in &self.entry.function.arguments {
            let mut leaves = Vec::new();
            for bound in self.bound(argument.ty, argument.binding.as_ref()) {
                leaves.push(match *bound.binding {
                    Binding::BuiltIn(builtin) => self.builtin_input(builtin)?,
                    _ => {
                        let id = self.declare_location(Side::Input, bound)?;
                        self.b.load_varying(id, Value::NONE)
                    }
                });
            }
            arguments.push(if argument.binding.is_some() {
                Term::Value(leaves[0])
            } else {
                self.composite(&leaves)
            });
        }
        Ok(arguments)
    }

    fn builtin_input(&mut self, builtin: BuiltIn) -> Result<Value> {
        use SystemValue::*;
        let plain = match builtin {
            BuiltIn::PrimitiveIndex => PrimitiveId,
            BuiltIn::ViewIndex => ViewId,
            BuiltIn::PointCoord => PointCoordinate,
            BuiltIn::SampleIndex => SampleIndex,
            BuiltIn::SampleMask => Coverage,
            BuiltIn::GlobalInvocationId => DispatchThreadId,
            BuiltIn::LocalInvocationId => GroupThreadId,
            BuiltIn::LocalInvocationIndex => GroupIndex,
            BuiltIn::WorkGroupId => GroupId,
            BuiltIn::SubgroupSize => WaveLaneCount,
            BuiltIn::SubgroupInvocationId => WaveLaneIndex,
            _ => return self.derived_input(builtin),
        };
        self.system_input(plain)
    }

    /// The built-ins that are not exactly one of Direct3D's system values.
    fn derived_input(&mut self, builtin: BuiltIn) -> Result<Value> {
        use SystemValue::*;
        Ok(match builtin {
            BuiltIn::Position { .. } => {
                let position = self.system_input(Position)?;
                let parts = [
                    self.b.swizzle(position, 0..3),
                    calc!(self.b, (FDiv 1 {self.b.extract(position, 3)})),
                ];
                self.b.concatenate(&parts)
            }
            BuiltIn::VertexIndex => {
                let id = self.system_input(VertexId)?;
                self.plus_draw_base(id, StartVertex)?
            }
            BuiltIn::InstanceIndex => {
                let id = self.system_input(InstanceId)?;
                self.plus_draw_base(id, StartInstance)?
            }
            BuiltIn::BaseVertex | BuiltIn::BaseInstance => {
                let zero = self.b.uint(0);
                let base = if builtin == BuiltIn::BaseVertex { StartVertex } else { StartInstance };
                self.plus_draw_base(zero, base)?
            }
            BuiltIn::FrontFacing => calc!(self.b, (INe {self.system_input(IsFrontFace)?} 0)),
            BuiltIn::Barycentric { perspective } => {
                let (index, interpolation) = if perspective {
                    (0, Interpolation::Linear)
                } else {
                    (1, Interpolation::NoPerspective)
                };
                let id = self.declare(
                    Side::Input,
                    Varying::system(Barycentrics)
                        .with_index(index)
                        .with_interpolation(interpolation),
                )?;
                self.b.load_varying(id, Value::NONE)
            }
            BuiltIn::WorkGroupSize => {
                self.b.constants(Scalar::I32, &self.entry.workgroup_size.map(u64::from))
            }
            BuiltIn::NumWorkGroups => match self.job.options.special_constants {
                None if self.job.has_group_count => self.system_input(GroupCount)?,
                _ => self.special_constant(dxshift_interface::Parameter::GroupCount, 0)?,
            },
            BuiltIn::NumSubgroups => {
                let lanes = self.system_input(WaveLaneCount)?;
                calc!(self.b, (UDiv (IAdd lanes {self.threads().saturating_sub(1)}) lanes))
            }
            BuiltIn::SubgroupId => {
                let thread = self.system_input(GroupIndex)?;
                let lanes = self.system_input(WaveLaneCount)?;
                calc!(self.b, (UDiv thread lanes))
            }
            _ => bail!(Unsupported, "Direct3D has no input like the built-in {builtin:?}"),
        })
    }

    pub(super) fn store_outputs(&mut self, result: Term) -> Result<()> {
        if let Some(mesh) = &self.entry.mesh_info {
            return self.store_mesh(mesh);
        }
        let Some(declared) = &self.entry.function.result else { return Ok(()) };
        for bound in self.bound(declared.ty, declared.binding.as_ref()) {
            self.store_output(Side::Output, bound, result, Value::NONE)?;
        }
        Ok(())
    }

    /// Stores one part of `whole`; in a mesh shader, to this vertex or primitive.
    pub(super) fn store_output(
        &mut self,
        side: Side,
        bound: Bound,
        whole: Term,
        vertex: Value,
    ) -> Result<()> {
        use SystemValue::*;
        let mut value = self.leaf(whole, bound.first_leaf)?;
        let Binding::BuiltIn(builtin) = *bound.binding else {
            let id = self.declare_location(side, bound)?;
            self.b.store_varying(id, 0, value, vertex);
            return Ok(());
        };
        let system = match builtin {
            BuiltIn::Position { .. } => Position,
            BuiltIn::PointSize => PointSize,
            BuiltIn::SampleMask => Coverage,
            BuiltIn::PrimitiveIndex => PrimitiveId,
            BuiltIn::CullPrimitive => {
                value = self.b.reinterpret(value, Scalar::I32);
                CullPrimitive
            }
            BuiltIn::FragDepth => match self.entry.early_depth_test {
                Some(EarlyDepthTest::Allow { conservative: ConservativeDepth::GreaterEqual }) => {
                    DepthGreaterEqual
                }
                Some(EarlyDepthTest::Allow { conservative: ConservativeDepth::LessEqual }) => {
                    DepthLessEqual
                }
                _ => Depth,
            },
            BuiltIn::ClipDistances => {
                return self.store_distances(ClipDistance, bound, whole, vertex);
            }
            BuiltIn::CullDistance => {
                return self.store_distances(CullDistance, bound, whole, vertex);
            }
            _ => return self.store_mesh_builtin(builtin, value, vertex),
        };
        let id = self.declare_system(side, system)?;
        self.b.store_varying(id, 0, value, vertex);
        Ok(())
    }

    fn store_distances(
        &mut self,
        system: SystemValue,
        bound: Bound,
        whole: Term,
        vertex: Value,
    ) -> Result<()> {
        let count = self.sizes[bound.ty.index()].leaves as usize;
        ensure!(count <= 8, Unsupported, "Direct3D has at most 8 clip or cull distances");
        let distances = self.leaves_of(&whole)[bound.first_leaf..][..count].to_vec();
        for (index, lanes) in (0..).zip(distances.chunks(4)) {
            let mut varying = Varying::system(system);
            varying.index = index;
            varying.register = register_of(system).map(|first| first + index);
            varying.mask = (1 << lanes.len()) - 1;
            varying.used = varying.mask;
            let id = self.declare(Side::Output, varying)?;
            let value = self.b.concatenate(lanes);
            self.b.store_varying(id, 0, value, vertex);
        }
        Ok(())
    }
}
