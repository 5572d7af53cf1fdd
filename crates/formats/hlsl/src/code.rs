//! The kinds of errors and warnings, with FXC's number for each.

use dxshift_interface::ErrorKind;

macro_rules! codes {
    ($($(#[$documentation:meta])* $name:ident $number:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Code {
            $($(#[$documentation])* $name,)*
        }

        impl Code {
            /// FXC gives some numbers to more than one kind, and 0 stands for none.
            pub fn number(self) -> u16 {
                match self {
                    $(Self::$name => $number,)*
                }
            }
        }
    };
}

codes! {
    /// It comes of an error that has been reported, and is never shown.
    Follows 0;
    /// The source passes one of dxshift's limits. Nothing is read after that.
    Limit 3531;
    Unsupported 3500;
    /// The effect's version has no place for something.
    Effect 0;

    // The preprocessor
    OpenComment 1001;
    DirectiveSyntax 1500;
    OpenCondition 1502;
    DirectiveDividesByZero 1503;
    UnknownDirective 1504;
    NoIncluder 1505;
    IncludeNotFound 1507;
    StrayDirective 1508;
    DirectiveAfterElse 1513;
    OpenMacroCall 1515;
    MacroArguments 1516;
    DirectiveExpression 1518;
    MacroRedefined 1519;

    // Assembly within an effect
    Assembly 2000;
    AssemblyVersion 2001;

    // Syntax and declarations
    Syntax 3000;
    Redefinition 3003;
    Undeclared 3004;
    WrongKindOfName 3005;
    StorageConflict 3007;
    VolatileGlobal 3008;
    ForbiddenInitializer 3009;
    MemberModifier 3010;
    ExternFunction 3006;
    NotLiteral 3011;
    MissingInitializer 3012;
    DuplicateParameter 3036;
    VoidVariable 3038;
    UnknownTarget 3041;
    LocalSemantic 3043;
    MissingDefault 3044;
    OutputModifier 3046;
    ForbiddenModifier 3047;
    DuplicateUsage 3048;
    ParameterModifier 3062;
    ObjectLiteralInFunction 3064;
    StaticMismatch 3068;
    VoidSemantic 3076;
    CounterConflict 3078;
    RegisterTarget 3089;
    Deprecated 3086;
    StrayPackOffset 3091;
    ConflictingRegisters 3115;
    ConflictingFlags 3116;
    ConflictingAttributes 3524;
    UnknownAttribute 3554;

    // Types
    ElementType 3037;
    TemplateSize 3052;
    DimensionNotLiteral 3058;
    DimensionRange 3059;
    OpenDimension 3072;
    OpenInnerDimension 3073;
    OpenArrayWithoutValue 3074;
    OpenArrayMismatch 3075;
    OrderWithoutMatrix 3077;
    TypeModifier 3085;
    ObjectInStruct 3090;
    BaseType 3094;
    SeveralBases 3095;
    StaticMethod 3099;
    UndefinedMember 3103;
    InterfaceContent 3107;
    MissingImplementation 3108;
    ShapeElement 3122;
    ObjectElement 3124;
    HalfGlobal 3650;
    NestedResource 3683;

    // Expressions
    NoOverload 3013;
    ConstructorCount 3014;
    Conversion 3017;
    NoSuchMember 3018;
    TypeMismatch 3020;
    NotNumeric 3022;
    NarrowDivision 3706;
    NotWritable 3025;
    AmbiguousCall 3067;
    NotInteger 3082;
    NoSuchMethod 3088;
    IndexType 3120;
    NotIndexable 3121;
    SignMismatch 3203;
    Narrowing 3205;
    ConstantUniform 3207;
    NegatedUnsigned 3092;
    UnrolledForOffset 3582;
    Truncation 3206;
    SignedDivision 3556;
    FloatDivisionByZero 4008;
    NegativePower 3571;
    IndexOutOfBounds 3504;
    DoubleRemainder 3684;
    DivisionByZero 4010;
    CastAsTarget 4555;

    // Statements and functions
    ConditionType 3019;
    ValueFromVoid 3079;
    MissingReturnValue 3080;
    Impossible 3500;
    PathWithoutReturn 3507;
    UnwrittenParameter 3508;
    CannotUnroll 3511;
    StrayBreak 3518;
    StrayContinue 3519;
    DuplicateCase 3532;
    FallThrough 3533;
    EndlessLoop 3696;
    ShortLoop 3557;
    UnrolledForGradient 3570;
    VaryingGradient 3595;
    FlattenedEffect 3705;
    ContinueInSwitch 3708;
    Uninitialized 4000;
    UninitializedMemory 4575;

    // The entry point and its signatures
    EntryAttribute 3084;
    NoEntryPoint 3501;
    InputSemantic 3502;
    OutputSemantic 3503;
    GeometryParameter 3514;
    DuplicateInput 3536;
    OverriddenSemantic 3576;
    UnwrittenOutput 3578;
    ThreadGroup 3655;
    PatchParameter 3658;
    PatchType 3659;
    TessellationFactors 3670;
    TessellationTopology 3672;
    PassThroughPatch 3680;
    InvalidSemantic 4502;
    DuplicateOutput 4503;
    UnwrittenColor 4530;
    SemanticLanes 4540;
    UnwrittenPosition 4541;
    SemanticType 4555;
    Signature 4576;
    PartialSystemValue 4580;
    AttributeRange 4589;
    Validation 8000;

    // Resources and registers
    ComputedResourceIndex 3512;
    InvalidBinding 3530;
    ComputedResource 3538;
    PackOffsetPlace 3541;
    RegisterSyntax 3591;
    UnboundedArray 3596;
    AtomicTarget 3669;
    AtomicType 3681;
    EffectSpace 3721;
    SeveralRegisters 4017;
    SharedRegister 4019;
    OverlappingRegisters 4500;
    TooManyConstants 4507;
    RegisterClass 4509;
    TooManySamplers 4510;
    SamplerMismatch 4539;
    TexelOffset 4566;
    SampleOfIntegers 4582;
    CounterDirections 4595;
    PartialTexelStore 4596;
    ElementSize 4599;
    BufferSize 4600;
    NoRegisterLeft 4609;

    // What a profile cannot do
    ForeignShader 3506;
    LegacyIntrinsic 3523;
    BitwiseInProfile 3535;
    EarlyPixelShader 3539;
    AbstractInterface 3544;
    NoClass 3545;
    VaryingInterface 4603;
    UnsignedInProfile 3548;
    LengthInProfile 3548;
    EarlyPixelShaderReplaced 3561;
    AtomicInProfile 3660;
    FeatureInProfile 3664;
    SharedStoreIndex 3668;
    EvaluatedPosition 3673;
    ResourceRace 3694;
    SharedRace 3695;
    DivergentBarrier 4026;
    CannotMap 4532;
    SpecialFloatLiteral 4579;
    SeveralShared 4587;
    SharedLayout 4588;
    EvaluatedNonInput 4590;
}

impl Code {
    pub fn kind(self) -> ErrorKind {
        match self {
            Self::Limit => ErrorKind::Limit,
            Self::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Invalid,
        }
    }
}
