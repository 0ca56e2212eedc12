//! The arithmetic of a step of Frank-Wolfe, which the audits run too.

use super::steps::{Step, Steps};
use crate::math::{Precision, Vector};
use crate::privacy::Vertex;
use crate::problem::Losses;

/// The iterate, and the earlier iterates and estimates that later steps build on.
#[derive(Clone)]
pub struct Walk {
    pub x: Vector,
    /// Pairs of x and v.
    pub slots: Vec<[Vector; 2]>,
}

impl Walk {
    pub fn new(dim: usize, steps: &Steps) -> Self {
        let x = Vector::zeros(dim, Precision::Double);
        Self { slots: vec![[x.clone(), x.clone()]; steps.slots()], x }
    }

    /// v for `step`, whose positions are in `order`.
    pub fn estimate(&mut self, step: &Step, losses: &dyn Losses, order: &[u32]) -> &[f64] {
        let (records, mut v) = (&order[step.records.clone()], self.x.zeros_like());
        let parent = step.parent.map(|(slot, keep)| (keep, &self.slots[slot]));
        let less = parent.map(|(keep, [x, _])| (keep, x.entries()));
        losses.add_clamped(self.x.entries(), less, records, step.clamp, v.entries_mut());
        v.scale(1.0 / records.len() as f64);
        if let Some((keep, [_, earlier])) = parent {
            v.add([(keep, earlier)]);
        }
        let [x, kept] = &mut self.slots[step.slot];
        x.set([(1.0, &self.x)]);
        *kept = v;
        kept.entries()
    }

    /// Moves x by `pace` towards the sum of the vertices, each times its length.
    pub fn advance(&mut self, pace: f64, vertices: impl Iterator<Item = (Vertex, f64)>) {
        self.x.scale(1.0 - pace);
        let x = self.x.entries_mut::<f64>();
        vertices
            .for_each(|(vertex, length)| x[vertex.coordinate()] += pace * length * vertex.sign());
    }
}
