//! The rules that give a graph its mixing matrix.

use std::path::{Path, PathBuf};

use super::Graph;
use super::spectrum::Laplacian;
use crate::input::table::{SquareMatrix, Table};
use crate::input::{InputError, Kind, form};

/// How far a file's matrix may be from symmetric and stochastic: the rounding of six decimals.
const ROUNDING: f64 = 1e-5;
/// A file's matrix with a smaller gap than this has none, as far as rounding can tell.
const LEAST_GAP: f64 = 1e-12;

/// How to weigh each edge. What is left of a row's 1 goes on the diagonal.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Rule {
    Metropolis,
    LazyMetropolis,
    MaxDegree,
    BestConstant,
    File(PathBuf),
}

#[rustfmt::skip]
pub(super) const RULES: &[Kind<Rule>] = &[
    Kind { name: "metropolis", about: "1 / (1 + the larger degree of the two ends)", read: |_| Rule::Metropolis },
    Kind { name: "lazy-metropolis", about: "Half the Metropolis weight", read: |_| Rule::LazyMetropolis },
    Kind { name: "max-degree", about: "1 / (1 + the graph's largest degree)", read: |_| Rule::MaxDegree },
    Kind { name: "best-constant", about: "2 / (λ_2 + λ_n) of the Laplacian", read: |_| Rule::BestConstant },
    Kind { name: "file", about: "A matrix from a file", read: |keys| Rule::File(keys.required("file", "The matrix W", form::File)) },
];

/// The entries of W off its diagonal.
#[derive(Debug)]
pub(super) struct Weights {
    /// One for each of the graph's arcs; or, if all weigh the same, for each of the longest row.
    values: Vec<f64>,
    is_constant: bool,
    /// The spectral gap, where finding or checking the weights gave it.
    gap: Option<f64>,
}

impl Rule {
    /// The weights of a connected graph. Anything that users should know is added to `notes`.
    pub fn weigh(&self, graph: &Graph, notes: &mut Vec<String>) -> Result<Weights, InputError> {
        let degrees = || (0..graph.agents()).map(|agent| graph.degree(agent));
        let largest = degrees().max().unwrap_or(0);
        let metropolis = |share: f64| {
            let weight = |degree: usize| share / (1 + degree) as f64;
            if degrees().all(|degree| degree == largest) {
                return Weights::constant(graph, weight(largest));
            }
            let mut values = Vec::with_capacity(2 * graph.edges());
            for (agent, own) in degrees().enumerate() {
                let others = graph.neighbors(agent).iter().map(|&j| graph.degree(j as usize));
                values.extend(others.map(|other| weight(own.max(other))));
            }
            Weights::by_arc(graph, values)
        };
        Ok(match self {
            Self::File(path) => read_matrix(path, graph, notes)?,
            Self::Metropolis => metropolis(1.0),
            Self::LazyMetropolis => metropolis(0.5),
            Self::MaxDegree => Weights::constant(graph, 1.0 / (1 + largest) as f64),
            Self::BestConstant => best_constant(graph)?,
        })
    }
}

impl Weights {
    fn constant(graph: &Graph, weight: f64) -> Self {
        let longest = (0..graph.agents()).map(|agent| graph.degree(agent)).max().unwrap_or(0);
        Self { values: vec![weight; longest], is_constant: true, gap: None }
    }

    fn by_arc(graph: &Graph, values: Vec<f64>) -> Self {
        match values[..] {
            [first, ..] if values.iter().all(|&it| it == first) => Self::constant(graph, first),
            _ => Self { values, is_constant: false, gap: None },
        }
    }

    /// The weights of an agent's edges, in the order of its neighbors.
    #[inline]
    pub fn of_edges(&self, graph: &Graph, agent: usize) -> &[f64] {
        let entries = graph.entries(agent);
        &self.values[if self.is_constant { 0..entries.len() } else { entries }]
    }

    pub fn spectral_gap(&self, graph: &Graph) -> Option<f64> {
        let Some(&first) = self.values.first() else { return Some(1.0) };
        let gap = self.gap.or_else(|| match &graph.closed_form {
            Some(form) if self.is_constant => Some(form.extremes().gap(first)),
            _ => Laplacian { graph, weights: self }.gap(),
        });
        gap.map(|gap| gap.min(1.0))
    }
}

