//! What a module asks of a device.

mod features;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// The words before the first instruction.
const HEADER_WORDS: usize = 5;

/// What a SPIR-V module declares, and what Vulkan wants turned on for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Requirements {
    /// The capabilities, as the SPIR-V specification names them.
    pub capabilities: Vec<String>,
    /// The SPIR-V extensions.
    pub extensions: Vec<String>,
    /// The Vulkan extensions that bring those.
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
    /// Reads them from a module that this crate wrote.
    pub fn of(module: &[u8]) -> Self {
        let words: Vec<u32> =
            module.as_chunks().0.iter().map(|word| u32::from_ne_bytes(*word)).collect();
        let survey = Survey::of(words.get(HEADER_WORDS..).unwrap_or_default());
        Self {
            capabilities: survey
                .capabilities
                .iter()
                .map(|capability| format!("{capability:?}"))
                .collect(),
            device_extensions: survey
                .extensions
                .iter()
                .map(|name| features::device_extension(name))
                .collect(),
            device_features: features::of(&survey).into_iter().map(Into::into).collect(),
            extensions: survey.extensions,
        }
    }
}
