//! The operands of instructions, by name.
//!
//! A view is a plain struct that the compiler takes apart again, so it costs nothing:
//!
//! ```
//! use dxshift_ir::{Inst, Op, Type, Value, view::Select};
//!
//! let inst = Inst::new(Op::Select, Type::F32, [Value(1), Value(2), Value(3)]);
//! let Select { condition, if_false, .. } = inst.as_select();
//! assert_eq!((condition, if_false), (Value(1), Value(3)));
//! ```
//!
//! The table of operations says which view an operation has, and debug builds check that. An
//! operand whose rules include `Absent` may be [`Value::NONE`]. A view of more than four operands
//! is a method of the [`Function`], which holds such lists.

use crate::{Function, Inst, Op, Shape, Value};

/// What the verifier demands of the type of an operand or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    /// The operand is left out.
    Absent,
    /// There is no result.
    Void,
    Bool,
    Uint,
    Uint2,
    Uint3,
    Uint4,
    ConstantBool,
    ConstantUint,
    Float,
    Float2,
    Float3,
    Handle,
    /// Any scalar or vector of numbers or booleans.
    Data,
    /// Any scalar number.
    Word,
    /// The type of the result.
    Result,
    /// The type of the first operand.
    Same,
    /// The same, which must be floats.
    SameFloats,
    /// Another type with as many bits as the first operand.
    SameWidth,
    /// A boolean for each lane of the result.
    Conditions,
    /// One boolean, or one for each lane of the first operand.
    Bools,
    /// The type of the instruction's varying, parameter or ray property.
    Varying,
    Parameter,
    RayProperty,
    /// The type of an element of the instruction's object.
    Element,
    /// Four lanes of 32 bits.
    Row,
    /// What a store or an atomic writes. A load has none.
    Written,
    /// It is there exactly if the atomic compares.
    Comparand,
    /// These have the lanes that the kind of texture needs, and are there if the operation takes
    /// them.
    Coordinate,
    Sampler,
    Level,
    Offset,
    Gradient,
    Texel,
    Size,
    /// Nothing, or the float that a cut hands on.
    Probed,
}

/// The name of one operand, and the rules of which it must meet one.
pub(crate) type Operand = (&'static str, &'static [Rule]);

