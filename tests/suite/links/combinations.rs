//! Every registered method with every kind of mixing, fault and graph: it works or is refused.

use super::*;

const MIXING: [(&str, &str); 5] = [
    ("plain", "network.gossip_steps=1"),
    ("chebyshev", "network.gossip_steps=3"),
    ("compressed", "network.compression=f32"),
    ("compressed", "network.compression={ kind = 'quantize', bits = 4 }"),
    ("compressed", "network.compression={ kind = 'top-k', fraction = 0.5 }"),
];
const FAULTS: [(&str, &str); 4] = [
    ("sound", "links.failure=0"),
    ("lossy", "links.loss=0.1"),
    ("severed", "links.failure=0.2"),
    ("severed", "links.outages={ cut = [0, 1], from = 3, until = 20 }"),
];
const GRAPHS: [(&str, &str); 4] = [
    ("fixed", "network.topology=ring"),
    ("changing one-peer", "network.topology=one-peer-exponential"),
    ("changing", "network.topology=random-matching"),
    ("directed", "network.topology=directed-exponential"),
];

/// A combination is refused if it has one word from each side of a row, with that row's reason.
const REFUSED: &[(&str, &str, &str)] = &[
    ("extra nids", "severed changing", "the same W"),
    ("localization", "severed changing compressed", "the gap of W"),
    ("frank-wolfe", "severed changing compressed chebyshev", "own message"),
    ("gda", "severed compressed chebyshev", "through a server"),
    ("two-way", "directed", "both ways"),
    ("compressed chebyshev", "severed changing", "fixed W"),
    ("compressed chebyshev", "directed", "symmetric W"),
    ("one-peer", "severed", "move the mean"),
];

/// What a method needs to run, and whether it then converges to the exact answer.
fn setting(method: &str) -> (&'static [&'static str], bool) {
    const CONVEX: &str = "problem={ kind = 'lasso', dim = 8, records = 64, sparsity = 2 }";
    match method {
        "frank-wolfe" | "mirror-descent" | "localization" => {
            (&[CONVEX, "privacy.epsilon=1"], false)
        }
        "dm-hsgd" => (&["problem={ kind = 'quadratic', dim = 6, shared_y = true }"], true),
        "dsgta" => (&["algorithm.batch=2", "problem.noise=0"], true),
        _ => (&[], method != "dgda"),
    }
}

#[test]
fn every_combination_works_or_is_refused_with_its_reason() {
    let registry = Registry::default();
    let features = MIXING
        .iter()
        .flat_map(|m| FAULTS.iter().flat_map(move |f| GRAPHS.iter().map(move |g| [m, f, g])));
    for (method, features) in
        registry.methods().iter().flat_map(|it| features.clone().map(move |f| (it.name, f)))
    {
        let (needed, is_exact) = setting(method);
        let mut words: Vec<_> =
            features.iter().flat_map(|it| it.0.split(' ')).chain([method]).collect();
        words.extend((method != "push-pull").then_some("two-way"));
        // A server ignores the graph.
        words
            .retain(|word| method != "gda" || !["changing", "one-peer", "directed"].contains(word));
        let has = |side: &str| side.split(' ').any(|word| words.contains(&word));
        let refusal = REFUSED.iter().find(|(one, other, _)| has(one) && has(other));

        let plans_rounds = needed.contains(&"privacy.epsilon=1");
        let (rounds, eta) = if plans_rounds { ("", "") } else { ("rounds = 1200", "eta_x = 0.04") };
        let text = BASE
            .replace("rounds = 40", rounds)
            .replace("eta_x = 0.05", eta)
            .replace("dgta", method);
        let base = saddlestep::scenario::Draft::parse(&text, "base.toml".as_ref()).unwrap();
        let overrides = [needed, &features.map(|it| it.1), &["engine=pool"]].concat();
        match (try_plan(&with(base, &overrides)), refusal) {
            (Err(error), Some((.., why))) => {
                assert!(error.to_string().contains(why), "{words:?}: {error}")
            }
            (Ok(plan), None) => {
                let row = simulate(&plan, plan.scenario.rounds).0;
                let error = row.get("consensus_error").unwrap();
                let error = if is_exact { error + row.get("grad_phi_sq").unwrap() } else { error };
                assert!(
                    error < if is_exact { 1e-14 } else { 1.0 },
                    "{method} {overrides:?}: {error:e}"
                );
            }
            (plan, _) => panic!("{method} {overrides:?}: {:?}, expected {refusal:?}", plan.err()),
        }
    }
}

#[test]
fn the_rest_is_refused_too() {
    assert_refused(&["network.gossip_steps=2", "network.compression=f32"], "amplify");
    assert_refused(&["algorithm.eta_x=theory", "links.failure=0.1"], "the theory covers only");
    assert_refused(
        &["network.topology=random-matching", "network.weights=max-degree"],
        "no effect",
    );
}
