//! Class linkage, on its way from HLSL to DXBC. No other writer takes a module that has it: they get
//! the shader from its bytecode, whose reader makes plain switches.
//!
//! A call through an interface is a `Switch` on a row of the interface's [`Linked::Tables`], with
//! one case for each class. An instance's data is read through resources that stand for any register.

use dxshift_interface::Layout;

/// What a resource stands for, if it is not bound itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linked {
    /// A buffer with a row for each slot of one of the [`Linkage::interfaces`]. Its first lane is the
    /// place of the class among those that fit.
    Tables(usize),
    /// The same with the instance: its constant buffer, its row, its first texture and its first sampler.
    Instances(usize),
    /// An array of all registers of its class.
    AnyRegister,
}

/// A variable of an interface type, or an array of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkedInterface {
    /// Its first slot.
    pub first_slot: u32,
    /// The number of its slots.
    pub slots: u32,
    /// The function table of its first class.
    pub first_table: u32,
    /// The number of the classes that fit, each of which has a table.
    pub classes: u32,
}

/// The interfaces of a shader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linkage {
    /// Those that are called.
    pub interfaces: Vec<LinkedInterface>,
    /// For each resource, what it stands for.
    pub roles: Vec<Option<Linked>>,
    /// The resources that hold the shader's own instances, each with the rows that those reach.
    pub bound: Vec<(usize, u32)>,
    /// The content of the `IFCE` part.
    pub part: Vec<u8>,
    /// What reflection says of the interface variables.
    pub variables: Layout,
    /// How many of the resources the source declares before the first of them.
    pub declared_after: usize,
}

impl crate::Module {
    /// What a resource stands for, if class linkage chooses its register.
    #[inline]
    pub fn linked(&self, resource: usize) -> Option<Linked> {
        *self.linkage.as_ref()?.roles.get(resource)?
    }
}
