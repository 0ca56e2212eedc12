//! Links that fail, lose messages or are cut off. None of them moves the agents' mean.

use std::ops::Range;

use serde_json::json;

use super::MAX_AGENTS;
use crate::input::form::{Count, Form, List, Number, SEED};
use crate::input::{InputError, Keys, Setting};

const AGENTS: List<Count> = List(Count(0, MAX_AGENTS - 1));
const ROUND: Count = SEED;

/// The faults of `[links]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Faults {
    /// The chance that an edge is down in an exchange.
    pub(super) failure: f64,
    /// The chance that one sending of a message is lost.
    pub(super) loss: f64,
    pub(super) outages: Vec<Outage>,
}

/// Edges that are down for some rounds, counted from 0.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Outage {
    /// Ascending.
    members: Vec<usize>,
    /// Whether the members can still reach each other.
    is_cut: bool,
    pub rounds: Range<u64>,
}

impl Faults {
    pub(super) fn read(keys: &mut Keys<'_>) -> Self {
        let (failure, loss) =
            ("Chance that an edge is down in an exchange", "Chance that a message is sent again");
        let outages = "Agents, or a cut, whose edges are down for some rounds";
        Self {
            failure: keys.or("failure", failure, Number::Between(0.0, 1.0), 0.0),
            loss: keys.or("loss", loss, Number::Between(0.0, 0.99), 0.0),
            outages: keys.optional("outages", outages, List(OutageForm)).unwrap_or_default(),
        }
    }

    /// A key that takes edges down, if any does.
    pub fn severing_key(&self) -> Option<&'static str> {
        let outages = (!self.outages.is_empty()).then_some("links.outages");
        (self.failure > 0.0).then_some("links.failure").or(outages)
    }

    pub(super) fn check(&self, agents: usize) -> Result<(), InputError> {
        let has_everyone =
            |it: &Outage| (0..agents).all(|agent| it.members.binary_search(&agent).is_ok());
        if self.outages.iter().any(|it| it.is_cut && has_everyone(it)) {
            return Err(InputError::key(
                "links.outages",
                "has a `cut` with every agent on one side",
            ));
        }
        self.outages.iter().try_for_each(|it| check_agents("links.outages", &it.members, agents))
    }

    /// Whether an outage is still to begin after `rounds`.
    pub fn has_outage_after(&self, rounds: u64) -> bool {
        self.outages.iter().any(|outage| outage.rounds.start >= rounds)
    }
}

/// Refuses a list with an agent that the network does not have.
pub(super) fn check_agents(key: &str, listed: &[usize], agents: usize) -> Result<(), InputError> {
    listed.iter().find(|&&agent| agent >= agents).map_or(Ok(()), |agent| {
        let reason = format!("names agent {agent}, but the agents are 0 to {}", agents - 1);
        Err(InputError::key(key, reason))
    })
}

impl Outage {
    pub fn severs(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|agent| self.members.binary_search(&agent).is_ok());
        if self.is_cut { a != b } else { a || b }
    }
}

struct OutageForm;

impl Form for OutageForm {
    type Value = Outage;

    fn parse(&self, setting: &Setting) -> Option<Outage> {
        let is_cut = setting.entry("cut").is_some();
        let mut members = AGENTS.parse(setting.entry(if is_cut { "cut" } else { "agents" })?)?;
        members.sort_unstable();
        let round = |key| Some(ROUND.parse(setting.entry(key)?)? as u64);
        let rounds = round("from")?..round("until")?;
        let is_valid = setting.entries().len() == 3 && !rounds.is_empty();
        is_valid.then_some(Outage { members, is_cut, rounds })
    }

    fn write(&self, outage: &Outage) -> toml::Value {
        let entries = [
            (if outage.is_cut { "cut" } else { "agents" }, AGENTS.write(&outage.members)),
            ("from", ROUND.write(&(outage.rounds.start as usize))),
            ("until", ROUND.write(&(outage.rounds.end as usize))),
        ];
        toml::Table::from_iter(entries.map(|(key, value)| (key.into(), value))).into()
    }

    fn accepts(&self, _: Option<&Setting>) -> String {
        "a table like { agents = [3], from = 10, until = 50 } or { cut = [0, 1], from = 10, \
         until = 50 }, with `from` below `until`"
            .into()
    }

    fn schema(&self) -> serde_json::Value {
        let (agents, round) = (AGENTS.schema(), ROUND.schema());
        json!({
            "type": "object",
            "properties": { "agents": agents, "cut": agents, "from": round, "until": round },
            "required": ["from", "until"],
            "additionalProperties": false,
        })
    }

    fn placeholder(&self) -> Outage {
        Outage::default()
    }
}
