//! Where an agent's y lives, and the projected step that keeps it there.

use crate::input::Keys;
use crate::input::form::{Choice, Number};
use crate::math::{Precision, Set, Sum, Vector, combine, with_real};

/// Reads `dual_set` and `radius`, for a y that is free by default.
pub(super) fn read_bound(keys: &mut Keys<'_>, about: &str) -> Set {
    const BOUNDS: Choice<Set> =
        Choice(&[("none", Set::Free), ("ball", Set::Ball(1.0)), ("box", Set::Box(1.0))]);
    let set = keys.or("dual_set", about, BOUNDS, Set::Free);
    let unused =
        (set == Set::Free).then_some("has no effect unless `dual_set` is \"ball\" or \"box\"");
    let about = "The radius of that bound";
    set.with_radius(keys.or_unless(unused, "radius", about, Number::Positive, 1.0))
}

/// The size and set of one agent's y.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DualSpace {
    /// The length of y, or of each of its rows.
    pub width: usize,
    /// The set that holds y, or each of its rows.
    pub set: Set,
    /// If y has a row for each record, their number. Rows lie [`Precision::padded`] entries apart,
    /// and the entries between them stay zero.
    pub rows: Option<usize>,
}

impl DualSpace {
    /// One vector of `len` entries in `set`. Length 0 gives plain minimization.
    pub fn new(len: usize, set: Set) -> Self {
        Self { width: len, set, rows: None }
    }

    /// The projection of 0, where y starts.
    pub fn start(&self, precision: Precision) -> Vector {
        let mut y = self.gradient(None, precision);
        match self.rows {
            None => self.set.project(&mut y),
            Some(_) => with_real!(precision, T => {
                let rows = y.lanes_mut().chunks_exact_mut(precision.lanes(self.width).max(1));
                rows.for_each(|row| self.set.project_lanes::<T>(row, self.width));
            }),
        }
        y
    }

    /// Room for a gradient in y. With a row for each record, a mini-batch has a row for each draw.
    pub fn gradient(&self, batch: Option<usize>, precision: Precision) -> Vector {
        let len = self
            .rows
            .map_or(self.width, |rows| batch.unwrap_or(rows) * precision.padded(self.width));
        Vector::zeros(len, precision)
    }

    /// `y = Proj(y + η k)`, where `k` is from the mini-batch `drawn`, or else from all records.
    #[inline(always)]
    pub fn ascend(&self, y: &mut Vector, eta: f64, k: &Vector, drawn: Option<&[u32]>) {
        if self.rows.is_none() {
            y.add([(eta, k)]);
            self.set.project(y);
            return;
        }
        let precision = y.precision();
        let lanes = precision.lanes(self.width).max(1);
        let (y, steps) = (y.lanes_mut(), k.lanes().chunks_exact(lanes));
        let span = |draw: usize| {
            let row = drawn.map_or(draw, |drawn| drawn[draw] as usize);
            row * lanes..(row + 1) * lanes
        };
        // A row drawn twice gets both steps before it is projected.
        let draws = drawn.map_or(steps.len(), <[u32]>::len);
        with_real!(precision, T => {
            for (draw, step) in steps.take(draws).enumerate() {
                combine::<T, 1>(&mut y[span(draw)], Sum::Add, [(eta, step)]);
            }
            for draw in 0..draws {
                self.set.project_lanes::<T>(&mut y[span(draw)], self.width);
            }
        });
    }
}
