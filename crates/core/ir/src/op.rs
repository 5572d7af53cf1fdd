//! The table of operations.
//!
//! An operation that works lane by lane is described by its [`Shape`] alone. Each other one names
//! the [view](crate::view) that has its operands, the rule for its result, and what its
//! immediate means. The verifier and the text form are driven by these columns.

use crate::immediate::Immediate;
use crate::view::{Form, Rule};

/// What may be done with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Depends on its operands alone.
    Pure,
    /// Reads memory that nothing writes while the shader runs.
    ReadOnly,
    /// Reads neighbouring pixels. An earlier result may be reused, but it cannot move into a
    /// branch.
    Derivative,
    /// Reads memory that can change. It cannot move across a side effect.
    Mutable,
    /// Depends on which invocations run it. It cannot move across a construct or a `Discard`.
    Convergent,
    /// Changes something outside the invocation's values.
    Write,
    /// Part of the structure of a function.
    Control,
}

impl Effect {
    /// Whether an instruction stays even if nothing uses its result.
    #[inline]
    pub const fn is_always_needed(self) -> bool {
        matches!(self, Self::Write | Self::Control)
    }
}

/// How an operation treats the lanes of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Lane by lane, on this many floats of the result's type.
    Float(u8),
    /// Lane by lane, on this many integers of the result's type.
    Integer(u8),
    /// Lane by lane, on this many integers or booleans of the result's type.
    Logic(u8),
    /// Lane by lane, from this many floats of one type to booleans.
    FloatTest(u8),
    /// Lane by lane, from two integers or booleans of one type to booleans.
    IntegerTest,
    /// Lane by lane, from one type to another.
    Conversion,
    /// All lanes of this many vectors of one type give one scalar.
    Reduction(u8),
    /// It accesses a resource, whose handle is its first operand.
    Resource,
    /// As its view describes.
    Other,
}

/// The last of its arguments, so that a column that a row leaves out has a default.
macro_rules! last {
    ($default:expr) => {
        $default
    };
    ($default:expr, $stated:expr) => {
        $stated
    };
}

macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $op:ident, $name:literal, $effect:ident, $shape:expr
        $(, $form:ident -> $result:ident $(, $immediate:ident)?)?;
    )*) => {
        /// An operation. "Guarded" describes [`Flags::GUARDED`](crate::Flags::GUARDED).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $(#[doc = concat!("`", $name, "`.")] $(#[$doc])* $op,)*
        }

        impl Op {
            /// Every operation.
            pub const ALL: &'static [Self] = &[$(Self::$op,)*];

            /// The name in the text form.
            pub const fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            /// The effect, unless a flag makes it stronger: see
            /// [`Inst::effect`](crate::Inst::effect).
            #[inline]
            pub const fn effect(self) -> Effect {
                const EFFECTS: &[Effect] = &[$(Effect::$effect,)*];
                EFFECTS[self as usize]
            }

            /// How it treats the lanes of its operands.
            #[inline]
            pub const fn shape(self) -> Shape {
                use Shape::*;
                const SHAPES: &[Shape] = &[$($shape,)*];
                SHAPES[self as usize]
            }

            /// The view of its operands and the rule for its result, unless its shape says all.
            pub(crate) const fn signature(self) -> Option<(Form, Rule)> {
                const SIGNATURES: &[Option<(Form, Rule)>] =
                    &[$(last!(None $(, Some((Form::$form, Rule::$result)))?),)*];
                SIGNATURES[self as usize]
            }

            /// What the number in its instructions means.
            pub(crate) const fn immediate(self) -> Immediate {
                const IMMEDIATES: &[Immediate] =
                    &[$(last!(Immediate::Unused $($(, Immediate::$immediate)?)?),)*];
                IMMEDIATES[self as usize]
            }
        }
    };
}

