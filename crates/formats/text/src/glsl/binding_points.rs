//! OpenGL's binding points. `docs/glsl-hlsl.md` has the table.

use dxshift_interface::{DescriptorKind, Register, RegisterClass, Stage};
use smallvec::SmallVec;

/// Direct3D's constant buffers for each stage.
const BLOCKS_PER_STAGE: u32 = 14;
/// The texture units that OpenGL promises to each stage.
const UNITS_PER_STAGE: u32 = 16;
/// A register gets the point of its own number only below this.
const USUAL_POINTS: u32 = 16;
/// Storage buffers that are not a `u` register start here.
const FIRST_READ_ONLY_BUFFER: u32 = 8;
/// A longer array reserves no more points than this.
const LONGEST_ARRAY: u32 = 256;

/// Each has its own numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    UniformBuffers,
    StorageBuffers,
    Images,
    Textures,
}

/// The points of one table, counted from the first of the stage.
#[derive(Default)]
struct Points {
    is_taken: SmallVec<[bool; 32]>,
    /// Where the search for a free one goes on: among all, and among the read-only buffers.
    next: u32,
    next_read_only: u32,
}

#[derive(Default)]
pub(super) struct BindingPoints {
    /// By [`Table`].
    tables: [Points; 4],
}

/// The stages of a program share their binding points, so each has a range.
fn range_of(stage: Stage) -> u32 {
    match stage {
        Stage::Vertex => 1,
        Stage::Geometry => 2,
        Stage::Hull => 3,
        Stage::Domain => 4,
        _ => 0,
    }
}

impl BindingPoints {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    /// Takes `count` points in a row, and gives the first.
    pub fn take(
        &mut self,
        stage: Stage,
        register: Register,
        kind: DescriptorKind,
        count: u32,
    ) -> u32 {
        let (table, first_of_stage) = match kind {
            DescriptorKind::UniformBuffer => {
                (Table::UniformBuffers, BLOCKS_PER_STAGE * range_of(stage))
            }
            DescriptorKind::StorageBuffer => (Table::StorageBuffers, 0),
            DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer => (Table::Images, 0),
            _ => (Table::Textures, UNITS_PER_STAGE * range_of(stage)),
        };
        let is_shifted =
            table == Table::StorageBuffers && register.class != RegisterClass::UnorderedAccess;
        let lowest = if is_shifted { FIRST_READ_ONLY_BUFFER } else { 0 };
        let count = count.min(LONGEST_ARRAY);
        let Points { is_taken, next, next_read_only } = &mut self.tables[table as usize];
        let is_free = |start: u32| {
            (start..start + count).all(|point| is_taken.get(point as usize) != Some(&true))
        };
        let has_own = register.space == 0 && register.index < USUAL_POINTS - lowest;
        let start = if has_own && is_free(lowest + register.index) {
            lowest + register.index
        } else {
            let next = if is_shifted { next_read_only } else { next };
            *next = lowest.max(*next);
            while !is_free(*next) {
                *next += 1;
            }
            *next
        };
        let taken = start as usize..(start + count) as usize;
        is_taken.resize(taken.end.max(is_taken.len()), false);
        is_taken[taken].fill(true);
        first_of_stage + start
    }
}
