//! Calls to `dx.op` functions, and their arguments.

use super::Lift;
use super::values::{Form, Lifted, wrong_type};
use crate::model::{ValueId, ValueKind};
use crate::opcode::Opcode;
use dxshift_interface::{Error, Result, SystemValue, bail, ensure, error};
use dxshift_ir::{Barrier, Inst, Lane, Op, Scalar, Type, Value};

impl<'a> Lift<'a> {
    /// Makes a call's arguments the current ones, and gives its operation. A call that only informs
    /// an optimizer or a debugger has none.
    #[inline(always)]
    pub(super) fn begin_call(&mut self, operands: &'a [ValueId]) -> Result<Option<Opcode>> {
        let ValueKind::Function(callee) = self.module[operands[0]].kind else {
            return Err(wrong_type());
        };
        if !self.tables.is_operation[callee as usize] {
            self.check_needless(callee)?;
            return Ok(None);
        }
        // The first operand is the function, and its first argument the opcode.
        self.arguments = &operands[1..];
        let code = self.immediate(0)?;
        let Some(opcode) = Opcode::from_code(code) else {
            bail!(Unsupported, "operation {code} is unknown")
        };
        self.arguments = &operands[2..];
        Ok(Some(opcode))
    }

    #[cold]
    fn check_needless(&self, callee: u32) -> Result<()> {
        let name = self.module.text(self.module.functions[callee as usize].name);
        ensure!(
            name.starts_with(b"llvm.dbg.") || name.starts_with(b"llvm.lifetime."),
            Unsupported,
            "the call to {} is not inlined",
            name[..name.len().min(80)].escape_ascii()
        );
        Ok(())
    }

    /// Clears the spare bits of what a call gives, if it gives anything.
    #[inline]
    pub(super) fn cut_result(&mut self, value: Value, result: ValueId) -> Value {
        if result == ValueId::NONE { value } else { self.cut_to_width(value, result) }
    }

    /// An operation that the IR does not have as it is.
    #[inline(always)]
    pub(super) fn operation(
        &mut self,
        opcode: Opcode,
        index: u32,
        result: ValueId,
    ) -> Result<Lifted> {
        let Lifted { form, mut value, flag } = self.choose_operation(opcode, index, result)?;
        if form == Form::Scalar {
            value = self.cut_result(value, result);
        }
        Ok(Lifted { form, value, flag })
    }

    #[inline(never)]
    fn choose_operation(&mut self, opcode: Opcode, index: u32, result: ValueId) -> Result<Lifted> {
        use Opcode::*;
        let value = match opcode {
            CreateHandle | CreateHandleFromBinding | CreateHandleFromHeap => {
                return self.create_handle(opcode);
            }
            AnnotateHandle => return self.annotate_handle(),
            CBufferLoadLegacy => return self.load_row(result),
            CBufferLoad => self.load_constant(result)?,
            BufferLoad | RawBufferLoad => return self.load_buffer(result),
            BufferStore | RawBufferStore => self.store_buffer()?,
            BufferUpdateCounter => self.update_counter()?,
            AtomicBinOp | AtomicCompareExchange => self.resource_atomic(opcode)?,
            Sample | SampleBias | SampleLevel | SampleGrad | SampleCmp | SampleCmpLevelZero
            | SampleCmpLevel | SampleCmpGrad | SampleCmpBias | TextureGather | TextureGatherCmp
            | TextureGatherRaw => {
                return self.sample(opcode, result);
            }
            TextureLoad => return self.load_texture(result),
            TextureStore | TextureStoreSample => self.store_texture(opcode)?,
            GetDimensions => return self.dimensions(),
            CalculateLOD => self.level_of_detail()?,
            Texture2DMSGetSamplePosition | RenderTargetGetSamplePosition => {
                return self.sample_position(opcode);
            }
            RenderTargetGetSampleCount => {
                self.b.parameter(dxshift_interface::Parameter::SampleCount)
            }
            CheckAccessFullyMapped => {
                let status = self.integer(0)?;
                self.coerce(status, Scalar::Bool, false)
            }
            LoadInput
            | LoadOutputControlPoint
            | LoadPatchConstant
            | AttributeAtVertex
            | EvalSnapped
            | EvalSampleIndex
            | EvalCentroid => self.load_varying(opcode, result)?,
            StoreOutput | StorePatchConstant | StoreVertexOutput | StorePrimitiveOutput => {
                self.store_varying(opcode)?
            }
            EmitStream | CutStream | EmitThenCutStream => self.emit_to_stream(opcode)?,
            SetMeshOutputCounts | EmitIndices => self.mesh_output(opcode)?,
            GetMeshPayload => return self.mesh_payload(result),
            DispatchMesh => self.dispatch_mesh()?,
            Discard => {
                let condition = self.argument_as(0, Type::BOOL)?;
                self.b.emit(Inst::new(Op::Discard, Type::VOID, [condition]))
            }
            Barrier | BarrierByMemoryType | BarrierByMemoryHandle => self.barrier(opcode)?,
            IsHelperLane => self.is_helper(),
            AllocateRayQuery => self.allocate_query()?,
            WriteSamplerFeedback
            | WriteSamplerFeedbackBias
            | WriteSamplerFeedbackLevel
            | WriteSamplerFeedbackGrad => {
                bail!(Unsupported, "sampler feedback ({}) has no equivalent", opcode.name())
            }
            _ if let Some(system_value) = system_value_of(opcode) => {
                self.system_value(system_value)?
            }
            _ if opcode.class().starts_with("rayQuery") => self.ray_query(opcode)?,
            _ if opcode.is_wave() => {
                return self.wave(opcode);
            }
            _ => return self.intrinsic(opcode, index, result),
        };
        Ok(if value.is_some() && self.b.type_of(value) != Type::VOID {
            value.into()
        } else {
            Lifted::default()
        })
    }

