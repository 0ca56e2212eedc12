//! The order in which a block's inner agents take the steps of a *wave*, so that each takes many
//! while it is in cache. This is the sparse tiling of Strout, Carter and Ferrante.
//!
//! Tile t begins as patch t. An agent takes step s in the latest tile in which it or a neighbor took
//! step s − 1. Running the tiles in order, each step by step, then has every message written before
//! it is read, and read before it is overwritten two steps later. The rim must keep pace with other
//! blocks, so it and all who wait for it are in a last tile. On an expander that is soon everyone.

use super::order::patches;
use super::seating::Seating;
use crate::network::Graph;

/// The most steps in a wave.
pub(super) const DEPTH: usize = 32;

/// A block of this size stays in a core's own cache, and needs no patches.
const CACHE_BYTES: u64 = 384 << 10;
/// A core's share of the cache that cores have in common.
const SHARED_BYTES: u64 = 8 << 20;
/// A patch for each of those two caches.
const PATCH_BYTES: [u64; 2] = [192 << 10, 1 << 20];
/// At each step a tile moves on by its border, whose agents come from far away in memory. Small
/// patches pay only if they have this many agents for each one on it, as on a ring.
const AGENTS_PER_BORDER: usize = 6;
/// The patches in a region. Tiles run region by region, so that they reuse each other's agents.
const REGION: usize = 8;

pub(super) struct Wave {
    /// For each step. Those past the last one here are as it is, with all agents in the last tile.
    steps: Vec<Tiled>,
    /// The tiles before the last.
    pub early_tiles: usize,
    /// The most steps that it takes at once.
    pub depth: usize,
}

/// The inner places of one step: tile t has `places[starts[t]..starts[t + 1]]`.
struct Tiled {
    places: Vec<u32>,
    starts: Vec<u32>,
}

/// The graph of a block's places, without the rim's own edges.
struct Adjacency {
    rim: usize,
    starts: Vec<u32>,
    neighbors: Vec<u32>,
}

impl Wave {
    /// The last tile alone: every agent takes each step before any takes the next.
    pub fn flat(seating: &Seating, block: usize) -> Self {
        let roster = &seating.rosters[block];
        let steps = vec![Tiled::new(&vec![0; roster.numbers.len()], roster.rim().len(), 0)];
        Self { steps, early_tiles: 0, depth: DEPTH }
    }

    /// For agents of about `agent_bytes` each.
    pub fn tiled(seating: &Seating, block: usize, graph: &Graph, agent_bytes: u64) -> Self {
        let count = seating.rosters[block].numbers.len();
        if count as u64 * agent_bytes <= CACHE_BYTES {
            return Self::flat(seating, block);
        }
        let adjacency = Adjacency::new(seating, block, graph);
        let [small, large] = PATCH_BYTES.map(|bytes| (bytes / agent_bytes).max(1) as usize);
        let (mut tiles, mut last) = adjacency.patches(small);
        if adjacency.border(&tiles) * AGENTS_PER_BORDER > count {
            (tiles, last) = adjacency.patches(large);
        }
        let (mut steps, mut before) =
            (vec![Tiled::new(&tiles, adjacency.rim, last)], tiles.clone());
        // A tile of one agent passes over about as many agents as it has steps.
        let depth = (SHARED_BYTES / agent_bytes / 2 * 2).clamp(2, DEPTH as u64) as usize;
        while steps.len() < depth && steps[steps.len() - 1].starts[last] > 0 {
            before.copy_from_slice(&tiles);
            for (place, tile) in (0..).zip(&mut tiles).skip(adjacency.rim) {
                *tile = adjacency.latest(place, &before);
            }
            steps.push(Tiled::new(&tiles, adjacency.rim, last));
        }
        Self { steps, early_tiles: last, depth }
    }

    /// The inner places that take the wave's `step`-th step in `tile`.
    pub fn places(&self, tile: usize, step: usize) -> &[u32] {
        let Tiled { places, starts } = &self.steps[step.min(self.steps.len() - 1)];
        &places[starts[tile] as usize..starts[tile + 1] as usize]
    }
}

impl Adjacency {
    fn new(seating: &Seating, block: usize, graph: &Graph) -> Self {
        let (numbers, rim) = (&seating.rosters[block].numbers, seating.rosters[block].rim().len());
        let (mut starts, mut neighbors) = (vec![0; rim + 1], Vec::new());
        for &agent in &numbers[rim..] {
            let others = graph.neighbors(agent as usize).iter();
            neighbors.extend(others.map(|&other| seating.seat(other).place));
            starts.push(neighbors.len() as u32);
        }
        Self { rim, starts, neighbors }
    }

    fn of(&self, place: u32) -> &[u32] {
        let place = place as usize;
        &self.neighbors[self.starts[place] as usize..self.starts[place + 1] as usize]
    }

    /// The latest of the `tiles` of a place and its neighbors.
    fn latest(&self, place: u32, tiles: &[u32]) -> u32 {
        let others = self.of(place).iter().map(|&other| tiles[other as usize]);
        others.fold(tiles[place as usize], u32::max)
    }

    /// Each place's patch of `size`, and their number, which is the rim's patch.
    fn patches(&self, size: usize) -> (Vec<u32>, usize) {
        let (count, neighbors) = (self.starts.len() - 1, |place| self.of(place));
        let (inner, mut is_free) =
            (Vec::from_iter(self.rim as u32..count as u32), vec![false; count]);
        let region = REGION * size;
        let regions = patches(&neighbors, &inner, region, &mut is_free);
        let order =
            regions.chunks(region).flat_map(|it| patches(&neighbors, it, size, &mut is_free));
        let last = inner.len().div_ceil(size);
        let mut tiles = vec![last as u32; count];
        order.enumerate().for_each(|(at, place)| tiles[place as usize] = (at / size) as u32);
        (tiles, last)
    }

    /// How many places move to a later tile in one step.
    fn border(&self, tiles: &[u32]) -> usize {
        (0..).zip(tiles).filter(|&(place, &tile)| self.latest(place, tiles) > tile).count()
    }
}

impl Tiled {
    /// Sorts the places past the `rim` by their `tiles`, of `0..=last`, by counting.
    fn new(tiles: &[u32], rim: usize, last: usize) -> Self {
        let mut starts = vec![0; last + 3];
        tiles[rim..].iter().for_each(|&tile| starts[tile as usize + 2] += 1);
        (1..starts.len()).for_each(|tile| starts[tile] += starts[tile - 1]);
        let mut places = vec![0; tiles.len() - rim];
        for (place, &tile) in (0..).zip(tiles).skip(rim) {
            let next = &mut starts[tile as usize + 1];
            places[*next as usize] = place;
            *next += 1;
        }
        Self { places, starts }
    }
}
