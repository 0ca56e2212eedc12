//! Round numbers whose gaps grow with the rounds so far.

/// The rounds t that are multiples of the largest power of two within `share·t`, or of `least`.
#[derive(Debug, Clone, Copy)]
pub struct Ladder {
    /// The largest gap, as a share of the rounds so far.
    pub share: f64,
    /// The smallest gap, a power of two.
    pub least: u64,
}

impl Ladder {
    /// The gap between rungs around `round`.
    pub fn gap(self, round: u64) -> u64 {
        1 << ((round as f64 * self.share) as u64).max(self.least).ilog2()
    }

    /// The first rung at or after `round`.
    pub fn at_or_after(self, mut round: u64) -> u64 {
        while !round.is_multiple_of(self.gap(round)) {
            round = round.next_multiple_of(self.gap(round));
        }
        round
    }
}
