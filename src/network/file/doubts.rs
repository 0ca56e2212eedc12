//! Signs that a table which reads as an edge list was meant as another graph.

use std::collections::HashSet;

use super::edge_list::plain_width;
use super::{GraphFile, Listing};
use crate::input::table::{Row, Table, is_missing};
use crate::input::{InputError, text};
use crate::network::QuickMap;

/// Refuses two names that may be one, typed in two ways.
pub(super) fn check_spellings(names: &[String], file: &GraphFile) -> Result<(), InputError> {
    let mut seen = QuickMap::default();
    let bare = |name: &str| match name.parse::<i128>() {
        Ok(number) => number.to_string(),
        Err(_) => text::bare_spelling(name),
    };
    let twins = names.iter().find_map(|it| Some([seen.insert(bare(it), it)?, it]));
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

/// Refuses the `top` rows, which have further cells, if their first two may not be an edge's ends.
pub(super) fn check_ends(top: &[Row<'_>], has_header: bool) -> Result<(), InputError> {
    let Some(first) = top.first() else { return Ok(()) };
    let is_word = |row: &Row<'_>, at| {
        row.cell(at).starts_with(char::is_alphabetic) && !is_missing(row.cell(at))
    };
    let has_third_name = |row: &Row<'_>| {
        (0..2).any(|at| is_word(row, at)) && (2..plain_width(row)).any(|at| is_word(row, at))
    };
    let counts_from = |start| {
        top.iter().zip(start..).all(|(row, count)| row.cell(0).parse::<usize>() == Ok(count))
    };
    let is_edge_further_on = |row: &Row<'_>| {
        let is_name = is_word(row, 2) || row.cell(2).parse::<i64>().is_ok();
        is_name && row.cell(1) != row.cell(2)
    };
    // A ring or a path also counts up, but has no loop and reaches each node once.
    let is_chain = || {
        let mut seen = HashSet::new();
        top.iter().all(|row| row.cell(0) != row.cell(1) && seen.insert(row.cell(1)))
    };
    let (row, doubt) = if top.len() == 2 && plain_width(first) > 4 && !has_header {
        (first, "each column may be an edge, as in an `edge_index`, which needs transposing")
    } else if top.len() > 2
        && (counts_from(0) || counts_from(1))
        && top.iter().all(is_edge_further_on)
        && !is_chain()
    {
        (first, "column 1 may number the rows, as the index of pandas does")
    } else if let Some(row) = top.iter().find(|row| !has_header && has_third_name(row)) {
        (row, "more than two cells here may be names, or parts of names, which need quotes")
    } else {
        return Ok(());
    };
    Err(row.error(format!(
        "{doubt}; if each row is an edge, say in `network.edge_columns` where its ends are, such as [1, 2] or [2, 3]"
    )))
}

/// Refuses a comment that may be an edge, since some name begins as a comment does.
pub(super) fn check_commented_names(
    table: &Table,
    top: &[Row<'_>],
    names: &[String],
) -> Result<(), InputError> {
    let Some((name, first)) =
        names.iter().find(|name| name.starts_with(['#', '%'])).zip(top.first())
    else {
        return Ok(());
    };
    table.comment_like_a_row(0, first.width()).map_or(Ok(()), |line| {
        let message = format!(
            "this line may be a comment, or an edge from a node such as {}; put its first cell in \
             quotes, or delete the line",
            text::list([name])
        );
        Err(InputError::on_line(table.path(), line, message))
    })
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
