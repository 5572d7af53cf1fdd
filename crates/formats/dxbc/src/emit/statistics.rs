//! The `STAT` part, from which reflection fills `D3D11_SHADER_DESC`.

use super::Program;
use super::tokens::final_opcode;
use crate::{File, Kind, Opcode};
use dxshift_interface::{Stage, SystemValue};
use dxshift_ir::Space;
use dxshift_registers::Home;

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
    /// The first that only model 5 has.
    Instances = 29,
    ControlPoints = 30,
    TessellatorOutput = 31,
    Partitioning = 32,
    Domain = 33,
    Barriers = 34,
    Atomics = 35,
    Stores = 36,
}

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
        opcode if (AtomicAnd..=ImmAtomicUMin).contains(&opcode) => Count::Atomics,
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

impl Program<'_> {
    pub(super) fn statistics(&self, declarations: u32) -> Vec<u32> {
        let (mut words, interface) =
            (vec![0; Count::Stores as usize + 1], &self.signatures.interface);
        for phase in self.phases {
            let is_array = |home: Home| matches!(home, Home::Fixed(id) if phase.code.fixed[id as usize].file == File::IndexableTemp as u8);
            for instruction in &phase.code.instructions {
                let homes = phase
                    .code
                    .sources(instruction)
                    .iter()
                    .map(|source| source.home)
                    .chain([instruction.destination.home]);
                let class = match final_opcode(instruction, self.profile.model) {
                    Opcode::Mov if { homes }.any(is_array) => Some(Count::ArrayAccesses),
                    opcode => class_of(opcode),
                };
                [Count::Instructions]
                    .into_iter()
                    .chain(class)
                    .for_each(|count| words[count as usize] += 1);
            }
        }
        let (execution, stage) = (&interface.execution, interface.stage);
        let arrays = self
            .module
            .objects
            .iter()
            .zip(&self.objects.places)
            .filter(|(object, place)| object.space == Space::Local && place.is_used);
        let runs_per_sample = interface.inputs.iter().any(|input| {
            input.system_value == Some(SystemValue::SampleIndex)
                || input.interpolation.is_per_sample() && input.used != 0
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
        facts.into_iter().for_each(|(count, number)| words[count as usize] = number);
        words.truncate(if self.profile.model.major >= 5 {
            words.len()
        } else {
            Count::Instances as usize
        });
        words
    }
}
