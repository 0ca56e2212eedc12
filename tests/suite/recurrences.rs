//! The methods against plain loops over whole matrices, in the forms that their papers print.

use std::ops::{Add, Mul, Sub};

use rand::RngExt;
use saddlestep::math::random::stream;
use saddlestep::math::{Precision, Vector};
use saddlestep::problem::{Draw, Objective, Query, Wanted};
use saddlestep::run::{Plan, Simulation};

use crate::support::*;

const ROUNDS: u64 = 12;

/// A row for each agent.
#[derive(Clone)]
struct Rows(Vec<Vec<f64>>);

impl Add for Rows {
    type Output = Self;
    fn add(mut self, other: Self) -> Self {
        self.0.iter_mut().flatten().zip(other.0.iter().flatten()).for_each(|(a, b)| *a += b);
        self
    }
}

impl Sub for Rows {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + -1.0 * &other
    }
}

impl Mul<&Rows> for f64 {
    type Output = Rows;
    fn mul(self, rows: &Rows) -> Rows {
        Rows(rows.0.iter().map(|row| row.iter().map(|entry| self * entry).collect()).collect())
    }
}

fn vector(values: &[f64]) -> Vector {
    Vector::from_values(values, Precision::Double)
}

/// The network and the agents' functions, with a mini-batch for each if the scenario has them.
struct Oracle<'a> {
    plan: &'a Plan,
    objectives: Vec<Box<dyn Objective>>,
    draws: Vec<Option<Draw>>,
}

impl<'a> Oracle<'a> {
    fn new(plan: &'a Plan) -> Self {
        let agents = 0..plan.network.graph().agents();
        let draw = |agent| {
            let stream = stream(plan.scenario.seed, "samples", agent);
            Some(Draw { size: plan.scenario.algorithm.batch?, records: Vec::new(), stream })
        };
        let objectives = agents.clone().map(|agent| plan.problem.objective(agent)).collect();
        Self { plan, objectives, draws: agents.map(draw).collect() }
    }

    fn mix(&self, v: Rows) -> Rows {
        let entry = |i, at: usize| self.plan.network.row(i).map(|(j, w)| w * v.0[j][at]).sum();
        let row = |i: usize| (0..v.0[i].len()).map(|at| entry(i, at)).collect();
        Rows((0..v.0.len()).map(row).collect())
    }

    fn project(&self, mut y: Rows) -> Rows {
        for (y, objective) in y.0.iter_mut().zip(&self.objectives) {
            let dual = objective.dual();
            for row in y.chunks_mut(Precision::Double.padded(dual.width).max(1)) {
                let mut nearest = vector(&row[..dual.width]);
                dual.set.project(&mut nearest);
                row[..dual.width].copy_from_slice(nearest.entries());
            }
        }
        y
    }

    /// `(h, k)` from a new mini-batch, with k as long as y.
    fn gradients(&mut self, x: &Rows, y: &Rows) -> (Rows, Rows) {
        let (mut hs, mut ks) = (0.0 * x, 0.0 * y);
        for (i, (objective, draw)) in self.objectives.iter().zip(&mut self.draws).enumerate() {
            let (dual, records) = (objective.dual(), objective.records() as u32);
            if let Some(draw) = draw.as_mut().filter(|_| records > 0) {
                draw.records =
                    (0..draw.size).map(|_| draw.stream.random_range(0..records)).collect();
            }
            let (x, y) = (&vector(&x.0[i]), &vector(&y.0[i]));
            let batch = self.plan.scenario.algorithm.batch;
            let (mut h, mut k) = (x.clone(), dual.gradient(batch, Precision::Double));
            let query = Query { x, y, draw: draw.as_mut(), wanted: Wanted::Both };
            objective.gradient(query, &mut h, &mut k);
            hs.0[i] = h.values().collect();
            let stride = Precision::Double.padded(dual.width);
            for (at, slope) in k.values().enumerate() {
                let drawn = draw.as_ref().filter(|_| dual.rows.is_some());
                let row = drawn.map_or(at / stride, |draw| draw.records[at / stride] as usize);
                ks.0[i][row * stride + at % stride] += slope;
            }
        }
        (hs, ks)
    }