    fn barrier(&mut self, opcode: Opcode) -> Result<Value> {
        const RESOURCES: u32 = 1;
        const SHARED: u32 = 2;
        const DEVICE_SCOPE: u32 = 4;
        let mut barrier = if opcode == Opcode::Barrier {
            Barrier::from_bits_truncate(self.immediate(0)?)
        } else {
            let memory =
                if opcode == Opcode::BarrierByMemoryType { self.immediate(0)? } else { RESOURCES };
            let semantics = self.immediate(1)?;
            let mut barrier = Barrier::from_bits_truncate(semantics & Barrier::THREADS.bits());
            let scope = if semantics & DEVICE_SCOPE != 0 {
                Barrier::DEVICE_MEMORY
            } else {
                Barrier::GROUP_MEMORY
            };
            barrier.set(scope, memory & RESOURCES != 0);
            barrier.set(Barrier::SHARED_MEMORY, memory & SHARED != 0);
            barrier
        };
        // A stage without groups can only order its accesses to resources.
        if !self.b.module.interface.stage.has_thread_groups() && !barrier.contains(Barrier::THREADS)
        {
            barrier = Barrier::DEVICE_MEMORY;
        }
        self.flush_store();
        if !barrier.is_empty() {
            self.b.emit(Inst::new(Op::Barrier, Type::VOID, []).with_barrier(barrier));
        }
        Ok(Value::NONE)
    }

    #[inline(always)]
    pub(super) fn argument_id(&self, position: usize) -> Result<ValueId> {
        // An argument of the type `metadata` is not a value.
        let argument =
            self.arguments.get(position).filter(|id| id.index() < self.module.values.len());
        argument.copied().ok_or_else(lacks_argument)
    }

    pub(super) fn is_undefined(&self, position: usize) -> bool {
        self.argument_id(position).map_or(true, |id| self.module[id].kind == ValueKind::Undef)
    }

    /// An argument that must be constant.
    #[inline]
    pub(super) fn immediate(&self, position: usize) -> Result<u32> {
        let bits = self.module.bits(self.argument_id(position)?);
        bits.map(|bits| bits as u32).ok_or_else(|| error!(Invalid, "an argument must be constant"))
    }

    #[inline(always)]
    pub(super) fn argument(&mut self, position: usize) -> Result<Value> {
        self.scalar(self.argument_id(position)?)
    }

    #[inline(always)]
    pub(super) fn argument_as(&mut self, position: usize, ty: Type) -> Result<Value> {
        self.typed(self.argument_id(position)?, ty)
    }

    pub(super) fn integer(&mut self, position: usize) -> Result<Value> {
        self.argument_as(position, Type::I32)
    }

    /// Neighbouring arguments as one vector.
    pub(super) fn vector(&mut self, first: usize, ty: Type) -> Result<Value> {
        let mut lanes = [Lane::UNDEFINED; 4];
        for (step, lane) in lanes[..ty.lanes()].iter_mut().enumerate() {
            let value = self.argument_as(first + step, ty.lane())?;
            *lane = self.b.lane(value, 0);
        }
        Ok(self.b.compose(&lanes[..ty.lanes()]))
    }
}

#[cold]
fn lacks_argument() -> Error {
    error!(Invalid, "a call lacks an argument")
}

fn system_value_of(opcode: Opcode) -> Option<SystemValue> {
    Some(match opcode {
        Opcode::ThreadId => SystemValue::DispatchThreadId,
        Opcode::GroupId => SystemValue::GroupId,
        Opcode::ThreadIdInGroup => SystemValue::GroupThreadId,
        Opcode::FlattenedThreadIdInGroup => SystemValue::GroupIndex,
        Opcode::SampleIndex => SystemValue::SampleIndex,
        Opcode::Coverage => SystemValue::Coverage,
        Opcode::InnerCoverage => SystemValue::InnerCoverage,
        Opcode::GSInstanceID => SystemValue::GsInstanceId,
        Opcode::DomainLocation => SystemValue::DomainLocation,
        Opcode::OutputControlPointID => SystemValue::OutputControlPointId,
        Opcode::PrimitiveID => SystemValue::PrimitiveId,
        Opcode::ViewID => SystemValue::ViewId,
        Opcode::WaveGetLaneIndex => SystemValue::WaveLaneIndex,
        Opcode::WaveGetLaneCount => SystemValue::WaveLaneCount,
        Opcode::StartVertexLocation => SystemValue::StartVertex,
        Opcode::StartInstanceLocation => SystemValue::StartInstance,
        _ => return None,
    })
}
