//! What the finished code reads of its constants, and what it must not read.

use super::Lower;
use super::live::LiveConstants;
use super::place::{Place, Root};
use super::resource::Origin;
use super::taken::Taken;
use super::uniform::Reading;
use crate::fault::{At, Result, fail};
use crate::layout::{ROW, WORD};
use dxshift_interface::Member;
use dxshift_ir::{Op, Usage};

impl Lower<'_> {
    /// Marks the members of constant buffers that the finished code reads.
    pub(super) fn mark_read_members(&mut self) {
        let live = LiveConstants::of(&self.b.module);
        for (place, resource) in self.b.module.interface.resources.iter_mut().enumerate() {
            let Some(ids) = self.t.uniforms.members.get(&self.t.resources.origins[place]) else {
                continue;
            };
            let Some(layout) = &mut resource.layout else { continue };
            let rows =
                |member: &Member| member.offset / ROW..(member.offset + member.size).div_ceil(ROW);
            let is_indexed = |id| self.t.uniforms.read.get(id) == Some(&Reading::Indexed);
            let mut arrays: Vec<_> = ids
                .iter()
                .zip(&layout.members)
                .filter(|(id, _)| is_indexed(id))
                .map(|(_, member)| (rows(member), false))
                .collect();
            arrays.sort_unstable_by_key(|(rows, _)| rows.start);
            // The constant part of an index may lead out of its array, and then any may be meant.
            let mut may_be_any = false;
            for base in live.bases(place) {
                let after = arrays.partition_point(|(rows, _)| rows.start <= base);
                match arrays[..after].last_mut() {
                    Some((rows, is_reached)) if rows.contains(&base) => *is_reached = true,
                    _ => may_be_any = true,
                }
            }
            for (member, id) in layout.members.iter_mut().zip(ids) {
                let own = arrays.binary_search_by_key(&rows(member).start, |(rows, _)| rows.start);
                let is_reached =
                    is_indexed(id) && (may_be_any || own.is_ok_and(|own| arrays[own].1));
                let words = member.offset / WORD..(member.offset + member.size) / WORD;
                member.object_slots =
                    self.t.uniforms.object_slots.get(id).copied().unwrap_or_default();
                member.used = is_reached
                    || self.t.uniforms.instances.contains(id)
                    || self.t.uniforms.read.contains_key(id) && live.has_any(place, words);
            }
        }
    }

    /// Refuses two variables that are read and that the source has put at one place.
    pub(super) fn check_overlaps(&self) -> Result<()> {
        for layout in
            self.b.module.interface.resources.iter().filter_map(|resource| resource.layout.as_ref())
        {
            let mut taken = Taken::default();
            if let Some(member) =
                layout.members.iter().find(|member| !taken.take(member.offset, member.size))
            {
                fail!(
                    self.at,
                    SharedRegister,
                    "multiple variables found with the same user-specified location, among them '{}'",
                    member.name
                );
            }
        }
        Ok(())
    }

    /// Refuses code that depends on lanes that were never written.
    pub(super) fn check_poison(&self, usage: &[Usage]) -> Result<()> {
        let poison = self.t.resources.origins.iter().position(|&origin| origin == Origin::Poison);
        let Some(poison) = poison.filter(|&poison| !usage[poison].is_empty()) else {
            return Ok(());
        };
        let rows = self.b.module.functions().flat_map(|function| {
            let loads = function
                .insts()
                .iter()
                .filter(move |inst| inst.op == Op::LoadRow && function.resource_of(inst) == poison);
            loads.filter_map(|inst| function.splat_bits(inst.as_load_row().row))
        });
        fail!(
            At(rows.min().unwrap_or(0) as u32),
            Uninitialized,
            "a variable is used without having been completely initialized"
        )
    }

    /// Refuses a load from group-shared memory that nothing stores to. An atomic function is no
    /// such store, as it needs a value to start from.
    pub(super) fn check_shared_is_stored(&self) -> Result<()> {
        let module = &self.b.module;
        let mut is_loaded = vec![false; module.objects.len()];
        let mut is_stored = is_loaded.clone();
        for inst in module.main.insts() {
            match inst.op {
                Op::Load => is_loaded[inst.object()] = true,
                Op::Store => is_stored[inst.object()] = true,
                _ => {}
            }
        }
        let is_unwritten = |place: &Place| match place.root {
            Root::Memory(object) => is_loaded[object] && !is_stored[object],
            _ => false,
        };
        let unwritten = self.t.shared.iter().filter(|(_, place)| is_unwritten(place));
        let Some(&id) = unwritten.map(|(id, _)| id).min() else { return Ok(()) };
        let variable = &self.program[id];
        let name = self.name(variable.name);
        fail!(variable.at, UninitializedMemory, "'{name}' is read, and nothing gives it a value")
    }
}
