//! The table of operations.

/// What may be done with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Depends on its operands alone.
    Pure,
    /// Reads memory that nothing writes while the shader runs.
    ReadOnly,
    /// Reads neighbouring pixels. An earlier result may be reused, but it cannot move into a branch.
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

/// The rule for an operation's operands.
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
    /// The first operand is a handle.
    Resource,
    /// As the operation describes.
    Other,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident, $name:literal, $effect:ident, $shape:expr;)*) => {
        /// An operation. Operands in brackets may be [`Value::NONE`](crate::Value::NONE), and `imm`
        /// is [`Inst::imm`](crate::Inst::imm). "Guarded" describes [`Flags::GUARDED`](crate::Flags::GUARDED).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

            /// The effect, unless a flag makes it stronger: see [`Inst::effect`](crate::Inst::effect).
            #[inline]
            pub const fn effect(self) -> Effect {
                const EFFECTS: &[Effect] = &[$(Effect::$effect,)*];
                EFFECTS[self as usize]
            }

            /// The rule for the operands.
            #[inline]
            pub const fn shape(self) -> Shape {
                use Shape::*;
                const SHAPES: &[Shape] = &[$($shape,)*];
                SHAPES[self as usize]
            }
        }
    };
}

operations! {
    // operation       name                effect      shape
    /// A hole where an instruction was removed.
    Nop,               "nop",              Pure,       Other;
    /// A scalar constant: see [`Inst::bits`](crate::Inst::bits).
    Const,             "const",            Pure,       Other;
    /// One lane of each operand: a swizzle, an extraction or a constructor. No operand is a `Compose`.
    Compose,           "compose",          Pure,       Other;
    /// `Compose` from lanes whose types are not settled. No finished function has it.
    Cast,              "cast",             Pure,       Other;
    /// `condition, a, b`, lane by lane.
    Select,            "select",           Pure,       Other;
    /// The same bits as another type of the same total width.
    Bitcast,           "bitcast",          Pure,       Other;

    /// `condition`. `imm` is its `End`. It has two arms, parted by `Else`.
    If,                "if",               Control,    Other;
    Else,              "else",             Control,    Other;
    /// The first value of each `Param`. `imm` is its `End`.
    Loop,              "loop",             Control,    Other;
    /// Runs once; it exists to be left by `Exit`. `imm` is its `End`.
    Block,             "block",            Control,    Other;
    /// `selector`. `imm` is its `End`. Exactly one of its cases is the default; none falls through.
    Switch,            "switch",           Control,    Other;
    /// Opens an arm: see [`Function::case_literals`](crate::Function::case_literals). `imm` is 1 for the default.
    Case,              "case",             Control,    Other;
    /// `imm` is the instruction that opened the construct.
    End,               "end",              Control,    Other;
    /// Directly after `Loop`: a value that is carried from one iteration to the next.
    Param,             "param",            Control,    Other;
    /// Directly after `End`: a value that the construct's exits hand out.
    Merge,             "merge",            Control,    Other;
    /// One value for each `Merge` of the construct `imm`. An `If` is left only from its own arms.
    Exit,              "exit",             Control,    Other;
    /// One value for each `Param` of the loop `imm`.
    Continue,          "continue",         Control,    Other;
    Return,            "return",           Control,    Other;
    Unreachable,       "unreachable",      Control,    Other;

    FAdd,              "fadd",             Pure,       Float(2);
    FSub,              "fsub",             Pure,       Float(2);
    FMul,              "fmul",             Pure,       Float(2);
    FDiv,              "fdiv",             Pure,       Float(2);
    /// The remainder with the sign of the dividend.
    FRem,              "frem",             Pure,       Float(2);
    /// `a * b + c`, rounded twice.
    FMad,              "fmad",             Pure,       Float(3);
    /// `a * b + c`, rounded once.
    Fma,               "fma",              Pure,       Float(3);
    /// Direct3D 9's product, which is 0 if either factor is.
    LegacyMul,         "legacy_mul",       Pure,       Float(2);
    LegacyMad,         "legacy_mad",       Pure,       Float(3);
    FNeg,              "fneg",             Pure,       Float(1);
    FAbs,              "fabs",             Pure,       Float(1);
    /// One NaN operand gives the other operand.
    FMin,              "fmin",             Pure,       Float(2);
    FMax,              "fmax",             Pure,       Float(2);
    /// Limits to 0..=1; NaN gives 0.
    Saturate,          "saturate",         Pure,       Float(1);
    Reciprocal,        "reciprocal",       Pure,       Float(1);
    Sqrt,              "sqrt",             Pure,       Float(1);
    InverseSqrt,       "inverse_sqrt",     Pure,       Float(1);
    Exp2,              "exp2",             Pure,       Float(1);
    Log2,              "log2",             Pure,       Float(1);
    /// Guarded, it stays accurate beyond ±π.
    Sin,               "sin",              Pure,       Float(1);
    Cos,               "cos",              Pure,       Float(1);
    Tan,               "tan",              Pure,       Float(1);
    Asin,              "asin",             Pure,       Float(1);
    Acos,              "acos",             Pure,       Float(1);
    Atan,              "atan",             Pure,       Float(1);
    Sinh,              "sinh",             Pure,       Float(1);
    Cosh,              "cosh",             Pure,       Float(1);
    Tanh,              "tanh",             Pure,       Float(1);
    Floor,             "floor",            Pure,       Float(1);
    Ceil,              "ceil",             Pure,       Float(1);
    Trunc,             "trunc",            Pure,       Float(1);
    RoundEven,         "round_even",       Pure,       Float(1);
    /// Guarded, it is below 1 even for a tiny negative operand.
    Fract,             "fract",            Pure,       Float(1);
    Dot,               "dot",              Pure,       Reduction(2);
    LegacyDot,         "legacy_dot",       Pure,       Reduction(2);

    FEq,               "feq",              Pure,       FloatTest(2);
    /// True if an operand is NaN; the other comparisons are false then.
    FNe,               "fne",              Pure,       FloatTest(2);
    FLt,               "flt",              Pure,       FloatTest(2);
    FGe,               "fge",              Pure,       FloatTest(2);
    IsNan,             "is_nan",           Pure,       FloatTest(1);
    IsInf,             "is_inf",           Pure,       FloatTest(1);

    IAdd,              "iadd",             Pure,       Integer(2);
    ISub,              "isub",             Pure,       Integer(2);
    IMul,              "imul",             Pure,       Integer(2);
    IMad,              "imad",             Pure,       Integer(3);
    INeg,              "ineg",             Pure,       Integer(1);
    UMulHigh,          "umul_high",        Pure,       Integer(2);
    SMulHigh,          "smul_high",        Pure,       Integer(2);
    /// Guarded, each division and remainder by zero is all ones.
    UDiv,              "udiv",             Pure,       Integer(2);
    URem,              "urem",             Pure,       Integer(2);
    SDiv,              "sdiv",             Pure,       Integer(2);
    SRem,              "srem",             Pure,       Integer(2);
    UMin,              "umin",             Pure,       Integer(2);
    UMax,              "umax",             Pure,       Integer(2);
    SMin,              "smin",             Pure,       Integer(2);
    SMax,              "smax",             Pure,       Integer(2);
    /// Guarded, each shift takes its count modulo the width.
    Shl,               "shl",              Pure,       Integer(2);
    UShr,              "ushr",             Pure,       Integer(2);
    SShr,              "sshr",             Pure,       Integer(2);
    CountBits,         "count_bits",       Pure,       Integer(1);
    ReverseBits,       "reverse_bits",     Pure,       Integer(1);
    /// The number of the lowest set bit. Each search gives all ones if it finds nothing.
    LowestBit,         "lowest_bit",       Pure,       Integer(1);
    /// The number of the highest set bit.
    HighestBit,        "highest_bit",      Pure,       Integer(1);
    /// The number of the highest bit that differs from the sign.
    HighestSignedBit,  "highest_signed_bit", Pure,     Integer(1);
    /// `HighestBit`, counted from the top.
    LeadingBit,        "leading_bit",      Pure,       Integer(1);
    LeadingSignedBit,  "leading_signed_bit", Pure,     Integer(1);
    /// `value, offset, width`, both modulo the type's width. A field past the top is cut short.
    UExtractBits,      "uextract_bits",    Pure,       Integer(3);
    SExtractBits,      "sextract_bits",    Pure,       Integer(3);
    /// `base, field, offset, width`.
    InsertBits,        "insert_bits",      Pure,       Integer(4);
    /// `reference, source, sum`: adds the bytes' distances wherever the reference byte is not 0.
    Msad,              "msad",             Pure,       Integer(3);
    And,               "and",              Pure,       Logic(2);
    Or,                "or",               Pure,       Logic(2);
    Xor,               "xor",              Pure,       Logic(2);
    Not,               "not",              Pure,       Logic(1);
    Any,               "any",              Pure,       Reduction(1);
    All,               "all",              Pure,       Reduction(1);

    IEq,               "ieq",              Pure,       IntegerTest;
    INe,               "ine",              Pure,       IntegerTest;
    ULt,               "ult",              Pure,       IntegerTest;
    UGe,               "uge",              Pure,       IntegerTest;
    SLt,               "slt",              Pure,       IntegerTest;
    SGe,               "sge",              Pure,       IntegerTest;

    /// A boolean as all ones or zero.
    Mask,              "mask",             Pure,       Conversion;
    /// Truncates. Guarded, it saturates, and NaN gives 0.
    FloatToSint,       "float_to_sint",    Pure,       Conversion;
    FloatToUint,       "float_to_uint",    Pure,       Conversion;
    SintToFloat,       "sint_to_float",    Pure,       Conversion;
    UintToFloat,       "uint_to_float",    Pure,       Conversion;
    FloatResize,       "float_resize",     Pure,       Conversion;
    SintResize,        "sint_resize",      Pure,       Conversion;
    UintResize,        "uint_resize",      Pure,       Conversion;
    /// An `F32` as the bits of a half in an `I32`. Guarded, it rounds toward zero.
    PackHalf,          "pack_half",        Pure,       Conversion;
    /// The half in the low bits of an `I32`, as an `F32`.
    UnpackHalf,        "unpack_half",      Pure,       Conversion;

    /// `value`. `imm` is a [`Fineness`](crate::Fineness).
    DerivativeX,       "derivative_x",     Derivative, Other;
    DerivativeY,       "derivative_y",     Derivative, Other;

    /// `[vertex]`. All lanes of the [`VaryingId`](crate::VaryingId) in `imm`.
    LoadVarying,       "load_varying",     ReadOnly,   Other;
    /// `value, [vertex]`. Writes a varying from [`Inst::first_lane`](crate::Inst::first_lane) on.
    /// A hull shader writes its own control point and names no vertex.
    StoreVarying,      "store_varying",    Write,      Other;
    /// The input in `imm`, evaluated at the centroid.
    AtCentroid,        "at_centroid",      Derivative, Other;
    /// `sample`.
    AtSample,          "at_sample",        Derivative, Other;
    /// `offset`: two integers, in sixteenths of a pixel.
    AtOffset,          "at_offset",        Derivative, Other;
    /// The [`Parameter`](dxshift_interface::Parameter) in `imm`.
    Parameter,         "parameter",        Pure,       Other;
    /// `default`. The specialization constant `imm`.
    SpecConstant,      "spec_constant",    Pure,       Other;
    IsHelper,          "is_helper",        Convergent, Other;
    /// A 64-bit cycle counter as two integers, the low one first.
    Clock,             "clock",            Mutable,    Other;

    /// `index`. An element of the object in `imm`. Past the end, a constant table reads 0.
    Load,              "load",             ReadOnly,   Other;
    /// `index, value`. Writes an element from its first lane on. Past the end of a local it is dropped.
    Store,             "store",            Write,      Other;
    /// `index, value, [comparand]`. Gives the old value: see [`Inst::atomic`](crate::Inst::atomic).
    Atomic,            "atomic",           Write,      Other;

    /// `[index]`. The resource in `imm`; the index counts from its first register.
    Handle,            "handle",           Pure,       Other;
    /// `handle, row`. Sixteen bytes of a constant buffer, as four 32-bit lanes.
    LoadRow,           "load_row",         ReadOnly,   Resource;
    /// `handle, [element], byte offset`.
    LoadBuffer,        "load_buffer",      ReadOnly,   Resource;
    /// `handle, [element], byte offset, value`.
    StoreBuffer,       "store_buffer",     Write,      Resource;
    /// `handle, [element], byte offset, value, [comparand]`.
    AtomicBuffer,      "atomic_buffer",    Write,      Resource;
    /// `handle, index`. `LoadBuffer` for targets that see a buffer as an array of the result's type.
    LoadWord,          "load_word",        ReadOnly,   Resource;
    /// `handle, index, value`.
    StoreWord,         "store_word",       Write,      Resource;
    /// `handle, index, value, [comparand]`.
    AtomicWord,        "atomic_word",      Write,      Resource;
    /// `handle`. The size of a raw or structured buffer, in 32-bit words.
    BufferWords,       "buffer_words",     ReadOnly,   Resource;
    /// `handle`. Gives the counter's old value.
    IncrementCounter,  "increment_counter", Write,     Resource;
    /// `handle`. Gives the counter's new value.
    DecrementCounter,  "decrement_counter", Write,     Resource;

    /// [`TextureOperands`](crate::TextureOperands), whose level is a bias. Four lanes, or one if it compares.
    Sample,            "sample",           Derivative, Resource;
    SampleLevel,       "sample_level",     ReadOnly,   Resource;
    SampleGradient,    "sample_gradient",  ReadOnly,   Resource;
    /// The channel `imm` of four texels.
    Gather,            "gather",           ReadOnly,   Resource;
    /// The clamped and the unclamped level of detail. The coordinate has no layer.
    QueryLevel,        "query_level",      Derivative, Resource;
    /// One texel. The level is the sample of a multisampled texture.
    Fetch,             "fetch",            ReadOnly,   Resource;
    /// `handle, coordinate, value, [sample]`.
    StoreTexel,        "store_texel",      Write,      Resource;
    /// `handle, coordinate, value, [comparand]`.
    AtomicTexel,       "atomic_texel",     Write,      Resource;
    /// `handle, [level]`. Guarded, a level that does not exist has size 0.
    TextureSize,       "texture_size",     ReadOnly,   Resource;
    /// `handle`.
    TextureLevels,     "texture_levels",   ReadOnly,   Resource;
    TextureSamples,    "texture_samples",  ReadOnly,   Resource;
    /// `[handle], sample`. The offset from the pixel's centre, in the render target if there is no handle.
    SamplePosition,    "sample_position",  ReadOnly,   Other;
    /// `access`. Whether an access marked [`Flags::SPARSE`](crate::Flags::SPARSE) met only mapped tiles.
    IsResident,        "is_resident",      Pure,       Other;

    /// `imm` is a [`Barrier`](crate::Barrier).
    Barrier,           "barrier",          Write,      Other;
    /// `condition`. The pixel becomes a helper: it runs on, and its later writes are dropped.
    Discard,           "discard",          Write,      Other;
    /// Emits a vertex to the stream `imm`. All outputs are undefined afterwards.
    EmitVertex,        "emit_vertex",      Write,      Other;
    EndPrimitive,      "end_primitive",    Write,      Other;

    /// Whether this is the first active lane of its wave. Guarded, helper lanes take no part in a wave operation.
    WaveElect,         "wave_elect",       Convergent, Other;
    /// `condition`.
    WaveAny,           "wave_any",         Convergent, Other;
    WaveAll,           "wave_all",         Convergent, Other;
    /// `condition`. Four integers with one bit for each lane.
    WaveBallot,        "wave_ballot",      Convergent, Other;
    /// `value`.
    WaveAllEqual,      "wave_all_equal",   Convergent, Other;
    WaveReadFirst,     "wave_read_first",  Convergent, Other;
    WaveMatch,         "wave_match",       Convergent, Other;
    /// `value, lane`.
    WaveReadLane,      "wave_read_lane",   Convergent, Other;
    /// `value`. `imm` is a [`Combine`](crate::Combine).
    WaveReduce,        "wave_reduce",      Convergent, Other;
    /// `value`. Combines the values of the lanes below this one.
    WavePrefix,        "wave_prefix",      Convergent, Other;
    /// `value, partition`. The same among the lanes of a ballot.
    WaveMultiPrefix,   "wave_multi_prefix", Convergent, Other;
    /// `value, lane`.
    QuadReadLane,      "quad_read_lane",   Convergent, Other;
    /// `value`. `imm` is 0 across x, 1 across y and 2 across the diagonal.
    QuadSwap,          "quad_swap",        Convergent, Other;

    /// `[value]`. Shows a value of the source, and may hand it on: see [`Watch`](crate::Watch). No writer takes it.
    Probe,             "probe",            Write,      Other;

    /// `vertices, primitives`.
    SetMeshCounts,     "set_mesh_counts",  Write,      Other;
    /// `primitive, vertex indices`.
    StoreIndices,      "store_indices",    Write,      Other;
    /// `group counts`. Hands the payload object to the mesh shaders. A `Return` follows.
    DispatchMesh,      "dispatch_mesh",    Write,      Other;
    /// `handle, flags, mask, origin, nearest, direction, farthest`. `imm` is the query object.
    RayStart,          "ray_start",        Write,      Other;
    RayProceed,        "ray_proceed",      Write,      Other;
    RayAbort,          "ray_abort",        Write,      Other;
    /// `[distance]`. Commits the candidate: a triangle, or a procedural hit at that distance.
    RayCommit,         "ray_commit",       Write,      Other;
    /// `property, committed, column`, all constants: see [`RayProperty`](crate::RayProperty). `imm` is the query.
    RayRead,           "ray_read",         Mutable,    Other;
}

impl Op {
    /// Whether [`eval::lane`](crate::eval::lane) computes each lane from the same lane of the operands.
    #[inline]
    pub const fn is_lanewise(self) -> bool {
        !matches!(self.shape(), Shape::Reduction(_) | Shape::Resource | Shape::Other) || matches!(self, Self::Select)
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
    pub fn is_wave(self) -> bool {
        (Self::WaveElect..=Self::WaveMultiPrefix).contains(&self)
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
