//! The mirror map `h(u) = ‖u‖_p² / (2(p − 1))`, and the exact mirror step over an ℓ1 or ℓp ball.
//!
//! `u = x − c` is the offset from a centre c. Callers keep u itself: the power `p − 1` would blow
//! up the rounding of `x − c`.

use super::power::{dot, norm, raise};
use super::root::{root_between, root_near};

/// The domain `‖x‖_norm ≤ radius`, with a norm from 1 to 2.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ball {
    /// P.
    pub norm: f64,
    /// R.
    pub radius: f64,
}

impl Ball {
    /// `1/Q`, for the dual exponent Q; 0 for ℓ1.
    pub fn inverse_dual(self) -> f64 {
        1.0 - 1.0 / self.norm
    }
}

/// The mirror map that suits a ball.
#[derive(Debug, Clone, Copy)]
pub struct Mirror {
    /// The exponent of the map: `1 + 1/ln d` for ℓ1, and else the ball's.
    pub p: f64,
    /// Its dual exponent.
    pub q: f64,
    ball: Ball,
    tolerance: f64,
}

/// `out = factor · ∇(‖v‖²/2)` at v = `from`, for the norm of `exponent`; returns that norm of v.
/// At exponent 2 the factor must be 1.
fn norm_gradient(from: &[f64], exponent: f64, factor: f64, out: &mut [f64]) -> f64 {
    out.copy_from_slice(from);
    if exponent == 2.0 {
        return norm(from, 2.0);
    }
    let top = norm(from, f64::INFINITY);
    if top == 0.0 {
        return 0.0;
    }
    raise(out, top, exponent - 1.0);
    let sum = dot(out, from) / top;
    let root = sum.powf(1.0 / exponent);
    scale(out, factor * top * root * root / sum);
    top * root
}

fn scale(values: &mut [f64], factor: f64) {
    values.iter_mut().for_each(|value| *value *= factor);
}

impl Mirror {
    /// The map for `ball` in `dim` dimensions. Its steps find their roots to within `tolerance`.
    pub fn new(ball: Ball, dim: usize, tolerance: f64) -> Self {
        let p = if ball.norm == 1.0 { (1.0 + 1.0 / (dim as f64).ln()).min(2.0) } else { ball.norm };
        Self { p, q: p / (p - 1.0), ball, tolerance }
    }

    /// `t = ∇h(u)`.
    pub fn dual(&self, u: &[f64], t: &mut [f64]) {
        norm_gradient(u, self.p, 1.0 / (self.p - 1.0), t);
    }

    /// The inverse of [`dual`](Self::dual). Returns `‖u‖_p`.
    fn primal(&self, t: &[f64], u: &mut [f64]) -> f64 {
        (self.p - 1.0) * norm_gradient(t, self.q, self.p - 1.0, u)
    }

    /// Sets u to the minimizer of `h(u) − ⟨t, u⟩` with `centre + u` in the ball and `‖u‖_p ≤ reach`,
    /// and returns the multiplier of that last constraint. The centre must be in the ball.
    pub fn step(&self, t: &[f64], centre: &[f64], reach: f64, u: &mut [f64]) -> f64 {
        let free = self.primal(t, u);
        let multiplier = (free / reach - 1.0).max(0.0);
        scale(u, 1.0 / (1.0 + multiplier));
        let (size, mut spare) = (free.min(reach), vec![0.0; u.len()]);
        let excess = self.excess(centre, u, &mut spare);
        if excess <= 0.0 || !free.is_finite() {
            return multiplier;
        }
        let is_centred = centre.iter().all(|&entry| entry == 0.0);
        if is_centred && self.ball.norm > 1.0 {
            scale(u, self.ball.radius / size);
        } else if is_centred && reach.is_infinite() {
            self.threshold(t, excess, u, &mut spare);
        } else {
            return self.constrain(t, centre, reach, size, u);
        }
        0.0
    }

    /// `‖c + u‖_P / R − 1`.
    fn excess(&self, centre: &[f64], u: &[f64], x: &mut [f64]) -> f64 {
        x.iter_mut().zip(centre).zip(u).for_each(|((x, c), u)| *x = c + u);
        norm(x, self.ball.norm) / self.ball.radius - 1.0
    }

