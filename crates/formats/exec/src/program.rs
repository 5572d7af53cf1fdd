//! A module with a place for each of its values.

use dxshift_interface::{Interface, Result, Side, Stage, bail, ensure};
use dxshift_ir::{Module, Op, Scalar, Value, VaryingId};

/// The lanes of a wave, unless the shader asks for another number.
const WAVE_SIZE: u32 = 32;
/// Direct3D's limit on the threads of one group.
const GROUP_THREADS: u32 = 1024;
const DEFAULT_STEP_LIMIT: u64 = 1 << 25;
/// Planes for use within one instruction. Plane 0 holds zeros.
pub(crate) const SPARE_PLANES: [usize; 2] = [1, 2];
const FIRST_VARYING_PLANE: usize = 3;

/// A vertex, pixel or compute shader that is ready to run.
#[derive(Clone, Debug)]
pub struct Program {
    /// How many instructions one batch may run, before an error ends it.
    pub step_limit: u64,
    pub(crate) module: Module,
    /// The plane of each lane of each value. A 64-bit lane has its high half in the next.
    pub(crate) places: Vec<[u32; 4]>,
    pub(crate) planes: usize,
    /// For each instruction that opens an arm, the `Else`, `Case` or `End` that closes it.
    pub(crate) arm_ends: Vec<Value>,
}

impl Program {
    /// Takes a module that was built with [`LOWERING`](crate::LOWERING).
    ///
    /// # Errors
    /// If it is of another stage, or uses something that only a device has.
    #[doc(hidden)]
    pub fn new(module: Module) -> Result<Self> {
        let interface = &module.interface;
        let stage = module.interface.stage;
        ensure!(
            matches!(stage, Stage::Vertex | Stage::Pixel | Stage::Compute),
            Unsupported,
            "{stage} shaders cannot be run on the CPU"
        );
        let threads = interface.execution.thread_group.into_iter().fold(1, u32::saturating_mul);
        ensure!(
            stage != Stage::Compute || (1..=GROUP_THREADS).contains(&threads),
            Invalid,
            "a group cannot have {threads} threads"
        );
        let wide = interface
            .inputs
            .iter()
            .chain(&interface.outputs)
            .find(|it| Scalar::from(it.component).bits() > 32);
        ensure!(wide.is_none(), Unsupported, "a 64-bit varying cannot be run on the CPU");
        let planes = FIRST_VARYING_PLANE + 4 * (interface.inputs.len() + interface.outputs.len());
        let mut program = Self {
            step_limit: DEFAULT_STEP_LIMIT,
            places: Vec::new(),
            planes,
            arm_ends: Vec::new(),
            module,
        };
        program.place_values()?;
        Ok(program)
    }

    /// What it shows outside.
    pub fn interface(&self) -> &Interface {
        &self.module.interface
    }

    /// All of it.
    #[doc(hidden)]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Its instructions.
    #[doc(hidden)]
    pub fn code(&self) -> &dxshift_ir::Function {
        &self.module.main
    }

    pub(crate) fn wave_size(&self) -> usize {
        // Direct3D allows the powers of two from 4 to 128.
        let size = self.interface().execution.wave_size.unwrap_or(WAVE_SIZE);
        size.clamp(4, 128).next_power_of_two() as usize
    }

    /// There are four for each input, and then four for each output.
    pub(crate) fn varying_plane(&self, id: VaryingId) -> usize {
        let before = if id.side() == Side::Input { 0 } else { self.interface().inputs.len() };
        FIRST_VARYING_PLANE + 4 * (before + id.index())
    }

    fn place_values(&mut self) -> Result<()> {
        let function = &self.module.main;
        let mut arms = Vec::new();
        self.arm_ends.resize(function.insts().len(), Value::NONE);
        self.places = crate::places::allocate(function, &mut self.planes);
        for (value, inst) in function.iter() {
            if matches!(inst.op, Op::Else | Op::Case | Op::End) {
                self.arm_ends[arms.pop().unwrap_or(0)] = value;
            }
            if inst.op.opens() || matches!(inst.op, Op::Else | Op::Case) {
                arms.push(value.index());
            }
            let place = match inst.op {
                op if op.is_ray_query() => {
                    bail!(Unsupported, "a ray query cannot be run on the CPU")
                }
                Op::DerivativeX | Op::DerivativeY if inst.ty.scalar().bits() > 32 => {
                    bail!(Unsupported, "the derivative of a double cannot be run on the CPU")
                }
                Op::LoadVarying if inst.as_load_varying().vertex.is_some() => {
                    bail!(Unsupported, "an attribute at a vertex cannot be run on the CPU")
                }
                Op::Compose => [0, 1, 2, 3]
                    .map(|lane| inst.composed(lane))
                    .map(|it| self.places[it.value().index()][it.index()]),
                Op::SpecConstant => self.places[inst.as_spec_constant().default.index()],
                // A handle stands for its index.
                Op::Handle => self.places[inst.as_handle().index.index()],
                Op::LoadVarying | Op::AtCentroid | Op::AtSample => {
                    [0, 1, 2, 3].map(|lane| (self.varying_plane(inst.varying()) + lane) as u32)
                }
                _ => continue,
            };
            self.places[value.index()] = place;
        }
        Ok(())
    }
}
