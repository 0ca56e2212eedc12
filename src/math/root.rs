//! Roots of functions of one variable. Each search ends on the side where `f ≤ 0`, so a
//! constraint written that way holds.

/// A point and the function's value there.
type Sample = (f64, f64);

/// Narrows a bracket to `tolerance · max(|x|, floor)`, by Chandrupatla's method: inverse quadratic
/// interpolation where that is safe, and else bisection.
pub(crate) fn root_between(
    mut f: impl FnMut(f64) -> f64,
    [mut new, mut other]: [Sample; 2],
    tolerance: f64,
    floor: f64,
) -> f64 {
    let secant = new.1 / (new.1 - other.1);
    let mut share = if secant > 0.0 && secant < 1.0 { secant } else { 0.5 };
    for _ in 0..200 {
        let size = new.0.abs().min(other.0.abs()).max(floor);
        let margin = 0.5 * tolerance * size / (other.0 - new.0).abs();
        if margin >= 0.5 || margin.is_nan() || new.1 == 0.0 {
            break;
        }
        let x = new.0 + share.clamp(margin, 1.0 - margin) * (other.0 - new.0);
        let next = (x, f(x));
        let same_side = (next.1 <= 0.0) == (new.1 <= 0.0);
        let old = if same_side { new } else { std::mem::replace(&mut other, new) };
        new = next;
        let ((a, fa), (b, fb), (c, fc)) = (new, other, old);
        let (xi, phi) = ((a - b) / (c - b), (fa - fb) / (fc - fb));
        share = if phi * phi < xi && (1.0 - phi).powi(2) < 1.0 - xi {
            fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
        } else {
            0.5
        };
    }
    if new.1 <= 0.0 { new.0 } else { other.0 }
}

/// The root of a monotone `f`, to within `tolerance`. It walks from `start` in growing strides; the
/// first is `downhill` where `f > 0`, and its opposite elsewhere. `None` if `f` keeps its sign for
/// `reach`.
pub(crate) fn root_near(
    mut f: impl FnMut(f64) -> f64,
    start: f64,
    downhill: f64,
    reach: f64,
    tolerance: f64,
) -> Option<f64> {
    let mut near = (start, f(start));
    let mut stride = if near.1 <= 0.0 { -downhill } else { downhill };
    while (near.0 - start).abs() < reach {
        let far = (near.0 + stride, f(near.0 + stride));
        if (far.1 <= 0.0) != (near.1 <= 0.0) {
            return Some(root_between(f, [far, near], tolerance, 1.0));
        }
        (near, stride) = (far, 2.0 * stride);
    }
    None
}
