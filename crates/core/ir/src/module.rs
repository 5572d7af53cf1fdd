//! Modules, functions and arrays.

use crate::{Inst, Lane, Op, Scalar, Type, Value, VaryingId, eval};
use dxshift_interface::{Interface, Name, Parameter, Resource, Supplied, Varying};
use std::ops::Index;

/// One entry point with all that it uses. Calls are inlined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Module {
    /// What it shows outside.
    pub interface: Interface,
    /// Its arrays.
    pub objects: Vec<Object>,
    /// Its code; for a hull shader, the code that runs for each control point.
    pub main: Function,
    /// The code of a hull shader that runs once for each patch, after all control points.
    pub patch: Option<Function>,
    /// What 32-bit float arithmetic does with denormals.
    pub denormals: Denormals,
    /// The outputs that are captured into buffers.
    pub captured: Vec<Captured>,
    /// Rows of `b0` that the program sets itself, which a computed row reaches too. Only a target
    /// with Direct3D 9's constant registers gets any.
    pub defined_rows: Vec<(u32, [u32; 4])>,
    /// The parameters that became specialization constants, each with its first id.
    pub specialization: Vec<(Parameter, u32)>,
    /// The values that the application has to provide.
    pub supplied: Vec<Supplied>,
    /// The content of the `RTS0` part that a Direct3D output keeps, or nothing.
    pub root_signature: Vec<u8>,
    /// The interfaces whose classes the application chooses.
    pub linkage: Option<Box<crate::Linkage>>,
    /// What its source's format lets it rely on.
    pub properties: crate::Properties,
}

impl Module {
    /// The main function, then the patch function if there is one.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        std::iter::once(&self.main).chain(&self.patch)
    }

    /// The signature element with this id.
    #[inline]
    pub fn varying(&self, id: VaryingId) -> &Varying {
        &self.interface.signature(id.side())[id.index()]
    }

    /// The type that loading the varying gives.
    #[inline]
    pub fn varying_type(&self, id: VaryingId) -> Type {
        let varying = self.varying(id);
        Scalar::from(varying.component).times(varying.lanes())
    }

    /// Reorders the resources: `order` has the old place of each that stays. No handle may name
    /// another.
    pub fn reorder_resources(&mut self, order: &[usize]) {
        let mut old = std::mem::take(&mut self.interface.resources);
        let mut places = vec![0; old.len()];
        for (&from, to) in order.iter().zip(0..) {
            places[from] = to;
        }
        self.interface.resources.extend(order.iter().map(|&from| std::mem::take(&mut old[from])));
        for function in std::iter::once(&mut self.main).chain(&mut self.patch) {
            for handle in function.insts.iter_mut().filter(|inst| inst.op == Op::Handle) {
                handle.imm = places[handle.resource()];
            }
        }
    }

    /// The resource that a handle of `function` names.
    #[inline]
    pub fn resource(&self, function: &Function, handle: Value) -> &Resource {
        &self.interface.resources[function[handle].resource()]
    }
}

/// What 32-bit float arithmetic does with denormals. Moves, loads and other widths keep them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Denormals {
    /// Operands and results become zero with the same sign.
    #[default]
    Flush,
    /// They are kept.
    Preserve,
    /// Either is right.
    Any,
}

/// An output that is written to a stream output buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Captured {
    /// The output.
    pub varying: VaryingId,
    /// The buffer.
    pub buffer: u32,
    /// The byte offset within a vertex.
    pub offset: u32,
    /// The bytes for each vertex.
    pub stride: u32,
}

/// Where an [`Object`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// Private to an invocation of one function, and undefined at first.
    Local,
    /// A read-only table.
    Constant,
    /// Shared by a thread group.
    Shared,
    /// Passed from an amplification shader to its mesh shaders.
    Payload,
    /// Not an array but the state of a ray query.
    RayQuery,
}

