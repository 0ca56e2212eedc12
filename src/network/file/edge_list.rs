//! Edge lists: a row for each edge, with its two ends and perhaps more columns.

use std::collections::HashMap;

use super::doubts::{check_first_edge, check_further_cells, check_spellings};
use super::{GraphFile, Listing, Wanted, check_growth, check_listed};
use crate::input::InputError;
use crate::input::table::{Row, Table, is_missing};
use crate::input::text::excerpt;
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

fn plain_names(header: &Row<'_>) -> Vec<String> {
    header
        .cells()
        .map(|cell| cell.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""))
        .collect()
}

/// The columns of the two ends, if `row` is a header that names them in a usual way.
pub(super) fn named_ends(row: &Row<'_>) -> Option<[usize; 2]> {
    let names = plain_names(row);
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
    let names = plain_names(header);
    let mut candidates = (0..names.len()).filter(|&at| !OTHER_NAMES.contains(&&*names[at]));
    Ok(named_ends(header)
        .or_else(|| Some([candidates.next()?, candidates.next()?]))
        .unwrap_or([0, 1]))
}

/// The nodes so far, numbered by first appearance.
#[derive(Default)]
struct Nodes {
    numbers: HashMap<String, u32>,
    /// The first row whose end is a mark such as `NA`, which among numbers is no name.
    missing: Option<InputError>,
}

impl Nodes {
    fn number(
        &mut self,
        row: &Row<'_>,
        column: usize,
        file: &GraphFile,
    ) -> Result<u32, InputError> {
        let mut name = &*row.name(column);
        let fault = |problem: &str| row.error(format!("column {} {problem}", column + 1));
        let whole;
        // NumPy and pandas write whole numbers as 1.0 in an array of floats.
        if let Some(number) = name.contains(['.', ',']).then(|| row.try_number(column)).flatten() {
            if number.fract() == 0.0 && number.abs() < 9e15 {
                whole = (number as i64).to_string();
                name = &whole;
            } else if file.format.is_none() {
                return Err(fault(&format!(
                    "is {}; if that names a node, set `network.format = \"edge-list\"`",
                    excerpt(name)
                )));
            }
        }
        if let Some(&number) = self.numbers.get(name) {
            return Ok(number);
        } else if name.is_empty() {
            return Err(fault("is empty, but an edge needs two ends"));
        } else if is_missing(name) && self.missing.is_none() {
            self.missing = Some(fault(&format!("is {name:?}, but an edge needs two ends")));
        }
        let number = self.numbers.len() as u32;
        self.numbers.insert(name.into(), number);
        Ok(number)
    }

    /// Gives the listing its names: in numeric order if all are integers, else as they appeared.
    fn finish(self, file: &GraphFile, listing: &mut Listing) -> Result<(), InputError> {
        let mut nodes: Vec<_> = self
            .numbers
            .into_iter()
            .map(|(name, first)| (name.parse::<i128>().ok(), first, name))
            .collect();
        let words =
            nodes.iter().filter(|(value, _, name)| value.is_none() && !is_missing(name)).count();
        if let (0, Some(fault)) = (words, self.missing) {
            return Err(fault);
        }
        nodes.sort_unstable_by_key(|&(value, first, _)| (value.filter(|_| words == 0), first));
        let mut numbers = vec![0; nodes.len()];
        let mut previous = None;
        for (value, first, name) in nodes {
            // Among integers, 07 is 7.
            if words > 0 || value != previous {
                listing.names.push(name);
            }
            (numbers[first as usize], previous) = (listing.names.len() as u32 - 1, value);
        }
        (listing.edges.iter_mut().chain(listing.lengths.iter_mut().map(|(edge, _)| edge)))
            .for_each(|(a, b)| (*a, *b) = (numbers[*a as usize], numbers[*b as usize]));
        if words > 0 && !file.has_exact_names {
            check_spellings(&listing.names, file)?;
        }
        Ok(())
    }
}

/// Refuses rows whose width shows that their first two cells may not be the whole edge.
fn check_width(row: &Row<'_>, usual: usize) -> Result<(), InputError> {
    let width = plain_width(row);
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
    let ends = match (file.edge_columns, header) {
        (Some(columns), _) => columns,
        (None, Some(header)) => ends_under(header, body)?,
        (None, None) => [0, 1],
    };
    let usual_width = body.first().map_or(2, plain_width);
    let length_column = match *wanted {
        Wanted::Column(column) => Some(column),
        _ => header.and_then(|header| header.cells().position(|name| wanted.is_length(name))),
    };

    let (mut nodes, mut listing) = (Nodes::default(), Listing::default());
    for row in table.rows().skip(sample.len() - body.len()) {
        let row = row?;
        if file.edge_columns.is_none() && header.is_none_or(|header| row.width() != header.width())
        {
            check_width(&row, usual_width)?;
        }
        let edge = (nodes.number(&row, ends[0], file)?, nodes.number(&row, ends[1], file)?);
        listing.edges.push(edge);
        if let Some(column) = length_column.filter(|&column| !is_missing(row.cell(column))) {
            listing.lengths.push((edge, row.number(column)?));
        }
        check_growth(&file.path, nodes.numbers.len(), listing.edges.len())?;
    }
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
    if file.edge_columns.is_none() && ends == [0, 1] && header.and_then(named_ends).is_none() {
        check_further_cells(table, sample.len() - body.len())?;
    }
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
