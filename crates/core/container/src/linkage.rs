//! The `IFCE` part: the classes that can fill each interface slot.

use crate::{GAP, Part};
use dxshift_interface::{Name, Result, ensure, limits};

/// The bytes of each kind of record.
const HEADER_BYTES: usize = 36;
const TYPE_BYTES: usize = 12;
const INSTANCE_BYTES: usize = 16;
const RANGE_BYTES: usize = 16;

/// A class that implements an interface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassType {
    /// The name in the source.
    pub name: Name,
    /// The rows of constants, the textures and the samplers that one instance takes.
    pub sizes: [u32; 3],
}

/// An instance of a class that the shader itself declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassInstance {
    /// The name in the source.
    pub name: Name,
    /// The index of its [`ClassType`].
    pub class: u32,
    /// The number of instances, which is more than 1 for an array.
    pub count: u32,
    /// Its constant buffer, first row, first texture and first sampler; 0xffff where it has none.
    pub places: [u32; 4],
}

/// Neighbouring interface slots that take the same classes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotRange {
    /// The number of slots.
    pub count: u32,
    /// Each class that fits, with the function table that it selects.
    pub choices: Vec<(u16, u32)>,
}

/// The content of an `IFCE` part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linkage {
    /// The classes.
    pub types: Vec<ClassType>,
    /// The instances.
    pub instances: Vec<ClassInstance>,
    /// The interface slots, from 0 on.
    pub slots: Vec<SlotRange>,
}

impl Linkage {
    /// Reads the part.
    pub fn parse(part: Part) -> Result<Self> {
        let reader = part.reader();
        let [instance_count, type_count, range_count, _slot_count, instances, types, ranges] =
            part.reader().words()?;
        let mut linkage = Self::default();
        let most = limits::DECLARATIONS;
        let mut total = instance_count as usize + type_count as usize;
        ensure!(total <= most, Limit, "class linkage has more than {most} entries");
        for mut record in reader.at(types).records(type_count, TYPE_BYTES)? {
            let [name, first, second] = record.words()?;
            let sizes = [first >> 16, second & 0xffff, second >> 16];
            linkage.types.push(ClassType { name: reader.name_at(name)?, sizes });
        }
        for mut record in reader.at(instances).records(instance_count, INSTANCE_BYTES)? {
            let [name, class, constants, objects] = record.words()?;
            let places = [constants & 0xffff, constants >> 16, objects & 0xffff, objects >> 16];
            linkage.instances.push(ClassInstance {
                name: reader.name_at(name)?,
                class: class & 0xffff,
                count: class >> 16,
                places,
            });
        }
        for mut record in reader.at(ranges).records(range_count, RANGE_BYTES)? {
            let [count, choices, classes, tables] = record.words()?;
            let choices =
                reader.at(classes).half_list(choices)?.zip(reader.at(tables).word_list(choices)?);
            // Ranges may share their lists, so each copy counts.
            total += 1 + choices.len();
            ensure!(total <= most, Limit, "class linkage has more than {most} entries");
            linkage.slots.push(SlotRange { count, choices: choices.collect() });
        }
        Ok(linkage)
    }

    /// The content of the part.
    pub fn to_bytes(&self) -> Vec<u8> {
        let [instances, types, ranges] = [self.instances.len(), self.types.len(), self.slots.len()];
        let ranges_at = HEADER_BYTES;
        let types_at = ranges_at + RANGE_BYTES * ranges;
        let instances_at = types_at + TYPE_BYTES * types;
        let tail_at = instances_at + INSTANCE_BYTES * instances;
        let mut tail = Vec::new();
        // Names and lists go after all the records, which hold their offsets.
        let mut append = |bytes: Vec<u8>| {
            let offset = tail_at + tail.len();
            tail.extend(bytes);
            tail.resize(tail.len().next_multiple_of(4), GAP);
            offset as u32
        };
        let slots = self.slots.iter().map(|range| range.count as usize).sum();
        let mut words = Vec::from(
            [instances, types, ranges, slots, instances_at, types_at, ranges_at, 0, 0]
                .map(|it| it as u32),
        );
        for SlotRange { count, choices } in &self.slots {
            let classes =
                append(choices.iter().flat_map(|(class, _)| class.to_le_bytes()).collect());
            let tables =
                append(choices.iter().flat_map(|(_, table)| table.to_le_bytes()).collect());
            words.extend([*count, choices.len() as u32, classes, tables]);
        }
        for ClassType { name, sizes: [stride, textures, samplers] } in &self.types {
            words.extend([
                append(name.bytes().chain([0]).collect()),
                stride << 16,
                textures | samplers << 16,
            ]);
        }
        for ClassInstance { name, class, count, places: [buffer, offset, texture, sampler] } in
            &self.instances
        {
            words.extend([
                append(name.bytes().chain([0]).collect()),
                class | count << 16,
                buffer | offset << 16,
                texture | sampler << 16,
            ]);
        }
        words.into_iter().flat_map(u32::to_le_bytes).chain(tail).collect()
    }
}
