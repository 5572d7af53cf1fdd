//! All that the printer asks of a language.

use crate::Printer;
use crate::constants::MemberRead;
use crate::loops::Count;
use crate::names::Identifier;
use crate::operations::Form;
use crate::pieces::{Binding, Typed};
use dxshift_interface::Parameter;
use dxshift_ir::{Inst, Lane, Op, Scalar, Type, Value};

/// What the text that is being written can express.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    /// There are signed and unsigned integers. Otherwise each is a whole number in a float, which
    /// has a sign and no bits.
    pub has_integers: bool,
    /// A product is 0 if either factor is, as [`Op::LegacyMul`] demands.
    pub has_legacy_products: bool,
    /// A function does a precise `a * b + c`.
    pub has_precise_mad: bool,
    pub has_do_while: bool,
    /// Its compilers accept a loop that nothing leaves.
    pub has_endless_loops: bool,
    /// `x.xxx` spreads a scalar.
    pub swizzles_scalars: bool,
    /// The constructor of a vector takes one scalar for all lanes.
    pub constructors_spread: bool,
    /// An access past the end of a local array does no harm.
    pub guards_local_arrays: bool,
    /// An index that runs past an array in a constant buffer reaches the members after it.
    pub indexes_across_members: bool,
    /// The members of a constant buffer are reached through its name.
    pub qualifies_members: bool,
    /// An atomic on a raw buffer takes its sign from its operand, and not from the declaration.
    pub has_untyped_raw_buffers: bool,
    /// Reading a system value is as short as reading any other input.
    pub has_plain_system_values: bool,
    /// A float variable can be `mediump`, and arithmetic on only such variables may then have 16
    /// bits.
    pub has_medium_precision: bool,
}

/// The words of a language that the printer writes as they are.
#[derive(Clone, Copy)]
pub(crate) struct Spelling {
    /// What follows the digits of a literal.
    pub float_suffix: &'static str,
    pub double_suffix: &'static str,
    pub uint64_suffix: &'static str,
    /// What precedes the type of a group-shared array.
    pub shared_qualifier: &'static str,
    /// What precedes the type of a constant table.
    pub table_qualifier: &'static str,
    /// What follows the elements of a constant table.
    pub table_end: &'static str,
    /// The type of a ray query, if there is one.
    pub ray_query: Option<&'static str>,
    /// What surrounds the index into a descriptor heap.
    pub heap_brackets: [&'static str; 2],
    /// The end of the name of the atomic that compares and exchanges.
    pub compare_exchange: &'static str,
    /// From a double to its two unsigned halves, and back.
    pub split_double: Form,
    pub join_double: Form,
}

/// One language, with the state that it keeps while a module is written.
pub(crate) trait Language: Sized {
    /// Its name in messages.
    const NAME: &'static str;

    fn abilities(&self) -> Abilities;
    fn spelling(&self) -> Spelling;

    // Types and literals.

    /// Writes the name of a type.
    fn type_name(p: &mut Printer<Self>, ty: Typed);
    /// Notes that the text uses a scalar, which may take an extension or a later version.
    fn need_scalar(p: &mut Printer<Self>, scalar: Scalar);
    /// Writes the name of the function that gives the bits of floats as integers, or the reverse.
    fn bitcast_name(p: &mut Printer<Self>, from: Typed, to: Typed);
    /// Writes a float that has no literal: an infinity, a NaN, a denormal or a negative zero.
    fn special_float(p: &mut Printer<Self>, scalar: Scalar, bits: u64);

    // Expressions.

    /// The form of an arithmetic operation on operands of type `ty`, if the language has one.
    fn form(p: &mut Printer<Self>, op: Op, ty: Type) -> Option<Form>;
    /// Writes an expression in a way of the language's own, or gives false for the usual way.
    fn idiom(p: &mut Printer<Self>, value: Value, inst: &Inst, binding: Binding) -> bool;
    /// Writes the expression of an instruction that is not arithmetic. It binds as tightly as a
    /// call.
    fn access(p: &mut Printer<Self>, value: Value, inst: &Inst);
    /// Whether the text of an instruction may hold an operand more than once.
    fn repeats_operands(p: &Printer<Self>, inst: &Inst) -> bool;
    /// The function that marks an index which differs between invocations.
    fn non_uniform(p: &mut Printer<Self>) -> &'static str;
    /// The expression for a piece of pipeline state, if the language can ask for it.
    fn built_in_parameter(_: Parameter) -> Option<&'static str> {
        None
    }

    // Members of buffers.

    /// Writes what follows the name of a constant buffer's member.
    fn select_in_member(p: &mut Printer<Self>, read: &MemberRead) {
        p.select_in_rows(read);
    }
    /// The type of the one member of a structured buffer that an access reaches.
    fn member_type(_: &Printer<Self>, _: &Inst) -> Option<Typed> {
        None
    }
    /// Whether a load covers several members, and is better written as those that each user takes.
    fn is_split(_: &Printer<Self>, _: &Inst) -> bool {
        false
    }
    /// Writes some lanes of such a load.
    fn split_lanes(_: &mut Printer<Self>, _: &[Lane], _: Typed) {}

    // Statements.

    /// Writes an instruction that is not an expression, or gives false.
    fn statement(p: &mut Printer<Self>, value: Value, inst: &Inst) -> bool;
    /// Whether [`statement`](Self::statement) writes it although it has a result.
    fn is_statement(inst: &Inst) -> bool;
    /// Writes a `Return`. `is_last` says that the function ends after it.
    fn leave(p: &mut Printer<Self>, is_last: bool);
    /// The statement that discards a pixel.
    fn discard(p: &mut Printer<Self>) -> &'static str;
    /// What precedes the type of a variable whose arithmetic may not be rearranged.
    fn precise_qualifier(p: &mut Printer<Self>) -> &'static str;
    /// What precedes an `if` or a `switch`.
    fn branch_attribute(p: &mut Printer<Self>, opener: Value) -> &'static str;
    /// What precedes a loop. `count` is there if its head counts from one constant to another.
    fn loop_attribute(p: &mut Printer<Self>, opener: Value, count: Option<Count>) -> &'static str;

    // Declarations.

    /// Writes what stands between a constant table's name and its elements.
    fn begin_table(p: &mut Printer<Self>, element: Typed);
    /// Declares the variable that stands for a `SpecConstant`.
    fn declare_constant(p: &mut Printer<Self>, inst: &Inst, name: Identifier);
}
