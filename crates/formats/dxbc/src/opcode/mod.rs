//! The table of opcodes, from which decoding, listing and lifting are derived.

mod families;

use dxshift_interface::Model;
use dxshift_ir::{Op, Scalar};

/// What an operand holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// 32-bit floats.
    Float,
    /// Signed integers.
    Int,
    /// Unsigned integers.
    Uint,
    /// Bits, such as the result of a comparison.
    Mask,
    /// Bits that are passed on as they are.
    Any,
    /// Doubles, each in two lanes.
    Double,
    /// No value: a resource, label, stream or declared register.
    Object,
}

impl Kind {
    pub(crate) fn scalar(self) -> Scalar {
        match self {
            Self::Float => Scalar::F32,
            Self::Double => Scalar::F64,
            _ => Scalar::I32,
        }
    }
}

struct Row {
    destinations: u8,
    operands: &'static [Kind],
    operation: Option<Op>,
    is_declaration: bool,
    since: Model,
}

impl Row {
    const EMPTY: Self = Self {
        destinations: 0,
        operands: &[],
        operation: None,
        is_declaration: false,
        since: Model::new(4, 0),
    };
}

macro_rules! opcodes {
    ($(since $major:literal, $minor:literal {
        $($opcode:ident = $code:literal, $name:literal,
          [$($destination:ident),*], [$($source:ident),*] $(=> $op:ident)?;)*
    })*) => {
        dxshift_interface::coded_enum! {
            /// An instruction or declaration. The order serves only as that of a key.
            #[derive(PartialOrd, Ord)]
            pub enum Opcode { $($($opcode = $code, $name;)*)* }
        }

        static ROWS: [Row; 256] = {
            let mut rows = [Row::EMPTY; 256];
            $($(
                rows[$code].destinations = <[Kind]>::len(&[$(Kind::$destination),*]) as u8;
                rows[$code].operands = &[$(Kind::$destination,)* $(Kind::$source,)*];
                $(rows[$code].operation = Some(Op::$op);)?
                rows[$code].is_declaration = matches!($name.as_bytes(), [b'd', b'c', b'l', ..]);
                rows[$code].since = Model::new($major, $minor);
            )*)*
            rows[Opcode::CustomData as usize].is_declaration = true;
            rows
        };
    };
}

