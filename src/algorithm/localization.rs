//! Iterative localization, for the population risk of losses that need not be smooth.
//!
//! ```text
//! x = 0;  n₁ = n/2;  λ = G√((p − 1)/T)/R
//! while nᵢ ≥ 16:  x = mirror descent on the next nᵢ unused records, with λh(· − x) added,
//!                     within 2(p − 1)L/λ of x;      nᵢ₊₁ = nᵢ/2;  λ = 8λ
//! ```
//!
//! A record lives in one phase, so each phase has the whole budget. With halving data λ must grow
//! more than fourfold, or the last phases' noise takes over.

use super::brief::Brief;
use super::course::{Course, FACTORS, Rule, Stage, read_max_steps};
use super::mirror_descent::Descender;
use super::{Batching, Local, Method, Needs, Setup};
use crate::input::{InputError, Keys};
use crate::network::Schedule;
use crate::privacy::Noise;

/// The fewest records of a phase.
const SMALLEST_PHASE: usize = 16;
/// Gossip between phases shrinks disagreement by `e` to this power.
const AGREEMENT: f64 = 14.0;

/// Phases of regularized mirror descent, each around the last one's answer.
#[derive(Debug, Clone)]
pub struct Localization {
    regularization_factor: f64,
    max_steps: Option<usize>,
    course: Option<Course>,
}

fn gossip_rounds(setup: &Setup<'_>) -> Result<u64, InputError> {
    match setup.network.spectral_gap() {
        _ if setup.network.graph().agents() == 1 => Ok(0),
        Some(gap) if gap > 1e-9 => Ok((AGREEMENT / gap).ceil() as u64),
        _ => Err(InputError::key("network", "needs a known spectral gap above 1e-9 to localize")),
    }
}

impl Method for Localization {
    const NAME: &'static str = "localization";
    const ABOUT: &'static str = "Phases of noisy mirror descent on halving records";
    const BATCH: Batching = Batching::Never;
    const PLANS_ROUNDS: bool = true;
    const ON_BALL: bool = true;
    const PRIVATE: bool = true;
    const NEEDS: Needs = Needs::Gap;

    type Agent = Descender;

    fn read(keys: &mut Keys<'_>) -> Self {
        let about = "A multiple of the planned λ; best from 0.25 to 1";
        let regularization_factor = keys.or("regularization_factor", about, FACTORS, 1.0);
        Self { regularization_factor, max_steps: read_max_steps(keys), course: None }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        let brief = Brief::new(setup)?;
        let (n, mirror, gossip) = (brief.fewest(), brief.mirror(), gossip_rounds(setup)?);
        if n < 2 * SMALLEST_PHASE {
            let reason = format!("needs {} records for each agent, not {n}", 2 * SMALLEST_PHASE);
            return Err(InputError::key("algorithm.kind", reason));
        }
        let first = brief.sizing(n / 2, self.max_steps)?;
        let mut lambda = self.regularization_factor
            * brief.gradient_size(n / 2, first)?
            * ((mirror.p - 1.0) / first.steps as f64).sqrt()
            / brief.ball.radius;
        let (phases, mut stages) = ((n / SMALLEST_PHASE).ilog2(), Vec::new());
        for halvings in 1..=phases {
            stages.push(Stage {
                sizing: brief.sizing(n >> halvings, self.max_steps)?,
                rule: Rule::Regularized { lambda },
                reach: 2.0 * (mirror.p - 1.0) * brief.lipschitz_in(mirror.q) / lambda,
                halvings,
                gossip: if halvings < phases { gossip } else { 0 },
            });
            lambda *= 8.0;
        }
        self.course.insert(Course::new(brief, stages)?).schedule(setup)
    }

    fn noise(&self) -> Option<Noise> {
        self.course.as_ref().map(Course::noise)
    }

    fn records_per_round(&self) -> Option<usize> {
        self.course.as_ref().map(Course::records_per_round)
    }

    fn agent(&self, number: usize, local: Local) -> Descender {
        self.course.as_ref().expect("the method is prepared").agent(number, local)
    }
}
