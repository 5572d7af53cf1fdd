//! Turns a reducible graph into nested constructs, without copying a block.
//!
//! This follows Ramsey, "Beyond Relooper" (2022). A block with one way in goes inside the branch
//! that leads to it. A block where paths meet *follows* its dominator: a `Block` around the
//! dominator's branch ends just before it. Wave operations need one change: a block outside a loop
//! follows the loop, so that lanes rejoin before they run it.

mod graph;
#[cfg(test)]
mod tests;

pub use graph::{Graph, NONE};

/// Beyond this depth an `If` holds only its smaller side, so that chains of early exits stay flat.
const COMFORTABLE_DEPTH: u32 = 24;

/// One step of a structured program. Numbers are blocks, unless they are said to be steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Every edge into this block comes later, in the current arm.
    Declare(u32),
    /// The block's instructions, with its terminator if that leads nowhere.
    Code(u32),
    /// Control takes the edge from the first block to the second.
    Edge(u32, u32),
    /// Opens a construct that runs once, if a step exits it.
    Block(bool),
    /// Comes before the constructs that belong to the loop with this header.
    BeforeLoop(u32),
    /// Opens the loop with this header. Its body repeats when it ends.
    Loop(u32),
    /// Opens an arm that runs if the block's branch takes the successor at this position.
    If(u32, usize),
    /// Opens the other arm.
    Else,
    /// Opens the switch that ends a block.
    Switch(u32),
    /// Opens the arm for the successor at this position of a block.
    Case(u32, usize),
    /// Closes the construct that this step opened.
    End(u32),
    /// Leaves the construct that this step opened.
    Exit(u32),
    /// Repeats the loop that this step opened.
    Continue(u32),
}

/// What the planner needs to know about a block besides its edges.
pub trait Blocks {
    /// Whether it ends with a switch.
    fn is_switch(&self, block: u32) -> bool;
    /// Whether what it computes may depend on which lanes run it together.
    fn is_convergent(&self, block: u32) -> bool;
}

/// Where in the program a task is.
#[derive(Clone, Copy, Debug)]
struct Place {
    /// The block that is reached by running off the end, or [`NONE`].
    next: u32,
    depth: u32,
}

impl Place {
    fn inside(self, next: u32) -> Self {
        Self { next, depth: self.depth + 1 }
    }
}

#[derive(Clone, Copy, Debug)]
enum Task {
    /// A block with all that it dominates.
    Region(u32, Place),
    /// The same within its loop, if it is a header.
    Body(u32, Place),
    Branch(u32, u32, Place),
    Step(Step),
    /// Makes a step the way to reach a block again.
    Restore(u32, Step),
}

#[derive(Clone, Copy, Debug)]
struct Links {
    /// The last block that follows this one.
    last_follower: u32,
    /// For a header, the last block that follows its loop.
    last_after_loop: u32,
    /// The follower before this one.
    previous: u32,
    is_follower: bool,
    /// The step that reaches it from here.
    jump: Step,
}

/// Plans structured programs, and keeps its allocations between them.
#[derive(Debug, Default)]
pub struct Planner {
    steps: Vec<Step>,
    links: Vec<Links>,
    tasks: Vec<Task>,
}

