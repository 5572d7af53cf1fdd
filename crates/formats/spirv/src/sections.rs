//! The sections of a module, and how they are joined.

use crate::Vulkan;
use dxshift_interface::{Result, ensure, format_name, limits};
use spirv::{Capability, Decoration, ExecutionModel, Op, StorageClass};

/// SPIR-V's limits on ids, and on the words of one instruction.
const MOST_IDS: u32 = 0x3f_ffff;
const MOST_WORDS: usize = 0xffff;
/// The id of the `GLSL.std.450` instruction set.
pub(crate) const STANDARD: u32 = 1;

/// Appends an instruction to a section. The operands are evaluated first, so they may append too.
macro_rules! put {
    ($section:expr, $op:expr $(, $operand:expr)* $(,)?) => {{
        let mut words = [$op as u32 $(, $operand as u32)*];
        // The first word has the number of words above the opcode.
        words[0] |= (words.len() as u32) << 16;
        $section.extend_from_slice(&words);
    }};
}

/// Appends an instruction with a result to the code of an `Emit`, and gives the result's id.
macro_rules! result {
    ($emit:expr, $op:expr, $ty:expr $(, $operand:expr)* $(,)?) => {{
        let mut words = [$op as u32, $ty, 0 $(, $operand as u32)*];
        words[0] |= (words.len() as u32) << 16;
        words[2] = $emit.out.id();
        $emit.out.code.extend_from_slice(&words);
        words[2]
    }};
}
pub(crate) use {put, result};

#[derive(Default)]
pub(crate) struct Sections {
    pub vulkan: Vulkan,
    next_id: u32,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// The variables that the entry point lists.
    interface: Vec<u32>,
    pub modes: Vec<u32>,
    names: Vec<u32>,
    pub decorations: Vec<u32>,
    /// Types, constants and global variables.
    pub globals: Vec<u32>,
    /// The finished functions.
    pub functions: Vec<u32>,
    /// The variables and the code of the current function.
    pub locals: Vec<u32>,
    pub code: Vec<u32>,
    header: Vec<u32>,
    pub known: crate::types::Known,
    /// Whether an instruction got too long.
    overflowed: bool,
}

/// Appends an instruction of any length. Gives false if SPIR-V cannot hold it.
#[inline(always)]
fn put_list(section: &mut Vec<u32>, op: Op, operands: &[&[u32]]) -> bool {
    let length = 1 + operands.iter().map(|part| part.len()).sum::<usize>();
    section.push((length as u32) << 16 | op as u32);
    // Lists are short, and a call to copy them costs more than this.
    for &part in operands {
        for &word in part {
            section.push(word);
        }
    }
    length <= MOST_WORDS
}

/// Appends an instruction with a string between its other operands. The string comes in pieces.
#[inline]
fn put_text(section: &mut Vec<u32>, op: Op, before: &[u32], pieces: &[&[u8]], after: &[u32]) {
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    // The last word always has room for the zero that ends the string.
    let text_words = length / 4 + 1;
    section.push(((1 + before.len() + text_words + after.len()) as u32) << 16 | op as u32);
    section.extend_from_slice(before);
    let start = section.len();
    section.resize(start + text_words, 0);
    let mut room: &mut [u8] = bytemuck::cast_slice_mut(&mut section[start..]);
    for piece in pieces {
        let (taken, rest) = room.split_at_mut(piece.len());
        taken.copy_from_slice(piece);
        room = rest;
    }
    for word in &mut section[start..] {
        *word = u32::from_le(*word);
    }
    section.extend_from_slice(after);
}

impl Sections {
    pub fn reset(&mut self, vulkan: Vulkan) {
        self.vulkan = vulkan;
        self.next_id = STANDARD + 1;
        self.overflowed = false;
        self.capabilities.clear();
        self.capabilities.push(Capability::Shader);
        self.extensions.clear();
        self.interface.clear();
        self.modes.clear();
        self.names.clear();
        self.decorations.clear();
        self.globals.clear();
        self.functions.clear();
        self.locals.clear();
        self.code.clear();
        self.header.clear();
        self.known.reset();
    }

    /// What [`id`](Self::id) will give.
    #[inline]
    pub fn next_id(&self) -> u32 {
        self.next_id
    }

