//! The order in which a block's inner agents take the steps of a *wave*, so that each takes many
//! while it is in cache. This is the sparse tiling of Strout, Carter and Ferrante.
//!
//! Tile t begins as patch t. An agent takes step s in the latest tile in which it or a neighbor took
//! step s − 1. Running the tiles in order, each step by step, then has every message written before
//! it is read, and read before it is overwritten two steps later. The rim must keep pace with other
//! blocks, so it and all who wait for it are in a last tile. On an expander that is soon everyone.

use super::seating::Seating;
use crate::network::Graph;

/// The most steps in a wave.
pub(super) const DEPTH: usize = 32;

pub(super) struct Wave {
    /// For each step. Those past the last one here are as it is, with all agents in the last tile.
    steps: Vec<Tiled>,
    /// The tiles before the last.
    pub early_tiles: usize,
}

/// The inner places of one step: tile t has `places[starts[t]..starts[t + 1]]`.
struct Tiled {
    places: Vec<u32>,
    starts: Vec<u32>,
}

impl Wave {
    /// With patches of `patch` agents, or else with the last tile alone.
    pub fn new(seating: &Seating, block: usize, graph: &Graph, patch: Option<usize>) -> Self {
        let (numbers, rim) = (&seating.rosters[block].numbers, seating.rosters[block].rim().len());
        let last = patch.map_or(0, |patch| (numbers.len() - rim).div_ceil(patch));
        let first_tile =
            |place: usize| place.checked_sub(rim).zip(patch).map_or(last, |(at, patch)| at / patch);
        let mut tiles: Vec<_> = (0..numbers.len()).map(|place| first_tile(place) as u32).collect();
        let mut steps = vec![Tiled::new(&tiles, rim, last)];

        let rows = numbers[rim..]
            .iter()
            .filter(|_| last > 0)
            .map(|&agent| graph.neighbors(agent as usize));
        let neighbors =
            Vec::from_iter(rows.clone().flatten().map(|&other| seating.seat(other).place));
        let degrees = Vec::from_iter(rows.map(|row| row.len() as u32));
        let mut before = tiles.clone();
        while steps.len() < DEPTH && steps[steps.len() - 1].starts[last] > 0 {
            before.copy_from_slice(&tiles);
            let mut rest = &neighbors[..];
            for (tile, &degree) in tiles[rim..].iter_mut().zip(&degrees) {
                let own;
                (own, rest) = rest.split_at(degree as usize);
                *tile = own.iter().fold(*tile, |latest, &other| latest.max(before[other as usize]));
            }
            steps.push(Tiled::new(&tiles, rim, last));
        }
        Self { steps, early_tiles: last }
    }

    /// The inner places that take the wave's `step`-th step in `tile`.
    pub fn places(&self, tile: usize, step: usize) -> &[u32] {
        let Tiled { places, starts } = &self.steps[step.min(self.steps.len() - 1)];
        &places[starts[tile] as usize..starts[tile + 1] as usize]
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
