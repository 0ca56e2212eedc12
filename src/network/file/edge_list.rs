//! Edge lists: a row for each edge, with its two ends and perhaps more columns.

use super::doubts::{check_commented_names, check_ends, check_first_edge, check_further_cells};
use super::nodes::Nodes;
use super::{GraphFile, Listing, Wanted, check_growth, check_listed};
use crate::input::InputError;
use crate::input::table::{Row, Table, is_missing};
use crate::network::counted;

/// How many rows at the top decide on the header.
const SAMPLE_ROWS: usize = 64;

/// What headers call an edge's two ends, in lower case and without punctuation.
const END_NAMES: [[&str; 2]; 12] = [
    ["source", "target"],
    ["source", "destination"],
    ["src", "dst"],
    ["src", "dest"],
    ["from", "to"],
    ["fromnode", "tonode"],
    ["fromnodeid", "tonodeid"],
    ["sourceid", "targetid"],
    ["origin", "destination"],
    ["node1", "node2"],
    ["nodea", "nodeb"],
    ["id1", "id2"],
];

/// Headers of columns that hold no end, in the same form. pandas and R leave their index unnamed.
const OTHER_NAMES: [&str; 7] = ["", "unnamed0", "index", "id", "edge", "edgeid", "weight"];

fn plain_names(cells: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    cells
        .map(|cell| cell.as_ref().to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""))
        .collect()
}

/// The columns of the two ends, if `row` is a header that names them in a usual way.
pub(super) fn named_ends(row: &Row<'_>) -> Option<[usize; 2]> {
    ends_among(&plain_names(row.cells()))
}

fn ends_among(names: &[String]) -> Option<[usize; 2]> {
    let column = |name| names.iter().position(|cell| cell == name);
    END_NAMES.iter().find_map(|&[source, target]| Some([column(source)?, column(target)?]))
}

/// The cells before NetworkX's attributes, `{...}`, and before empty ones at the end.
pub(super) fn plain_width(row: &Row<'_>) -> usize {
    let cells = row.cells().take_while(|cell| !cell.starts_with('{')).enumerate();
    cells.filter(|(_, cell)| !cell.is_empty()).last().map_or(0, |(at, _)| at + 1)
}

/// Whether `first` names the columns of the rows `below`.
fn is_header(first: &Row<'_>, below: &[Row<'_>]) -> bool {
    let heads_numbers = |at: usize| {
        let is_text = first.try_number(at).is_none() && !is_missing(first.cell(at));
        is_text && !below.is_empty() && below.iter().all(|row| row.try_number(at).is_some())
    };
    let has_index = first.cell(0).is_empty() && first.width() > 2;
    let are_ends_text = first.try_number(0).is_none() && first.try_number(1).is_none();
    named_ends(first).is_some()
        || has_index
        || heads_numbers(0) && heads_numbers(1)
        || are_ends_text && (2..plain_width(first)).any(heads_numbers)
}

/// The columns of the two ends, under a header.
fn ends_under(header: &Row<'_>, below: &[Row<'_>]) -> Result<[usize; 2], InputError> {
    let counts_rows = below.iter().zip(1..).all(|(row, n)| row.try_number(0) == Some(n.into()));
    if counts_rows && below.first().is_some_and(|row| plain_width(row) == header.width() + 1) {
        return Err(header.error(
            "this header is a cell short, so the first column may be row numbers, as R writes them; \
             set `network.edge_columns` to [2, 3] if it is, or to [1, 2]",
        ));
    }
    let names = plain_names(header.cells());
    let mut candidates = (0..names.len()).filter(|&at| !OTHER_NAMES.contains(&&*names[at]));
    Ok(named_ends(header)
        .or_else(|| Some([candidates.next()?, candidates.next()?]))
        .unwrap_or([0, 1]))
}

