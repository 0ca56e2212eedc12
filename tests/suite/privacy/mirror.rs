use rand::RngExt;
use saddlestep::math::random::stream;
use saddlestep::math::{Ball, Mirror};

use super::norm;

/// With `G = (1 + m)∇h(u) − t`, x minimizes `⟨G, ·⟩` over the ball exactly when u is optimal.
#[test]
fn the_mirror_step_meets_the_optimality_conditions() {
    let (mut random, mut both_active) = (stream(0, "mirror", 0), 0);
    for case in 0..720 {
        let ball = Ball { norm: [1.0, 1.0, 1.3, 2.0][case % 4], radius: [1.0, 2.5][case / 4 % 2] };
        let dim = [1, 5, 37][case / 8 % 3];
        let mirror = Mirror::new(ball, dim, 1e-13);
        let (p, size) = (mirror.p, 10f64.powf(random.random_range(-2.0..2.0)));
        let t: Vec<f64> = (0..dim).map(|_| size * random.random_range(-1.0..1.0)).collect();
        // At 0, sparse on the boundary, or inside.
        let entry = |at| if at % 4 == 0 { random.random_range(-1.0..1.0) } else { 0.0 };
        let mut centre: Vec<f64> = (0..dim).map(entry).collect();
        let stretch = [0.0, 1.0, 0.6][case / 24 % 3] * ball.radius / norm(&centre, ball.norm);
        centre.iter_mut().for_each(|entry| *entry *= stretch);
        let reach = [f64::INFINITY, 0.05, 0.7][case / 72 % 3];

        let mut u = vec![0.0; dim];
        let m = mirror.step(&t, &centre, reach, &mut u);
        let x: Vec<f64> = centre.iter().zip(&u).map(|(c, u)| c + u).collect();
        let (length, filled) = (norm(&u, p), norm(&x, ball.norm) / ball.radius);
        assert!(filled <= 1.0 + 1e-12 && length <= reach * (1.0 + 1e-12), "{case}");
        assert!(m == 0.0 || (m > 0.0 && length >= reach * (1.0 - 1e-9)), "{case}");
        both_active += usize::from(m > 0.0 && filled > 1.0 - 1e-9);

        let dual = |u: f64| length * (u.abs() / length).powf(p - 1.0).copysign(u) / (p - 1.0);
        let slope = |(&u, t): (&f64, &f64)| if u == 0.0 { -t } else { (1.0 + m) * dual(u) - t };
        let g: Vec<f64> = u.iter().zip(&t).map(slope).collect();
        let q = 1.0 / ball.inverse_dual();
        let gap = g.iter().zip(&x).map(|(g, x)| g * x).sum::<f64>() + ball.radius * norm(&g, q);
        assert!(gap <= 1e-9 * ball.radius * norm(&t, q), "case {case}: {gap:e}");
    }
    assert!(both_active > 30, "{both_active}");
}