    /// A new id.
    #[inline]
    pub fn id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn need(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    pub fn need_extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    /// A capability that takes an extension, unless Vulkan is at least `core`.
    pub fn need_extended(
        &mut self,
        capability: Capability,
        extension: &'static str,
        core: Option<Vulkan>,
    ) {
        self.need(capability);
        if core.is_none_or(|core| self.vulkan < core) {
            self.need_extension(extension);
        }
    }

    pub fn name(&mut self, id: u32, name: &str) {
        put_text(&mut self.names, Op::Name, &[id], &[name.as_bytes()], &[]);
    }

    /// A name that ends in a number.
    pub fn numbered_name(&mut self, id: u32, stem: &str, number: u32) {
        // The formatter takes longer than the rest of declaring a variable.
        match u8::try_from(number) {
            Ok(digit @ 0..=9) => {
                put_text(&mut self.names, Op::Name, &[id], &[stem.as_bytes(), &[b'0' + digit]], &[])
            }
            _ => self.name(id, &format_name!("{stem}{number}")),
        }
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration) {
        put!(self.decorations, Op::Decorate, id, decoration);
    }

    pub fn decorate_with(&mut self, id: u32, decoration: Decoration, value: u32) {
        put!(self.decorations, Op::Decorate, id, decoration, value);
    }

    #[inline(always)]
    pub fn put_code(&mut self, op: Op, operands: &[&[u32]]) {
        self.overflowed |= !put_list(&mut self.code, op, operands);
    }

    #[inline(always)]
    pub fn put_global(&mut self, op: Op, operands: &[&[u32]]) {
        self.overflowed |= !put_list(&mut self.globals, op, operands);
    }

    /// Appends an instruction with a result and any number of operands to the code.
    pub fn result_of(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.put_code(op, &[&[ty, id], operands]);
        id
    }

    /// Declares a variable that holds `pointee`.
    pub fn variable(&mut self, class: StorageClass, pointee: u32, initializer: Option<u32>) -> u32 {
        let pointer = self.pointer(class, pointee);
        let id = self.id();
        let section =
            if class == StorageClass::Function { &mut self.locals } else { &mut self.globals };
        put_list(section, Op::Variable, &[&[pointer, id, class as u32], initializer.as_slice()]);
        // From SPIR-V 1.4 on, the entry point lists every global variable.
        let lists_all = self.vulkan >= Vulkan::V1_2 && class != StorageClass::Function;
        if lists_all || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// Replaces `bytes` with the header and all sections, in the order that SPIR-V demands.
    pub fn finish(
        &mut self,
        model: ExecutionModel,
        main: u32,
        name: &str,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        ensure!(
            name.len() <= limits::NAME_BYTES && !name.contains('\0'),
            Options,
            "the entry point cannot have that name"
        );
        ensure!(
            self.next_id <= MOST_IDS,
            Limit,
            "the output needs more than SPIR-V's {MOST_IDS} ids"
        );
        // The entry point's instruction has its name, its variables and a few more words.
        let fits = !self.overflowed && self.interface.len() + name.len() / 4 + 8 <= MOST_WORDS;
        ensure!(
            fits,
            Limit,
            "a table, switch or merge needs more than SPIR-V's {MOST_WORDS} words in one \
             instruction"
        );
        let minor = match self.vulkan {
            Vulkan::V1_0 => 0,
            Vulkan::V1_1 => 3,
            Vulkan::V1_2 => 5,
            Vulkan::V1_3 | Vulkan::V1_4 => 6,
        };
        let header = &mut self.header;
        let version = 1 << 16 | minor << 8;
        // The generator and the schema are 0, and between them stands the bound on ids.
        header.extend([spirv::MAGIC_NUMBER, version, 0, self.next_id, 0]);
        for &capability in self.capabilities.iter() {
            put!(header, Op::Capability, capability);
        }
        for extension in self.extensions.iter() {
            put_text(header, Op::Extension, &[], &[extension.as_bytes()], &[]);
        }
        put_text(header, Op::ExtInstImport, &[STANDARD], &[b"GLSL.std.450"], &[]);
        put!(header, Op::MemoryModel, spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
        put_text(
            header,
            Op::EntryPoint,
            &[model as u32, main],
            &[name.as_bytes()],
            &self.interface,
        );

        let sections = [
            &self.header,
            &self.modes,
            &self.names,
            &self.decorations,
            &self.globals,
            &self.functions,
            &self.locals,
            &self.code,
        ];
        bytes.clear();
        bytes.reserve(4 * sections.iter().map(|section| section.len()).sum::<usize>());
        for section in sections.iter().filter(|section| !section.is_empty()) {
            bytes.extend_from_slice(bytemuck::cast_slice(section));
        }
        Ok(())
    }
}
