//! The `IFCE` part: the classes that can fill each interface slot.

use crate::Part;
use dxshift_interface::{Name, Result, ensure, limits};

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
    /// Its constant buffer, byte offset, first texture and first sampler; 0xffff where it has none.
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
        let [instance_count, type_count, range_count, _slot_count, instances, types, ranges] = part.reader().words()?;
        let mut linkage = Self::default();
        let most = limits::DECLARATIONS;
        let mut total = instance_count as usize + type_count as usize;
        ensure!(total <= most, Limit, "class linkage has more than {most} entries");
        for mut record in reader.at(types).records(type_count, 12)? {
            let [name, first, second] = record.words()?;
            let sizes = [first >> 16, second & 0xffff, second >> 16];
            linkage.types.push(ClassType { name: reader.name_at(name)?, sizes });
        }
        for mut record in reader.at(instances).records(instance_count, 16)? {
            let [name, class, constants, objects] = record.words()?;
            let places = [constants & 0xffff, constants >> 16, objects & 0xffff, objects >> 16];
            linkage.instances.push(ClassInstance { name: reader.name_at(name)?, class: class & 0xffff, places });
        }
        for mut record in reader.at(ranges).records(range_count, 16)? {
            let [count, choices, classes, tables] = record.words()?;
            let choices = reader.at(classes).half_list(choices)?.zip(reader.at(tables).word_list(choices)?);
            total += 1 + choices.len();
            ensure!(total <= most, Limit, "class linkage has more than {most} entries");
            linkage.slots.push(SlotRange { count, choices: choices.collect() });
        }
        Ok(linkage)
    }
}
