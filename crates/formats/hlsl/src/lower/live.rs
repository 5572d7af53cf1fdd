//! Which words of the constant buffers the results of a shader depend on.

use dxshift_interface::lanes_of;
use dxshift_ir::{Function, Module, Op, Value};
use std::ops::Range;

#[derive(Default)]
pub(super) struct LiveConstants {
    /// Each is a resource and a word of it. They are sorted.
    words: Vec<(usize, u32)>,
    /// The resources that are read at a computed row, each with the row that this is added to.
    indexed: Vec<(usize, u32)>,
}

impl LiveConstants {
    pub fn of(module: &Module) -> Self {
        let mut live = Self::default();
        for function in module.functions() {
            live.add(function);
        }
        live.words.sort_unstable();
        live.indexed.sort_unstable();
        live
    }

    fn add(&mut self, function: &Function) {
        let needed = function.needed_lanes();
        for (value, inst) in function.iter().filter(|(value, _)| needed[value.index()] != 0) {
            // A `tbuffer` is read as texels.
            let row: Value = match inst.op {
                Op::LoadRow => inst.as_load_row().row,
                Op::Fetch => function.as_texture(inst).coordinate,
                _ => continue,
            };
            let resource = function.resource_of(inst);
            let Some(row) = function.splat_bits(row) else {
                let sum = &function[row];
                let base = if sum.op == Op::IAdd {
                    function.splat_bits(sum.as_binary().right)
                } else {
                    None
                };
                self.indexed.push((resource, base.unwrap_or(0) as u32));
                continue;
            };
            let first = (row as u32).saturating_mul(4);
            let words =
                lanes_of(needed[value.index()]).map(|lane| first.saturating_add(lane as u32));
            self.words.extend(words.map(|word| (resource, word)));
        }
    }

    /// The rows that the computed rows of a resource count from.
    pub fn bases(&self, resource: usize) -> impl Iterator<Item = u32> {
        let first = self.indexed.partition_point(|it| it.0 < resource);
        self.indexed[first..].iter().take_while(move |it| it.0 == resource).map(|it| it.1)
    }

    pub fn has_any(&self, resource: usize, words: Range<u32>) -> bool {
        let first = self.words.partition_point(|&it| it < (resource, words.start));
        self.words.get(first).is_some_and(|&it| it < (resource, words.end))
    }
}
