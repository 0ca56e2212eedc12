//! Which methods, kinds of mixing, faults and graphs go together. The rest are refused here.

use super::Scenario;
use crate::algorithm::Needs;
use crate::input::InputError;
use crate::network::{Network, Shape};

impl Scenario {
    /// Refuses a combination whose results would not be what its settings say.
    pub(crate) fn check_combination(&self, network: &Network) -> Result<(), InputError> {
        let (method, shape) = (&self.algorithm.method, network.graph().shape());
        let (name, needs) = (method.name(), method.needs());
        let graph =
            if self.draft.has("network.file") { "network.file" } else { "network.topology" };
        let is = |wanted: Shape| (shape == wanted).then_some(graph);

        // Each of these is the key that asks for a feature, if one does.
        let severs = self.links.faults.severing_key();
        let varies = severs.or(shape.changes().then_some(graph));
        let mixing = self.network.mixing_key();
        let compresses = mixing.filter(|_| self.network.compression.is_some());
        let gossips = (self.network.gossip_steps > 1).then_some("network.gossip_steps");

        let by_method = match needs {
            Needs::Mean | Needs::RowsThenColumns => None,
            Needs::FixedWeights => varies.zip(Some("rests on the same W in every round")),
            Needs::Gap => varies.or(compresses).zip(Some("plans its rounds from the gap of W")),
            Needs::Messages => varies.or(mixing).zip(Some("reads each neighbor's own message")),
            Needs::Server => varies.or(mixing).zip(Some("takes the exact mean through a server")),
        };
        if let Some((key, why)) = by_method {
            return Err(InputError::key(key, format!("cannot go with \"{name}\", which {why}")));
        }
        if shape == Shape::Directed && needs != Needs::RowsThenColumns {
            let reason = format!(
                "is a directed graph, but \"{name}\" needs edges that run both ways; \"push-pull\" \
                 does not, and for a file `network.symmetrize = true` makes them so"
            );
            return Err(InputError::key(graph, reason));
        }
        let clashes = [
            (compresses, gossips, "Chebyshev's recurrence would amplify the errors of compression"),
            (compresses, varies, "the running sums of compression hold only for a fixed W"),
            (gossips, varies, "Chebyshev's recurrence is tuned to the gap of a fixed W"),
            (mixing, is(Shape::Directed), "it needs a symmetric W, and this graph is directed"),
            (severs, is(Shape::OnePeer), "losing one of its one-way edges would move the mean"),
            (
                self.theory_key(),
                varies.or(mixing),
                "the theory covers only plain mixing by a fixed W",
            ),
        ];
        match clashes.into_iter().find_map(|(key, other, why)| Some((key?, other?, why))) {
            Some((key, other, why)) => {
                Err(InputError::key(key, format!("cannot go with this `{other}`: {why}")))
            }
            None => Ok(()),
        }
    }
}
