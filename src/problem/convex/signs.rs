//! Rows of ±1 that take no memory: any 64 entries are a hash of the record's number.
//!
//! A set bit is +1. The kernels run across records, a block at a time, so that each coordinate
//! costs one masked addition for a whole register of records.

use pulp::{Simd, WithSimd};
use rand::Rng;

use super::scored::Rows;
use crate::math::random::stream;

const BLOCK: usize = 64;
const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's output at step `count` from `key`.
#[inline(always)]
fn hash(key: u64, count: u64) -> u64 {
    let state = key.wrapping_add(count.wrapping_mul(GOLDEN));
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

/// Which coordinates have a mean other than 0, and that mean.
#[derive(Debug, Clone, Copy)]
pub(super) enum Bias {
    None,
    First(f64),
    All(f64),
}

/// One agent's rows.
#[derive(Debug, Clone, Copy)]
pub(super) struct Signs {
    key: u64,
    dim: usize,
    bias: Bias,
    /// Scores are of `x − x*`, where x* is `1/support` on the first `support` coordinates.
    support: usize,
}

/// Of the bits in `open`, sets each with probability `(1 + mean)/2`. Every bit compares a uniform
/// number with that probability, digit by digit until it is settled.
fn lean(key: u64, mean: f64, mut open: u64) -> u64 {
    if mean >= 1.0 {
        return open;
    }
    let (mut digits, mut set, mut count) = (((1.0 + mean) * 2f64.powi(63)) as u64, 0, 0);
    while open != 0 && digits != 0 {
        let coins = hash(key, count);
        set |= open & coins & (digits as i64 >> 63) as u64;
        open &= !coins;
        (digits, count) = (digits << 1, count + 1);
    }
    set
}

impl Signs {
    pub fn new(seed: u64, agent: usize, dim: usize, bias: Bias, support: usize) -> Self {
        Self { key: stream(seed, "records", agent).next_u64(), dim, bias, support }
    }

    /// One more fair sign for each record, apart from its row.
    #[inline(always)]
    pub fn coin(&self, record: u32) -> f64 {
        (hash(self.key, u64::from(record)) & 2) as f64 - 1.0
    }

    /// Coordinates `64·word..` of each of a block's records.
    #[inline(always)]
    fn fill(&self, word: usize, records: &[u32], out: &mut [u64; BLOCK]) {
        let (out, high) = (&mut out[..records.len()], (word as u64 + 1) << 32);
        for (bits, &record) in out.iter_mut().zip(records) {
            *bits = hash(self.key, high | u64::from(record));
        }
        let (mean, leaning) = match self.bias {
            Bias::First(mean) if word == 0 => (mean, 1),
            Bias::All(mean) => (mean, u64::MAX),
            _ => return,
        };
        out.iter_mut().for_each(|bits| *bits = *bits & !leaning | lean(*bits, mean, leaning));
    }
}

/// `sum + term` in the lanes of `bits` that have the bit of `mask`, and `sum` in the others.
#[inline(always)]
fn add_where<S: Simd>(
    simd: S,
    (bits, mask): (S::u64s, S::u64s),
    sum: S::f64s,
    term: S::f64s,
) -> S::f64s {
    let is_clear = simd.equal_u64s(simd.and_u64s(bits, mask), simd.splat_u64s(0));
    simd.select_f64s(is_clear, sum, simd.add_f64s(sum, term))
}

/// Scores from the non-zero entries of the point, since Frank-Wolfe's are few.
struct Scores<'a>(&'a Signs, &'a [(usize, f64)], &'a [u32]);

impl WithSimd for Scores<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self(signs, entries, records) = self;
        let total: f64 = entries.iter().map(|entry| entry.1).sum();
        let (mut scores, mut bits) = (Vec::with_capacity(records.len()), [0; BLOCK]);
        for block in records.chunks(BLOCK) {
            let mut plus = [0.0; BLOCK];
            for word in entries.chunk_by(|a, b| a.0 / 64 == b.0 / 64) {
                signs.fill(word[0].0 / 64, block, &mut bits);
                let (bits, plus) = (S::as_simd_u64s(&bits).0, S::as_mut_simd_f64s(&mut plus).0);
                for &(at, value) in word {
                    let (mask, value) = (simd.splat_u64s(1 << (at % 64)), simd.splat_f64s(value));
                    for lane in 0..bits.len() {
                        plus[lane] = add_where(simd, (bits[lane], mask), plus[lane], value);
                    }
                }
            }
            scores.extend(plus[..block.len()].iter().map(|plus| 2.0 * plus - total));
        }
        scores
    }
}

/// Adds the rows, weighted by slopes that are padded with zeros to whole blocks.
struct Weighted<'a>(&'a Signs, &'a [u32], &'a [f64], &'a mut [f64]);

impl WithSimd for Weighted<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(signs, records, slopes, sum) = self;
        let (total, mut bits) = (slopes.iter().sum::<f64>(), [0; BLOCK]);
        for (word, sum) in sum.chunks_mut(64).enumerate() {
            let mut plus = [simd.splat_f64s(0.0); 64];
            for (block, slopes) in records.chunks(BLOCK).zip(slopes.as_chunks::<BLOCK>().0) {
                signs.fill(word, block, &mut bits);
                let (bits, slopes) = (S::as_simd_u64s(&bits).0, S::as_simd_f64s(slopes).0);
                let mut mask = simd.splat_u64s(1);
                for plus in &mut plus[..sum.len()] {
                    let mut running = *plus;
                    for lane in 0..bits.len() {
                        running = add_where(simd, (bits[lane], mask), running, slopes[lane]);
                    }
                    (*plus, mask) = (running, simd.add_u64s(mask, mask));
                }
            }
            for (sum, &plus) in sum.iter_mut().zip(&plus) {
                *sum += 2.0 * simd.reduce_sum_f64s(plus) - total;
            }
        }
    }
}

impl Rows for Signs {
    fn scores(&self, x: &[f64], records: &[u32]) -> Vec<f64> {
        let best = |at| if at < self.support { 1.0 / self.support as f64 } else { 0.0 };
        let gaps = x.iter().enumerate().map(|(at, value)| (at, value - best(at)));
        let entries: Vec<_> = gaps.filter(|gap| gap.1 != 0.0).collect();
        pulp::Arch::new().dispatch(Scores(self, &entries, records))
    }

    fn norm(&self, _: u32) -> f64 {
        (self.dim as f64).sqrt()
    }

    fn add(&self, records: &[u32], mut slopes: Vec<f64>, clamp: f64, sum: &mut [f64]) {
        slopes.iter_mut().for_each(|slope| *slope = slope.clamp(-clamp, clamp));
        slopes.resize(records.len().next_multiple_of(BLOCK), 0.0);
        pulp::Arch::new().dispatch(Weighted(self, records, &slopes, sum));
    }
}
