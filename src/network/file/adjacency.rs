//! Adjacency matrices, and how to tell one from an edge list.

use super::Listing;
use super::edge_list::named_ends;
use crate::input::table::{SquareMatrix, Table, is_missing};
use crate::input::{Fault, InputError};

/// An edge list may well have this many columns of numbers: two ends, a weight and a time.
const EDGE_LIST_WIDTH: usize = 4;

fn cells(matrix: &SquareMatrix) -> impl Iterator<Item = (usize, usize)> {
    (0..matrix.size()).flat_map(|i| (0..matrix.size()).map(move |j| (i, j)))
}

/// The table as a matrix, or `None` if it is an edge list. What could be either is refused.
pub(super) fn recognize(table: &Table) -> Result<Option<SquareMatrix>, InputError> {
    let top = table.rows().take(8).collect::<Result<Vec<_>, _>>()?;
    let [first, .., last] = &top[..] else { return Ok(None) };
    let width = last.width();
    // A wide matrix with a stray cell or column is still a matrix, to be refused as one.
    let needed = if width > EDGE_LIST_WIDTH { 0.75 } else { 1.0 };
    let holds = |accepts: fn(f64) -> bool| {
        let all = top[1..].iter().flat_map(|row| (1..row.width()).map(move |at| (row, at)));
        let present = all.filter(|(row, at)| !is_missing(row.cell(*at)));
        let fitting = present.clone().filter(|(row, at)| row.try_number(*at).is_some_and(accepts));
        fitting.count() as f64 >= needed * present.count() as f64
    };
    let filled = top.iter().any(|row| row.cells().skip(2).any(|cell| !cell.is_empty()));
    if !filled || named_ends(first).is_some() {
        return Ok(None);
    }
    let is_binary = holds(|entry| entry == 0.0 || entry == 1.0);
    let height = table.rows().take(width + 3).count();
    let is_wide = width > EDGE_LIST_WIDTH && height.abs_diff(width) <= 2 && holds(|_| true);
    let surely_matrix = is_binary && width > 3 || is_wide;
    if height > width + 1 && !surely_matrix {
        return Ok(None);
    }
    let matrix = match table.square_matrix() {
        Ok(matrix) => matrix,
        Err(cause) if surely_matrix => {
            let message = format!(
                "{}; if this is an edge list, set `network.format = \"edge-list\"`",
                cause.fault
            );
            return Err(InputError::new(cause.place, Fault::Malformed(message)));
        }
        Err(_) => return Ok(None),
    };
    let is_symmetric = cells(&matrix).all(|(i, j)| matrix.get(i, j) == matrix.get(j, i));
    let is_hollow = (0..matrix.size()).all(|i| matrix.get(i, i).unwrap_or(0.0) == 0.0);
    if is_symmetric && matrix.size() > 2 || is_hollow && (is_binary || is_symmetric || is_wide) {
        Ok(Some(matrix))
    } else if is_hollow || surely_matrix {
        let message = "this may be an adjacency matrix or an edge list; \
                       set `network.format` to \"matrix\" or \"edge-list\"";
        Err(InputError::in_file(table.path(), message))
    } else {
        Ok(None)
    }
}

/// An entry above zero is an edge.
pub(super) fn read(matrix: &SquareMatrix) -> Result<Listing, InputError> {
    let names =
        matrix.names.clone().unwrap_or_else(|| (0..matrix.size()).map(|i| i.to_string()).collect());
    let mut listing =
        Listing { names, notes: vec!["read as an adjacency matrix".into()], ..Listing::default() };
    let mut is_weighted = false;
    for (i, j) in cells(matrix) {
        let entry = if i == j { matrix.get(i, j).unwrap_or(0.0) } else { matrix.number(i, j)? };
        if entry < 0.0 {
            return Err(matrix.error(
                i,
                j,
                &format!("is {entry}, but an adjacency matrix has no negative entry"),
            ));
        } else if entry > 0.0 {
            listing.arcs.push((i as u32, j as u32));
            is_weighted |= entry != 1.0;
        }
    }
    listing.notes.extend(is_weighted.then(|| "the sizes of its entries ignored".into()));
    // One triangle is a common way to write an undirected graph.
    if listing.arcs.iter().all(|(i, j)| i <= j) || listing.arcs.iter().all(|(i, j)| i >= j) {
        std::mem::swap(&mut listing.arcs, &mut listing.edges);
    }
    Ok(listing)
}
