//! The engines: the same bits, and counts that match their closed forms.

use std::sync::Arc;

use saddlestep::algorithm::{Agent, Batching, Local, Method, Setup, State};
use saddlestep::engine::Latency;
use saddlestep::input::{InputError, Keys};
use saddlestep::math::Vector;
use saddlestep::network::{Inbox, Irregular, Outbox, Payload, Schedule};
use saddlestep::run::{Plan, Simulation};
use saddlestep::scenario::Registry;

use crate::support::*;

/// The last row without measured time, and every x, after advancing by each of `stretches`.
fn outcome(overrides: &[&str], stretches: &[u64]) -> impl PartialEq + std::fmt::Debug + use<> {
    let plan = plan(overrides);
    let mut simulation = Simulation::start(&plan).unwrap();
    for &rounds in stretches {
        simulation.advance(rounds.min(plan.scenario.rounds - simulation.round())).unwrap();
        simulation.measure().unwrap();
    }
    let mut row = simulation.measure().unwrap().row;
    row.0.shift_remove("wall_seconds");
    (row, xs(&mut simulation))
}

#[test]
fn the_cases_cover_every_method_and_problem() {
    let registry = Registry::default();
    let kinds = |table: &str| -> Vec<String> {
        let kind = |case: &&[&str]| {
            // A kind without keys of its own is written as its name alone.
            let written = &plan(case).scenario.resolved[table];
            written.get("kind").unwrap_or(written).as_str().unwrap().to_string()
        };
        CASES.iter().map(kind).collect()
    };
    let (methods, problems) = (kinds("algorithm"), kinds("problem"));
    registry
        .methods()
        .iter()
        .for_each(|kind| assert!(methods.contains(&kind.name.into()), "{}", kind.name));
    registry
        .problems()
        .iter()
        .for_each(|kind| assert!(problems.contains(&kind.name.into()), "{}", kind.name));
}

#[test]
fn engines_workers_stops_and_repeats_give_the_same_bits() {
    for case in CASES {
        let on = |engine: &[&str], stretches: &[u64]| outcome(&[case, engine].concat(), stretches);
        let expected = on(&["engine=threads"], &[40]);
        assert_eq!(on(&["engine=threads"], &[1, 22, 17]), expected, "{case:?}");
        for workers in ["workers=1", "workers=2", "workers=3", "workers=64"] {
            assert_eq!(on(&["engine=pool", workers], &[37, 3]), expected, "{case:?} {workers}");
        }
    }
}

#[test]
fn waves_through_patches_give_the_bits_of_a_thread_each() {
    for (topology, more) in [
        ("ring", "algorithm.kind=dgta"),
        ("ring", "algorithm.kind=dgda"),
        ("ring", "network.gossip_steps=17"),
        ("torus", "algorithm.kind=gt-eg"),
        ("geometric", "algorithm.kind=dgta"),
        ("scale-free", "algorithm.kind=dgta"),
        ("torus", "links={ failure = 0.1, per_sample = '1ms' }"),
    ] {
        let network = format!("network={{ topology = '{topology}', agents = 400 }}");
        let case = [&network, "problem.dim=24", "algorithm.eta_x=0.001", more];
        let stretches = if more.contains("gossip") { [2, 1] } else { [35, 2] };
        let on = |engine: &[&str]| outcome(&[&case, engine].concat(), &stretches);
        let expected = on(&["engine=threads"]);
        for workers in ["workers=1", "workers=3"] {
            assert!(on(&["engine=pool", workers]) == expected, "{case:?} {workers}");
        }
    }
}

#[test]
fn short_waves_of_large_agents_give_the_bits_of_a_thread_each() {
    // An agent takes about 2.7 MB, so a wave has two steps.
    let large = "problem={ kind = 'quadratic', dim = 60, dual_dim = 5000 }";
    for method in ["algorithm.kind=dgta", "algorithm.kind=dgda"] {
        let case = ["network.agents=12", large, method];
        let on = |engine: &[&str]| outcome(&[&case, engine].concat(), &[5, 2]);
        assert!(on(&["engine=pool", "workers=2"]) == on(&["engine=threads"]), "{method}");
    }
}

#[test]
fn traffic_and_modelled_time_match_their_closed_forms() {
    let links = "links={ latency = '2ms', bandwidth = '1Mbps', compute = '5ms', barrier = '1ms' }";
    for (topology, agents, degree) in
        [("ring", 7, 2), ("complete", 6, 5), ("hypercube", 8, 3), ("ring", 2, 1), ("ring", 1, 0)]
    {
        for (method, exchanges) in [("algorithm.kind=dgta", 2), ("algorithm.kind=dgda", 1)] {
            for engine in ["engine=threads", "engine=pool"] {
                let network = format!("network={{ topology = '{topology}', agents = {agents} }}");
                let row = simulate(&plan(&[&network, links, method, engine]), 13).0;
                let messages = 13 * exchanges * agents * degree;
                assert_eq!(
                    [row.count("messages"), row.count("bytes")],
                    [messages, messages * 6 * 8]
                );
                let exchange =
                    if degree == 0 { 0.0 } else { 2e-3 + degree as f64 * 48.0 * 8.0 / 1e6 };
                assert_near(
                    row.get("model_seconds").unwrap(),
                    13.0 * (5e-3 + exchanges as f64 * exchange + 1e-3),
                    1e-14,
                );
            }
        }
    }
}

