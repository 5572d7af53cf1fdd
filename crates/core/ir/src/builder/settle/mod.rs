//! Turns the draft of a function into the finished one.
//!
//! 1. [`liveness`] finds what the side effects depend on.
//! 2. [`inference`] gives each untyped value a type, and finds merges that are lanes of one vector.
//! 3. [`copy`] writes the live instructions to a new list. Only those that the first two steps
//!    touched are simplified again; the rest just get their operands renumbered.
//!
//! Most shipped shaders are straight code in which every value has a type and few are dead. Their
//! draft is finished where it lies.

mod copy;
mod inference;
mod liveness;

pub(super) use inference::is_plain_float;

use super::Builder;
use crate::{Function, Inst, Lane};

/// What has become of an instruction of the draft. This is a scale: each asks more of its users.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Dead,
    Live,
    /// It became a `Compose`, which another `Compose` has to look through.
    Recomposed,
    /// It became something that its users may simplify with.
    Rebuilt,
}

/// A draft with more dead instructions than one in so many is copied, so that no later pass has to
/// step over them.
const DEAD_SHARE: usize = 3;

/// The tables of settling, indexed by the draft's values.
#[derive(Default)]
pub(super) struct Settler {
    pub draft: Function,
    /// The builder's list of the lanes that reach each merge.
    incoming: Vec<Lane>,
    fates: Vec<Fate>,
    /// The instructions that nothing needs, from the last one on. Control flow is among them.
    dead: Vec<crate::Value>,
    /// The new value, with the lane at which a merge lies in it.
    moved: Vec<Lane>,
    classes: inference::Classes,
    /// Whether a merge is the next lane of the live merge before it.
    joins_previous: Vec<bool>,
    /// Whether anything was built anew, which may have left copied instructions without a use.
    has_leftovers: bool,
    /// Scratch for walks and operand lists.
    stack: Vec<crate::Value>,
}

impl Settler {
    /// The lane that reaches a merge of the draft on each edge.
    fn edges(&self, merge: &Inst) -> &[Lane] {
        &self.incoming[merge.args[0].index()..][..merge.args[1].index()]
    }
}

impl Builder {
    pub(super) fn settle(&mut self) {
        let settler = &mut self.settler;
        std::mem::swap(&mut settler.draft, &mut self.code);
        std::mem::swap(&mut settler.incoming, &mut self.draft.incoming);
        settler.find_live(&self.draft.roots);
        self.draft.loose.retain(|value| settler.fates[value.index()] != Fate::Dead);
        settler.infer_types(&self.draft.loose, &mut self.module.objects);
        let is_plain = !self.draft.has_constructs && self.draft.loose.is_empty();
        if is_plain && settler.dead.len() <= settler.draft.insts.len() / DEAD_SHARE {
            settler.blank_dead();
            std::mem::swap(&mut settler.draft, &mut self.code);
        } else {
            self.settle_by_copy();
        }
    }

    fn settle_by_copy(&mut self) {
        let mut settler = std::mem::take(&mut self.settler);
        settler.join_merges(&self.draft.loose);
        let rebuilds = self.draft.loose.len();
        self.code.reset();
        self.numbering.reset(if rebuilds == 0 { 0 } else { rebuilds + self.draft.constants.len() });
        self.reachable = true;
        settler.has_leftovers = false;
        self.copy_live(&mut settler, rebuilds > 0);
        if settler.has_leftovers {
            liveness::sweep(&mut self.code, &mut settler.fates);
        }
        self.settler = settler;
    }
}
