//! Seeded choices.

use std::ops::RangeInclusive;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn roll(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.u32(range)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.roll(1..=count) == 1
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.roll(0..=length as u32 - 1) as usize
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())].clone()
    }

    /// One of the choices once in `count` times, and otherwise nothing.
    pub fn rarely(&mut self, count: u32, choices: &[&'static str]) -> &'static str {
        if self.one_in(count) { self.pick(choices) } else { "" }
    }
}