operations! {
    // operation      name                  effect      shape, view -> result, immediate
    /// A hole where an instruction was removed.
    Nop,              "nop",                Pure,       Other, Nothing -> Void;
    /// A scalar constant: see [`Inst::bits`](crate::Inst::bits).
    Const,            "const",              Pure,       Other, Nothing -> Data;
    /// One lane of each operand: a swizzle, an extraction or a constructor. No operand is a
    /// `Compose`.
    Compose,          "compose",            Pure,       Other, List -> Data, Lanes;
    /// `Compose` from lanes whose types are not settled. No finished function has it.
    Cast,             "cast",               Pure,       Other, List -> Data, Lanes;
    /// Chooses lane by lane.
    Select,           "select",             Pure,       Other, Select -> Data;
    /// The same bits as another type of the same total width.
    Bitcast,          "bitcast",            Pure,       Other, Unary -> SameWidth;

    /// It has two arms, parted by `Else`.
    If,               "if",                 Control,    Other, Conditional -> Void, Partner;
    Else,             "else",               Control,    Other, Nothing -> Void;
    /// Its operands are the first value of each `Param`.
    Loop,             "loop",               Control,    Other, List -> Void, Partner;
    /// Runs once; it exists to be left by `Exit`.
    Block,            "block",              Control,    Other, Nothing -> Void, Partner;
    /// Exactly one of its cases is the default; none falls through.
    Switch,           "switch",             Control,    Other, Switch -> Void, Partner;
    /// Opens an arm: see [`Function::case_literals`](crate::Function::case_literals).
    Case,             "case",               Control,    Other, Nothing -> Void, IsDefault;
    /// Its partner is the instruction that opened the construct.
    End,              "end",                Control,    Other, Nothing -> Void, Partner;
    /// Directly after `Loop`: a value that is carried from one iteration to the next.
    Param,            "param",              Control,    Other, Nothing -> Data;
    /// Directly after `End`: a value that the construct's exits hand out.
    Merge,            "merge",              Control,    Other, Nothing -> Data;
    /// One value for each `Merge` of the construct that it leaves.
    /// An `If` is left only from its own arms.
    Exit,             "exit",               Control,    Other, List -> Void, Partner;
    /// One value for each `Param` of the loop that it repeats.
    Continue,         "continue",           Control,    Other, List -> Void, Partner;
    Return,           "return",             Control,    Other, Nothing -> Void;
    Unreachable,      "unreachable",        Control,    Other, Nothing -> Void;

    FAdd,             "fadd",               Pure,       Float(2);
    FSub,             "fsub",               Pure,       Float(2);
    FMul,             "fmul",               Pure,       Float(2);
    FDiv,             "fdiv",               Pure,       Float(2);
    /// The remainder with the sign of the dividend.
    FRem,             "frem",               Pure,       Float(2);
    /// `a * b + c`, rounded twice.
    FMad,             "fmad",               Pure,       Float(3);
    /// `a * b + c`, rounded once.
    Fma,              "fma",                Pure,       Float(3);
    /// Direct3D 9's product, which is 0 if either factor is.
    LegacyMul,        "legacy_mul",         Pure,       Float(2);
    LegacyMad,        "legacy_mad",         Pure,       Float(3);
    FNeg,             "fneg",               Pure,       Float(1);
    FAbs,             "fabs",               Pure,       Float(1);
    /// One NaN operand gives the other operand.
    FMin,             "fmin",               Pure,       Float(2);
    FMax,             "fmax",               Pure,       Float(2);
    /// Limits to 0..=1; NaN gives 0.
    Saturate,         "saturate",           Pure,       Float(1);
    Reciprocal,       "reciprocal",         Pure,       Float(1);
    Sqrt,             "sqrt",               Pure,       Float(1);
    InverseSqrt,      "inverse_sqrt",       Pure,       Float(1);
    Exp2,             "exp2",               Pure,       Float(1);
    Log2,             "log2",               Pure,       Float(1);
    /// Guarded, it stays accurate beyond ±π.
    Sin,              "sin",                Pure,       Float(1);
    Cos,              "cos",                Pure,       Float(1);
    Tan,              "tan",                Pure,       Float(1);
    Asin,             "asin",               Pure,       Float(1);
    Acos,             "acos",               Pure,       Float(1);
    Atan,             "atan",               Pure,       Float(1);
    Sinh,             "sinh",               Pure,       Float(1);
    Cosh,             "cosh",               Pure,       Float(1);
    Tanh,             "tanh",               Pure,       Float(1);
    Floor,            "floor",              Pure,       Float(1);
    Ceil,             "ceil",               Pure,       Float(1);
    Trunc,            "trunc",              Pure,       Float(1);
    RoundEven,        "round_even",         Pure,       Float(1);
    /// Guarded, it is below 1 even for a tiny negative operand.
    Fract,            "fract",              Pure,       Float(1);
    Dot,              "dot",                Pure,       Reduction(2);
    LegacyDot,        "legacy_dot",         Pure,       Reduction(2);

    FEq,              "feq",                Pure,       FloatTest(2);
    /// True if an operand is NaN; the other comparisons are false then.
    FNe,              "fne",                Pure,       FloatTest(2);
    FLt,              "flt",                Pure,       FloatTest(2);
    FGe,              "fge",                Pure,       FloatTest(2);
    IsNan,            "is_nan",             Pure,       FloatTest(1);
    IsInf,            "is_inf",             Pure,       FloatTest(1);

    IAdd,             "iadd",               Pure,       Integer(2);
    ISub,             "isub",               Pure,       Integer(2);
    IMul,             "imul",               Pure,       Integer(2);
    IMad,             "imad",               Pure,       Integer(3);
    INeg,             "ineg",               Pure,       Integer(1);
    UMulHigh,         "umul_high",          Pure,       Integer(2);
    SMulHigh,         "smul_high",          Pure,       Integer(2);
    /// Guarded, each division and remainder by zero is all ones.
    UDiv,             "udiv",               Pure,       Integer(2);
    URem,             "urem",               Pure,       Integer(2);
    SDiv,             "sdiv",               Pure,       Integer(2);
    SRem,             "srem",               Pure,       Integer(2);
    UMin,             "umin",               Pure,       Integer(2);
    UMax,             "umax",               Pure,       Integer(2);
    SMin,             "smin",               Pure,       Integer(2);
    SMax,             "smax",               Pure,       Integer(2);
    /// Guarded, each shift takes its count modulo the width.
    Shl,              "shl",                Pure,       Integer(2);
    UShr,             "ushr",               Pure,       Integer(2);
    SShr,             "sshr",               Pure,       Integer(2);
    CountBits,        "count_bits",         Pure,       Integer(1);
    ReverseBits,      "reverse_bits",       Pure,       Integer(1);
    /// The number of the lowest set bit. Each search gives all ones if it finds nothing.
    LowestBit,        "lowest_bit",         Pure,       Integer(1);
    /// The number of the highest set bit.
    HighestBit,       "highest_bit",        Pure,       Integer(1);
    /// The number of the highest bit that differs from the sign.
    HighestSignedBit, "highest_signed_bit", Pure,       Integer(1);
    /// `HighestBit`, counted from the top.
    LeadingBit,       "leading_bit",        Pure,       Integer(1);
    LeadingSignedBit, "leading_signed_bit", Pure,       Integer(1);
    /// `value, offset, width`, both modulo the type's width. A field past the top is cut short.
    UExtractBits,     "uextract_bits",      Pure,       Integer(3);
    SExtractBits,     "sextract_bits",      Pure,       Integer(3);
    /// `base, field, offset, width`.
    InsertBits,       "insert_bits",        Pure,       Integer(4);
    /// `reference, source, sum`: adds the bytes' distances wherever the reference byte is not 0.
    Msad,             "msad",               Pure,       Integer(3);
    And,              "and",                Pure,       Logic(2);
    Or,               "or",                 Pure,       Logic(2);
    Xor,              "xor",                Pure,       Logic(2);
    Not,              "not",                Pure,       Logic(1);
    Any,              "any",                Pure,       Reduction(1);
    All,              "all",                Pure,       Reduction(1);

    IEq,              "ieq",                Pure,       IntegerTest;
    INe,              "ine",                Pure,       IntegerTest;
    ULt,              "ult",                Pure,       IntegerTest;
    UGe,              "uge",                Pure,       IntegerTest;
    SLt,              "slt",                Pure,       IntegerTest;
    SGe,              "sge",                Pure,       IntegerTest;

    /// A boolean as all ones or zero.
    Mask,             "mask",               Pure,       Conversion;
    /// Truncates. Guarded, it saturates, and NaN gives 0.
    FloatToSint,      "float_to_sint",      Pure,       Conversion;
    FloatToUint,      "float_to_uint",      Pure,       Conversion;
    SintToFloat,      "sint_to_float",      Pure,       Conversion;
    UintToFloat,      "uint_to_float",      Pure,       Conversion;
    FloatResize,      "float_resize",       Pure,       Conversion;
    SintResize,       "sint_resize",        Pure,       Conversion;
    UintResize,       "uint_resize",        Pure,       Conversion;
    /// An `F32` as the bits of a half in an `I32`. Guarded, it rounds toward zero.
    PackHalf,         "pack_half",          Pure,       Conversion;
    /// The half in the low bits of an `I32`, as an `F32`.
    UnpackHalf,       "unpack_half",        Pure,       Conversion;

    /// How a value changes from one pixel to the next.
    DerivativeX,      "derivative_x",       Derivative, Other, Unary -> SameFloats, Fineness;
    DerivativeY,      "derivative_y",       Derivative, Other, Unary -> SameFloats, Fineness;

    /// All lanes of a varying.
    LoadVarying,      "load_varying",       ReadOnly,   Other, LoadVarying -> Varying, Varying;
    /// Writes a varying from [`Inst::first_lane`](crate::Inst::first_lane) on.
    /// A hull shader writes its own control point and names no vertex.
    StoreVarying,     "store_varying",      Write,      Other, StoreVarying -> Void, VaryingLane;
    /// An input, evaluated at the centroid.
    AtCentroid,       "at_centroid",        Derivative, Other, Nothing -> Varying, Varying;
    AtSample,         "at_sample",          Derivative, Other, AtSample -> Varying, Varying;
    AtOffset,         "at_offset",          Derivative, Other, AtOffset -> Varying, Varying;
    /// A piece of pipeline state.
    Parameter,        "parameter",          Pure,       Other, Nothing -> Parameter, Parameter;
    /// A specialization constant.
    SpecConstant,     "spec_constant",      Pure,       Other, SpecConstant -> Data, SpecId;
    IsHelper,         "is_helper",          Convergent, Other, Nothing -> Bool;
    /// A 64-bit cycle counter as two integers, the low one first.
    Clock,            "clock",              Mutable,    Other, Nothing -> Uint2;

    /// An element of an object. Past the end, a constant table reads 0.
    Load,             "load",               ReadOnly,   Other, ObjectAccess -> Element, Object;
    /// Writes an element from its first lane on. Past the end of a local it is dropped.
    Store,            "store",              Write,      Other, ObjectAccess -> Void, ObjectLane;
    /// Gives the old value: see [`Inst::atomic`](crate::Inst::atomic).
    Atomic,           "atomic",             Write,      Other,
                      ObjectAccess -> Element, ObjectAtomic;

    /// A resource, or one of an array of them.
    Handle,           "handle",             Pure,       Other, Handle -> Handle, Resource;
    /// Sixteen bytes of a constant buffer, as four 32-bit lanes.
    LoadRow,          "load_row",           ReadOnly,   Resource, LoadRow -> Row;
    LoadBuffer,       "load_buffer",        ReadOnly,   Resource, BufferAccess -> Data;
    StoreBuffer,      "store_buffer",       Write,      Resource, BufferAccess -> Void;
    AtomicBuffer,     "atomic_buffer",      Write,      Resource, BufferAccess -> Word, Atomic;
    /// `LoadBuffer` for targets that see a buffer as an array of the result's type.
    LoadWord,         "load_word",          ReadOnly,   Resource, WordAccess -> Word;
    StoreWord,        "store_word",         Write,      Resource, WordAccess -> Void;
    AtomicWord,       "atomic_word",        Write,      Resource, WordAccess -> Word, Atomic;
    /// The size of a raw or structured buffer, in 32-bit words.
    BufferWords,      "buffer_words",       ReadOnly,   Resource, OnResource -> Uint;
    /// Gives the counter's old value.
    IncrementCounter, "increment_counter",  Write,      Resource, OnResource -> Uint;
    /// Gives the counter's new value.
    DecrementCounter, "decrement_counter",  Write,      Resource, OnResource -> Uint;

    /// Its level is a bias. Four lanes, or one if it compares.
    Sample,           "sample",             Derivative, Resource, TextureOperands -> Texel;
    SampleLevel,      "sample_level",       ReadOnly,   Resource, TextureOperands -> Texel;
    SampleGradient,   "sample_gradient",    ReadOnly,   Resource, TextureOperands -> Texel;
    /// One channel of four texels.
    Gather,           "gather",             ReadOnly,   Resource, TextureOperands -> Texel, Channel;
    /// The clamped and the unclamped level of detail. The coordinate has no layer.
    QueryLevel,       "query_level",        Derivative, Resource, TextureOperands -> Float2;
    /// One texel. The level is the sample of a multisampled texture.
    Fetch,            "fetch",              ReadOnly,   Resource, TextureOperands -> Texel;
    StoreTexel,       "store_texel",        Write,      Resource, StoreTexel -> Void;
    AtomicTexel,      "atomic_texel",       Write,      Resource, AtomicTexel -> Word, Atomic;
    /// Guarded, a level that does not exist has size 0.
    TextureSize,      "texture_size",       ReadOnly,   Resource, TextureSize -> Size;
    TextureLevels,    "texture_levels",     ReadOnly,   Resource, OnResource -> Uint;
    TextureSamples,   "texture_samples",    ReadOnly,   Resource, OnResource -> Uint;
    /// The offset from the pixel's centre, in the render target if there is no handle.
    SamplePosition,   "sample_position",    ReadOnly,   Other, SamplePosition -> Float2;
    /// Whether an access marked [`Flags::SPARSE`](crate::Flags::SPARSE) met only mapped tiles.
    IsResident,       "is_resident",        Pure,       Other, Unary -> Bool;

    Barrier,          "barrier",            Write,      Other, Nothing -> Void, Barrier;
    /// The pixel becomes a helper: it runs on, and its later writes are dropped.
    Discard,          "discard",            Write,      Other, Conditional -> Void;
    /// Emits a vertex to a stream. All outputs are undefined afterwards.
    EmitVertex,       "emit_vertex",        Write,      Other, Nothing -> Void, Stream;
    EndPrimitive,     "end_primitive",      Write,      Other, Nothing -> Void, Stream;

    /// Whether this is the first active lane of its wave. Guarded, helper lanes take no part in a
    /// wave operation.
    WaveElect,        "wave_elect",         Convergent, Other, Nothing -> Bool;
    WaveAny,          "wave_any",           Convergent, Other, Conditional -> Bool;
    WaveAll,          "wave_all",           Convergent, Other, Conditional -> Bool;
    /// Four integers with one bit for each lane.
    WaveBallot,       "wave_ballot",        Convergent, Other, Conditional -> Uint4;
    WaveAllEqual,     "wave_all_equal",     Convergent, Other, Unary -> Bools;
    WaveReadFirst,    "wave_read_first",    Convergent, Other, Unary -> Same;
    WaveMatch,        "wave_match",         Convergent, Other, Unary -> Uint4;
    WaveReadLane,     "wave_read_lane",     Convergent, Other, ReadLane -> Same;
    /// Combines the values of all active lanes.
    WaveReduce,       "wave_reduce",        Convergent, Other, Unary -> Same, Combine;
    /// Combines the values of the lanes below this one.
    WavePrefix,       "wave_prefix",        Convergent, Other, Unary -> Same, Combine;
    /// The same among the lanes of a ballot.
    WaveMultiPrefix,  "wave_multi_prefix",  Convergent, Other, MultiPrefix -> Same, Combine;
    QuadReadLane,     "quad_read_lane",     Convergent, Other, ReadLane -> Same;
    /// The value of a neighbour in the quad.
    QuadSwap,         "quad_swap",          Convergent, Other, Unary -> Same, Direction;

    /// Shows a value of the source, and may hand it on: see [`Watch`](crate::Watch). No writer
    /// takes it.
    Probe,            "probe",              Write,      Other, Probe -> Probed, CutLane;

    SetMeshCounts,    "set_mesh_counts",    Write,      Other, MeshCounts -> Void;
    StoreIndices,     "store_indices",      Write,      Other, StoreIndices -> Void;
    /// Hands the payload object to the mesh shaders. A `Return` follows.
    DispatchMesh,     "dispatch_mesh",      Write,      Other, DispatchMesh -> Void;
    /// The object of each ray operation is its query.
    RayStart,         "ray_start",          Write,      Other, RayStart -> Void, Object;
    RayProceed,       "ray_proceed",        Write,      Other, Nothing -> Bool, Object;
    RayAbort,         "ray_abort",          Write,      Other, Nothing -> Void, Object;
    /// Commits the candidate.
    RayCommit,        "ray_commit",         Write,      Other, RayCommit -> Void, Object;
    RayRead,          "ray_read",           Mutable,    Other, RayRead -> RayProperty, Object;
}