#[test]
fn threads_time_every_round_message_and_wait_and_the_pool_claims_no_waits() {
    let counts = |engine| {
        let plan = plan(&[engine]);
        let mut simulation = Simulation::start(&plan).unwrap();
        simulation.advance(70).unwrap();
        Latency::ALL.map(|latency| simulation.latencies()[latency].len())
    };
    assert_eq!(counts("engine=threads"), [350, 350, 70 * 2 * 10, 350]);
    std::assert_matches!(counts("engine=pool"), [(1..), (1..), 0, 0]);
}

/// In its first three rounds agent i sends i bytes, each of them i, and agent 0 nothing. Then all
/// send 70. x counts what arrives.
#[derive(Clone)]
struct Uneven;

impl Irregular for Uneven {
    fn until(&self) -> u64 {
        3
    }

    fn bytes(&self, _: u64, _: usize, agent: usize) -> Option<usize> {
        (agent > 0).then_some(agent)
    }
}

struct Counter {
    number: usize,
    round: u64,
    local: Local,
    x: Vector,
}

impl Method for Uneven {
    const NAME: &str = "uneven";
    const ABOUT: &str = "";
    const BATCH: Batching = Batching::Never;
    const PLANS_ROUNDS: bool = true;
    type Agent = Counter;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, _: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(Schedule {
            irregular: Some(Arc::new(Self)),
            rounds: Some(5),
            ..Schedule::new(vec![Payload::Bytes(70)])
        })
    }

    fn agent(&self, number: usize, mut local: Local) -> Counter {
        Counter { number, round: 0, x: local.start().0, local }
    }
}

impl Agent for Counter {
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        if self.round >= 3 || self.number > 0 {
            outbox
                .send_bytes(if self.round < 3 { self.number } else { 70 })
                .fill(self.number as u8);
        }
    }

    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        let bytes = (1..inbox.senders()).flat_map(|sender| inbox.bytes(sender));
        self.x.entries_mut::<f64>()[0] += bytes.map(|&byte| f64::from(byte)).sum::<f64>();
        self.round += 1;
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, []).with(std::slice::from_mut(&mut self.round))
    }
}

/// x is the sum of the senders' vectors, read one by one, and agent i sends `(i + 1, 0, …)`.
#[derive(Clone)]
struct Reading;

struct Reader {
    local: Local,
    x: Vector,
    own: Vector,
}

impl Method for Reading {
    const NAME: &str = "reading";
    const ABOUT: &str = "";
    const BATCH: Batching = Batching::Never;
    type Agent = Reader;

    fn read(_: &mut Keys<'_>) -> Self {
        Self
    }

    fn prepare(&mut self, setup: &Setup<'_>) -> Result<Schedule, InputError> {
        Ok(setup.mixing(1))
    }

    fn agent(&self, number: usize, mut local: Local) -> Reader {
        let x = local.start().0;
        let mut own = x.zeros_like();
        own.entries_mut()[0] = number as f64 + 1.0;
        Reader { local, x, own }
    }
}

impl Agent for Reader {
    fn send(&mut self, _: usize, outbox: &mut Outbox<'_>) {
        outbox.send([(1.0, &self.own)]);
    }

    fn receive(&mut self, _: usize, inbox: &Inbox<'_>) {
        let mut message = self.x.zeros_like();
        for sender in 0..inbox.senders() {
            inbox.read_into(sender, &mut message);
            self.x.add([(1.0, &message)]);
        }
    }

    fn state(&mut self) -> State<'_> {
        State::new(&mut self.local, &mut self.x, [&mut self.own])
    }
}

#[test]
fn an_agent_can_read_each_senders_vector() {
    for engine in [&["engine=threads"][..], &["engine=pool", "workers=2"]] {
        let draft = draft(&[engine, &["algorithm.kind=reading"]].concat());
        let scenario = draft.resolve(&Registry::default().method::<Reading>()).unwrap();
        let xs = simulate(&Plan::new(scenario).unwrap(), 1).1;
        assert_eq!(Vec::from_iter(xs.iter().map(|x| x[0])), [8.0, 6.0, 9.0, 12.0, 10.0]);
    }
}

#[test]
fn encoded_messages_of_uneven_size_arrive_and_are_counted_as_sent() {
    for engine in ["engine=threads", "engine=pool"] {
        let draft = draft(&[
            "algorithm.kind=uneven",
            "network={ topology = 'complete', agents = 3 }",
            "links.bandwidth=8kbps",
            engine,
        ]);
        let plan =
            Plan::new(draft.resolve(&Registry::default().method::<Uneven>()).unwrap()).unwrap();
        let (row, xs) = simulate(&plan, plan.scenario.rounds);
        assert!(xs.iter().all(|x| x[0] == 3.0 * (1.0 + 4.0) + 2.0 * 70.0 * 3.0));
        assert_eq!(
            [row.count("messages"), row.count("bytes")],
            [3 * 4 + 2 * 6, 3 * 6 + 2 * 6 * 70]
        );
        assert_near(
            row.get("model_seconds").unwrap(),
            3.0 * (1e-3 + 4e-3) + 2.0 * (1e-3 + 140e-3),
            1e-14,
        );
    }
}
