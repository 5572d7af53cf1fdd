//! A control flow graph with its dominators and loops.
//!
//! The graph is reducible, so one pass in reverse postorder finds the dominators. Ancestors are
//! found through skew-binary jumps (Myers, "An Applicative Random-Access Stack", 1983) and loops
//! through a union-find (Tarjan, "Testing Flow Graph Reducibility", 1974), which keeps all of it
//! near linear.

use crate::Span;
use dxshift_interface::{Result, ensure, limits};

/// No block.
pub const NONE: u32 = u32::MAX;

/// What is known about one block. Blocks are named by their position in the function.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    successors: Span,
    predecessors: Span,
    /// The place in reverse postorder, or [`NONE`] if it is unreachable.
    rank: u32,
    /// The number of blocks that reach it other than by a back edge.
    pub entries: u32,
    /// The immediate dominator.
    pub dominator: u32,
    /// Its depth in the dominator tree.
    depth: u32,
    /// A dominator further up, for searches that take logarithmic time.
    jump: u32,
    /// Its number in a preorder of the dominator tree. The blocks that it dominates follow it.
    pub first: u32,
    /// How many blocks it dominates, itself included.
    pub size: u32,
    /// Whether a back edge leads to it.
    pub is_header: bool,
    /// The header of the innermost loop around it, not counting its own.
    pub outer_loop: u32,
    /// For a header, the number of loops around its body.
    loop_depth: u32,
    /// Scratch: the union-find's link, or the next free preorder number.
    link: u32,
}

impl Node {
    const UNREACHED: Self = Self {
        successors: Span { start: 0, end: 0 },
        predecessors: Span { start: 0, end: 0 },
        rank: NONE,
        entries: 0,
        dominator: NONE,
        depth: 0,
        jump: 0,
        first: 0,
        size: 1,
        is_header: false,
        outer_loop: NONE,
        loop_depth: 0,
        link: NONE,
    };
}

/// The graph of one function. Block 0 is the entry.
#[derive(Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<u32>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<u32>,
    /// Whether any block is a header.
    pub has_loops: bool,
    stack: Vec<(u32, u32)>,
}

impl std::ops::Index<u32> for Graph {
    type Output = Node;

    #[inline]
    fn index(&self, block: u32) -> &Node {
        &self.nodes[block as usize]
    }
}

