//! A problem of your own, with the whole command line: place one depot x, while each agent shifts
//! weight y towards the customers `c_j` of its own that are furthest from it.
//!
//! ```text
//! f_i(x, y) = Σ_j y_j ‖x − c_j‖²/2 − ‖y‖²/2,    y on the simplex
//!
//! cargo run --release --example own_problem -- run quadratic --set problem=depot
//! ```

use saddlestep::prelude::*;

/// The problem's own keys, and its seed once it is built.
pub struct Depot {
    customers: usize,
    seed: u64,
}

impl ProblemKind for Depot {
    fn name() -> &'static str {
        "depot"
    }

    fn about() -> &'static str {
        "A depot near every agent's furthest customers"
    }

    fn read(keys: &mut Keys<'_>) -> Self {
        Self {
            customers: keys.or("customers", "The customers of an agent", Count(1, 1000), 5),
            seed: 0,
        }
    }

    fn build(&self, context: &Context<'_>) -> Result<Box<dyn Problem>, InputError> {
        Ok(Box::new(Self { seed: context.seed, ..*self }))
    }
}

impl Problem for Depot {
    fn dim(&self) -> usize {
        2
    }

    fn objective(&self, agent: usize) -> Box<dyn Objective> {
        let mut stream = stream(self.seed, "customers", agent);
        Box::new(Customers((0..self.customers).map(|_| stream.random()).collect()))
    }
}

/// One agent's customers, in the unit square.
struct Customers(Vec<[f64; 2]>);

fn half_distance_sq(x: &[f64], customer: &[f64; 2]) -> f64 {
    ((x[0] - customer[0]).powi(2) + (x[1] - customer[1]).powi(2)) / 2.0
}

impl Objective for Customers {
    fn dual(&self) -> DualSpace {
        DualSpace::new(self.0.len(), Set::Simplex)
    }

    fn value(&self, x: &Vector, y: &Vector) -> f64 {
        y.values()
            .zip(&self.0)
            .map(|(y, customer)| y * half_distance_sq(x.entries(), customer) - y * y / 2.0)
            .sum()
    }

    fn gradient(&self, query: Query<'_>, h: &mut Vector, k: &mut Vector) {
        let (x, y): (&[f64], &[f64]) = (query.x.entries(), query.y.entries());
        for (axis, h) in h.entries_mut::<f64>().iter_mut().enumerate() {
            *h = y.iter().zip(&self.0).map(|(y, customer)| y * (x[axis] - customer[axis])).sum();
        }
        for (j, k) in k.entries_mut::<f64>().iter_mut().enumerate() {
            *k = half_distance_sq(x, &self.0[j]) - y[j];
        }
    }

    fn concavity(&self, _: Option<usize>) -> f64 {
        1.0
    }
}

fn main() -> std::process::ExitCode {
    saddlestep::cli::main(&Registry::default().problem::<Depot>())
}
