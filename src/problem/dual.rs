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
        self.project(&mut y, None);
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
            if matches!(self.set, Set::Ball(_)) && y.is_one_lane() {
                // A copy stays in registers.
                let mut lane = [y.lanes()[0]];
                combine::<f64, 1>(&mut lane, Sum::Add, [(eta, k.lanes())]);
                self.set.project_lanes::<f64>(&mut lane, self.width);
                return y.lanes_mut()[0] = lane[0];
            }
            y.add([(eta, k)]);
            return self.set.project(y);
        }
        // A row drawn twice gets both steps before it is projected.
        self.shift(y, eta, k, drawn);
        self.project(y, drawn);
    }

    /// [`ascend`](Self::ascend) without the projection.
    #[inline(always)]
    pub fn shift(&self, y: &mut Vector, eta: f64, k: &Vector, drawn: Option<&[u32]>) {
        let Some(drawn) = drawn.filter(|_| self.rows.is_some()) else { return y.add([(eta, k)]) };
        let lanes = y.precision().lanes(self.width).max(1);
        with_real!(y.precision(), T => {
            for (&row, step) in drawn.iter().zip(k.lanes().chunks_exact(lanes)) {
                let row = &mut y.lanes_mut()[row as usize * lanes..][..lanes];
                combine::<T, 1>(row, Sum::Add, [(eta, step)]);
            }
        });
    }

    /// `y = Proj(y)`. If y has rows, only those of the mini-batch `drawn` are touched, or else all.
    #[inline(always)]
    pub fn project(&self, y: &mut Vector, drawn: Option<&[u32]>) {
        let Some(rows) = self.rows else { return self.set.project(y) };
        let lanes = y.precision().lanes(self.width);
        with_real!(y.precision(), T => {
            for draw in 0..drawn.map_or(rows, <[u32]>::len) {
                let row = drawn.map_or(draw, |drawn| drawn[draw] as usize);
                self.set.project_lanes::<T>(&mut y.lanes_mut()[row * lanes..][..lanes], self.width);
            }
        });
    }
}
