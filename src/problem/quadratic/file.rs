//! Instances from NPZ files.

use std::path::Path;

use faer::{Mat, MatRef};

use super::MAX_DIM;
use super::terms::{Instance, Terms};
use crate::input::npz::Npz;
use crate::input::{InputError, Place, nearest};

pub(super) struct Stored {
    terms: Vec<Terms>,
    /// `x0`, a row for each agent.
    starts: Option<Vec<f64>>,
}

pub(super) fn read(path: &Path, agents: usize) -> Result<Stored, InputError> {
    let npz = Npz::open(path)?;
    let refuse = |message: String| InputError::in_file(path, message);
    let linear = npz.array("a")?;
    let [count, dim @ (1..)] = linear.shape[..] else {
        return Err(refuse(format!(
            "`a` has shape {:?}; it must be agents × dimension",
            linear.shape
        )));
    };
    if count != agents {
        let reason = format!("is {agents}, but {} holds an instance for {count}", path.display());
        return Err(InputError::key("network.agents", reason));
    }
    InputError::check_limit(
        &Place::File(path.into(), None),
        "the dimension",
        dim as u64,
        MAX_DIM as u64,
    )?;
    // A misspelt `x0` would silently start the run from 0.
    if !npz.has("x0")
        && let Some(name) =
            npz.names().iter().find(|name| nearest(name, ["x0"]).is_some() && name.len() > 1)
    {
        return Err(refuse(format!("unknown array `{name}`; did you mean `x0`?")));
    }

    let has_starts = npz.has("x0");
    // `None` in `shape` stands for any length.
    let array = |name: &str, shape: &[Option<usize>], meaning: &str| {
        let array = npz.array(name)?;
        let fits =
            |(wanted, found): (&Option<usize>, &usize)| wanted.is_none_or(|len| len == *found);
        if array.shape.len() == shape.len() && shape.iter().zip(&array.shape).all(fits) {
            return Ok(array.values);
        }
        let sizes = format!("{agents} agents of dimension {dim}");
        Err(refuse(format!(
            "`{name}` has shape {:?}; for {sizes} it must be {meaning}",
            array.shape
        )))
    };
    let (n, d) = (Some(agents), Some(dim));
    let curvatures = array("A", &[n, d, d], "agents × dimension × dimension")?;
    let mus = array("mu", &[n], "one number for each agent")?;
    let starts = has_starts.then(|| array("x0", &[n, d], "agents × dimension")).transpose()?;

    let terms = (0..agents).map(|agent| {
        let c = array(&format!("c_{agent}"), &[None], "a vector")?;
        let meaning = format!("{dim} × {}, to match `c_{agent}`", c.len());
        let coupling = array(&format!("B_{agent}"), &[d, Some(c.len())], &meaning)?;
        let stored =
            MatRef::from_row_major_slice(&curvatures[agent * dim * dim..][..dim * dim], dim, dim);
        // Rounding, even in single precision, is forgiven.
        if (stored - stored.transpose()).norm_max() > 1e-5 * stored.norm_max() {
            return Err(refuse(format!("`A[{agent}]` is not symmetric; store (A + Aᵀ)/2")));
        }
        if mus[agent] <= 0.0 {
            return Err(refuse(format!("`mu[{agent}]` is {}; it must be above 0", mus[agent])));
        }
        Ok(Terms {
            curvature: Mat::from_fn(dim, dim, |row, column| {
                stored[(row, column)].midpoint(stored[(column, row)])
            }),
            coupling: MatRef::from_row_major_slice(&coupling, dim, c.len()).to_owned(),
            mu: mus[agent],
            a: linear.values[agent * dim..][..dim].to_vec(),
            c,
        })
    });
    Ok(Stored { terms: terms.collect::<Result<_, _>>()?, starts })
}

impl Instance for Stored {
    fn agents(&self) -> usize {
        self.terms.len()
    }

    fn dim(&self) -> usize {
        self.terms[0].a.len()
    }

    fn dual_dim(&self, agent: usize) -> usize {
        self.terms[agent].c.len()
    }

    fn mu(&self, agent: usize) -> f64 {
        self.terms[agent].mu
    }

    fn terms(&self, agent: usize) -> Terms {
        self.terms[agent].clone()
    }

    fn start(&self, agent: usize) -> Option<&[f64]> {
        self.starts.as_ref().map(|starts| &starts[agent * self.dim()..][..self.dim()])
    }
}
