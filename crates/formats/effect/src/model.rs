//! What an effect holds.

use crate::{Kind, Scalar, Type};
use dxshift_container::Container;
use dxshift_interface::{Name, Stage, coded_enum};

coded_enum! {
    /// A profile of effects, from the oldest to the newest. The codes are their first words.
    #[derive(Default)]
    #[repr(u32)]
    #[derive(PartialOrd, Ord)]
    pub enum Version {
        /// Direct3D 9 and XNA.
        #[default]
        V2_0 = 0xfeff_0901, "fx_2_0";
        V4_0 = 0xfeff_1001, "fx_4_0";
        V4_1 = 0xfeff_1011, "fx_4_1";
        V5_0 = 0xfeff_2001, "fx_5_0";
    }
}

/// An effect of any version.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effect {
    /// Its profile.
    pub version: Version,
    /// The numeric parameters of `fx_4_0` and later.
    pub buffers: Vec<Buffer>,
    /// The objects and interfaces; in `fx_2_0`, all parameters.
    pub variables: Vec<Variable>,
    /// The techniques. Before `fx_5_0`, they are all in one group without a name.
    pub groups: Vec<Group>,
}

/// A `cbuffer` or `tbuffer`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    /// Its name.
    pub name: Name,
    /// Its bytes.
    pub size: u32,
    /// Whether it is a `tbuffer`.
    pub is_texture: bool,
    /// Whether clones of the effect share it.
    pub is_single: bool,
    /// Whether it lives in the pool of a child effect.
    pub is_shared: bool,
    /// The register that the source states.
    pub register: Option<u32>,
    /// Its annotations.
    pub annotations: Vec<Variable>,
    /// Its members.
    pub variables: Vec<Variable>,
}

/// A parameter or an annotation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    /// Its name.
    pub name: Name,
    /// Its semantic, or nothing.
    pub semantic: Name,
    /// Its type.
    pub ty: Type,
    /// Bytes from the start of its buffer.
    pub offset: u32,
    /// Whether the source states that offset.
    pub is_placed: bool,
    /// The register that the source states for an object.
    pub register: Option<u32>,
    /// Whether it lives in an effect pool.
    pub is_shared: bool,
    /// Its annotations.
    pub annotations: Vec<Variable>,
    /// What it starts as.
    pub value: Value,
}

/// What a variable starts as. Each list but that of numbers has one item for each element.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Value {
    /// Nothing, as for a texture.
    #[default]
    None,
    /// Words without padding, and with matrices by row.
    Numbers(Vec<u32>),
    /// Strings, in no stated encoding.
    Strings(Vec<Vec<u8>>),
    /// The states of samplers and other state objects.
    Blocks(Vec<Vec<Assignment>>),
    /// Shaders.
    Shaders(Vec<Shader>),
    /// The class instances that fill interfaces.
    Instances(Vec<Instance>),
}

/// A variable of a class or an interface, and its element if it is an array.
pub type Instance = (Name, Option<u32>);

/// A shader, with what it is created with.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shader {
    /// The bytecode; nothing for `NULL`.
    pub code: Vec<u8>,
    /// The declaration of each stream's output: none, one, or four and then the stream that is
    /// rasterized.
    pub streams: Vec<Name>,
    /// The stream that is rasterized.
    pub rasterized_stream: u32,
    /// What fills the entry point's interface parameters.
    pub bindings: Vec<Instance>,
}

/// An `fxgroup`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Group {
    /// Its name; nothing for the techniques outside any group.
    pub name: Name,
    /// Its annotations.
    pub annotations: Vec<Variable>,
    /// Its techniques.
    pub techniques: Vec<Technique>,
}

/// A technique.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Technique {
    /// Its name, or nothing.
    pub name: Name,
    /// Its annotations.
    pub annotations: Vec<Variable>,
    /// Its passes.
    pub passes: Vec<Pass>,
}

/// A pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pass {
    /// Its name, or nothing.
    pub name: Name,
    /// Its annotations.
    pub annotations: Vec<Variable>,
    /// What it sets, in order.
    pub states: Vec<Assignment>,
}

/// `State[index] = value`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    /// The state's number in its version.
    pub state: u32,
    /// The stage, target or register.
    pub index: u32,
    /// The type of the value, which only `fx_2_0` stores.
    pub ty: Type,
    /// The value.
    pub source: Source,
}

/// What a state is set to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// Numbers. `NULL` is an integer 0.
    Numbers(Vec<(Scalar, u32)>),
    /// A parameter. In `fx_2_0`, its name may go on with an index or a member.
    Variable(Name),
    /// An element of a parameter; for numbers, counted in words.
    Element(Name, u32),
    /// The element of a parameter that another one names.
    ElementAt(Name, Name),
    /// The element of a parameter that an [expression](dxshift_d3d9::expression) names.
    ComputedElement(Name, Vec<u8>),
    /// An [expression](dxshift_d3d9::expression).
    Computed(Vec<u8>),
    /// A shader of its own.
    Shader(Shader),
}

impl Effect {
    /// Every parameter.
    pub fn parameters(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.buffers.iter().flat_map(|buffer| &buffer.variables).chain(&self.variables)
    }

    /// The buffers that live in a pool, or those that do not.
    pub(crate) fn buffers_where(&self, is_shared: bool) -> impl Iterator<Item = &Buffer> + Clone {
        self.buffers.iter().filter(move |buffer| buffer.is_shared == is_shared)
    }

    /// The same for the variables that are not interfaces.
    pub(crate) fn objects_where(&self, is_shared: bool) -> impl Iterator<Item = &Variable> + Clone {
        let objects = self.variables.iter().filter(|variable| variable.ty.kind != Kind::Interface);
        objects.filter(move |object| object.is_shared == is_shared)
    }

    pub(crate) fn interfaces(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.variables.iter().filter(|variable| variable.ty.kind == Kind::Interface)
    }

    /// Every technique.
    pub fn techniques(&self) -> impl Iterator<Item = &Technique> + Clone {
        self.groups.iter().flat_map(|group| &group.techniques)
    }
}

impl Shader {
    /// The stage that its code is for. A geometry shader with stream output may be a vertex
    /// shader's code.
    pub fn stage(&self) -> Option<Stage> {
        match self.code[..] {
            // The high half of a Direct3D 9 shader's first token.
            [_, _, 0xfe, 0xff, ..] => Some(Stage::Vertex),
            [_, _, _, 0xff, ..] => Some(Stage::Pixel),
            _ => {
                let container = Container::parse(&self.code).ok()?;
                let version = dxshift_dxbc::code_part(&container)?.reader().word().ok()?;
                Stage::from_code(version >> 16)
            }
        }
    }

    /// Whether only `fx_5_0` can hold it.
    pub(crate) fn is_extended(&self) -> bool {
        self.streams.len() > 1 || !self.bindings.is_empty()
    }
}