fn best_constant(graph: &Graph) -> Result<Weights, InputError> {
    if graph.agents() == 1 {
        return Ok(Weights::constant(graph, 0.0));
    }
    let extremes = match &graph.closed_form {
        Some(form) => Some(form.extremes()),
        None => Laplacian { graph, weights: &Weights::constant(graph, 1.0) }.extremes(),
    };
    let reason = "is \"best-constant\", but the eigenvalues that it needs did not converge on this \
                  graph; \"metropolis\" needs none";
    let extremes = extremes.ok_or_else(|| InputError::key("network.weights", reason))?;
    let weight = 2.0 / (extremes.low + extremes.high);
    // The two ends give the same gap, and the low end gives it without cancellation.
    Ok(Weights { gap: Some(weight * extremes.low), ..Weights::constant(graph, weight) })
}

fn read_matrix(path: &Path, graph: &Graph, notes: &mut Vec<String>) -> Result<Weights, InputError> {
    let matrix = Table::open(path)?.square_matrix()?;
    let refuse = |message: String| Err(InputError::in_file(path, message));
    let (size, agents) = (matrix.size(), graph.agents());
    if size != agents {
        return refuse(format!("this matrix has {size} rows, but the network has {agents} agents"));
    }
    if matrix.names.as_ref().is_some_and(|names| graph.is_reordered(names)) {
        return refuse(
            "the rows name the graph's nodes in another order; put them in the graph's order"
                .into(),
        );
    }
    let rounding = check_entries(&matrix, graph)?;
    if rounding > 1e-12 {
        notes.push(format!("rounding of up to {rounding:.0e} taken out of the weights"));
    }
    let symmetric = |(i, j)| Ok(f64::midpoint(matrix.number(i, j)?, matrix.number(j, i)?));
    let values = graph.arcs().map(symmetric).collect::<Result<Vec<_>, InputError>>()?;
    if values.iter().any(|&weight| weight < 0.0) {
        notes.push("some weights are negative".into());
    }
    let weights = Weights::by_arc(graph, values);
    match weights.spectral_gap(graph) {
        Some(gap) if gap > LEAST_GAP => Ok(Weights { gap: Some(gap), ..weights }),
        Some(gap) => refuse(format!(
            "these weights have no spectral gap, so agents would never agree: besides its \
             eigenvalue 1, the matrix has one of size {:.6}",
            1.0 - gap
        )),
        None => refuse("the spectral gap of these weights did not converge".into()),
    }
}

/// Checks that the matrix is symmetric, stochastic and zero off the graph. Returns its rounding.
fn check_entries(matrix: &SquareMatrix, graph: &Graph) -> Result<f64, InputError> {
    let mut rounding = 0.0_f64;
    for i in 0..matrix.size() {
        let mut sum = 0.0;
        for j in 0..matrix.size() {
            let (weight, mirrored) = (matrix.number(i, j)?, matrix.number(j, i)?);
            let refuse =
                |reason: String| Err(matrix.error(i, j, &format!("is {weight}, {reason}")));
            if weight != 0.0 && i != j && graph.neighbors(i).binary_search(&(j as u32)).is_err() {
                return refuse(format!("but the graph has no edge between agents {i} and {j}"));
            } else if (weight - mirrored).abs() > ROUNDING {
                return refuse(format!(
                    "but its mirror image is {mirrored}; weights must be symmetric"
                ));
            } else if weight.abs() > 1.0 + ROUNDING {
                return refuse("but a matrix with a spectral gap has no entry beyond ±1".into());
            }
            rounding = rounding.max((weight - mirrored).abs());
            sum += weight;
        }
        if (sum - 1.0).abs() > ROUNDING {
            let reason =
                format!("is the diagonal of a row that sums to {sum}; each row must sum to 1");
            return Err(matrix.error(i, i, &reason));
        }
        rounding = rounding.max((sum - 1.0).abs());
    }
    Ok(rounding)
}
