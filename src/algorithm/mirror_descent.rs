//! Noisy mirror descent, for losses that need not be smooth. After Asi, Feldman, Koren and Talwar,
//! *Private Stochastic Convex Optimization: Optimal Rates in ℓ1 Geometry*; the constants are ours.
//!
//! ```text
//! g = noisy gradient at c + u        w = 2/(k + 1)
//! t = ∇h(u) − ηg                     convex
//!   = (1 − w)∇h(u) − wg/λ            with λh(x − c) added to the loss
//!   = ∇h(u) − wg/λ                   if the loss is λ-strongly convex itself
//! u = mirror step from Σ_j W_ij t_j
//! x += (1/k if convex, else w)·(c + u − x)
//! ```
//!
//! A run is a list of such stages: one here, and several in [`Localization`](super::Localization).

use std::sync::Arc;

use super::brief::Brief;
use super::course::{Course, FACTORS, Rule, Stage, read_max_steps};
use super::{Agent, Batching, Local, Method, Setup, State};
use crate::input::{InputError, Keys};
use crate::math::{Mirror, Precision, Vector};
use crate::network::{Inbox, Outbox, Schedule};
use crate::privacy::{Gaussian, Noise, Secret};

/// Noisy mirror descent on all of each agent's records.
#[derive(Debug, Clone)]
pub struct MirrorDescent {
    /// The rule for a strongly convex problem.
    curved: Option<Rule>,
    step_factor: f64,
    max_steps: Option<usize>,
    course: Option<Course>,
}

impl MirrorDescent {
    /// With a convex loss.
    pub(super) fn convex(step_factor: f64, max_steps: Option<usize>) -> Self {
        Self { curved: None, step_factor, max_steps, course: None }
    }

    pub(super) fn plan(&self, brief: Brief) -> Result<Course, InputError> {
        let sizing = brief.sizing(brief.fewest(), self.max_steps)?;
        let size = brief.gradient_size(brief.fewest(), sizing)?;
        let spread = ((brief.mirror().p - 1.0) * sizing.steps as f64).sqrt();
        let eta = self.step_factor * brief.ball.radius / (size * spread);
        let rule = self.curved.unwrap_or(Rule::Convex { eta });
        Course::new(
            brief,
            vec![Stage { sizing, rule, reach: f64::INFINITY, halvings: 0, gossip: 0 }],
        )
    }
}

impl Method for MirrorDescent {
    const NAME: &'static str = "mirror-descent";
    const ABOUT: &'static str = "Noisy mirror descent over an ℓ1 or ℓp ball, for any convex loss";
    const BATCH: Batching = Batching::Never;
    const PLANS_ROUNDS: bool = true;
    const ON_BALL: bool = true;
    const PRIVATE: bool = true;

    type Agent = Descender;

    fn read(keys: &mut Keys<'_>) -> Self {
        let added = keys.optional("regularization", "λ, to add λh(x) to the loss", FACTORS);
        let about = "λ, if the loss is λ-strongly convex relative to h";
        let own = keys.optional("strong_convexity", about, FACTORS);
        if added.is_some() && own.is_some() {
            keys.refuse("strong_convexity", "cannot be used with `regularization`");
        }
        let curved = (added.map(|lambda| Rule::Regularized { lambda }))
            .or(own.map(|lambda| Rule::StronglyConvex { lambda }));
        let unused = curved.map(|_| "has no effect where λ sets the steps");
        let about = "A multiple of the planned step size";
        let step_factor = keys.or_unless(unused, "step_factor", about, FACTORS, 1.0);
        Self { curved, ..Self::convex(step_factor, read_max_steps(keys)) }
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        let course = self.plan(Brief::new(setup)?)?;
        self.course.insert(course).schedule(setup)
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

/// One agent of mirror descent or of localization.
pub struct Descender {
    local: Local,
    mirror: Mirror,
    stages: Arc<[Stage]>,
    pub(super) gaussians: Arc<Vec<Gaussian>>,
    /// The records, stage after stage, if they are divided.
    order: Option<Vec<u32>>,
    /// The stage, and the rounds done in it.
    place: [u64; 2],
    /// The answer so far.
    x: Vector,
    centre: Vector,
    u: Vector,
    /// The message, and then the mix of all. It and g are not kept between rounds.
    t: Vector,
    g: Vector,
}

impl Course {
    pub fn agent(&self, number: usize, mut local: Local) -> Descender {
        let Self { brief, stages, gaussians } = self;
        let releases = stages.iter().map(|stage| stage.sizing.steps).sum();
        local.guard(Secret::new(brief.privacy.keying, number, releases), None);
        let zeros = || Vector::zeros(brief.dim, Precision::Double);
        Descender {
            local,
            mirror: brief.mirror(),
            stages: stages.clone(),
            gaussians: gaussians.get(brief.records[number]),
            order: (stages[0].halvings > 0).then(|| brief.shuffled(number)),
            place: [0, 0],
            x: zeros(),
            centre: zeros(),
            u: zeros(),
            t: zeros(),
            g: zeros(),
        }
    }
}

impl Descender {
    /// The stage, and k if this round is a step rather than gossip.
    fn now(&self) -> (Stage, Option<f64>) {
        let (stage, k) = (self.stages[self.place[0] as usize], self.place[1] + 1);
        (stage, (k <= stage.sizing.steps).then_some(k as f64))
    }

    /// The message of this round.
    pub(super) fn propose(&mut self) -> &mut Vector {
        let (stage, Some(k)) = self.now() else { return &mut self.x };
        let Self { local, mirror, centre, u, t, g, .. } = self;
        let (earlier, rest) = self.gaussians.split_at(self.place[0] as usize);
        let used: usize = earlier.iter().map(|gaussian| gaussian.records).sum();
        t.set([(1.0, &*centre), (1.0, &*u)]);
        local.noisy_gradient(rest[0], self.order.as_ref().map(|order| &order[used..]), 1, t, g);

        let w = 2.0 / (k + 1.0);
        let (kept, eta) = match stage.rule {
            Rule::Convex { eta } => (1.0, eta),
            Rule::Regularized { lambda } => (1.0 - w, w / lambda),
            Rule::StronglyConvex { lambda } => (1.0, w / lambda),
        };
        mirror.dual(u.entries(), t.entries_mut());
        t.scale(kept);
        t.add([(-eta, &*g)]);
        t
    }

    /// Ends the round, once `t` holds the mixed messages.
    pub(super) fn accept(&mut self) {
        let (stage, k) = self.now();
        let Self { mirror, place, x, centre, u, t, .. } = self;
        if let Some(k) = k {
            mirror.step(t.entries(), centre.entries(), stage.reach, u.entries_mut());
            let w =
                if matches!(stage.rule, Rule::Convex { .. }) { 1.0 / k } else { 2.0 / (k + 1.0) };
            x.scale(1.0 - w);
            x.add([(w, &*centre), (w, &*u)]);
        } else {
            x.set([(1.0, &*t)]);
        }
        place[1] += 1;
        if place[1] == stage.sizing.steps + stage.gossip {
            *place = [place[0] + 1, 0];
            centre.set([(1.0, &*x)]);
            u.entries_mut().fill(0.0f64);
        }
    }
}

impl Agent for Descender {
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        outbox.send([(1.0, self.propose())]);
    }

    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        inbox.mix_into(&mut self.t);
        self.accept();
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.centre, &mut self.u])
            .with(&mut self.place)
    }
}
