//! The intermediate representation in which every format of dxshift meets.
//!
//! A [`Module`] is one entry point: its [`Interface`](dxshift_interface::Interface), its arrays
//! ([`Object`]s) and its code. A [`Function`] is one flat list of small [`Inst`]ructions in program
//! order, and a [`Value`] is an index into that list.
//!
//! - **Typed SSA on vectors** of one to four lanes. Integers have no sign; operations do.
//! - **Structured.** `If`, `Loop`, `Block` and `Switch` nest and close with `End`. Every arm ends
//!   with a terminator. `Exit` leaves a construct and hands values to the `Merge`s after its `End`;
//!   `Continue` hands values to the `Param`s after a `Loop`.
//! - **Scoped.** A value is visible from its instruction to the end of its arm. Only constants are
//!   visible from their instruction to the end of the function.
//! - **One meaning for each operation**, which is Direct3D's and which [`eval`] defines. Where
//!   targets leave edge cases open, [`Flags::GUARDED`] says that the program relies on them.
//! - **An [`Effect`] for each instruction** says what may be merged, moved or removed.
//!
//! All code is made by the [`Builder`]. Readers keep their registers in its variables and get SSA
//! form, constant folding, value numbering and dead code removal from it. A pass is a copy through
//! the same builder ([`Builder::rewrite`]). A target states what it lacks in a [`Lowering`], and
//! the builder expands those operations as they are made.
//!
//! `docs/ir.md` is the reference.

mod analysis;
mod builder;
pub mod eval;
mod immediate;
mod inst;
mod lanes;
mod linkage;
mod lowering;
mod module;
mod op;
mod operands;
mod precision;
mod print;
mod properties;
pub mod reshape;
mod span;
pub mod structure;
pub mod transform;
mod types;
mod verify;
pub mod view;

pub use analysis::{Dependences, Rejoin, Uniformity, Usage, Varies};
pub use builder::{
    Budget, Builder, Cut, CutLane, EarlyReturn, FloatRange, IntegerRange, Label, Pass, Variable,
    Watch,
};
pub use inst::{Flags, Hint, Inst, Lane, Value};
pub use lanes::Lanes;
pub use linkage::{Linkage, Linked, LinkedInterface};
pub use lowering::{Exits, Lowering};
pub use module::{Captured, Denormals, Function, Module, Object, Space};
pub use op::{Effect, Op, Shape};
pub use operands::*;
pub use properties::Properties;
pub use span::Span;
pub use types::{Scalar, Type};
pub use verify::verify;
pub use view::TextureOperands;
