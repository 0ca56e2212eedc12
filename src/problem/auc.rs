//! AUC maximization as a saddle problem with one shared scalar y, after Ying, Wen and Lyu.
//!
//! With `x = (w, u, v)`, the score `s = wᵀξ` and p the share of positives in all training records,
//!
//! ```text
//! a positive costs (1 − p)((s − u)² − 2(1 + y)s)        a negative costs p((s − v)² + 2(1 + y)s)
//! ```
//!
//! and `f_i` is the mean over the agent's records, less `p(1 − p)y²`.

use super::convex::Sparse;
use super::regularizer::{Regularizer, regularized};
use super::shared::Isotropic;
use super::survey::Work;
use super::{Context, DualSpace, Objective, Problem, ProblemKind, Query, SharedY, Wanted};
use crate::data::{Records, Shards};
use crate::input::{InputError, Keys};
use crate::math::{Set, Vector};

/// The keys of `kind = "auc"`.
#[derive(Debug, Clone)]
pub struct Auc {
    regularizer: Option<Regularizer>,
}

impl ProblemKind for Auc {
    fn name() -> &'static str {
        "auc"
    }

    fn about() -> &'static str {
        "A linear score that ranks positive records above negative ones, with one shared y"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        Self { regularizer: Regularizer::read(keys, None) }
    }

    fn uses_data(&self) -> bool {
        true
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        let shards =
            context.shards.ok_or_else(|| InputError::key("data", "is needed by this problem"))?;
        if shards.classes() != 2 {
            let reason =
                format!("is \"auc\", for two labels, but the data has {}", shards.classes());
            return Err(InputError::key("problem.kind", reason));
        }
        let (agents, regularizer) = (context.agents, self.regularizer);
        let p = share_of_positives((0..agents).map(|agent| shards.agent(agent)), "training")?;
        shards.test().map(|test| share_of_positives([test], "test")).transpose()?;
        Sparse::check_test_memory(shards)?;
        let test = shards.test().map(Labelled::new);
        let y = Isotropic { width: 1, largest_mu: 2.0 * p * (1.0 - p) };
        Ok(Box::new(Built { regularizer, p, y, agents, shards: shards.clone(), test }))
    }
}

struct Labelled {
    rows: Sparse,
    is_positive: Vec<bool>,
}

impl Labelled {
    fn new(records: &Records) -> Self {
        let is_positive = (0..records.len()).map(|record| records.class(record) == 1).collect();
        Self { rows: Sparse::of(records), is_positive }
    }

    /// Each record's score, and whether it is positive.
    fn scored(&self, x: &Vector) -> impl Iterator<Item = (f64, bool)> {
        let score = |(record, &is_positive)| (self.rows.score(x.entries(), record), is_positive);
        (0..).zip(self.is_positive.iter()).map(score)
    }
}

fn share_of_positives<'a>(
    sets: impl IntoIterator<Item = &'a Records>,
    what: &str,
) -> Result<f64, InputError> {
    let mut counts = [0u64; 2];
    for records in sets {
        (0..records.len()).for_each(|record| counts[records.class(record)] += 1);
    }
    if counts.contains(&0) {
        let reason = format!("has only one label among its {what} records, and AUC needs both");
        return Err(InputError::key("data", reason));
    }
    Ok(counts[1] as f64 / (counts[0] + counts[1]) as f64)
}

/// The share of (positive, negative) pairs in which the positive scores higher; a tie counts half.
fn area_under_curve(mut scored: Vec<(f64, bool)>) -> f64 {
    if scored.iter().any(|(score, _)| score.is_nan()) {
        return f64::NAN;
    }
    scored.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut half_wins) = (0, 0, 0);
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        let tied_positives = tied.iter().filter(|(_, is_positive)| *is_positive).count() as u64;
        let tied_negatives = tied.len() as u64 - tied_positives;
        half_wins += tied_positives * (2 * negatives + tied_negatives);
        positives += tied_positives;
        negatives += tied_negatives;
    }
    half_wins as f64 / (2 * positives * negatives) as f64
}

struct Built {
    regularizer: Option<Regularizer>,
    p: f64,
    y: Isotropic,
    agents: usize,
    shards: Shards,
    test: Option<Labelled>,
}

impl Problem for Built {
    fn dim(&self) -> usize {
        self.shards.features() + 2
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let ranker = Ranker { records: Labelled::new(self.shards.agent(agent)), p: self.p };
        regularized(ranker, self.regularizer, self.shards.features())
    }

    fn shared_y(&self) -> Option<&dyn SharedY> {
        Some(&self.y)
    }

    fn bytes(&self, agent: usize, _: Option<usize>) -> Option<u64> {
        Some(Sparse::bytes(self.shards.agent(agent)))
    }

    /// A row takes three passes for scores and one for a gradient, and sorts the test scores. A round
    /// of variance reduction takes two gradients.
    fn row_cost(&self, batch: Option<usize>) -> f64 {
        let work = Sparse::work((&self.shards, self.agents), batch, 3.0, 40.0);
        Work { round: 2.0 * work.round, ..work }.row_cost(self.agents, self.dim())
    }

    fn columns(&self) -> Vec<&'static str> {
        self.test.iter().map(|_| "test_auc").collect()
    }

    fn measure(&self, x_mean: &Vector) -> Vec<f64> {
        self.test.iter().map(|test| area_under_curve(test.scored(x_mean).collect())).collect()
    }
}

/// One agent's function.
struct Ranker {
    records: Labelled,
    p: f64,
}

impl Ranker {
    /// A record costs `weight·((s − x[centre])² + 2·sign·(1 + y)s)`.
    fn weight_centre_sign(&self, is_positive: bool, dim: usize) -> (f64, usize, f64) {
        if is_positive { (1.0 - self.p, dim - 2, -1.0) } else { (self.p, dim - 1, 1.0) }
    }
}

impl Objective for Ranker {
    fn dual(&self) -> DualSpace {
        DualSpace::new(1, Set::Free)
    }

    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        let y = y.entries::<f64>()[0];
        let cost = |(s, is_positive): (f64, bool)| {
            let (weight, centre, sign) = self.weight_centre_sign(is_positive, x.len());
            weight * ((s - x.entries::<f64>()[centre]).powi(2) + 2.0 * sign * (1.0 + y) * s)
        };
        let mean = self.records.scored(x).map(cost).sum::<f64>() / self.records() as f64;
        mean - 0.5 * self.concavity(None) * y * y
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        let (x, y, h) = (query.x.entries::<f64>(), query.y.entries::<f64>()[0], h.entries_mut());
        let drawn = query.draw.as_deref().map(|draw| &draw.records[..]);
        let (count, mut in_y) = (drawn.map_or(self.records(), <[u32]>::len), 0.0);
        h.fill(0.0f64);
        for draw in 0..count {
            let record = drawn.map_or(draw as u32, |drawn| drawn[draw]);
            let (weight, centre, sign) =
                self.weight_centre_sign(self.records.is_positive[record as usize], x.len());
            let (s, factor) = (self.records.rows.score(x, record), 2.0 * weight / count as f64);
            in_y += factor * sign * s;
            if query.wanted != Wanted::Y {
                let in_s = factor * (s - x[centre] + sign * (1.0 + y));
                self.records.rows.add_row(record, in_s, h);
                h[centre] -= factor * (s - x[centre]);
            }
        }
        k.entries_mut()[0] = in_y - self.concavity(None) * y;
    }

    fn concavity(&self, _: Option<usize>) -> f64 {
        2.0 * self.p * (1.0 - self.p)
    }

    fn records(&self) -> usize {
        self.records.is_positive.len()
    }
}
