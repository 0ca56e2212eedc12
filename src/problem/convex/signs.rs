//! Rows of ±1 that take no memory: any 64 entries are a hash of the record's number.
//!
//! A set bit is +1. The kernels take eight coordinates at a time, by looking their byte up.

use pulp::{Simd, WithSimd};
use rand::Rng;

use super::scored::Rows;
use crate::math::random::stream;
use crate::math::vectorized;

const BLOCK: usize = 128;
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

/// The eight signs of each byte.
#[repr(align(64))]
struct SignTable([[f64; 8]; 256]);

static SIGNS: SignTable = {
    let (mut table, mut at) = ([[0.0; 8]; 256], 0);
    while at < 8 * 256 {
        table[at / 8][at % 8] = if (at / 8) >> (at % 8) & 1 == 1 { 1.0 } else { -1.0 };
        at += 1;
    }
    SignTable(table)
};

/// Fills `table` with the product of up to eight `values` and the signs of each byte.
#[inline(always)]
fn tabulate(values: &[f64], table: &mut [f64; 256]) {
    table[0] = -values.iter().sum::<f64>();
    for bit in 0..8 {
        let (clear, set) = table[..2 << bit].split_at_mut(1 << bit);
        let step = 2.0 * values.get(bit).unwrap_or(&0.0);
        set.iter_mut().zip(&*clear).for_each(|(set, clear)| *set = clear + step);
    }
}

impl Signs {
    /// Adds to each record's score its share from the `N` listed bytes of one word.
    #[inline(always)]
    fn look_up<const N: usize>(
        &self,
        (word, bytes): (usize, [usize; N]),
        tables: &[[f64; 256]; 8],
        records: &[u32],
        scores: &mut [f64],
    ) {
        let mut bits = [0; BLOCK];
        for (block, scores) in records.chunks(BLOCK).zip(scores.chunks_mut(BLOCK)) {
            self.fill(word, block, &mut bits);
            for (score, bits) in scores.iter_mut().zip(&bits) {
                let mut sum = *score;
                for byte in bytes {
                    sum += tables[byte % 8][usize::from((bits >> (8 * byte)) as u8)];
                }
                *score = sum;
            }
        }
    }
}

/// Adds the rows of some records, each times its slope.
struct Weighted<'a>(&'a Signs, &'a [u32], &'a [f64], &'a mut [f64]);

impl WithSimd for Weighted<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (Self(signs, records, slopes, sum), mut bits) = (self, [0; BLOCK]);
        for (word, sum) in sum.chunks_mut(64).enumerate() {
            // The sums of half a word fit in registers.
            let mut halves = [[[0.0; 8]; 4]; 2];
            for (block, slopes) in records.chunks(BLOCK).zip(slopes.chunks(BLOCK)) {
                signs.fill(word, block, &mut bits);
                for (half, kept) in halves.iter_mut().enumerate() {
                    let mut sums = *kept;
                    for (bits, &slope) in bits.iter().zip(slopes) {
                        let (bytes, slope) = ((bits >> (32 * half)) as u32, simd.splat_f64s(slope));
                        for (sums, byte) in sums.iter_mut().zip(bytes.to_le_bytes()) {
                            let row = S::as_simd_f64s(&SIGNS.0[usize::from(byte)]).0;
                            for (sum, &signs) in S::as_mut_simd_f64s(sums).0.iter_mut().zip(row) {
                                *sum = simd.mul_add_e_f64s(signs, slope, *sum);
                            }
                        }
                    }
                    *kept = sums;
                }
            }
            sum.iter_mut()
                .zip(halves.as_flattened().as_flattened())
                .for_each(|(sum, part)| *sum += part);
        }
    }
}

impl Rows for Signs {
    /// Skips the zeros of `x − x*`, which under Frank-Wolfe are most.
    fn scores(&self, x: &[f64], records: &[u32]) -> Vec<f64> {
        let (mut gaps, mut scores) = (x.to_vec(), vec![0.0; records.len()]);
        gaps[..self.support].iter_mut().for_each(|gap| *gap -= 1.0 / self.support as f64);
        let (mut tables, mut used) = ([[0.0; 256]; 8], Vec::with_capacity(8));
        vectorized(
            #[inline(always)]
            || {
                for (word, gaps) in gaps.chunks(64).enumerate() {
                    used.clear();
                    for (byte, gaps) in gaps.chunks(8).enumerate() {
                        if gaps.iter().any(|&gap| gap != 0.0) {
                            tabulate(gaps, &mut tables[byte]);
                            used.push(byte);
                        }
                    }
                    match used[..] {
                        [] => {}
                        [a] => self.look_up((word, [a]), &tables, records, &mut scores),
                        [a, b] => self.look_up((word, [a, b]), &tables, records, &mut scores),
                        _ => {
                            (0..8)
                                .filter(|byte| !used.contains(byte))
                                .for_each(|byte| tables[byte].fill(0.0));
                            self.look_up(
                                (word, [0, 1, 2, 3, 4, 5, 6, 7]),
                                &tables,
                                records,
                                &mut scores,
                            );
                        }
                    }
                }
            },
        );
        scores
    }

    fn norm(&self, _: u32) -> f64 {
        (self.dim as f64).sqrt()
    }

    fn add(&self, records: &[u32], mut slopes: Vec<f64>, clamp: f64, sum: &mut [f64]) {
        slopes.iter_mut().for_each(|slope| *slope = slope.clamp(-clamp, clamp));
        pulp::Arch::new().dispatch(Weighted(self, records, &slopes, sum));
    }
}
