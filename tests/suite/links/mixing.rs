use super::*;

const AGENTS: usize = 9;

/// Weights on a ring that are all unlike, so that no rounding or ranking meets a tie.
fn uneven_ring() -> Matrix {
    let edge = |i: usize| 0.2 + 0.2 * (1.0 + (i % AGENTS) as f64).sin().powi(2);
    matrix(AGENTS, |i, j| match (AGENTS + j - i) % AGENTS {
        0 => 1.0 - edge(i) - edge(i + AGENTS - 1),
        1 => edge(i),
        8 => edge(j),
        _ => 0.0,
    })
}

#[test]
fn chebyshev_gossip_applies_the_polynomial() {
    // The ring's eigenvalues, and its Fourier modes.
    let angle = |mode: usize| std::f64::consts::TAU * mode as f64 / AGENTS as f64;
    let eigenvalue = |mode| (1.0 + 2.0 * angle(mode).cos()) / 3.0;
    for steps in [2, 3, 7] {
        let t = |x: f64| {
            if x > 1.0 {
                (steps as f64 * x.acosh()).cosh()
            } else {
                (steps as f64 * x.acos()).cos()
            }
        };
        let gain = |mode| t(eigenvalue(mode) / eigenvalue(1)) / t(1.0 / eigenvalue(1));
        let wave = |i: usize, j| {
            (0..AGENTS).map(|m| gain(m) * angle(m * i.abs_diff(j)).cos()).sum::<f64>()
        };
        let (row, found) =
            simulate(&averaging(AGENTS, &[&format!("network.gossip_steps={steps}")]), 1);
        assert_same(&found, &matrix(AGENTS, |i, j| wave(i, j) / AGENTS as f64), 1e-13);
        assert_eq!(row.count("messages"), 18 * steps);
    }
    let exact = averaging(4, &["network.topology=complete", "network.gossip_steps=5"]);
    assert_eq!(simulate(&exact, 1).0.count("messages"), 12);
}

#[test]
fn compression_follows_its_recurrence_and_counts_its_encoding() {
    let rounded = |levels: f64| {
        move |v: Vec<f64>| -> Vec<f64> {
            let step = v.iter().fold(0.0, |most, it| it.abs().max(most)) / levels;
            v.iter().map(|it| (it / step).round() * step).collect()
        }
    };
    let largest = |v: Vec<f64>| -> Vec<f64> {
        let rank = |it: f64| v.iter().filter(|other| other.abs() > it.abs()).count();
        v.iter().map(|&it| if rank(it) < 3 { it } else { 0.0 }).collect()
    };
    let single = |v: Vec<f64>| v.iter().map(|&it| f64::from(it as f32)).collect();
    type Case<'a> = (&'a str, f64, u64, &'a dyn Fn(Vec<f64>) -> Vec<f64>);
    let cases: [Case<'_>; 5] = [
        ("f32", 1.0, 36, &single),
        ("{ kind = 'quantize', bits = 4, gamma = 0.83 }", 0.83, 8 + 5, &rounded(7.0)),
        ("{ kind = 'quantize', bits = 11, gamma = 0.83 }", 0.83, 8 + 13, &rounded(1023.0)),
        ("{ kind = 'quantize', bits = 32 }", 1.0, 8 + 36, &rounded(2147483647.0)),
        ("{ kind = 'top-k', fraction = 0.3 }", 0.3, 3 * 12, &largest),
    ];
    let line = |row: &Vec<f64>| {
        row.iter().map(|it| format!("{it:.17}")).collect::<Vec<_>>().join(",") + "\n"
    };
    let sandbox = Sandbox::new();
    let file = saved(&sandbox, "w.csv", &uneven_ring().iter().map(line).collect::<String>());
    let weights = format!("network.weights={{ kind = 'file', file = {file} }}");
    for (compression, gamma, bytes, q) in cases {
        let (mut v, mut copy) = (identity(AGENTS), matrix(AGENTS, |_, _| 0.0));
        for _ in 0..3 {
            let sent: Matrix =
                matrix(AGENTS, |i, j| v[i][j] - copy[i][j]).into_iter().map(q).collect();
            copy = matrix(AGENTS, |i, j| copy[i][j] + sent[i][j]);
            let mixed = product(&uneven_ring(), &copy);
            v = matrix(AGENTS, |i, j| v[i][j] + gamma * (mixed[i][j] - copy[i][j]));
        }
        let (row, found) = simulate(
            &averaging(AGENTS, &[&weights, &format!("network.compression={compression}")]),
            3,
        );
        assert_same(&found, &v, 1e-9);
        assert_eq!(row.count("bytes"), 3 * 18 * bytes);
    }
}