macro_rules! views {
    ($(
        $(#[$doc:meta])*
        $view:ident, $owner:ident::$method:ident {
            $($(#[$field_doc:meta])* $field:ident: $($rule:ident)|+,)*
        }
    )*) => {
        /// The view that an operation has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Form {
            /// It has no operands.
            Nothing,
            /// It has one for each lane, or for each result of its construct.
            List,
            $($view,)*
        }

        impl Form {
            pub(crate) fn operands(self) -> &'static [Operand] {
                match self {
                    Self::Nothing | Self::List => &[],
                    $(Self::$view => &[$((stringify!($field), &[$(Rule::$rule),+]),)*],)*
                }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct $view {
                $($(#[$field_doc])* pub $field: Value,)*
            }

            impl $view {
                const COUNT: usize = [$(stringify!($field)),*].len();

                /// Names a list of operands, such as a [`Pass`](crate::Pass) is given.
                #[inline]
                pub fn from_list(operands: &[Value]) -> Self {
                    let [$($field),*] = crate::padded(operands);
                    Self { $($field),* }
                }

                /// The operands in the order in which an instruction holds them.
                #[inline]
                pub fn to_list(&self) -> [Value; Self::COUNT] {
                    [$(self.$field),*]
                }
            }

            view_method!($owner, $method, $view);
        )*
    };
}

macro_rules! view_method {
    (Inst, $method:ident, $view:ident) => {
        impl Inst {
            #[doc = concat!("Its operands as a [`", stringify!($view), "`].")]
            #[inline]
            pub fn $method(&self) -> $view {
                debug_assert!(self.op.has_form(Form::$view), "{:?}", self.op);
                $view::from_list(&self.args)
            }
        }
    };
    (Function, $method:ident, $view:ident) => {
        impl Function {
            #[doc = concat!("The operands of an instruction as a [`", stringify!($view), "`].")]
            #[inline]
            pub fn $method(&self, inst: &Inst) -> $view {
                debug_assert!(inst.op.has_form(Form::$view), "{:?}", inst.op);
                $view::from_list(self.operands(inst))
            }
        }
    };
}

views! {
    /// Any operation on one value.
    Unary, Inst::as_unary {
        /// The value.
        operand: Data,
    }
    /// Arithmetic, a comparison or a reduction on two values.
    Binary, Inst::as_binary {
        /// The first.
        left: Data,
        /// The second.
        right: Same,
    }
    /// `Select`.
    Select, Inst::as_select {
        /// One boolean for each lane.
        condition: Conditions,
        /// The result where it holds.
        if_true: Result,
        /// The result elsewhere.
        if_false: Result,
    }
    /// `If`, `Discard`, `WaveAny`, `WaveAll` and `WaveBallot`.
    Conditional, Inst::as_conditional {
        /// One boolean.
        condition: Bool,
    }
    /// `Switch`.
    Switch, Inst::as_switch {
        /// What the literals of the cases are compared with.
        selector: Uint,
    }
    /// `LoadVarying`.
    LoadVarying, Inst::as_load_varying {
        /// The vertex or primitive, if the signature is an array of them.
        vertex: Uint | Absent,
    }
    /// `StoreVarying`.
    StoreVarying, Inst::as_store_varying {
        /// Some or all lanes of the varying.
        value: Written,
        /// The vertex or primitive of a mesh.
        vertex: Uint | Absent,
    }
    /// `AtSample`.
    AtSample, Inst::as_at_sample {
        /// The number of the sample.
        sample: Uint,
    }
    /// `AtOffset`.
    AtOffset, Inst::as_at_offset {
        /// Two signed integers, in sixteenths of a pixel.
        offset: Uint2,
    }
    /// `SpecConstant`.
    SpecConstant, Inst::as_spec_constant {
        /// Its value while the application sets none.
        default: Result,
    }
    /// `Load`, `Store` and `Atomic`.
    ObjectAccess, Inst::as_object_access {
        /// The element.
        index: Uint,
        /// What a store or an atomic writes.
        value: Written,
        /// What the element must hold for an atomic to exchange it.
        comparand: Comparand,
    }
    /// `Handle`.
    Handle, Inst::as_handle {
        /// The element of an array of resources, counted from its first register.
        index: Uint | Absent,
    }
    /// `BufferWords`, the counters, `TextureLevels` and `TextureSamples`.
    OnResource, Inst::as_on_resource {
        /// The resource.
        handle: Handle,
    }
    /// `LoadRow`.
    LoadRow, Inst::as_load_row {
        /// The constant buffer.
        handle: Handle,
        /// The number of the row.
        row: Uint,
    }
    /// `LoadBuffer`, `StoreBuffer` and `AtomicBuffer`.
    BufferAccess, Function::as_buffer_access {
        /// The raw or structured buffer.
        handle: Handle,
        /// The element of a structured buffer.
        element: Uint | Absent,
        /// The byte within the element, or within a raw buffer.
        offset: Uint,
        /// What a store or an atomic writes.
        value: Written,
        /// What the word must hold for an atomic to exchange it.
        comparand: Comparand,
    }
    /// `LoadWord`, `StoreWord` and `AtomicWord`.
    WordAccess, Inst::as_word_access {
        /// The raw or structured buffer.
        handle: Handle,
        /// The position, in words of the accessed type.
        index: Uint,
        /// What a store or an atomic writes.
        value: Written,
        /// What the word must hold for an atomic to exchange it.
        comparand: Comparand,
    }
    /// `Sample`, `SampleLevel`, `SampleGradient`, `Gather`, `QueryLevel` and `Fetch`.
    TextureOperands, Function::as_texture {
        /// The texture's handle.
        texture: Handle,
        /// The position, followed by the layer.
        coordinate: Coordinate,
        /// The sampler's handle. A `Fetch` has none.
        sampler: Sampler,
        /// The level of detail, bias or sample number.
        level: Level,
        /// The value that texels are compared with.
        reference: Float | Absent,
        /// Whole texels added to the position.
        offset: Offset | Absent,
        /// The lowest level of detail that may be used.
        clamp: Float | Absent,
        /// The position's derivative along x.
        gradient_x: Gradient,
        /// The position's derivative along y.
        gradient_y: Gradient,
    }
    /// `StoreTexel`.
    StoreTexel, Inst::as_store_texel {
        /// The texture or typed buffer.
        handle: Handle,
        /// The position, followed by the layer.
        coordinate: Coordinate,
        /// The texel.
        value: Written,
        /// The sample of a multisampled texture.
        sample: Uint | Absent,
    }
    /// `AtomicTexel`.
    AtomicTexel, Inst::as_atomic_texel {
        /// The texture or typed buffer.
        handle: Handle,
        /// The position, followed by the layer.
        coordinate: Coordinate,
        /// What is combined with the texel.
        value: Written,
        /// What the texel must hold to be exchanged.
        comparand: Comparand,
    }
    /// `TextureSize`.
    TextureSize, Inst::as_texture_size {
        /// The texture or typed buffer.
        handle: Handle,
        /// The mip level, if it has any.
        level: Uint | Absent,
    }
    /// `SamplePosition`.
    SamplePosition, Inst::as_sample_position {
        /// The texture; absent for the render target.
        handle: Handle | Absent,
        /// The number of the sample.
        sample: Uint,
    }
    /// `WaveReadLane` and `QuadReadLane`.
    ReadLane, Inst::as_read_lane {
        /// What each lane offers.
        value: Data,
        /// The lane of the wave or quad to read.
        lane: Uint,
    }
    /// `WaveMultiPrefix`.
    MultiPrefix, Inst::as_multi_prefix {
        /// What each lane adds.
        value: Data,
        /// The ballot of the lanes that belong together.
        partition: Uint4,
    }
    /// `Probe`.
    Probe, Inst::as_probe {
        /// What is shown; absent if the probe only marks a place.
        value: Data | Absent,
    }
    /// `SetMeshCounts`.
    MeshCounts, Inst::as_mesh_counts {
        /// The number of vertices.
        vertices: Uint,
        /// The number of primitives.
        primitives: Uint,
    }
    /// `StoreIndices`.
    StoreIndices, Inst::as_store_indices {
        /// The number of the primitive.
        primitive: Uint,
        /// The number of each of its vertices.
        indices: Uint | Uint2 | Uint3,
    }
    /// `DispatchMesh`.
    DispatchMesh, Inst::as_dispatch_mesh {
        /// The groups along each axis.
        counts: Uint3,
    }
    /// `RayStart`.
    RayStart, Function::as_ray_start {
        /// The acceleration structure.
        handle: Handle,
        /// `RAY_FLAG` bits.
        flags: Uint,
        /// An instance is hit only if its own mask shares a bit with this.
        mask: Uint,
        /// Where the ray starts.
        origin: Float3,
        /// The least distance of a hit.
        nearest: Float,
        /// Where the ray goes.
        direction: Float3,
        /// The greatest distance of a hit.
        farthest: Float,
    }
    /// `RayCommit`.
    RayCommit, Inst::as_ray_commit {
        /// The distance of a procedural hit; absent for a triangle.
        distance: Float | Absent,
    }
    /// `RayRead`. All three are constants.
    RayRead, Inst::as_ray_read {
        /// The code of a [`RayProperty`](crate::RayProperty).
        property: ConstantUint,
        /// Whether it is read of the committed hit, and not of the candidate.
        committed: ConstantBool,
        /// The column of a matrix.
        column: ConstantUint,
    }
}

impl Op {
    fn has_form(self, form: Form) -> bool {
        match (self.signature(), self.shape().operand_count()) {
            (Some((own, _)), _) => own == form,
            (None, Some(1)) => form == Form::Unary,
            (None, Some(2)) => form == Form::Binary,
            (None, _) => false,
        }
    }
}

impl Shape {
    /// The number of operands, if the shape tells it.
    pub const fn operand_count(self) -> Option<usize> {
        match self {
            Self::Float(count)
            | Self::Integer(count)
            | Self::Logic(count)
            | Self::FloatTest(count)
            | Self::Reduction(count) => Some(count as usize),
            Self::IntegerTest => Some(2),
            Self::Conversion => Some(1),
            Self::Resource | Self::Other => None,
        }
    }
}

impl Inst {
    /// The operands of arithmetic, for code that treats any number of them alike, or names them
    /// itself. Those past the operation's own are absent, or repeat one.
    #[inline]
    pub fn arithmetic_operands(&self) -> [Value; 4] {
        debug_assert!(self.op.effect() == crate::Effect::Pure, "{:?}", self.op);
        debug_assert!(self.op != Op::Const);
        self.args
    }
}

impl Function {
    /// The handle of an operation that [accesses a resource](Op::accesses_resource).
    #[inline]
    pub fn handle_of(&self, access: &Inst) -> Value {
        debug_assert!(access.op.accesses_resource(), "{:?}", access.op);
        self.operands(access)[0]
    }

    /// The position among the module's resources of the one that an operation accesses.
    #[inline]
    pub fn resource_of(&self, access: &Inst) -> usize {
        self[self.handle_of(access)].resource()
    }
}

impl TextureOperands {
    /// The position's derivatives along x and y.
    #[inline]
    pub fn gradients(&self) -> [Value; 2] {
        [self.gradient_x, self.gradient_y]
    }

    /// Sets both derivatives.
    #[inline]
    pub fn set_gradients(&mut self, [along_x, along_y]: [Value; 2]) {
        self.gradient_x = along_x;
        self.gradient_y = along_y;
    }
}