impl Graph {
    /// Starts a graph with no blocks.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.edges.clear();
    }

    /// Adds the next block. No successor may come twice.
    pub fn push(&mut self, successors: impl IntoIterator<Item = u32>) {
        self.nodes
            .push(Node { successors: Span::push(&mut self.edges, successors), ..Node::UNREACHED });
    }

    /// The number of blocks.
    pub fn blocks(&self) -> usize {
        self.nodes.len()
    }

    /// Where a block leads.
    pub fn successors(&self, block: u32) -> &[u32] {
        &self.edges[self[block].successors.range()]
    }

    /// The reachable blocks that lead to a block.
    pub fn predecessors(&self, block: u32) -> &[u32] {
        &self.edges[self[block].predecessors.range()]
    }

    fn at(&mut self, block: u32) -> &mut Node {
        &mut self.nodes[block as usize]
    }

    /// Whether every path to `other` passes `block`.
    #[inline]
    pub fn dominates(&self, block: u32, other: u32) -> bool {
        self[other].first.wrapping_sub(self[block].first) < self[block].size
    }

    /// Whether a block that `region` dominates leads to `target`.
    pub fn leads_to(&self, region: u32, target: u32) -> bool {
        let sources = self.predecessors(target);
        let start = sources.partition_point(|&source| self[source].first < self[region].first);
        sources.get(start).is_some_and(|&source| self.dominates(region, source))
    }

    /// The header of the innermost loop that holds a block.
    #[inline]
    pub fn loop_of(&self, block: u32) -> u32 {
        if self[block].is_header { block } else { self[block].outer_loop }
    }

    /// The outermost loop that is left on the way from inside the loop `from` to inside the loop
    /// `to`.
    pub fn outermost_left(&self, mut from: u32, mut to: u32) -> Option<u32> {
        let depth = |header: u32| if header == NONE { 0 } else { self[header].loop_depth };
        let mut left = None;
        while from != to && from != NONE {
            if depth(from) >= depth(to) {
                left = Some(from);
                from = self[from].outer_loop;
            } else {
                to = self[to].outer_loop;
            }
        }
        left
    }

    /// Finds the dominators and loops, once all blocks are there.
    pub fn analyze(&mut self) -> Result<()> {
        self.sort();
        self.find_dominators();
        self.list_predecessors();
        ensure!(
            self.predecessors(0).is_empty(),
            Invalid,
            "a branch leads to the function's first block"
        );
        if self.has_loops { self.find_loops() } else { Ok(()) }
    }

    fn sort(&mut self) {
        self.order.clear();
        self.stack.push((0, self[0].successors.end));
        self.at(0).rank = 0;
        while let Some((block, next)) = self.stack.last_mut() {
            // Backwards, so that the order follows the source where it can.
            if *next == self.nodes[*block as usize].successors.start {
                self.order.push(*block);
                self.stack.pop();
                continue;
            }
            *next -= 1;
            let successor = self.edges[*next as usize];
            // Until the order is known, any rank marks a block as seen.
            if self[successor].rank == NONE {
                self.at(successor).rank = 0;
                self.stack.push((successor, self[successor].successors.end));
            }
        }
        self.order.reverse();
        for (&block, rank) in self.order.iter().zip(0..) {
            self.nodes[block as usize].rank = rank;
        }
    }

    fn common_dominator(&self, mut a: u32, mut b: u32) -> u32 {
        while a != b {
            if self[a].depth < self[b].depth {
                (a, b) = (b, a);
            }
            let deep = &self[a];
            let shallow = &self[b];
            if deep.depth > shallow.depth {
                a = if self[deep.jump].depth >= shallow.depth { deep.jump } else { deep.dominator };
            } else if deep.jump != shallow.jump {
                (a, b) = (deep.jump, shallow.jump);
            } else {
                (a, b) = (deep.dominator, shallow.dominator);
            }
        }
        a
    }

    fn find_dominators(&mut self) {
        self.has_loops = false;
        for rank in 0..self.order.len() {
            let block = self.order[rank];
            if let Some(&parent) = self.nodes.get(self[block].dominator as usize) {
                let far = &self[parent.jump];
                let is_even = parent.depth - far.depth == far.depth - self[far.jump].depth;
                self.at(block).jump = if is_even { far.jump } else { self[block].dominator };
                self.at(block).depth = parent.depth + 1;
            }
            for edge in self[block].successors.range() {
                let successor = self.edges[edge];
                self.at(successor).predecessors.end += 1;
                // An edge to an earlier block is a back edge, which changes no dominator.
                if self[successor].rank as usize <= rank {
                    self.at(successor).is_header = true;
                    self.has_loops = true;
                    continue;
                }
                let known = self[successor].dominator;
                self.at(successor).dominator =
                    if known == NONE { block } else { self.common_dominator(known, block) };
                self.at(successor).entries += 1;
            }
        }
        // The sizes of the subtrees, and from those the preorder numbers.
        for &block in self.order[1..].iter().rev() {
            let Node { dominator, size, .. } = self.nodes[block as usize];
            self.nodes[dominator as usize].size += size;
        }
        self.at(0).link = 1;
        for &block in &self.order[1..] {
            let Node { dominator, size, .. } = self.nodes[block as usize];
            let first = self.nodes[dominator as usize].link;
            self.nodes[dominator as usize].link += size;
            self.nodes[block as usize].first = first;
            self.nodes[block as usize].link = first + 1;
        }
    }

    /// Each list is in the preorder of the dominator tree.
    fn list_predecessors(&mut self) {
        self.stack.resize(self.order.len(), (0, 0));
        let mut end = self.edges.len() as u32;
        for &block in &self.order {
            let node = &mut self.nodes[block as usize];
            let start = end;
            end += node.predecessors.end;
            node.predecessors = Span { start, end: start };
            node.link = block;
            self.stack[node.first as usize].0 = block;
        }
        self.edges.resize(end as usize, 0);
        for (block, _) in self.stack.drain(..) {
            for edge in self.nodes[block as usize].successors.range() {
                let list = &mut self.nodes[self.edges[edge] as usize].predecessors;
                self.edges[list.end as usize] = block;
                list.end += 1;
            }
        }
    }

    /// The header of the outermost loop found so far that holds a block, or else the block.
    fn representative(&mut self, mut block: u32) -> u32 {
        while self[block].link != block {
            let grandparent = self[self[block].link].link;
            self.at(block).link = grandparent;
            block = grandparent;
        }
        block
    }

    fn find_loops(&mut self) -> Result<()> {
        let mut pending = Vec::new();
        // Inner loops come first. Each is walked backwards from its latches, and merged into its
        // header.
        for rank in (0..self.order.len()).rev() {
            let header = self.order[rank];
            pending.extend(
                self.predecessors(header)
                    .iter()
                    .filter(|&&source| self[source].rank as usize >= rank),
            );
            let is_reducible = pending.iter().all(|&latch| self.dominates(header, latch));
            ensure!(
                is_reducible,
                Invalid,
                "the control flow is irreducible: a loop has several entries"
            );
            while let Some(block) = pending.pop() {
                let block = self.representative(block);
                if block != header {
                    self.at(block).outer_loop = header;
                    self.at(block).link = header;
                    pending.extend(self.predecessors(block));
                }
            }
        }
        for rank in 0..self.order.len() {
            let block = self.order[rank];
            let depth =
                self.nodes.get(self[block].outer_loop as usize).map_or(0, |outer| outer.loop_depth)
                    + 1;
            ensure!(
                depth as usize <= limits::NESTING,
                Limit,
                "control flow nests deeper than {}",
                limits::NESTING
            );
            self.at(block).loop_depth = depth;
        }
        Ok(())
    }
}