impl Op {
    /// Whether [`eval::lane`](crate::eval::lane) computes each lane from the same lane of the
    /// operands.
    #[inline]
    pub const fn is_lanewise(self) -> bool {
        !matches!(self.shape(), Shape::Reduction(_) | Shape::Resource | Shape::Other)
            || matches!(self, Self::Select)
    }

    /// Whether it has edge cases that [`Flags::GUARDED`](crate::Flags::GUARDED) settles.
    #[inline]
    pub const fn has_guard(self) -> bool {
        use Op::*;
        matches!(self, Sin | Cos | Fract | UDiv | URem | SDiv | SRem | Shl | UShr | SShr)
            || matches!(self, FloatToSint | FloatToUint | PackHalf | TextureSize)
    }

    /// Whether it works across the lanes of a wave.
    #[inline]
    pub const fn is_wave(self) -> bool {
        use Op::*;
        matches!(self, WaveElect | WaveAny | WaveAll | WaveBallot | WaveAllEqual | WaveReadFirst)
            || matches!(self, WaveMatch | WaveReadLane | WaveReduce | WavePrefix | WaveMultiPrefix)
    }

    /// Whether it accesses a resource, whose handle is then its first operand.
    #[inline]
    pub const fn accesses_resource(self) -> bool {
        matches!(self.shape(), Shape::Resource)
    }

    /// Whether it accesses a raw or structured buffer, or a counter.
    #[inline]
    pub const fn accesses_buffer(self) -> bool {
        use Op::*;
        matches!(self, LoadBuffer | StoreBuffer | AtomicBuffer | LoadWord | StoreWord | AtomicWord)
            || matches!(self, BufferWords | IncrementCounter | DecrementCounter)
    }

    /// Whether it works on a ray query.
    #[inline]
    pub const fn is_ray_query(self) -> bool {
        matches!(
            self,
            Self::RayStart | Self::RayProceed | Self::RayAbort | Self::RayCommit | Self::RayRead
        )
    }

    /// Whether it opens a construct.
    #[inline]
    pub const fn opens(self) -> bool {
        matches!(self, Self::If | Self::Loop | Self::Block | Self::Switch)
    }

    /// Whether it is the last instruction of an arm.
    #[inline]
    pub const fn terminates(self) -> bool {
        matches!(self, Self::Exit | Self::Continue | Self::Return | Self::Unreachable)
    }
}
