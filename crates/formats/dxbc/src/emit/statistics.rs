//! The `STAT` part, from which reflection fills `D3D11_SHADER_DESC`.

use super::linkage::Calls;
use super::tokens::final_opcode;
use super::{Instruction, Phase, Program};
use crate::{File, Kind, Opcode};
use dxshift_interface::Stage;
use dxshift_ir::Space;
use dxshift_registers::{Code, Home};

/// The words of the part, by their places.
#[derive(Clone, Copy)]
enum Count {
    Instructions = 0,
    Temps = 1,
    Declarations = 3,
    Float = 4,
    Int = 5,
    Uint = 6,
    StaticFlow = 7,
    DynamicFlow = 8,
    ArrayRows = 10,
    ArrayAccesses = 11,
    Cuts = 12,
    Emits = 13,
    Samples = 14,
    Loads = 15,
    Comparisons = 16,
    Biases = 17,
    Gradients = 18,
    Moves = 19,
    Selects = 20,
    Conversions = 21,
    InputPrimitive = 23,
    Topology = 24,
    OutputVertices = 25,
    RunsPerSample = 28,
    Instances = 29,
    ControlPoints = 30,
    TessellatorOutput = 31,
    Partitioning = 32,
    Domain = 33,
    Barriers = 34,
    Atomics = 35,
    Stores = 36,
}

/// The length of the part in model 4, and in model 5.
const MODEL_4_WORDS: usize = 29;
const MODEL_5_WORDS: usize = 37;

fn class_of(opcode: Opcode) -> Option<Count> {
    use Opcode::*;
    Some(match opcode.without_feedback() {
        Mov | DMov => Count::Moves,
        MovC | DMovC => Count::Selects,
        Ret | Break | Continue | Else | Case | Default => Count::StaticFlow,
        If | Loop | Switch | BreakC | ContinueC | RetC => Count::DynamicFlow,
        Cut | CutStream => Count::Cuts,
        Emit | EmitStream => Count::Emits,
        Sample | SampleL | Gather4 | Gather4Po => Count::Samples,
        Ld | LdMs | LdUavTyped | LdRaw | LdStructured => Count::Loads,
        SampleC | SampleCLz | Gather4C | Gather4PoC => Count::Comparisons,
        SampleB => Count::Biases,
        SampleD => Count::Gradients,
        FtoI | FtoU | ItoF | UtoF | FtoD | DtoF | DtoI | DtoU | ItoD | UtoD | F16toF32
        | F32toF16 => Count::Conversions,
        Sync => Count::Barriers,
        StoreUavTyped | StoreRaw | StoreStructured => Count::Stores,
        ImmAtomicAlloc | ImmAtomicConsume => Count::Atomics,
        opcode if opcode.atomic().is_some() => Count::Atomics,
        opcode if opcode.destinations() == 0 || opcode.operands().contains(&Kind::Object) => {
            return None;
        }
        opcode => match opcode.operands()[opcode.destinations()] {
            Kind::Float | Kind::Double => Count::Float,
            Kind::Int => Count::Int,
            _ => Count::Uint,
        },
    })
}

fn accesses_array(code: &Code<Opcode>, instruction: &Instruction) -> bool {
    let is_array = |home: Home| match home {
        Home::Fixed(id) => code.fixed[id as usize].file == File::IndexableTemp as u8,
        _ => false,
    };
    is_array(instruction.destination.home)
        || code.sources(instruction).iter().any(|source| is_array(source.home))
}

impl Program<'_> {
    pub(super) fn statistics(&self, declarations: u32) -> Vec<u32> {
        let interface = &self.signatures.interface;
        let mut words = vec![0; MODEL_5_WORDS];
        for Phase { code, .. } in self.phases {
            for instruction in &code.instructions {
                let class = match final_opcode(instruction, self.profile.model) {
                    Opcode::Mov if accesses_array(code, instruction) => Some(Count::ArrayAccesses),
                    opcode => class_of(opcode),
                };
                words[Count::Instructions as usize] += 1;
                if let Some(class) = class {
                    words[class as usize] += 1;
                }
            }
        }
        if let Some(linkage) = &self.module.linkage {
            // The cases of a call are not encoded.
            words[Count::Instructions as usize] -= Calls::of(linkage, &self.phases[0]).left_out();
        }
        let execution = &interface.execution;
        let stage = interface.stage;
        let arrays =
            self.objects.used(self.module).filter(|(object, _)| object.space == Space::Local);
        let runs_per_sample = interface.inputs.iter().any(|input| {
            input.declares_sample_index()
                || (input.interpolation.is_per_sample() && input.used != 0)
        });
        let only = |wanted: Stage, number: u32| if stage == wanted { number } else { 0 };
        let facts = [
            (Count::Temps, self.phases.iter().map(|phase| phase.temps).max().unwrap_or(0)),
            (Count::Declarations, declarations),
            (
                Count::ArrayRows,
                arrays.map(|(object, _)| object.length).fold(0, u32::saturating_add),
            ),
            (Count::InputPrimitive, self.input_primitive()),
            (Count::Topology, execution.topology.map_or(0, |it| it as u32)),
            (Count::OutputVertices, only(Stage::Geometry, execution.output_vertices)),
            (Count::RunsPerSample, only(Stage::Pixel, runs_per_sample.into())),
            (Count::Instances, execution.instances),
            (
                Count::ControlPoints,
                only(Stage::Hull, execution.output_vertices)
                    + only(Stage::Domain, execution.input_vertices),
            ),
            (Count::TessellatorOutput, execution.tessellator_output.map_or(0, |it| it as u32)),
            (Count::Partitioning, execution.partitioning.map_or(0, |it| it as u32)),
            (Count::Domain, execution.domain.map_or(0, |it| it as u32)),
        ];
        for (count, number) in facts {
            words[count as usize] = number;
        }
        if self.profile.model.major < 5 {
            words.truncate(MODEL_4_WORDS);
        }
        words
    }
}
