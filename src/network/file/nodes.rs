//! The nodes of an edge list, which only its edges name.

use super::doubts::check_spellings;
use super::{GraphFile, Listing};
use crate::input::InputError;
use crate::input::table::{Row, is_missing};
use crate::input::text::excerpt;
use crate::network::{NameKey, QuickMap};

/// Whole numbers below this are looked up by their place, without hashing.
const PLACED: usize = 1 << 22;

/// The nodes so far, numbered by first appearance.
#[derive(Default)]
pub(super) struct Nodes {
    count: u32,
    /// One more than the number of the node that each whole number names, or 0.
    by_place: Vec<u32>,
    by_name: QuickMap<NameKey, u32>,
    /// The first row whose end is a mark such as `NA`, which among numbers is no name.
    missing: Option<InputError>,
}

/// The number that `name` spells in the plainest way, if it is below [`PLACED`].
#[inline]
fn place(name: &str) -> Option<usize> {
    let (b"0" | [b'1'..=b'9', ..]) = name.as_bytes() else { return None };
    name.parse().ok().filter(|&place| place < PLACED)
}

/// Whether a name is a piece of a tuple, or is NetworkX's attributes.
fn is_fragment(name: &str) -> bool {
    name.starts_with('{') || name.starts_with('(') && !name.contains(')')
}

impl Nodes {
    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// The number of the node that a cell names.
    #[inline]
    pub fn number(
        &mut self,
        row: &Row<'_>,
        column: usize,
        file: &GraphFile,
    ) -> Result<u32, InputError> {
        match place(row.cell(column)) {
            Some(place) => Ok(self.number_at(place)),
            None => self.number_by_name(row, column, file),
        }
    }

    #[inline]
    fn number_at(&mut self, place: usize) -> u32 {
        if place >= self.by_place.len() {
            self.by_place.resize((place + 1).next_power_of_two(), 0);
        }
        if self.by_place[place] == 0 {
            self.count += 1;
            self.by_place[place] = self.count;
        }
        self.by_place[place] - 1
    }

    fn number_by_name(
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
        if let Some(place) = place(name) {
            return Ok(self.number_at(place));
        } else if let Some(&number) = self.by_name.get(name.as_bytes()) {
            return Ok(number);
        } else if name.is_empty() {
            return Err(fault("is empty, but an edge needs two ends"));
        } else if is_fragment(name) && !file.has_exact_names {
            return Err(fault(&format!(
                "is {:?}, which looks like a piece of a tuple or of attributes; save the graph as \
                 GraphML or with tabs between the ends, or set `network.exact_names = true` if it is a name",
                excerpt(name)
            )));
        } else if is_missing(name) && self.missing.is_none() {
            self.missing = Some(fault(&format!("is {name:?}, but an edge needs two ends")));
        }
        self.by_name.insert(name.as_bytes().into(), self.count);
        self.count += 1;
        Ok(self.count - 1)
    }

    /// Gives the listing its names: in numeric order if all are integers, else as they appeared.
    pub fn finish(self, file: &GraphFile, listing: &mut Listing) -> Result<(), InputError> {
        let has_names = !self.by_name.is_empty();
        let placed = (0..).zip(self.by_place).filter(|&(_, number)| number > 0);
        let placed = placed
            .map(|(place, number): (u32, _)| (Some(place.into()), number - 1, place.to_string()));
        let named = self.by_name.into_iter().map(|(key, first)| {
            let name = String::from_utf8_lossy(&key).into_owned();
            (name.parse().ok(), first, name)
        });
        let mut nodes: Vec<(Option<i128>, _, String)> = placed.chain(named).collect();
        let has_words = nodes.iter().any(|(value, _, name)| value.is_none() && !is_missing(name));
        if let Some(fault) = self.missing.filter(|_| !has_words) {
            return Err(fault);
        }
        nodes.sort_unstable_by_key(|&(value, first, _)| (value.filter(|_| !has_words), first));
        let mut numbers = vec![0; nodes.len()];
        for (number, (_, first, name)) in (0..).zip(nodes) {
            numbers[first as usize] = number;
            listing.names.push(name);
        }
        (listing.edges.iter_mut().chain(listing.lengths.iter_mut().map(|(edge, _)| edge)))
            .for_each(|(a, b)| (*a, *b) = (numbers[*a as usize], numbers[*b as usize]));
        if has_names && !file.has_exact_names {
            check_spellings(&listing.names, file)?;
        }
        Ok(())
    }
}
