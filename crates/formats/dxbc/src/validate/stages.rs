//! What each stage must declare, and the limits on it.

use super::Checker;
use crate::limits::{ThreadGroup, thread_group};
use crate::{File, Opcode};
use dxshift_interface::limits::STREAMS;
use dxshift_interface::{
    Domain, InputPrimitive, Partitioning, Result, Stage, TessellatorOutput, Topology, bail, ensure,
};

const CONTROL_POINTS: u32 = 32;
/// The numbers that one invocation of a geometry shader may emit.
const EMITTED_NUMBERS: u32 = 1024;
const GEOMETRY_INSTANCES: u32 = 32;
/// The shared memory of each thread of a compute shader of model 4.
const MODEL_4_THREAD_BYTES: u128 = 256;

impl Checker<'_> {
    /// The number that a declaration holds in its first token.
    fn setting(&self, opcode: Opcode) -> Option<u32> {
        self.settings.get(&opcode).map(|declaration| declaration.controls)
    }

    /// A word of a declaration that the stage must have.
    fn demanded_word(&self, opcode: Opcode, position: usize) -> Result<u32> {
        match self.settings.get(&opcode) {
            Some(declaration) => Ok(self.program.word(declaration, position)),
            None => bail!(Invalid, "the {} shader lacks {opcode}", self.program.stage),
        }
    }

    pub(super) fn domain(&self) -> Option<Domain> {
        Domain::from_code(self.setting(Opcode::DclTessDomain)?)
    }

    /// How many vertices a file with two indices has. A geometry shader may declare that after its
    /// inputs.
    pub(super) fn vertices_of(&self, file: File) -> Option<u32> {
        if file == File::OutputControlPoint {
            return self.setting(Opcode::DclOutputControlPointCount);
        }
        if self.program.stage != Stage::Geometry {
            return self.setting(Opcode::DclInputControlPointCount);
        }
        let declaration =
            self.program.instructions.iter().find(|it| it.opcode == Opcode::DclInputPrimitive)?;
        InputPrimitive::with_vertex_count(declaration.controls).map(|(_, vertices)| vertices)
    }

    pub(super) fn check_stage(&self) -> Result<()> {
        match self.program.stage {
            Stage::Geometry => self.check_geometry(),
            Stage::Hull | Stage::Domain => self.check_tessellation(),
            Stage::Compute => self.check_thread_group(),
            _ => Ok(()),
        }
    }

    fn check_geometry(&self) -> Result<()> {
        let primitive =
            self.setting(Opcode::DclInputPrimitive).and_then(InputPrimitive::with_vertex_count);
        let Some((primitive, _)) = primitive else {
            bail!(Invalid, "the geometry shader has no input primitive")
        };
        let has_patches = self.program.model.major >= 5;
        ensure!(
            has_patches || primitive != InputPrimitive::Patch,
            Invalid,
            "Shader Model 4 has no patches"
        );

        let topology = self.setting(Opcode::DclOutputTopology).and_then(Topology::from_code);
        let is_strip = matches!(topology, Some(Topology::LineStrip | Topology::TriangleStrip));
        let is_known =
            topology == Some(Topology::PointList) || (is_strip && self.streams.len() <= 1);
        ensure!(
            is_known || (self.streams.is_empty() && topology.is_none()),
            Invalid,
            "the output topology is not allowed"
        );

        let vertices = self.demanded_word(Opcode::DclMaxOut, 0)?;
        for stream in 0..STREAMS as u32 {
            let outputs = self
                .phase
                .varyings
                .iter()
                .filter(|it| it.file == File::Output && it.stream == stream);
            let lanes: u32 = outputs.map(|output| output.mask.count_ones()).sum();
            let numbers = vertices.saturating_mul(lanes.max(1));
            ensure!(
                numbers <= EMITTED_NUMBERS,
                Invalid,
                "the geometry shader emits {numbers} numbers"
            );
        }
        if self.settings.contains_key(&Opcode::DclGsInstances) {
            let instances = self.demanded_word(Opcode::DclGsInstances, 0)?;
            ensure!(
                (1..=GEOMETRY_INSTANCES).contains(&instances),
                Invalid,
                "there are {instances} instances"
            );
        }
        Ok(())
    }

    fn check_tessellation(&self) -> Result<()> {
        let check_points = |opcode| {
            let fits = self.setting(opcode).is_some_and(|points| points <= CONTROL_POINTS);
            ensure!(fits, Invalid, "{opcode} is missing or above {CONTROL_POINTS}");
            Ok(())
        };
        check_points(Opcode::DclInputControlPointCount)?;
        ensure!(self.domain().is_some(), Invalid, "the shader has no known domain");
        if self.program.stage == Stage::Domain {
            return Ok(());
        }
        check_points(Opcode::DclOutputControlPointCount)?;
        let partitioning =
            self.setting(Opcode::DclTessPartitioning).and_then(Partitioning::from_code);
        let output =
            self.setting(Opcode::DclTessOutputPrimitive).and_then(TessellatorOutput::from_code);
        ensure!(
            partitioning.is_some() && output.is_some(),
            Invalid,
            "the tessellator's modes are missing or unknown"
        );
        if self.settings.contains_key(&Opcode::DclMaxTessFactor) {
            let factor = f32::from_bits(self.demanded_word(Opcode::DclMaxTessFactor, 0)?);
            ensure!(
                (1.0..=64.0).contains(&factor),
                Invalid,
                "the largest tessellation factor is {factor}"
            );
        }
        Ok(())
    }

    fn check_thread_group(&self) -> Result<()> {
        let side = |axis| self.demanded_word(Opcode::DclThreadGroup, axis).map(u128::from);
        let (x, y, z) = (side(0)?, side(1)?, side(2)?);
        let is_model_4 = self.program.model.major == 4;
        let ThreadGroup { threads: most_threads, layers: most_layers, shared_bytes: most_bytes } =
            thread_group(is_model_4);
        let threads = x * y * z;
        ensure!(
            (1..=most_threads).contains(&threads) && z <= most_layers,
            Invalid,
            "the group is {x}x{y}x{z}"
        );

        let shared: Vec<_> = self.resources_in(File::Shared).collect();
        let bytes: u128 = shared.iter().map(|(_, array)| u128::from(array.shared_bytes)).sum();
        ensure!(
            bytes <= most_bytes,
            Invalid,
            "shared memory takes {bytes} bytes; the limit is {most_bytes}"
        );
        if is_model_4 {
            // Each thread owns one element of each array (Functional Specification 18.7.4).
            for (number, array) in shared {
                let elements = u128::from(self.program.word(array.declaration, 1));
                ensure!(
                    elements == threads,
                    Invalid,
                    "g{number} has {elements} elements for {threads} threads"
                );
            }
            ensure!(
                bytes / threads <= MODEL_4_THREAD_BYTES,
                Invalid,
                "each thread has more than {MODEL_4_THREAD_BYTES} bytes of shared memory"
            );
        }
        Ok(())
    }
}
