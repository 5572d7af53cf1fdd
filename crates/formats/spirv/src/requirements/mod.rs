//! What a module asks of a device.

mod features;

use dxshift_interface::Interface;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// The words before the first instruction.
const HEADER_WORDS: usize = 5;
/// The second word of a module for Vulkan 1.3 or later.
const SPIRV_1_6: u32 = 0x0001_0600;

/// What a SPIR-V module declares, and what Vulkan wants turned on for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Requirements {
    /// The capabilities, as the SPIR-V specification names them.
    pub capabilities: Vec<String>,
    /// The SPIR-V extensions.
    pub extensions: Vec<String>,
    /// The Vulkan extensions that bring those, and the features.
    #[serde(default)]
    pub device_extensions: Vec<String>,
    /// The features and properties that the device must have, as Vulkan's structures name them.
    #[serde(default)]
    pub device_features: Vec<String>,
}

/// The instructions of a module that tell its needs.
#[derive(Default)]
struct Survey<'a> {
    capabilities: Vec<Capability>,
    extensions: Vec<String>,
    model: Option<ExecutionModel>,
    /// The operation of each type, and its operands after the id.
    types: HashMap<u32, (Op, &'a [u32])>,
    /// The type of each variable and of each pointer into one.
    pointers: HashMap<u32, u32>,
    variables: Vec<u32>,
    decorations: HashSet<(u32, Decoration)>,
    /// Each mode for denormals, with its width.
    denormal_modes: Vec<(ExecutionMode, u32)>,
    /// The pointers that atomics work on, and the types that wave operations give.
    atomic_targets: Vec<u32>,
    wave_types: Vec<u32>,
}

/// What a scalar or vector type holds.
#[derive(Clone, Copy)]
struct Numbers {
    is_integer: bool,
    bits: u32,
    lanes: u32,
}

impl<'a> Survey<'a> {
    fn of(mut words: &'a [u32]) -> Self {
        let mut survey = Self::default();
        // An instruction's first word has its length above its opcode.
        while let Some(&first) = words.first()
            && let Some(([_, operands @ ..], rest)) = words.split_at_checked(first as usize >> 16)
        {
            if let Some(op) = Op::from_u32(first & 0xffff) {
                survey.note(op, operands);
            }
            words = rest;
        }
        survey
    }

    fn note(&mut self, op: Op, operands: &'a [u32]) {
        // The specification gives each of these families consecutive opcodes.
        let is_between = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
        match (op, operands) {
            (Op::Capability, &[code]) => self.capabilities.extend(Capability::from_u32(code)),
            (Op::Extension, name) => {
                let bytes: Vec<u8> = name.iter().flat_map(|word| word.to_le_bytes()).collect();
                self.extensions.push(String::from_utf8_lossy(&bytes).trim_end_matches('\0').into());
            }
            (Op::EntryPoint, &[model, ..]) => self.model = ExecutionModel::from_u32(model),
            (Op::Decorate, &[target, code, ..]) => {
                self.decorations
                    .extend(Decoration::from_u32(code).map(|decoration| (target, decoration)));
            }
            (Op::ExecutionMode, &[_, code, bits]) => {
                if let Some(
                    mode @ (ExecutionMode::DenormPreserve | ExecutionMode::DenormFlushToZero),
                ) = ExecutionMode::from_u32(code)
                {
                    self.denormal_modes.push((mode, bits));
                }
            }
            (Op::Variable | Op::AccessChain | Op::ImageTexelPointer, &[ty, id, ..]) => {
                self.pointers.insert(id, ty);
                if op == Op::Variable {
                    self.variables.push(id);
                }
            }
            (_, [id, rest @ ..]) if is_between(Op::TypeVoid, Op::TypePointer) => {
                self.types.insert(*id, (op, rest));
            }
            (_, &[_, _, pointer, ..]) if is_between(Op::AtomicExchange, Op::AtomicXor) => {
                self.atomic_targets.push(pointer)
            }
            (_, &[ty, ..]) if is_between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => {
                self.wave_types.push(ty)
            }
            _ => {}
        }
    }

    /// Where a pointer points, and to which type once arrays are taken off.
    fn target(&self, pointer: u32) -> Option<(StorageClass, u32)> {
        let &(_, &[class, mut ty]) = self.types.get(self.pointers.get(&pointer)?)? else {
            return None;
        };
        // A type names only earlier ones, so the ids fall.
        while let Some(&(Op::TypeArray | Op::TypeRuntimeArray, &[element, ..])) =
            self.types.get(&ty)
            && element < ty
        {
            ty = element;
        }
        Some((StorageClass::from_u32(class)?, ty))
    }

    fn numbers(&self, ty: u32) -> Option<Numbers> {
        let (scalar, lanes) = match *self.types.get(&ty)? {
            (Op::TypeVector, &[scalar, lanes]) => (scalar, lanes),
            _ => (ty, 1),
        };
        match *self.types.get(&scalar)? {
            (op @ (Op::TypeInt | Op::TypeFloat), &[bits, ..]) => {
                Some(Numbers { is_integer: op == Op::TypeInt, bits, lanes })
            }
            _ => None,
        }
    }

    fn has(&self, target: u32, decoration: Decoration) -> bool {
        self.decorations.contains(&(target, decoration))
    }
}

impl Requirements {
    /// Those that a module of this crate shows by itself. A wave size is not among them: see
    /// [`of_shader`](Self::of_shader).
    pub fn of(module: &[u8]) -> Self {
        Self::of_shader(module, &Interface::default())
    }

    /// All that a shader needs, from its module and from the interface that reflection gives.
    pub fn of_shader(module: &[u8], interface: &Interface) -> Self {
        let words: Vec<u32> =
            module.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect();
        let Some((&[_magic, version, ..], code)) = words.split_first_chunk::<HEADER_WORDS>() else {
            return Self::default();
        };
        let survey = Survey::of(code);
        let mut device_extensions: Vec<_> =
            survey.extensions.iter().map(|name| features::device_extension(name)).collect();
        let mut device_features = features::of(&survey);
        // SPIR-V cannot state a wave size, so the application requests it of the pipeline.
        if interface.execution.wave_size.is_some() {
            device_features.insert("subgroupSizeControl");
            if version < SPIRV_1_6 {
                device_extensions.push("VK_EXT_subgroup_size_control".into());
            }
        }
        Self {
            capabilities: survey.capabilities.iter().map(|it| format!("{it:?}")).collect(),
            extensions: survey.extensions,
            device_extensions,
            device_features: device_features.into_iter().map(Into::into).collect(),
        }
    }
}
