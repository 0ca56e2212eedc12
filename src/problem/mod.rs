//! Problems `min_x (1/n) Σ_i max_{y_i} f_i(x, y_i)`: each agent's objective and its gradients.

pub mod auc;
mod bounded;
pub mod convex;
mod dual;
pub mod gan;
mod objective;
mod picture;
pub mod quadratic;
mod regularizer;
pub mod robust;
mod shared;
mod survey;

use serde::{Deserialize, Serialize};

use crate::data::Shards;
use crate::input::{InputError, Keys};
use crate::math::{Precision, Vector};

pub use bounded::{Clipped, Losses, Sample};
pub use dual::DualSpace;
pub use objective::{Appraisal, Draw, Objective, Query, Wanted};
pub use picture::Picture;
pub use shared::{SharedY, Slope};

/// The most units, filters or pixels that a key may give one layer of a network.
const MAX_WIDTH: usize = 1 << 20;

/// A `kind` of `[problem]`: its keys, and how they make a [`Problem`].
pub trait ProblemKind: Send + Sync + 'static {
    /// The name that scenarios use.
    fn name() -> &'static str
    where
        Self: Sized;

    /// One line on what it is.
    fn about() -> &'static str
    where
        Self: Sized;

    /// Reads its keys.
    fn read(keys: &mut Keys<'_>) -> Self
    where
        Self: Sized;

    /// Whether it needs `[data]`, which is refused otherwise.
    fn uses_data(&self) -> bool {
        false
    }

    /// Whether the labels of its data are numbers to predict, rather than classes.
    fn regresses(&self) -> bool {
        false
    }

    /// The least memory that it takes on so many agents, as far as its keys tell.
    fn least_bytes(&self, _agents: usize) -> u64 {
        0
    }

    /// Makes the problem. Work for a single agent belongs in [`Problem::objective`].
    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError>;
}

/// All that a problem may depend on besides its keys: never the topology or the method.
#[derive(Debug, Clone, Copy)]
pub struct Context<'a> {
    /// The number of agents.
    pub agents: usize,
    /// The problem's seed.
    pub seed: u64,
    /// Each agent's records, if the problem [uses data](ProblemKind::uses_data).
    pub shards: Option<&'a Shards>,
}

/// One instance, for a given number of agents.
pub trait Problem: Send + Sync {
    /// The length of x.
    fn dim(&self) -> usize;

    /// Agent `agent`'s own `f_i`.
    fn objective(&self, agent: usize) -> Box<dyn Objective>;

    /// If the agents must agree on y as they do on x, what they share.
    fn shared_y(&self) -> Option<&dyn SharedY> {
        None
    }

    /// The number type of every vector and message.
    fn precision(&self) -> Precision {
        Precision::Double
    }

    /// About how many bytes an agent's objective, y and y gradient take, with mini-batches of
    /// `batch`. It feeds the memory estimate, and balances the workers of `pool`.
    fn bytes(&self, _agent: usize, _batch: Option<usize>) -> Option<u64> {
        None
    }

    /// The number of an agent's records, if its objective [can clip](Objective::as_clipped) their
    /// gradients. Privacy needs that, and treats the number as public.
    fn records(&self, _agent: usize) -> Option<usize> {
        None
    }

    /// Its domain and constants, if it is convex and its objectives [have losses](Objective::as_losses).
    fn convex(&self) -> Option<convex::Convex> {
        None
    }

    /// Whether each y perturbs the agent's records, so that `mean_perturbation` is measured.
    fn perturbs_records(&self) -> bool {
        false
    }

    /// The names of its own measures. Those ending in `accuracy` or `auc` are better when higher.
    /// They may use test data, so tuning never sees them.
    fn columns(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Its own measures at the agents' mean, in the order of [`columns`](Self::columns).
    fn measure(&self, _x_mean: &Vector) -> Vec<f64> {
        Vec::new()
    }

    /// Whether to solve for each `ŷ_i`. If not, the measures that need it stay empty.
    fn measures_phi(&self) -> bool {
        true
    }

    /// The records that the measures rest on, if they may be a [sample](Objective::sample).
    fn measured_on(&self) -> Option<String> {
        None
    }

    /// About how many rounds one row of measures costs, if that should thin out the default rows.
    fn row_cost(&self, _batch: Option<usize>) -> f64 {
        0.0
    }

    /// Something to see of the result, from the agents' mean and any agent's y. It may show records.
    fn picture(&self, _x_mean: &Vector, _y: &dyn Fn(usize) -> Vector) -> Option<Picture> {
        None
    }

    /// Why `phi` at this point may not be the true maximum, if there is a reason.
    fn caveat(&self, _x_mean: &Vector) -> Option<String> {
        None
    }

    /// The minimum of Φ or a lower bound on it, where it can be computed.
    fn phi_min(&self) -> Option<f64> {
        None
    }

    /// Its curvature, where known.
    fn constants(&self) -> Option<Constants> {
        None
    }
}

/// The curvature of a problem.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Constants {
    /// The largest Lipschitz constant of an agent's whole gradient.
    #[serde(rename = "L")]
    pub smoothness: f64,
    /// The smallest strong concavity in y.
    pub mu: f64,
    /// `L/μ`.
    pub kappa: f64,
}

impl Constants {
    /// From L and μ.
    pub fn new(smoothness: f64, mu: f64) -> Self {
        Self { smoothness, mu, kappa: smoothness / mu }
    }
}