impl Planner {
    /// The steps for a graph that has been analyzed.
    pub fn plan(&mut self, graph: &Graph, blocks: &impl Blocks) -> &[Step] {
        self.steps.clear();
        self.find_followers(graph, blocks);
        self.tasks.push(Task::Region(0, Place { next: NONE, depth: 0 }));
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Region(block, place) if graph[block].is_header => self.repeat(block, place),
                Task::Region(block, place) | Task::Body(block, place) => {
                    self.body(graph, blocks, block, place);
                }
                Task::Branch(from, to, place) => self.branch(graph, from, to, place),
                Task::Step(step) => self.steps.push(step),
                Task::Restore(block, jump) => self.links[block as usize].jump = jump,
            }
        }
        &self.steps
    }

    fn find_followers(&mut self, graph: &Graph, blocks: &impl Blocks) {
        self.links.clear();
        let unlinked = Links {
            last_follower: NONE,
            last_after_loop: NONE,
            previous: NONE,
            is_follower: false,
            jump: Step::Else,
        };
        self.links.resize(graph.blocks(), unlinked);
        for &block in &graph.order[1..] {
            let node = &graph[block];
            let last = match graph.outermost_left(graph.loop_of(node.dominator), node.outer_loop) {
                // What a `break` does on its way out may stay in the loop, which saves a ladder.
                Some(_)
                    if node.entries == 1
                        && is_brief(graph, block)
                        && !blocks.is_convergent(block) =>
                {
                    continue;
                }
                Some(header) => &mut self.links[header as usize].last_after_loop,
                None if node.entries == 1 => continue,
                None => &mut self.links[node.dominator as usize].last_follower,
            };
            let previous = std::mem::replace(last, block);
            let links = &mut self.links[block as usize];
            links.previous = previous;
            links.is_follower = true;
        }
    }

    fn push(&mut self, step: Step) -> u32 {
        self.steps.push(step);
        self.steps.len() as u32 - 1
    }

    /// Opens a `Block` for each follower from the last to the first, and gives the place inside
    /// them.
    fn open_followers(&mut self, mut follower: u32, mut place: Place) -> Place {
        while follower != NONE {
            self.push(Step::Declare(follower));
            let opener = self.push(Step::Block(false));
            self.tasks.extend([Task::Region(follower, place), Task::Step(Step::End(opener))]);
            self.links[follower as usize].jump = Step::Exit(opener);
            place.next = follower;
            follower = self.links[follower as usize].previous;
        }
        place
    }

    /// Opens a loop or switch. Within it, leaving it is the shortest way to what comes next.
    fn open_breakable(&mut self, step: Step, place: Place) -> u32 {
        let opener = self.push(step);
        // `NONE` lies past the table.
        if let Some(links) = self.links.get_mut(place.next as usize) {
            self.tasks.push(Task::Restore(place.next, links.jump));
            links.jump = Step::Exit(opener);
        }
        self.tasks.push(Task::Step(Step::End(opener)));
        opener
    }

    fn repeat(&mut self, header: u32, place: Place) {
        self.push(Step::BeforeLoop(header));
        let place = self.open_followers(self.links[header as usize].last_after_loop, place);
        self.links[header as usize].jump =
            Step::Continue(self.open_breakable(Step::Loop(header), place));
        self.tasks.push(Task::Body(header, place.inside(header)));
    }

    fn body(&mut self, graph: &Graph, blocks: &impl Blocks, block: u32, place: Place) {
        self.push(Step::Code(block));
        let place = self.open_followers(self.links[block as usize].last_follower, place);
        match *graph.successors(block) {
            [] => {}
            [only] => self.branch(graph, block, only, place),
            [first, second] if !blocks.is_switch(block) => {
                self.choose(graph, block, [first, second], place);
            }
            ref targets => {
                self.open_breakable(Step::Switch(block), place);
                for (position, &target) in targets.iter().enumerate().rev() {
                    let arm = Task::Branch(block, target, place.inside(place.next));
                    self.tasks.extend([arm, Task::Step(Step::Case(block, position))]);
                }
            }
        }
    }

    fn is_inline(&self, graph: &Graph, from: u32, to: u32) -> bool {
        graph[to].dominator == from && !self.links[to as usize].is_follower
    }

    fn choose(&mut self, graph: &Graph, block: u32, targets: [u32; 2], place: Place) {
        let sizes =
            targets.map(|to| if self.is_inline(graph, block, to) { graph[to].size } else { 0 });
        let runs_on = [0, 1].map(|side| match sizes[side] {
            0 => targets[side] == place.next,
            _ => place.next != NONE && graph.leads_to(targets[side], place.next),
        });
        let smaller = if sizes[1] < sizes[0] { 1 } else { 0 };
        // A side that does not run on to what comes next goes inside the `If`, and the other after
        // it. Only if both run on is there an `Else`.
        let (inner, has_else) = match runs_on {
            _ if place.depth >= COMFORTABLE_DEPTH && sizes[1 - smaller] > 1 => (smaller, false),
            [true, true] if sizes[0] == 0 => (1, true),
            [true, true] => (0, true),
            [false, false] => (smaller, false),
            [true, false] => (1, false),
            [false, true] => (0, false),
        };
        let end = Task::Step(Step::End(self.push(Step::If(block, inner))));
        // Tasks are a stack, so each list here is in reverse.
        let arm = |side: usize, place| Task::Branch(block, targets[side], place);
        if has_else {
            let inside = place.inside(place.next);
            self.tasks.extend([
                end,
                arm(1 - inner, inside),
                Task::Step(Step::Else),
                arm(inner, inside),
            ]);
        } else {
            self.tasks.extend([arm(1 - inner, place), end, arm(inner, place.inside(NONE))]);
        }
    }

    fn branch(&mut self, graph: &Graph, from: u32, to: u32, place: Place) {
        if self.is_inline(graph, from, to) {
            self.steps.extend([Step::Declare(to), Step::Edge(from, to)]);
            return self.tasks.push(Task::Region(to, place));
        }
        self.push(Step::Edge(from, to));
        if to != place.next {
            let jump = self.links[to as usize].jump;
            if let Step::Exit(opener) = jump
                && let Step::Block(is_left) = &mut self.steps[opener as usize]
            {
                *is_left = true;
            }
            self.push(jump);
        }
    }
}

/// Whether a block that leaves a loop only leads on to where the loop's other exits meet it.
fn is_brief(graph: &Graph, block: u32) -> bool {
    let is_in_loop =
        |other: u32| graph.loop_of(graph[other].dominator) == graph.loop_of(graph[block].dominator);
    graph[block].size == 1
        && matches!(*graph.successors(block), [next] if graph[next].entries > 1 && !graph[next].is_header && is_in_loop(next))
}
