//! Sums over the agents whose rounding depends on their number alone, never on the cores used.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::input::memory::cores;

/// `None` if its threads cannot start. The sums are then the same, and made on one core.
static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(cores()).build().ok());

/// Runs `work`, letting its [`tree_sum`]s use every core if `parallel`.
pub fn spread<R: Send>(parallel: bool, work: impl FnOnce() -> R + Send) -> R {
    match (parallel && cores() > 1).then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Joins `leaf` over about 32 groups of `0..count`, in a tree that `count` fixes.
pub fn tree_sum<T: Send>(
    count: usize,
    leaf: &(dyn Fn(Range<usize>) -> T + Sync),
    join: &(dyn Fn(T, T) -> T + Sync),
) -> T {
    Tree::new(count, usize::MAX).sum(0..count, leaf, join)
}

/// An order of summation for `0..count`. It is halved down to leaves, and each leaf is added up
/// from left to right. Whoever holds some of the terms can sum their [`pieces`](Self::pieces).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tree {
    count: usize,
    leaf_size: usize,
}

impl Tree {
    /// With about 32 leaves, or more if they would be larger than `most`.
    pub fn new(count: usize, most: usize) -> Self {
        Self::with_leaves(count, count.div_ceil(32).clamp(1, most))
    }

    pub fn with_leaves(count: usize, leaf_size: usize) -> Self {
        Self { count, leaf_size }
    }

    fn halves(self, node: &Range<usize>) -> Option<[Range<usize>; 2]> {
        let middle = node.start + node.len() / 2;
        (node.len() > self.leaf_size).then_some([node.start..middle, middle..node.end])
    }

    /// The sum of one piece.
    pub fn sum<T: Send>(
        self,
        piece: Range<usize>,
        leaf: &(dyn Fn(Range<usize>) -> T + Sync),
        join: &(dyn Fn(T, T) -> T + Sync),
    ) -> T {
        let Some([left, right]) = self.halves(&piece) else { return leaf(piece) };
        let (left, right) = (|| self.sum(left, leaf, join), || self.sum(right, leaf, join));
        let is_spread = rayon::current_thread_index().is_some();
        let (left, right) = if is_spread { rayon::join(left, right) } else { (left(), right()) };
        join(left, right)
    }

    /// Cuts `held` into whole branches, and single terms where it has only a part of a leaf.
    pub fn pieces(self, held: &Range<usize>) -> Vec<Range<usize>> {
        let (mut pieces, mut nodes) = (Vec::new(), Vec::from_iter(Some(0..self.count)));
        while let Some(node) = nodes.pop() {
            let shared = node.start.max(held.start)..node.end.min(held.end);
            match self.halves(&node) {
                _ if shared == node => pieces.push(node),
                Some([left, right]) if !shared.is_empty() => nodes.extend([right, left]),
                _ => pieces.extend(shared.map(|term| term..term + 1)),
            }
        }
        pieces
    }

    /// The whole sum, from every holder's pieces and their sums, in order.
    pub fn assemble<T>(self, pieces: Vec<(Range<usize>, T)>, join: &dyn Fn(T, T) -> T) -> T {
        self.assemble_node(0..self.count, &mut pieces.into(), join)
    }

    fn assemble_node<T>(
        self,
        node: Range<usize>,
        pieces: &mut VecDeque<(Range<usize>, T)>,
        join: &dyn Fn(T, T) -> T,
    ) -> T {
        let is_whole = pieces[0].0 == node;
        if let Some([left, right]) = self.halves(&node).filter(|_| !is_whole) {
            let left = self.assemble_node(left, pieces, join);
            return join(left, self.assemble_node(right, pieces, join));
        }
        let sums = pieces.drain(..if is_whole { 1 } else { node.len() }).map(|(_, sum)| sum);
        sums.reduce(join).expect("a node has a term")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_assemble_in_the_order_of_the_whole_wherever_they_are_cut() {
        let join = |left, right| format!("({left} {right})");
        let leaf = |terms: Range<usize>| terms.map(|term| term.to_string()).reduce(join).unwrap();
        let tree = Tree::with_leaves(11, 3);
        let expected = "(((0 1) ((2 3) 4)) (((5 6) 7) ((8 9) 10)))";
        for (first, second) in (0..=11).flat_map(|a| (a..=11).map(move |b| (a, b))) {
            let holders = [0..first, first..second, second..11];
            let pieces = holders.iter().flat_map(|held| tree.pieces(held));
            let sums = pieces.map(|piece| (piece.clone(), tree.sum(piece, &leaf, &join)));
            assert_eq!(tree.assemble(sums.collect(), &join), expected);
        }
    }
}
