//! Refuses a graph's file that is past the limits, as early as that shows.

use std::path::Path;

use crate::input::{InputError, Place, text};
use crate::network::graph::check_size;

pub(super) fn check_listed(path: &Path, nodes: usize, edges: usize) -> Result<(), InputError> {
    check_size(&Place::File(path.into(), None), nodes, edges)
}

/// For a reader to call as each node or edge is added, so that a huge file is refused on the way.
#[inline]
pub(super) fn check_growth(path: &Path, nodes: usize, edges: usize) -> Result<(), InputError> {
    let is_due = |count: usize| count > 0 && count.is_multiple_of(1 << 18);
    if is_due(nodes + edges) || is_due(edges) { check_listed(path, nodes, edges) } else { Ok(()) }
}

/// Goes by the size that a file's opening states: a first line with the count of nodes, SNAP's
/// `# Nodes: 5 Edges: 9`, or GraphML's `parse.nodes` and `parse.edges`.
pub(super) fn check_stated(path: &Path) -> Result<(), InputError> {
    let Some((opening, bytes)) = text::read_opening(path) else { return Ok(()) };
    let after = |marks: [&str; 2]| {
        let (_, rest) = marks.iter().find_map(|mark| opening.split_once(mark))?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    let nodes = after(["# Nodes: ", " parse.nodes=\""]).unwrap_or(0);
    let edges = after([" Edges: ", " parse.edges=\""]).filter(|_| nodes > 0).unwrap_or(0);
    // The top of a huge file, cut off as a sample, keeps the counts of the whole. Even packed,
    // an edge takes a few bytes.
    if (nodes.max(edges) as u64) < bytes / 2 {
        check_listed(path, nodes, edges)?;
    }
    let first_line = opening.lines().next().and_then(|line| line.trim().parse().ok());
    first_line.map_or(Ok(()), |nodes| check_listed(path, nodes, 0))
}
