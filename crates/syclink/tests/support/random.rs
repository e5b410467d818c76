//! Seeded choices.

/// The same seed gives the same choices, as long as `Cargo.lock` has the same `fastrand`.
pub struct Random(fastrand::Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.usize(..limit)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the choices in one case of `chances`, and otherwise nothing.
    pub fn sometimes<'a>(&mut self, chances: usize, choices: &[&'a str]) -> &'a str {
        if self.one_in(chances) {
            self.pick(choices)
        } else {
            ""
        }
    }
}
