//! The distribution of the privacy loss of sampled Gaussian releases, composed by FFT.
//!
//! With one record replaced, a release at rate r is dominated by `(1−r)N(0, z²) + rN(1, z²)` against
//! `(1−r)N(0, z²) + rN(−1, z²)`. The pair is symmetric, so one direction is enough. Its curve δ(ε)
//! is joined by chords at a grid of losses, which can only overstate it.

use faer::c64;
use phastft::fft_f64_dit_with_planner;
use phastft::planner::{Direction, PlannerDit64};

use super::accountant::{Releases, tail};

/// The longest transform.
const MAX_CELLS: usize = 1 << 24;

/// One release's loss, on a grid.
struct Grid {
    /// From one loss to the next.
    width: f64,
    /// The mass at each loss from `−M·width` to `M·width`.
    masses: Vec<f64>,
    /// The mass of an infinite loss.
    beyond: f64,
}

impl Grid {
    fn new(r: f64, z: f64) -> Self {
        let f = |x: f64| (r * ((2.0 * x - 1.0) / (2.0 * z * z)).exp_m1()).ln_1p();
        let loss = |x: f64| f(x) - f(-x);
        let top = loss(1.0 + 10.0 * z);
        let width = (loss(z) / 20.0).min(top / 500.0).max(top / 131_072.0);
        let last = (top / width).ceil() as usize;
        let odds = (1.0 - r) / r * (0.5 / (z * z)).exp();
        let delta_at = |index: usize| {
            let e = index as f64 * width;
            let x = z * z * (e / 2.0 + (odds * (e / 2.0).sinh()).asinh());
            r * (tail((x - 1.0) / z) - e.exp() * tail((x + 1.0) / z))
                - e.exp_m1() * (1.0 - r) * tail(x / z)
        };
        let deltas: Vec<f64> = (0..=last).map(delta_at).collect();
        let mut masses = vec![0.0; 2 * last + 1];
        for i in 1..=last {
            let fall_after = deltas.get(i + 1).map_or(0.0, |next| deltas[i] - next);
            let bend = width.exp() * (deltas[i - 1] - deltas[i]) - fall_after;
            masses[last + i] = bend.max(0.0) / width.exp_m1();
            masses[last - i] = masses[last + i] * (-(i as f64) * width).exp();
        }
        let beyond = deltas[last].max(0.0);
        masses[last] = (1.0 - beyond - masses.iter().sum::<f64>()).max(0.0);
        Self { width, masses, beyond }
    }

    /// Each loss in units of the width, with its mass.
    fn cells(&self) -> impl Iterator<Item = (i64, f64)> {
        (-(self.masses.len() as i64 / 2)..).zip(self.masses.iter().copied())
    }

    /// The least and greatest sums of `steps` losses, but for a mass of `spill` on each side, by
    /// Chernoff's bound. In units of the width.
    fn range(&self, steps: f64, spill: f64) -> [f64; 2] {
        let spread = (steps * self.cells().map(|(i, p)| p * (i * i) as f64).sum::<f64>()).sqrt();
        let logs: Vec<_> = self.cells().map(|(i, mass)| (i as f64, mass.ln())).collect();
        let bound = |slope: f64| {
            let terms = logs.iter().map(|(i, log)| log + slope * i);
            let top = terms.clone().fold(f64::NEG_INFINITY, f64::max);
            let moment = top + terms.map(|term| (term - top).exp()).sum::<f64>().ln();
            (steps * moment - spill.ln()) / slope.abs()
        };
        [-1.0, 1.0].map(|side: f64| {
            let bounds = (-6..=6).map(|power| bound(side * 2f64.powi(power) / spread));
            side * bounds.fold(steps * (self.masses.len() / 2) as f64, f64::min)
        })
    }

    /// The masses of the sum of `steps` losses, by its remainder modulo `len`.
    fn compose(&self, steps: u32, len: usize) -> Vec<f64> {
        // The library's real transform finds its twiddles by a recurrence, too roughly for a small δ.
        let planner = PlannerDit64::new(len);
        let (mut real, mut imaginary) = (vec![0.0; len], vec![0.0; len]);
        self.cells().for_each(|(i, mass)| real[i.rem_euclid(len as i64) as usize] += mass);
        fft_f64_dit_with_planner(&mut real, &mut imaginary, Direction::Forward, &planner);
        // The power of nearly every frequency vanishes.
        let least = 1e-60f64.powf(2.0 / f64::from(steps));
        for (re, im) in real.iter_mut().zip(&mut imaginary) {
            let value = c64::new(*re, *im);
            let power = if value.norm_sqr() < least { c64::ZERO } else { value.powu(steps) };
            (*re, *im) = (power.re, power.im);
        }
        fft_f64_dit_with_planner(&mut real, &mut imaginary, Direction::Inverse, &planner);
        real
    }
}

/// The ε of `releases`, whose rate is below 1. `None` if the losses spread too widely for the grid.
pub(super) fn epsilon(Releases { rate, steps, delta }: Releases, noise: f64) -> Option<f64> {
    let (grid, spill) = (Grid::new(rate, noise), 1e-4 * delta);
    let [low, high] = grid.range(steps as f64, spill);
    let len = Some(high - low + 2.0).filter(|&len| len <= MAX_CELLS as f64)?;
    let len = (len.ceil() as usize).max(64).next_power_of_two();
    let cells = grid.compose(u32::try_from(steps).ok()?, len);

    // Down the grid: `spent` is δ at this loss, and `weight` is Σ mass(y)·e^(loss − y) over y ≥ loss.
    let (mut spent, mut weight) = (steps as f64 * grid.beyond + 2.0 * spill, 0.0);
    let (first, fall) = (low.floor() as i64, -(-grid.width).exp_m1());
    for index in (first.max(1)..first + len as i64).rev() {
        weight += cells[index as usize % len].max(0.0);
        if spent + fall * weight > delta || (index == first && index > 1) {
            let below = (-(delta - spent) / weight).ln_1p().max(-grid.width);
            return Some(index as f64 * grid.width + below);
        }
        spent += fall * weight;
        weight -= fall * weight;
    }
    Some(0.0)
}
