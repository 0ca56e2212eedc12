//! What a method asks of its network.

/// What a method asks of its network. A run that cannot give it is refused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Only that [mixing](crate::network::Inbox::mix_into) keeps the agents' mean. It runs with
    /// failing links, changing graphs, compression and Chebyshev gossip.
    Mean,
    /// The same W in every exchange, though perhaps compressed or accelerated.
    FixedWeights,
    /// That each exchange shrinks disagreement by at least the spectral gap.
    Gap,
    /// Each neighbor's own message, in every exchange.
    Messages,
    /// Rows of W that sum to 1 in its even exchanges, and columns that do in its odd ones. It runs
    /// wherever [`Mean`](Self::Mean) does, and on directed graphs.
    RowsThenColumns,
    /// A server in place of the graph. After an even exchange and then an odd one, in each of which
    /// it mixes a vector into itself, every agent holds the mean.
    Server,
}