/// An array of scalars or vectors. Readers flatten structs and nested arrays.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// A name for people to read.
    pub name: Name,
    /// Where it lives.
    pub space: Space,
    /// The type of each element.
    pub element: Type,
    /// The number of elements.
    pub length: u32,
    /// For a constant table, the bits of each lane of each element.
    pub data: Vec<u64>,
}

impl Object {
    /// An array without data.
    pub fn new(name: impl Into<Name>, space: Space, element: Type, length: u32) -> Self {
        Self { name: name.into(), space, element, length, data: Vec::new() }
    }

    /// A constant table with these lanes.
    pub fn table(name: impl Into<Name>, element: Type, data: Vec<u64>) -> Self {
        Self {
            length: (data.len() / element.lanes()) as u32,
            data,
            ..Self::new(name, Space::Constant, element, 0)
        }
    }
}

/// Instructions in program order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub(crate) insts: Vec<Inst>,
    /// Operand lists that are too long for their instruction, and the literals of cases.
    pub(crate) pool: Vec<Value>,
}

impl Function {
    /// All instructions. The first is a `Nop`, and the last a terminator.
    #[inline]
    pub fn insts(&self) -> &[Inst] {
        &self.insts
    }

    /// Each instruction with the value that names it.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Value, &Inst)> {
        self.insts.iter().enumerate().map(|(index, inst)| (Value(index as u32), inst))
    }

    /// The operands of one of its instructions. Absent ones at the end may be left off.
    #[inline]
    pub fn operands<'a>(&'a self, inst: &'a Inst) -> &'a [Value] {
        // The count of a pooled list lies past `args`.
        inst.args.get(..inst.count()).unwrap_or_else(|| self.pooled(inst))
    }

    #[inline]
    fn pooled(&self, inst: &Inst) -> &[Value] {
        &self.pool[inst.args[0].index()..][..inst.args[1].index()]
    }

    /// The selector values that choose a `Case`.
    pub fn case_literals(&self, case: &Inst) -> impl ExactSizeIterator<Item = u32> {
        self.pooled(case).iter().map(|literal| literal.0)
    }

    /// The `Param`s after a `Loop`, or the `Merge`s after an `End`.
    pub fn results(&self, after: Value) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        let following = self.insts[after.index() + 1..].iter();
        let count = following.take_while(|inst| matches!(inst.op, Op::Param | Op::Merge)).count();
        (after.0 + 1..after.0 + 1 + count as u32).map(Value)
    }

    /// Lane `index` of a value, traced through a `Compose` to where it was computed.
    #[inline]
    pub fn lane(&self, value: Value, index: usize) -> Lane {
        let inst = &self[value];
        if inst.op == Op::Compose { inst.composed(index) } else { Lane::new(value, index) }
    }

    /// The bits of one lane of a value, if that lane is constant.
    #[inline]
    pub fn lane_bits(&self, value: Value, index: usize) -> Option<u64> {
        let inst = &self[self.lane(value, index).value()];
        (inst.op == Op::Const).then(|| inst.bits())
    }

    /// The bits of a constant whose lanes are all equal.
    #[inline]
    pub fn splat_bits(&self, value: Value) -> Option<u64> {
        let inst = &self[value];
        if !inst.is_constant() {
            return None;
        }
        let first = self.lane_bits(value, 0);
        (1..inst.ty.lanes()).all(|index| self.lane_bits(value, index) == first).then_some(first?)
    }

    /// Whether a float is a constant in which no lane is infinite or NaN.
    #[inline]
    pub fn is_finite_constant(&self, value: Value) -> bool {
        let inst = &self[value];
        let is_finite = |bits| eval::to_float(inst.ty.scalar(), bits).is_finite();
        inst.is_constant()
            && (0..inst.ty.lanes()).all(|index| self.lane_bits(value, index).is_some_and(is_finite))
    }

    /// Empties it but for the leading `Nop`.
    pub(crate) fn reset(&mut self) {
        self.insts.clear();
        self.insts.push(Inst::NOP);
        self.pool.clear();
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}
