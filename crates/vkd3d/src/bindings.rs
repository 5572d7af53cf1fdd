//! From the caller's lists to the binding layer.

use crate::abi::{self, NO_SAMPLER, descriptor_type, is_visible};
use crate::failure::{Code, Result, require};
use crate::parameters::{Parameters, SPACE};
use crate::request::{Layout, Request};
use crate::scan::declared;
use dxshift::{
    CombinedSampler, Options, PushConstants, Register, RegisterClass, Remap, Resource,
    ResourceKind, Stage,
};
use dxshift_ir::{Module, Usage};

// What a binding may be used for.
const BUFFER: u32 = 1;
const IMAGE: u32 = 2;
const NO_DYNAMIC_OFFSET: u32 = u32::MAX;

/// What the lists of bindings and of counters have in common.
#[derive(Clone, Copy)]
struct Entry {
    space: u32,
    first: u32,
    visibility: u32,
    slot: abi::Slot,
    offset: Option<abi::Offset>,
}

struct Binder<'a> {
    layout: &'a Layout<'a>,
    stage: Stage,
    /// The next binding for what has no list.
    next: u32,
}

fn flag_of(resource: &Resource) -> u32 {
    if resource.kind.is_texture() { IMAGE } else { BUFFER }
}

impl Binder<'_> {
    fn numbered(&mut self, register: Register) -> Remap {
        self.next += 1;
        Remap::new(register, 0, self.next - 1)
    }

    /// The remap for a resource, if an entry of a list covers all of it.
    fn covered(
        &self,
        resource: &Resource,
        register: Register,
        entry: Entry,
    ) -> Option<Result<Remap>> {
        if entry.space != register.space || !is_visible(entry.visibility, self.stage) {
            return None;
        }
        let step = register.index.checked_sub(entry.first)?;
        if entry.slot.count.checked_sub(step)? < resource.count.unwrap_or(1) {
            return None;
        }
        Some(self.remap(register, entry, step))
    }

    /// The remap for the register that lies `step` places into an entry.
    fn remap(
        &self,
        register: Register,
        Entry { slot, offset, .. }: Entry,
        step: u32,
    ) -> Result<Remap> {
        let abi::Offset { fixed, dynamic } =
            offset.unwrap_or(abi::Offset { fixed: 0, dynamic: NO_DYNAMIC_OFFSET });
        let mut remap = Remap::new(register, slot.set, slot.binding);
        if slot.count != 1 || fixed != 0 || dynamic != NO_DYNAMIC_OFFSET {
            remap.first_element = Some(step.wrapping_add(fixed));
        }
        if dynamic != NO_DYNAMIC_OFFSET {
            let (table, length) = self.layout.offset_table;
            require!(dynamic < length, "the offset of {register} is past the table");
            remap.pushed_offset = Some(table.wrapping_add(dynamic.wrapping_mul(4)));
        }
        Ok(remap)
    }

    fn main(&mut self, resource: &Resource) -> Option<Result<Remap>> {
        let Layout { bindings, binding_offsets, .. } = self.layout;
        let register = resource.register;
        if bindings.is_empty() {
            return Some(Ok(self.numbered(register)));
        }
        let fits = |it: &abi::Binding| {
            it.kind == descriptor_type(register.class)
                && (resource.kind == ResourceKind::Sampler || it.flags & flag_of(resource) != 0)
        };
        let mut entries = bindings.iter().enumerate().filter(|(_, it)| fits(it));
        entries.find_map(|(place, it)| {
            let abi::Binding { space, index: first, visibility, slot, .. } = *it;
            let offset = binding_offsets.get(place).copied();
            self.covered(resource, register, Entry { space, first, visibility, slot, offset })
        })
    }

    /// Also gives the byte offset that OpenGL needs.
    fn counter(&mut self, resource: &Resource) -> Option<(Result<Remap>, u32)> {
        let Layout { counters, counter_offsets, .. } = self.layout;
        let register = resource.register.counter();
        if counters.is_empty() {
            return Some((Ok(self.numbered(register)), 0));
        }
        counters.iter().enumerate().find_map(|(place, it)| {
            let offset = counter_offsets.get(place).copied();
            let entry = Entry {
                space: it.space,
                first: it.index,
                visibility: it.visibility,
                slot: it.slot,
                offset,
            };
            Some((self.covered(resource, register, entry)?, it.offset))
        })
    }

    fn pushed(&self, resource: &Resource) -> Option<PushConstants> {
        let register = resource.register;
        if resource.kind != ResourceKind::ConstantBuffer || resource.is_descriptor_array() {
            return None;
        }
        let fits = |it: &&abi::PushBinding| {
            (it.space, it.index) == (register.space, register.index)
                && is_visible(it.visibility, self.stage)
        };
        let found = self.layout.pushed.iter().find(fits)?;
        Some(PushConstants {
            register,
            stage: None,
            offset: found.offset,
            size: Some(found.size.max(4)),
        })
    }

    /// The pairs that name a texture or a sampler.
    fn pairs<'s>(&'s self, resource: &'s Resource) -> impl Iterator<Item = &'s abi::PairBinding> {
        let own = (resource.register.space, resource.register.index);
        self.layout.pairs.iter().filter(move |it| {
            let names_it = match resource.register.class {
                RegisterClass::Sampler => (it.pair.sampler_space, it.pair.sampler) == own,
                RegisterClass::ShaderResource => {
                    (it.pair.texture_space, it.pair.texture) == own
                        && it.flags & flag_of(resource) != 0
                }
                _ => false,
            };
            names_it && is_visible(it.visibility, self.stage)
        })
    }
}