    /// x and y after [`ROUNDS`], with the step sizes `etas(t)` in round t.
    fn run(&mut self, kind: &str, etas: impl Fn(f64) -> (f64, f64)) -> [Rows; 2] {
        let mut x = Rows(vec![vec![0.0; self.plan.problem.dim()]; self.objectives.len()]);
        let starts = self.objectives.iter().map(|f| f.dual().start(Precision::Double));
        let mut y = Rows(starts.map(|y| y.values().collect()).collect());
        let (mut h, mut k) = self.gradients(&x, &y);
        let (mut g, mut g_y) = (h.clone(), k.clone());
        let (mut x_old, mut h_old, mut k_old) = (x.clone(), h.clone(), k.clone());
        for round in 0..ROUNDS {
            let ((eta, eta_y), eta_old) = (etas(round as f64), etas(round as f64 - 1.0).0);
            let mut y_new = self.project(y.clone() + eta_y * &k);
            let change = eta * &h - eta_old * &h_old;
            let x_new = match (kind, round) {
                ("extra", 0) => self.mix(x.clone()) - eta * &h,
                ("extra", _) => {
                    let lazy_old = 0.5 * &(x_old.clone() + self.mix(x_old));
                    x.clone() + self.mix(x.clone()) - lazy_old - change
                }
                ("nids", 0) => x.clone() - eta * &h,
                ("nids", _) => {
                    let v = 2.0 * &x - x_old - change;
                    0.5 * &(v.clone() + self.mix(v))
                }
                ("dgda", _) => {
                    for _ in 0..2 {
                        (x, y) = (x - eta * &h, self.project(y + eta_y * &k));
                        (h, k) = self.gradients(&x, &y);
                    }
                    y_new = self.project(y.clone() + eta_y * &k);
                    self.mix(x.clone() - eta * &h)
                }
                ("gt-eg", _) => {
                    let (h_half, k_half) = self.gradients(&self.mix(x.clone() - eta * &g), &y_new);
                    g = self.mix(g + h_half.clone() - h);
                    (h, y_new) = (h_half, self.project(y.clone() + eta_y * &k_half));
                    self.mix(x.clone() - eta * &g)
                }
                ("gt-ogda", _) => {
                    y_new = self.project(y.clone() + eta_y * &(2.0 * &k - k_old));
                    self.mix(x.clone() - eta * &g)
                }
                _ => {
                    if kind == "dm-hsgd" {
                        y_new = self.project(self.mix(y.clone() + eta_y * &g_y));
                    }
                    self.mix(x.clone() - eta * &g)
                }
            };
            let same_batch = self.draws.clone();
            let (mut h_new, mut k_new) = self.gradients(&x_new, &y_new);
            if kind == "dm-hsgd" {
                // Here (h, k) is the estimate e, and β is 0.1.
                self.draws = same_batch;
                let (h_again, k_again) = self.gradients(&x, &y);
                h_new = h_new + 0.9 * &(h.clone() - h_again);
                k_new = k_new + 0.9 * &(k.clone() - k_again);
                g_y = self.mix(g_y + k_new.clone() - k.clone());
            }
            g = self.mix(match kind {
                "gt-ogda" => g + (2.0 * &h_new - h.clone()) - (2.0 * &h - h_old),
                _ => g + h_new.clone() - h.clone(),
            });
            (x_old, h_old, k_old) = (x, h, k);
            (x, y, h, k) = (x_new, y_new, h_new, k_new);
        }
        [x, y]
    }
}

/// Compares x and y on each problem, with and without mini-batches, under every schedule.
fn follows_its_recurrence(kind: &str, keys: &str, problems: &[&[&str]]) {
    type Factors = fn(f64) -> (f64, f64);
    let schedules: [(&str, Factors); 4] = [
        ("schedule = 'constant'", |_| (1.0, 1.0)),
        ("schedule = 'inverse-sqrt'", |t| ((t + 1.0).powf(-0.5), (t + 1.0).powf(-0.5))),
        ("schedule = { kind = 'inverse', scale = 4 }, schedule_y = 'constant'", |t| {
            (1.0 / (1.0 + t / 4.0), 1.0)
        }),
        ("schedule_y = { kind = 'piecewise', after = [3, 7], factors = [2, 0.25] }", |t| {
            (1.0, [1.0, 2.0, 0.25][usize::from(t >= 3.0) + usize::from(t >= 7.0)])
        }),
    ];
    let batches = if kind == "dgta" { &[""][..] } else { &["", ", batch = 4"] };
    for (problem, batch) in problems.iter().flat_map(|it| batches.iter().map(move |b| (it, b))) {
        for (schedule, factors) in schedules {
            let algorithm = format!(
                "algorithm={{ kind = '{kind}', eta_x = 0.05, eta_y = 0.3, {schedule}{keys}{batch} }}"
            );
            let plan = plan(&[problem, &[&*algorithm, "engine=pool"][..]].concat());
            let [x, y] =
                Oracle::new(&plan).run(kind, |t| (0.05 * factors(t).0, 0.3 * factors(t).1));
            let mut simulation = Simulation::start(&plan).unwrap();
            simulation.advance(ROUNDS).unwrap();
            for (i, agent) in simulation.agents().unwrap().iter().enumerate() {
                let found = agent.x.values().chain(agent.local.y.values());
                let mut pairs = found.zip(x.0[i].iter().chain(&y.0[i]));
                assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-12), "{algorithm} {problem:?}");
            }
        }
    }
}

#[test]
fn the_methods_for_a_y_each_follow_their_recurrences() {
    let robust = "problem={ kind = 'robust', model = 'logistic', gamma = 1, dual_set = 'ball', radius = 0.01 }";
    let problems = [&[][..], &[robust, TWO_LABELS]];
    for kind in ["dgta", "extra", "nids", "gt-ogda", "gt-eg"] {
        follows_its_recurrence(kind, "", &problems);
    }
    follows_its_recurrence("dgda", ", local_steps = 3", &problems);
}

#[test]
fn dm_hsgd_follows_its_recurrence() {
    let quadratic =
        "problem={ kind = 'quadratic', dim = 6, dual_dim = 5, radius = 0.4, shared_y = true }";
    follows_its_recurrence("dm-hsgd", "", &[&[quadratic], &["problem=auc", TWO_LABELS]]);
}
