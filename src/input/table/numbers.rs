//! Turns the rows of a long table into numbers, on all cores.

use std::{panic, thread};

use super::rows::{Rows, Stretch};
use super::{Row, Table};
use crate::input::{InputError, memory};

/// How many rows of a stretch may turn out not to be plain before no more are tried as such.
const PLAIN_TRIES: usize = 64;

/// A row, as [`Table::read_numbers`] hands it over.
pub(crate) enum Cells<'a> {
    /// The line of a row that holds only numbers, as many as expected, and those.
    Plain(usize, &'a [f64]),
    /// Any row.
    Mixed(&'a Row<'a>),
}

impl Table {
    /// Has `read` take `width` numbers, each from a cell of its own, out of every row after the
    /// first `skip`. Gives them row after row, with one state for each stretch of the file, in
    /// order; or else the file's first fault. A plain row has `columns` cells; with 0, none is.
    pub(crate) fn read_numbers<T: Send>(
        &self,
        skip: usize,
        (columns, width): (usize, usize),
        start: impl Fn() -> T + Sync,
        read: impl Fn(&mut T, Cells<'_>, &mut [f64]) -> Result<(), InputError> + Sync,
    ) -> Result<(Vec<f64>, Vec<T>), InputError> {
        let rows = self.rows_after(skip)?;
        let fill = |stretch: &Stretch<'_>, numbers: &mut [f64]| {
            let mut rows = Rows::within(self, self.delimiter, stretch.text, stretch.line);
            let (mut state, mut filled) = (start(), 0);
            let (mut plain, mut misses) = (vec![0.0; columns], 0);
            loop {
                let line = if misses < PLAIN_TRIES { rows.advance_plain(&mut plain) } else { None };
                misses += usize::from(line.is_none());
                let cells = match line {
                    Some(line) => Cells::Plain(line, &plain),
                    None => match rows.advance()? {
                        Some(row) => Cells::Mixed(row),
                        None => return Ok((state, filled)),
                    },
                };
                read(&mut state, cells, &mut numbers[filled..filled + width])?;
                filled += width;
            }
        };
        let stretches = rows.stretches(memory::cores());
        self.fill_all(&stretches, width, &fill).or_else(|fault| {
            // A cut between quotes is a fault of the stretch before it, and of none in the file.
            let may_be_miscut = stretches.len() > 1 && self.text.contains('"');
            if may_be_miscut { self.fill_all(&rows.stretches(1), width, &fill) } else { Err(fault) }
        })
    }

    /// Gives each stretch room for the most rows that it can hold, then closes the gaps.
    fn fill_all<T: Send>(
        &self,
        stretches: &[Stretch<'_>],
        width: usize,
        fill: &(impl Fn(&Stretch<'_>, &mut [f64]) -> Result<(T, usize), InputError> + Sync),
    ) -> Result<(Vec<f64>, Vec<T>), InputError> {
        // A number and its delimiter take two bytes or more. One more row may be read, and refused.
        let room =
            |part: &Stretch<'_>| width * part.lines.min(part.text.len() / 2 / width.max(1) + 1);
        let total: usize = stretches.iter().map(room).sum();
        memory::check_file(&self.path, self.text.len() + total * size_of::<f64>())?;
        let mut numbers = vec![0.0; total];
        let mut rest = &mut numbers[..];
        let mut parts: Vec<_> = (stretches.iter())
            .map(|part| (part, rest.split_off_mut(..room(part)).expect("counted"), None))
            .collect();
        thread::scope(|scope| {
            let mut jobs = (parts.iter_mut())
                .map(|(part, numbers, outcome)| move || *outcome = Some(fill(part, numbers)));
            let own = jobs.next();
            let others: Vec<_> =
                jobs.flat_map(|job| thread::Builder::new().spawn_scoped(scope, job)).collect();
            own.into_iter().for_each(|mut job| job());
            for other in others {
                other.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
            }
        });
        // What a thread that could not start has left is done here.
        let outcomes = (parts.into_iter())
            .map(|(part, numbers, outcome)| outcome.unwrap_or_else(|| fill(part, numbers)));
        let (states, counts): (Vec<T>, Vec<usize>) = outcomes.collect::<Result<_, _>>()?;
        let (mut from, mut to) = (0, 0);
        for (stretch, count) in stretches.iter().zip(counts) {
            if from != to {
                numbers.copy_within(from..from + count, to);
            }
            (from, to) = (from + room(stretch), to + count);
        }
        numbers.truncate(to);
        Ok((numbers, states))
    }
}