pub fn bind(
    request: &Request,
    parameters: &Parameters,
    module: &Module,
    options: &mut Options,
) -> Result<()> {
    let mut binder = Binder { layout: &request.layout, stage: module.interface.stage, next: 0 };
    let mut usage = Vec::new();
    let bindings = &mut options.bindings;
    let has_lists = !request.layout.bindings.is_empty() || !request.layout.counters.is_empty();
    if has_lists
        || module.interface.resources.iter().any(|it| it.is_writable() && it.kind.has_bytes())
    {
        module.find_usage(&mut usage);
    }
    bindings.remap.reserve(module.interface.resources.len());
    for (place, resource) in declared(&module.interface) {
        let register = resource.register;
        let usage = usage.get(place).copied().unwrap_or(Usage::empty());
        let missing = |register| {
            Code::InvalidShader.because(format_args!("no binding is given for {register}"))
        };
        if resource.heap {
            return Err(
                Code::NotImplemented.because("this interface cannot bind a descriptor heap")
            );
        } else if let Some(range) = binder.pushed(resource) {
            bindings.push_constants.push(range);
        } else if binder.pairs(resource).next().is_some() {
            for &abi::PairBinding { pair, slot: abi::Slot { set, binding, .. }, .. } in
                binder.pairs(resource)
            {
                let sampler = Register {
                    class: RegisterClass::Sampler,
                    space: pair.sampler_space,
                    index: pair.sampler,
                };
                match resource.kind {
                    ResourceKind::Sampler => {}
                    kind if kind.is_texture() => bindings.combined.push(CombinedSampler {
                        texture: register,
                        sampler: (pair.sampler != NO_SAMPLER).then_some(sampler),
                        set,
                        binding,
                    }),
                    _ => bindings.remap.push(Remap::new(register, set, binding)),
                }
            }
        } else if let Some(remap) = binder.main(resource) {
            bindings.remap.push(remap?);
        } else if !(usage - Usage::COUNTER).is_empty() {
            return Err(missing(register));
        }
        if usage.contains(Usage::COUNTER) {
            let (remap, offset) =
                binder.counter(resource).ok_or_else(|| missing(register.counter()))?;
            bindings.remap.push(remap?);
            match &mut options.spirv.atomic_counters {
                Some(offsets) => {
                    offsets.insert(register, offset);
                }
                None => {
                    require!(offset == 0, "only an atomic counter of OpenGL can have an offset")
                }
            }
        }
    }
    for (slot, index) in parameters.buffers.iter().zip(0..) {
        let register = Register { class: RegisterClass::ConstantBuffer, space: SPACE, index };
        bindings.remap.push(Remap::new(register, slot.set, slot.binding));
    }
    Ok(())
}
