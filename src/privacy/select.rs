//! The exponential mechanism over the vertices `±R e_j` of an ℓ1 ball.

use rand::Rng;

use super::secret::Purpose;
use super::{Budget, Secret, rho};

/// Vertex `2j` is `+R e_j`, and vertex `2j + 1` is `−R e_j`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Vertex(pub u32);

impl Vertex {
    /// j.
    pub fn coordinate(self) -> usize {
        self.0 as usize / 2
    }

    /// ±1.
    pub fn sign(self) -> f64 {
        if self.0.is_multiple_of(2) { 1.0 } else { -1.0 }
    }

    /// `−⟨v, w⟩`.
    pub fn score(self, v: &[f64], radius: f64) -> f64 {
        -radius * self.sign() * v[self.coordinate()]
    }
}

impl Budget {
    /// The scale s at which `selections` spend this budget, if one record moves each score by at
    /// most `sensitivity`. One selection is `2D/s`-private and `D²/(2s²)`-zCDP.
    pub fn scale(self) -> impl Fn(f64, f64) -> f64 {
        let rho = (self.delta > 0.0).then(|| rho(self.epsilon, self.delta));
        move |sensitivity, selections| {
            let pure = 2.0 * sensitivity * selections / self.epsilon;
            rho.map_or(pure, |rho| pure.min(sensitivity * (selections / (2.0 * rho)).sqrt()))
        }
    }
}

/// Draws vertex w with probability proportional to `exp(−⟨v, w⟩/scale)`, by adding Gumbel noise to
/// every score. At scale 0 it takes the best, and the lowest in a tie.
pub fn select(v: &[f64], radius: f64, scale: f64, secret: &mut Secret) -> Vertex {
    secret.spend();
    let mut stream = (scale > 0.0).then(|| secret.stream(Purpose::Noise));
    let (mut best, mut top) = (Vertex(0), f64::NEG_INFINITY);
    for vertex in (0..2 * v.len() as u32).map(Vertex) {
        let mut score = vertex.score(v, radius);
        if let Some(stream) = &mut stream {
            // The bits give 1 − U, which keeps the noise's upper tail fine. As −ln(−ln U) is at
            // most −ln(1 − U), most vertices are out of the race before any logarithm.
            let bits = stream.next_u64();
            let most = f64::from(bits.leading_zeros() + 1) * std::f64::consts::LN_2;
            if score + scale * most <= top {
                continue;
            }
            let complement = ((bits as f64 + 0.5) * 0.5f64.powi(64)).min(1f64.next_down());
            score -= scale * (-(-complement).ln_1p()).ln();
        }
        if score > top {
            (best, top) = (vertex, score);
        }
    }
    best
}