/// Refuses rows whose width shows that their first two cells may not be the whole edge.
fn check_width(row: &Row<'_>, width: usize, usual: usize) -> Result<(), InputError> {
    let has_word = |at| row.try_number(at).is_none() && !is_missing(row.cell(at));
    let lacks_weight_only = width.max(usual) <= 3 && !(2..width).any(has_word);
    let has_attributes = row.cell(width).starts_with('{');
    if width < 2 || lacks_weight_only || width == usual && !(has_attributes && width > 2) {
        return Ok(());
    }
    Err(row.error(format!(
        "this row has {width} cells, which does not fit the other rows or an edge's two ends; quote \
         names that hold spaces, or set `network.edge_columns = [1, 2]` to ignore further cells"
    )))
}

pub(super) fn read(
    table: &Table,
    file: &GraphFile,
    wanted: &Wanted,
) -> Result<Listing, InputError> {
    let sample = table.rows().take(SAMPLE_ROWS).collect::<Result<Vec<_>, _>>()?;
    let count_row =
        sample.first().filter(|row| plain_width(row) == 1 && row.cell(0).parse::<usize>().is_ok());
    let top = &sample[usize::from(count_row.is_some())..];
    let header =
        top.first().filter(|first| file.header.unwrap_or_else(|| is_header(first, &top[1..])));
    let body = &top[usize::from(header.is_some())..];
    let commented = || ends_among(&plain_names(table.names_in_comment(body.first()?)?.iter()));
    let stated = file.edge_columns.or_else(|| header.map_or_else(commented, named_ends));
    let ends = match (stated, header) {
        (_, Some(header)) if file.edge_columns.is_none() => ends_under(header, body)?,
        _ => stated.unwrap_or([0, 1]),
    };
    let usual_width = body.first().map_or(2, plain_width);
    let length_column = match *wanted {
        Wanted::Column(column) => Some(column),
        _ => header.and_then(|header| header.cells().position(|name| wanted.is_length(name))),
    };

    let (mut nodes, mut listing) = (Nodes::default(), Listing::default());
    let (skip, mut widest) = (sample.len() - body.len(), 0);
    table.visit_rows(skip, |row| {
        let is_bare = row.width() == 2 && usual_width <= 3;
        if !is_bare && file.edge_columns.is_none() {
            let width = plain_width(row);
            widest = widest.max(width);
            if header.is_none_or(|header| row.width() != header.width()) {
                check_width(row, width, usual_width)?;
            }
        }
        let edge = (nodes.number(row, ends[0], file)?, nodes.number(row, ends[1], file)?);
        listing.edges.push(edge);
        if let Some(column) = length_column.filter(|&column| !is_missing(row.cell(column))) {
            listing.lengths.push((edge, row.number(column)?));
        }
        check_growth(&file.path, nodes.count(), listing.edges.len())
    })?;
    nodes.finish(file, &mut listing)?;

    if table.titles() > 0 {
        listing.notes.push(format!("{} skipped", counted(table.titles(), "title line")));
    }
    listing.notes.extend(header.map(|row| format!("line {} read as a header", row.line())));
    if body.iter().any(|row| row.cells().filter(|cell| !["", "{}"].contains(cell)).count() > 2) {
        listing.notes.push(format!("only columns {} and {} used", ends[0] + 1, ends[1] + 1));
    }
    if let (None, None, Some(first)) = (header, file.header, body.first()) {
        check_first_edge(table, first, file, &mut listing)?;
    }
    if stated.is_none() && ends == [0, 1] && widest > 2 {
        check_further_cells(table, skip)?;
        if length_column != Some(2) {
            check_ends(body, header.is_some())?;
        }
    }
    check_commented_names(table, body, &listing.names)?;
    if let Some(row) = count_row {
        add_unlisted_nodes(row, file, &mut listing)?;
    }
    Ok(listing)
}

/// A first row of one number counts the nodes, those without an edge included.
fn add_unlisted_nodes(
    row: &Row<'_>,
    file: &GraphFile,
    listing: &mut Listing,
) -> Result<(), InputError> {
    let (stated, listed) = (row.cell(0).parse().unwrap_or(0), listing.names.len());
    if stated < listed {
        return Err(
            row.error(format!("this row counts {stated} nodes, but the edges name {listed}"))
        );
    } else if stated > listed {
        check_listed(&file.path, stated, listing.edges.len())?;
        listing.doubt = ". The first row counts more nodes than the edges name";
        listing.names.resize(stated, String::new());
    }
    Ok(())
}
