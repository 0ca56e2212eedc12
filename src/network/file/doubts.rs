//! Signs that a table which reads as an edge list was meant as another graph.

use std::collections::{HashMap, HashSet};

use super::edge_list::plain_width;
use super::{GraphFile, Listing};
use crate::input::table::{Row, Table};
use crate::input::{InputError, text};

/// Refuses two names that may be one, typed in two ways.
pub(super) fn check_spellings(names: &[String], file: &GraphFile) -> Result<(), InputError> {
    let mut seen = HashMap::new();
    let twins = names.iter().find_map(|it| Some([seen.insert(text::bare_spelling(it), it)?, it]));
    let Some(twins) = twins else { return Ok(()) };
    let message = format!(
        "the names {} look like two spellings of one node; \
         if they are two nodes, set `network.exact_names = true`",
        text::list(twins)
    );
    Err(InputError::in_file(&file.path, message))
}

/// Looks for signs that the first row, which was read as an edge, is none.
pub(super) fn check_first_edge(
    table: &Table,
    first: &Row<'_>,
    file: &GraphFile,
    listing: &mut Listing,
) -> Result<(), InputError> {
    let [(a, b), ref rest @ ..] = listing.edges[..] else { return Ok(()) };
    let is_alone = |node: &u32| rest.iter().all(|(c, d)| c != node && d != node);
    let alone = [a, b].into_iter().filter(is_alone).count().min(1 + usize::from(a != b));
    if alone == 2 {
        listing.doubt = ". If the first row is a header, set `network.header = true`";
    }
    let counts = [listing.names.len() - alone, rest.len()];
    let is_counts = a != b && rest.len() > 1 && first.cells().map(str::parse).eq(counts.map(Ok));
    // Where the edge comes again, both readings give one graph.
    let recurs = || rest.iter().any(|&edge| edge == (a, b) || edge == (b, a) && !file.is_directed);
    let is_numbering = table.is_csv()
        && first.line() == 1
        && first.cells().map(str::parse).eq((0..first.width()).map(Ok));
    let other = if is_counts {
        "the numbers of nodes and edges"
    } else if is_numbering && !rest.is_empty() && !recurs() {
        "the header that pandas gives to columns without names"
    } else {
        return Ok(());
    };
    Err(first.error(format!(
        "this row may be an edge, or {other}; set `network.header` to false if it is an edge, or to true"
    )))
}

/// Refuses rows, after the first `skip`, that also read as an adjacency list: each has a node of
/// its own, and then others, each once.
pub(super) fn check_further_cells(table: &Table, skip: usize) -> Result<(), InputError> {
    let (mut heads, mut further) = (HashSet::new(), HashSet::new());
    for row in table.rows().skip(skip).flatten() {
        let names: Vec<String> = (0..plain_width(&row)).map(|at| row.name(at).into()).collect();
        let is_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
        let mut names = names.into_iter();
        if !is_distinct || !heads.insert(names.next().unwrap_or_default()) {
            return Ok(());
        }
        further.extend(names.skip(1));
    }
    if further.is_empty() || !further.is_subset(&heads) {
        return Ok(());
    }
    Err(InputError::in_file(
        table.path(),
        "each row may be an edge with its weights, or a node with all its neighbors; for edges, \
         set `network.edge_columns = [1, 2]`, and save an adjacency list as an edge list",
    ))
}