opcodes! {
  // name                    code  listing                 destinations     sources => in the IR
  since 4, 0 {
    Add                    = 0x00, "add",                  [Float],         [Float, Float] => FAdd;
    And                    = 0x01, "and",                  [Mask],          [Mask, Mask] => And;
    Break                  = 0x02, "break",                [],              [];
    BreakC                 = 0x03, "breakc",               [],              [Any];
    Call                   = 0x04, "call",                 [],              [Object];
    CallC                  = 0x05, "callc",                [],              [Any, Object];
    Case                   = 0x06, "case",                 [],              [Int];
    Continue               = 0x07, "continue",             [],              [];
    ContinueC              = 0x08, "continuec",            [],              [Any];
    Cut                    = 0x09, "cut",                  [],              [];
    Default                = 0x0a, "default",              [],              [];
    DerivRtx               = 0x0b, "deriv_rtx",            [Float],         [Float];
    DerivRty               = 0x0c, "deriv_rty",            [Float],         [Float];
    Discard                = 0x0d, "discard",              [],              [Any];
    Div                    = 0x0e, "div",                  [Float],         [Float, Float] => FDiv;
    Dp2                    = 0x0f, "dp2",                  [Float],         [Float, Float];
    Dp3                    = 0x10, "dp3",                  [Float],         [Float, Float];
    Dp4                    = 0x11, "dp4",                  [Float],         [Float, Float];
    Else                   = 0x12, "else",                 [],              [];
    Emit                   = 0x13, "emit",                 [],              [];
    EmitThenCut            = 0x14, "emit_then_cut",        [],              [];
    EndIf                  = 0x15, "endif",                [],              [];
    EndLoop                = 0x16, "endloop",              [],              [];
    EndSwitch              = 0x17, "endswitch",            [],              [];
    Eq                     = 0x18, "eq",                   [Mask],          [Float, Float] => FEq;
    Exp                    = 0x19, "exp",                  [Float],         [Float] => Exp2;
    Frc                    = 0x1a, "frc",                  [Float],         [Float] => Fract;
    FtoI                   = 0x1b, "ftoi",                 [Int],           [Float] => FloatToSint;
    FtoU                   = 0x1c, "ftou",                 [Uint],          [Float] => FloatToUint;
    Ge                     = 0x1d, "ge",                   [Mask],          [Float, Float] => FGe;
    IAdd                   = 0x1e, "iadd",                 [Int],           [Int, Int] => IAdd;
    If                     = 0x1f, "if",                   [],              [Any];
    IEq                    = 0x20, "ieq",                  [Mask],          [Int, Int] => IEq;
    IGe                    = 0x21, "ige",                  [Mask],          [Int, Int] => SGe;
    ILt                    = 0x22, "ilt",                  [Mask],          [Int, Int] => SLt;
    IMad                   = 0x23, "imad",                 [Int],           [Int, Int, Int] => IMad;
    IMax                   = 0x24, "imax",                 [Int],           [Int, Int] => SMax;
    IMin                   = 0x25, "imin",                 [Int],           [Int, Int] => SMin;
    IMul                   = 0x26, "imul",                 [Int, Int],      [Int, Int];
    INe                    = 0x27, "ine",                  [Mask],          [Int, Int] => INe;
    INeg                   = 0x28, "ineg",                 [Int],           [Int] => INeg;
    IShl                   = 0x29, "ishl",                 [Int],           [Int, Int] => Shl;
    IShr                   = 0x2a, "ishr",                 [Int],           [Int, Int] => SShr;
    ItoF                   = 0x2b, "itof",                 [Float],         [Int] => SintToFloat;
    Label                  = 0x2c, "label",                [],              [Object];
    Ld                     = 0x2d, "ld",                   [Any],           [Int, Object];
    LdMs                   = 0x2e, "ldms",                 [Any],           [Int, Object, Int];
    Log                    = 0x2f, "log",                  [Float],         [Float] => Log2;
    Loop                   = 0x30, "loop",                 [],              [];
    Lt                     = 0x31, "lt",                   [Mask],          [Float, Float] => FLt;
    Mad                    = 0x32, "mad",                  [Float], [Float, Float, Float] => FMad;
    Min                    = 0x33, "min",                  [Float],         [Float, Float] => FMin;
    Max                    = 0x34, "max",                  [Float],         [Float, Float] => FMax;
    CustomData             = 0x35, "customdata",           [],              [];
    Mov                    = 0x36, "mov",                  [Any],           [Any];
    MovC                   = 0x37, "movc",                 [Any],           [Any, Any, Any];
    Mul                    = 0x38, "mul",                  [Float],         [Float, Float] => FMul;
    Ne                     = 0x39, "ne",                   [Mask],          [Float, Float] => FNe;
    Nop                    = 0x3a, "nop",                  [],              [];
    Not                    = 0x3b, "not",                  [Mask],          [Mask] => Not;
    Or                     = 0x3c, "or",                   [Mask],          [Mask, Mask] => Or;
    ResInfo                = 0x3d, "resinfo",              [Any],           [Int, Object];
    Ret                    = 0x3e, "ret",                  [],              [];
    RetC                   = 0x3f, "retc",                 [],              [Any];
    RoundNe                = 0x40, "round_ne",             [Float],         [Float] => RoundEven;
    RoundNi                = 0x41, "round_ni",             [Float],         [Float] => Floor;
    RoundPi                = 0x42, "round_pi",             [Float],         [Float] => Ceil;
    RoundZ                 = 0x43, "round_z",              [Float],         [Float] => Trunc;
    Rsq                    = 0x44, "rsq",                  [Float],         [Float] => InverseSqrt;
    Sample                 = 0x45, "sample",               [Float],         [Float, Object, Object];
    SampleC                = 0x46, "sample_c",             [Float], [Float, Object, Object, Float];
    SampleCLz              = 0x47, "sample_c_lz",          [Float], [Float, Object, Object, Float];
    SampleL                = 0x48, "sample_l",             [Float], [Float, Object, Object, Float];
    SampleD                = 0x49, "sample_d",
                             [Float], [Float, Object, Object, Float, Float];
    SampleB                = 0x4a, "sample_b",             [Float], [Float, Object, Object, Float];
    Sqrt                   = 0x4b, "sqrt",                 [Float],         [Float] => Sqrt;
    Switch                 = 0x4c, "switch",               [],              [Int];
    SinCos                 = 0x4d, "sincos",               [Float, Float],  [Float];
    UDiv                   = 0x4e, "udiv",                 [Uint, Uint],    [Uint, Uint];
    ULt                    = 0x4f, "ult",                  [Mask],          [Uint, Uint] => ULt;
    UGe                    = 0x50, "uge",                  [Mask],          [Uint, Uint] => UGe;
    UMul                   = 0x51, "umul",                 [Uint, Uint],    [Uint, Uint];
    UMad                   = 0x52, "umad",                 [Uint], [Uint, Uint, Uint] => IMad;
    UMax                   = 0x53, "umax",                 [Uint],          [Uint, Uint] => UMax;
    UMin                   = 0x54, "umin",                 [Uint],          [Uint, Uint] => UMin;
    UShr                   = 0x55, "ushr",                 [Uint],          [Uint, Uint] => UShr;
    UtoF                   = 0x56, "utof",                 [Float],         [Uint] => UintToFloat;
    Xor                    = 0x57, "xor",                  [Mask],          [Mask, Mask] => Xor;
    DclResource            = 0x58, "dcl_resource",         [],              [Object];
    DclConstantBuffer      = 0x59, "dcl_constantbuffer",   [],              [Object];
    DclSampler             = 0x5a, "dcl_sampler",          [],              [Object];
    DclIndexRange          = 0x5b, "dcl_indexrange",       [],              [Object];
    DclOutputTopology      = 0x5c, "dcl_outputtopology",   [],              [];
    DclInputPrimitive      = 0x5d, "dcl_inputprimitive",   [],              [];
    DclMaxOut              = 0x5e, "dcl_maxout",           [],              [];
    DclInput               = 0x5f, "dcl_input",            [],              [Object];
    DclInputSgv            = 0x60, "dcl_input_sgv",        [],              [Object];
    DclInputSiv            = 0x61, "dcl_input_siv",        [],              [Object];
    DclInputPs             = 0x62, "dcl_input_ps",         [],              [Object];
    DclInputPsSgv          = 0x63, "dcl_input_ps_sgv",     [],              [Object];
    DclInputPsSiv          = 0x64, "dcl_input_ps_siv",     [],              [Object];
    DclOutput              = 0x65, "dcl_output",           [],              [Object];
    DclOutputSgv           = 0x66, "dcl_output_sgv",       [],              [Object];
    DclOutputSiv           = 0x67, "dcl_output_siv",       [],              [Object];
    DclTemps               = 0x68, "dcl_temps",            [],              [];
    DclIndexableTemp       = 0x69, "dcl_indexableTemp",    [],              [];
    DclGlobalFlags         = 0x6a, "dcl_globalFlags",      [],              [];
  }
  since 4, 1 {
    Lod                    = 0x6c, "lod",                  [Float],         [Float, Object, Object];
    Gather4                = 0x6d, "gather4",              [Any],           [Float, Object, Object];
    SamplePos              = 0x6e, "samplepos",            [Float],         [Object, Int];
    SampleInfo             = 0x6f, "sampleinfo",           [Any],           [Object];
  }
  since 5, 0 {
    HsDecls                = 0x71, "hs_decls",             [],              [];
    HsControlPointPhase    = 0x72, "hs_control_point_phase", [],              [];
    HsForkPhase            = 0x73, "hs_fork_phase",        [],              [];
    HsJoinPhase            = 0x74, "hs_join_phase",        [],              [];
    EmitStream             = 0x75, "emit_stream",          [],              [Object];
    CutStream              = 0x76, "cut_stream",           [],              [Object];
    EmitThenCutStream      = 0x77, "emit_then_cut_stream", [],              [Object];
    InterfaceCall          = 0x78, "fcall",                [],              [Object];
    BufInfo                = 0x79, "bufinfo",              [Uint],          [Object];
    DerivRtxCoarse         = 0x7a, "deriv_rtx_coarse",     [Float],         [Float];
    DerivRtxFine           = 0x7b, "deriv_rtx_fine",       [Float],         [Float];
    DerivRtyCoarse         = 0x7c, "deriv_rty_coarse",     [Float],         [Float];
    DerivRtyFine           = 0x7d, "deriv_rty_fine",       [Float],         [Float];
    Gather4C               = 0x7e, "gather4_c",            [Float], [Float, Object, Object, Float];
    Gather4Po              = 0x7f, "gather4_po",           [Any], [Float, Int, Object, Object];
    Gather4PoC             = 0x80, "gather4_po_c",
                             [Float], [Float, Int, Object, Object, Float];
    Rcp                    = 0x81, "rcp",                  [Float],         [Float] => Reciprocal;
    F32toF16               = 0x82, "f32tof16",             [Uint],          [Float] => PackHalf;
    F16toF32               = 0x83, "f16tof32",             [Float],         [Uint] => UnpackHalf;
    UAddC                  = 0x84, "uaddc",                [Uint, Uint],    [Uint, Uint];
    USubB                  = 0x85, "usubb",                [Uint, Uint],    [Uint, Uint];
    CountBits              = 0x86, "countbits",            [Uint],          [Uint] => CountBits;
    FirstBitHi             = 0x87, "firstbit_hi",          [Uint],          [Uint] => LeadingBit;
    FirstBitLo             = 0x88, "firstbit_lo",          [Uint],          [Uint] => LowestBit;
    FirstBitShi            = 0x89, "firstbit_shi",         [Uint], [Int] => LeadingSignedBit;
    UBfe                   = 0x8a, "ubfe",
                             [Uint], [Uint, Uint, Uint] => UExtractBits;
    IBfe                   = 0x8b, "ibfe",                 [Int], [Int, Int, Int] => SExtractBits;
    Bfi                    = 0x8c, "bfi",
                             [Uint], [Uint, Uint, Uint, Uint] => InsertBits;
    BfRev                  = 0x8d, "bfrev",                [Uint],          [Uint] => ReverseBits;
    SwapC                  = 0x8e, "swapc",                [Any, Any],      [Any, Any, Any];
    DclStream              = 0x8f, "dcl_stream",           [],              [Object];
    DclFunctionBody        = 0x90, "dcl_function_body",    [],              [];
    DclFunctionTable       = 0x91, "dcl_function_table",   [],              [];
    DclInterface           = 0x92, "dcl_interface",        [],              [];
    DclInputControlPointCount = 0x93, "dcl_input_control_point_count", [],              [];
    DclOutputControlPointCount = 0x94, "dcl_output_control_point_count", [],              [];
    DclTessDomain          = 0x95, "dcl_tessellator_domain", [],              [];
    DclTessPartitioning    = 0x96, "dcl_tessellator_partitioning", [],              [];
    DclTessOutputPrimitive = 0x97, "dcl_tessellator_output_primitive", [],              [];
    DclMaxTessFactor       = 0x98, "dcl_hs_max_tessfactor", [],              [];
    DclForkInstanceCount   = 0x99, "dcl_hs_fork_phase_instance_count", [],              [];
    DclJoinInstanceCount   = 0x9a, "dcl_hs_join_phase_instance_count", [],              [];
    DclThreadGroup         = 0x9b, "dcl_thread_group",     [],              [];
    DclUavTyped            = 0x9c, "dcl_uav_typed",        [],              [Object];
    DclUavRaw              = 0x9d, "dcl_uav_raw",          [],              [Object];
    DclUavStructured       = 0x9e, "dcl_uav_structured",   [],              [Object];
    DclTgsmRaw             = 0x9f, "dcl_tgsm_raw",         [],              [Object];
    DclTgsmStructured      = 0xa0, "dcl_tgsm_structured",  [],              [Object];
    DclResourceRaw         = 0xa1, "dcl_resource_raw",     [],              [Object];
    DclResourceStructured  = 0xa2, "dcl_resource_structured", [],              [Object];
    LdUavTyped             = 0xa3, "ld_uav_typed",         [Any],           [Int, Object];
    StoreUavTyped          = 0xa4, "store_uav_typed",      [Object],        [Any, Any];
    LdRaw                  = 0xa5, "ld_raw",               [Any],           [Int, Object];
    StoreRaw               = 0xa6, "store_raw",            [Object],        [Any, Any];
    LdStructured           = 0xa7, "ld_structured",        [Any],           [Int, Int, Object];
    StoreStructured        = 0xa8, "store_structured",     [Object],        [Any, Any, Any];
    AtomicAnd              = 0xa9, "atomic_and",           [Object],        [Int, Mask];
    AtomicOr               = 0xaa, "atomic_or",            [Object],        [Int, Mask];
    AtomicXor              = 0xab, "atomic_xor",           [Object],        [Int, Mask];
    AtomicCmpStore         = 0xac, "atomic_cmp_store",     [Object],        [Int, Int, Int];
    AtomicIAdd             = 0xad, "atomic_iadd",          [Object],        [Int, Int];
    AtomicIMax             = 0xae, "atomic_imax",          [Object],        [Int, Int];
    AtomicIMin             = 0xaf, "atomic_imin",          [Object],        [Int, Int];
    AtomicUMax             = 0xb0, "atomic_umax",          [Object],        [Int, Uint];
    AtomicUMin             = 0xb1, "atomic_umin",          [Object],        [Int, Uint];
    ImmAtomicAlloc         = 0xb2, "imm_atomic_alloc",     [Uint, Object],  [];
    ImmAtomicConsume       = 0xb3, "imm_atomic_consume",   [Uint, Object],  [];
    ImmAtomicIAdd          = 0xb4, "imm_atomic_iadd",      [Int, Object],   [Int, Int];
    ImmAtomicAnd           = 0xb5, "imm_atomic_and",       [Mask, Object],  [Int, Mask];
    ImmAtomicOr            = 0xb6, "imm_atomic_or",        [Mask, Object],  [Int, Mask];
    ImmAtomicXor           = 0xb7, "imm_atomic_xor",       [Mask, Object],  [Int, Mask];
    ImmAtomicExch          = 0xb8, "imm_atomic_exch",      [Int, Object],   [Int, Int];
    ImmAtomicCmpExch       = 0xb9, "imm_atomic_cmp_exch",  [Int, Object],   [Int, Int, Int];
    ImmAtomicIMax          = 0xba, "imm_atomic_imax",      [Int, Object],   [Int, Int];
    ImmAtomicIMin          = 0xbb, "imm_atomic_imin",      [Int, Object],   [Int, Int];
    ImmAtomicUMax          = 0xbc, "imm_atomic_umax",      [Uint, Object],  [Int, Uint];
    ImmAtomicUMin          = 0xbd, "imm_atomic_umin",      [Uint, Object],  [Int, Uint];
    Sync                   = 0xbe, "sync",                 [],              [];
    DAdd                   = 0xbf, "dadd",                 [Double], [Double, Double] => FAdd;
    DMax                   = 0xc0, "dmax",                 [Double], [Double, Double] => FMax;
    DMin                   = 0xc1, "dmin",                 [Double], [Double, Double] => FMin;
    DMul                   = 0xc2, "dmul",                 [Double], [Double, Double] => FMul;
    DEq                    = 0xc3, "deq",                  [Mask],          [Double, Double] => FEq;
    DGe                    = 0xc4, "dge",                  [Mask],          [Double, Double] => FGe;
    DLt                    = 0xc5, "dlt",                  [Mask],          [Double, Double] => FLt;
    DNe                    = 0xc6, "dne",                  [Mask],          [Double, Double] => FNe;
    DMov                   = 0xc7, "dmov",                 [Double],        [Double];
    DMovC                  = 0xc8, "dmovc",                [Double],        [Any, Double, Double];
    DtoF                   = 0xc9, "dtof",                 [Float],         [Double] => FloatResize;
    FtoD                   = 0xca, "ftod",                 [Double],        [Float] => FloatResize;
    EvalSnapped            = 0xcb, "eval_snapped",         [Float],         [Float, Int];
    EvalSampleIndex        = 0xcc, "eval_sample_index",    [Float],         [Float, Int];
    EvalCentroid           = 0xcd, "eval_centroid",        [Float],         [Float];
    DclGsInstances         = 0xce, "dcl_gsinstances",      [],              [];
    Abort                  = 0xcf, "abort",                [],              [];
    DebugBreak             = 0xd0, "debug_break",          [],              [];
    DDiv                   = 0xd2, "ddiv",                 [Double], [Double, Double] => FDiv;
    DFma                   = 0xd3, "dfma",
                             [Double], [Double, Double, Double] => Fma;
    DRcp                   = 0xd4, "drcp",                 [Double],        [Double] => Reciprocal;
    Msad                   = 0xd5, "msad",                 [Uint], [Uint, Uint, Uint] => Msad;
    DtoI                   = 0xd6, "dtoi",                 [Int],           [Double] => FloatToSint;
    DtoU                   = 0xd7, "dtou",                 [Uint],          [Double] => FloatToUint;
    ItoD                   = 0xd8, "itod",                 [Double],        [Int] => SintToFloat;
    UtoD                   = 0xd9, "utod",                 [Double],        [Uint] => UintToFloat;
    Gather4Feedback        = 0xdb, "gather4_s",            [Any, Uint],     [Float, Object, Object];
    Gather4CFeedback       = 0xdc, "gather4_c_s",
                             [Float, Uint], [Float, Object, Object, Float];
    Gather4PoFeedback      = 0xdd, "gather4_po_s",
                             [Any, Uint], [Float, Int, Object, Object];
    Gather4PoCFeedback     = 0xde, "gather4_po_c_s",
                             [Float, Uint], [Float, Int, Object, Object, Float];
    LdFeedback             = 0xdf, "ld_s",                 [Any, Uint],     [Int, Object];
    LdMsFeedback           = 0xe0, "ldms_s",               [Any, Uint],     [Int, Object, Int];
    LdUavTypedFeedback     = 0xe1, "ld_uav_typed_s",       [Any, Uint],     [Int, Object];
    LdRawFeedback          = 0xe2, "ld_raw_s",             [Any, Uint],     [Int, Object];
    LdStructuredFeedback   = 0xe3, "ld_structured_s",      [Any, Uint],     [Int, Int, Object];
    SampleLFeedback        = 0xe4, "sample_l_s",
                             [Float, Uint], [Float, Object, Object, Float];
    SampleCLzFeedback      = 0xe5, "sample_c_lz_s",
                             [Float, Uint], [Float, Object, Object, Float];
    SampleClampFeedback    = 0xe6, "sample_cl_s",
                             [Float, Uint], [Float, Object, Object, Float];
    SampleBClampFeedback   = 0xe7, "sample_b_cl_s",
                             [Float, Uint], [Float, Object, Object, Float, Float];
    SampleDClampFeedback   = 0xe8, "sample_d_cl_s",
                             [Float, Uint], [Float, Object, Object, Float, Float, Float];
    SampleCClampFeedback   = 0xe9, "sample_c_cl_s",
                             [Float, Uint], [Float, Object, Object, Float, Float];
    CheckAccess            = 0xea, "check_access_fully_mapped", [Mask],          [Uint];
  }
}

impl Opcode {
    /// What each operand holds: first the destinations, then the sources.
    #[inline]
    pub fn operands(self) -> &'static [Kind] {
        ROWS[self as usize].operands
    }

    /// How many operands are destinations.
    #[inline]
    pub fn destinations(self) -> usize {
        ROWS[self as usize].destinations.into()
    }

    /// The IR operation that does the same lane by lane, in its guarded form if it has one.
    #[inline]
    pub fn operation(self) -> Option<Op> {
        ROWS[self as usize].operation
    }

    /// Whether it declares something and executes nothing.
    #[inline]
    pub fn is_declaration(self) -> bool {
        ROWS[self as usize].is_declaration
    }

    /// The model that brought it. Some devices of model 4 have a few of the opcodes of model 5.
    #[inline]
    pub fn since(self) -> Model {
        ROWS[self as usize].since
    }
}