    /// The ℓ1 ball about 0: `u = primal(sign(t)·max(|t| − ν, 0))` with `‖u‖₁ = R`. The unknown is
    /// `kept = ‖t‖∞ − ν`, which is at most `R/(p − 1)` however large t is.
    fn threshold(&self, t: &[f64], excess: f64, u: &mut [f64], shrunk: &mut [f64]) {
        let top = norm(t, f64::INFINITY);
        let mut excess_at = |kept: f64| {
            for (shrunk, t) in shrunk.iter_mut().zip(t) {
                *shrunk = (t.abs() - top + kept).max(0.0).copysign(*t);
            }
            self.primal(shrunk, u);
            norm(u, 1.0) / self.ball.radius - 1.0
        };
        let most = 1.001 * self.ball.radius / (self.p - 1.0);
        let high = if top <= most { (top, excess) } else { (most, excess_at(most)) };
        let kept = root_between(&mut excess_at, [high, (0.0, -1.0)], self.tolerance, 0.0);
        excess_at(kept);
    }

    /// The general case, from the optimality conditions: ν prices the ball, and τ stands for the
    /// norm's factor in `∇h` together with the price of the reach.
    fn constrain(&self, t: &[f64], centre: &[f64], reach: f64, size: f64, u: &mut [f64]) -> f64 {
        let (p, mut x) = (self.p, vec![0.0; u.len()]);
        // Where, in the dual, each coordinate of x is 0.
        let mut kinks = centre.to_vec();
        raise(&mut kinks, 1.0, p - 1.0);
        scale(&mut kinks, -1.0);
        let mut log_nu = norm(t, f64::INFINITY).ln();
        let mut sides = |log_tau: f64| {
            let mut excess_at = |nu: f64| {
                self.stationary(t, centre, &kinks, (log_tau.exp(), nu), u);
                self.excess(centre, u, &mut x)
            };
            if excess_at(0.0) > 0.0 {
                let found =
                    root_near(|log| excess_at(log.exp()), log_nu, 0.25, 200.0, self.tolerance);
                log_nu = found.unwrap_or(log_nu);
                excess_at(log_nu.exp());
            }
            let log_size = norm(u, p).max(f64::MIN_POSITIVE).ln();
            [log_tau + (2.0 - p) * log_size - (p - 1.0).ln(), log_size - reach.ln()]
        };
        let start = (p - 1.0).ln() + (p - 2.0) * size.min(2.0 * self.ball.radius).ln();
        let larger = |log_tau| sides(log_tau).into_iter().fold(f64::NEG_INFINITY, f64::max);
        let Some(log_tau) = root_near(larger, start, -0.25, 30.0, self.tolerance) else {
            u.fill(0.0);
            return 0.0;
        };
        let [of_map, of_reach] = sides(log_tau);
        if of_reach > of_map { (-of_map).exp_m1() } else { 0.0 }
    }

    /// The u at which the Lagrangian is stationary, for given `(τ, ν)`.
    fn stationary(
        &self,
        t: &[f64],
        centre: &[f64],
        kinks: &[f64],
        (tau, nu): (f64, f64),
        u: &mut [f64],
    ) {
        if self.ball.norm == 1.0 {
            let dual = |t: f64, kink: f64| kink.max(tau * (t - nu)).min(tau * (t + nu));
            u.iter_mut().zip(t).zip(kinks).for_each(|((u, &t), &kink)| *u = dual(t, kink));
            raise(u, 1.0, self.q - 1.0);
            for (((u, &t), &kink), c) in u.iter_mut().zip(t).zip(kinks).zip(centre) {
                *u = if dual(t, kink) == kink { -c } else { *u };
            }
        } else if self.ball.norm == 2.0 {
            for ((u, t), c) in u.iter_mut().zip(t).zip(centre) {
                *u = tau * (t - nu * c) / (1.0 + tau * nu);
            }
        } else {
            let signed = |value: f64, exponent: f64| value.abs().powf(exponent).copysign(value);
            for (((u, &t), &kink), &c) in u.iter_mut().zip(t).zip(kinks).zip(centre) {
                // In terms of z = sign(u)|u|^(p − 1), the root lies between the kink and τt.
                let offset = |z: f64| signed(z, self.q - 1.0);
                let gap = |z: f64| z + tau * (nu * signed(offset(z) + c, self.p - 1.0) - t);
                let ends = [(tau * t, gap(tau * t)), (kink, kink - tau * t)];
                let is_free = nu == 0.0 || (ends[0].1 <= 0.0) == (ends[1].1 <= 0.0);
                let tolerance = 0.01 * self.tolerance;
                *u =
                    offset(if is_free { tau * t } else { root_between(gap, ends, tolerance, 0.0) });
            }
        }
    }
}
