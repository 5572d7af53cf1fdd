//! Walks seeded random graphs and their structured programs with the same choices.

use super::{Blocks, Graph, Planner, Step};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

struct Traits;

impl Blocks for Traits {
    fn is_switch(&self, block: u32) -> bool {
        block % 7 == 3
    }

    fn is_convergent(&self, block: u32) -> bool {
        block % 3 == 1
    }
}

fn analyzed(successors: &[Vec<u32>]) -> dxshift_interface::Result<Graph> {
    let mut graph = Graph::default();
    for targets in successors.iter() {
        graph.push(targets.iter().copied());
    }
    graph.analyze().map(|()| graph)
}

/// Forward edges at random, and then back edges to dominators.
fn reducible(random: &mut Random) -> Graph {
    let count = 2 + random.below(120);
    let reach = 1 + random.below(12);
    let mut successors = vec![Vec::new(); count];
    for (block, targets) in successors[..count - 1].iter_mut().enumerate() {
        let wanted = [2, 2, 2, 2, 2, 1, 1, 1, 4][random.below(9)];
        targets
            .extend((0..wanted).map(|_| (block + 1 + random.below(reach)).min(count - 1) as u32));
        targets.sort_unstable();
        targets.dedup();
    }
    let acyclic = analyzed(&successors).unwrap();
    for &block in &acyclic.order {
        let header = acyclic.order[random.below(acyclic.order.len())];
        if header != 0 && acyclic.dominates(header, block) {
            let targets = &mut successors[block as usize];
            targets.insert(random.below(targets.len() + 1), header);
        }
    }
    analyzed(&successors).unwrap()
}

/// Runs the steps. At each block it draws a successor, and that must be the next block to run.
fn walk(graph: &Graph, steps: &[Step], random: &mut Random) {
    let end_of =
        |opener: usize| steps.iter().position(|step| *step == Step::End(opener as u32)).unwrap();
    let opens = |step: Step| {
        matches!(step, Step::Block(_) | Step::Loop(_) | Step::If(..) | Step::Switch(_))
    };
    let end_of_arm = |mut at: usize| loop {
        at += 1;
        match steps[at] {
            step if opens(step) => at = end_of(at),
            Step::Else | Step::Case(..) | Step::End(_) => break at,
            _ => {}
        }
    };
    let mut at = 0;
    let mut current = 0;
    let mut choice = 0;
    let mut expected = 0;
    let mut edges = 1;
    for _ in 0..3000 {
        match steps[at] {
            Step::Code(block) => {
                assert_eq!((block, edges), (expected, 1));
                let successors = graph.successors(block);
                if successors.is_empty() {
                    return;
                }
                current = block;
                choice = random.below(successors.len());
                edges = 0;
                expected = successors[choice];
            }
            Step::Edge(from, to) => {
                assert_eq!((from, to), (current, expected));
                edges += 1;
            }
            Step::If(_, side) if side != choice => at = end_of_arm(at),
            Step::Switch(_) => at = (0..=choice).fold(at, |at, _| end_of_arm(at)),
            Step::Else | Step::Case(..) => {
                while !matches!(steps[at], Step::End(_)) {
                    at = end_of_arm(at);
                }
            }
            Step::End(opener) if matches!(steps[opener as usize], Step::Loop(_)) => {
                at = opener as usize
            }
            Step::Exit(opener) | Step::Continue(opener) => {
                let (opener, end) = (opener as usize, end_of(opener as usize));
                assert!((opener..end).contains(&at) && steps[opener] != Step::Block(false));
                at = if matches!(steps[at], Step::Exit(_)) { end } else { opener };
            }
            _ => {}
        }
        at += 1;
    }
}

#[test]
fn the_program_takes_the_same_paths_as_the_graph() {
    let mut random = Random(1);
    let mut planner = Planner::default();
    for _ in 0..400 {
        let graph = reducible(&mut random);
        let steps = planner.plan(&graph, &Traits);
        assert_eq!(
            steps.iter().filter(|step| matches!(step, Step::Code(_))).count(),
            graph.order.len()
        );
        for _ in 0..8 {
            walk(&graph, steps, &mut random);
        }
    }
}

#[test]
fn a_long_chain_of_early_exits_stays_flat() {
    const LAST: u32 = 140_000;
    // Only every seventh block branches, so that none of those is a switch.
    let exits =
        |block: u32| if block.is_multiple_of(7) { vec![block + 1, LAST] } else { vec![block + 1] };
    let graph = analyzed(&(0..LAST).map(exits).chain([vec![]]).collect::<Vec<_>>()).unwrap();
    let mut depth = 0;
    for step in Planner::default().plan(&graph, &Traits) {
        match step {
            Step::If(..) | Step::Block(_) => depth += 1,
            Step::End(_) => depth -= 1,
            _ => {}
        }
        assert!(depth < 32);
    }
}

#[test]
fn a_loop_with_two_entries_is_refused() {
    let error = analyzed(&[vec![1, 2], vec![2], vec![1]]).unwrap_err();
    assert!(error.message().contains("irreducible"));
}
