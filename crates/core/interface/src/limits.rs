//! Every limit on an input. Passing one is an [`ErrorKind::Limit`](crate::ErrorKind::Limit).

/// Bytes in one input file, together with all that it includes.
pub const INPUT_BYTES: usize = 256 << 20;
/// IR instructions in one function, after inlining and unrolling.
pub const INSTRUCTIONS: usize = 1 << 22;
/// Constructs and calls inside one another.
pub const NESTING: usize = 1000;
/// Values that the branches of one function carry to the places where they meet.
pub const MERGED_VALUES: usize = 1 << 25;
/// Lanes of registers or variables that exist at once.
pub const VARIABLES: usize = 1 << 20;
/// Elements in one local, constant or group-shared array.
pub const ARRAY_ELEMENTS: u32 = 1 << 20;
/// Resources and arrays that one shader declares.
pub const DECLARATIONS: usize = 1 << 14;
/// Registers of one signature, from Shader Model 4.1 on.
pub const REGISTERS: usize = 32;
/// Render targets of one pixel shader.
pub const TARGETS: u32 = 8;
/// Output streams of one geometry shader.
pub const STREAMS: usize = 4;
/// Lanes of clip and cull distances together, in one stream.
pub const DISTANCE_LANES: usize = 8;
/// Registers that those lanes may take.
pub const DISTANCE_REGISTERS: usize = 2;
/// Elements of one signature.
pub const SIGNATURE_ELEMENTS: usize = 512;
/// Bytes in one name.
pub const NAME_BYTES: usize = 1024;
/// Members in all constant layouts together, with every struct expanded at every use.
pub const LAYOUT_MEMBERS: usize = 1 << 17;
/// Structs inside one another.
pub const LAYOUT_NESTING: usize = 64;
/// Tokens that the preprocessor reads or makes.
pub const SOURCE_TOKENS: usize = 1 << 24;
/// Included files inside one another.
pub const INCLUDE_NESTING: usize = 64;
/// Statements, expressions or macro arguments inside one another in HLSL. Chains of operators and
/// of `else if` do not count.
pub const SOURCE_NESTING: usize = 256;
/// Numbers in one HLSL variable or value.
pub const COMPONENTS: u32 = 1 << 18;
/// Iterations of one unrolled loop.
pub const UNROLLED_ITERATIONS: u32 = 1 << 16;
/// Expressions, statements and numbers that one HLSL shader evaluates, with calls inlined and loops
/// unrolled.
pub const SOURCE_STEPS: usize = 1 << 26;
/// HLSL functions of one name, and methods of one class.
pub const OVERLOADS: usize = 1024;
/// Members that all HLSL structs together take from their bases and interfaces.
pub const INHERITED_MEMBERS: usize = 1 << 18;
/// Errors that one run reports.
pub const ERRORS: usize = 20;
