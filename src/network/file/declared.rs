//! What GraphML and GML share: nodes declared with ids, and edges that refer to those.

use std::path::Path;

use super::{Listing, check_growth};
use crate::input::InputError;
use crate::input::table::is_missing;
use crate::input::text::{self, excerpt, line_at};
use crate::network::{NameKey, QuickMap};

/// An id's node, once that is declared, and the byte that first mentions it.
struct Mention {
    number: Option<u32>,
    offset: usize,
}

/// The nodes and edges of a file so far. An edge may come before its nodes.
pub(super) struct Declared<'a> {
    path: &'a Path,
    text: &'a str,
    /// Indexes into `mentions`.
    ids: QuickMap<NameKey, u32>,
    mentions: Vec<Mention>,
    names: Vec<String>,
    /// Two mentions, and whether the edge is directed, where it says so itself.
    edges: Vec<(u32, u32, Option<bool>)>,
    /// Indexes into `edges`, each with its length.
    lengths: Vec<(usize, f64)>,
    places: Vec<[Option<f64>; 2]>,
    has_graph: bool,
    /// Whether the other edges are directed.
    pub is_directed: bool,
}

impl<'a> Declared<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let (ids, mentions, names, edges, lengths, places) = Default::default();
        Self {
            path,
            text,
            ids,
            mentions,
            names,
            edges,
            lengths,
            places,
            has_graph: false,
            is_directed: false,
        }
    }

    /// A fault at a byte of the file.
    pub fn error(&self, offset: usize, message: impl Into<String>) -> InputError {
        InputError::on_line(self.path, line_at(self.text, offset), message)
    }

    pub fn open_graph(&mut self, offset: usize) -> Result<(), InputError> {
        if std::mem::replace(&mut self.has_graph, true) {
            return Err(self.error(
                offset,
                "a second graph starts here; a file must hold one, with none nested",
            ));
        }
        Ok(())
    }

    pub fn add_node(&mut self, id: Option<&str>, offset: usize) -> Result<(), InputError> {
        let id = id.ok_or_else(|| self.error(offset, "this node has no id"))?;
        let mention = self.mention(id, offset) as usize;
        if self.mentions[mention].number.replace(self.names.len() as u32).is_some() {
            return Err(self.error(offset, format!("a second node has the id {:?}", excerpt(id))));
        }
        self.names.push(text::name(id).into());
        check_growth(self.path, self.names.len(), self.edges.len())
    }

    /// Names the latest node by its label, in place of its id.
    pub fn label_node(&mut self, label: &str) {
        if let Some(name) = self.names.last_mut().filter(|_| !label.trim().is_empty()) {
            *name = text::name(label.trim()).into();
        }
    }

    /// Gives the latest node its latitude (`axis` 0) or longitude.
    pub fn place_node(
        &mut self,
        axis: usize,
        value: &str,
        offset: usize,
    ) -> Result<(), InputError> {
        self.places.resize(self.names.len(), [None; 2]);
        let degrees = self.number(value, offset)?;
        self.places.last_mut().into_iter().for_each(|place| place[axis] = degrees);
        Ok(())
    }

    /// Gives the latest edge its length.
    pub fn measure_edge(&mut self, value: &str, offset: usize) -> Result<(), InputError> {
        let length = self.number(value, offset)?;
        self.lengths.extend(self.edges.len().checked_sub(1).zip(length));
        Ok(())
    }

    fn number(&self, value: &str, offset: usize) -> Result<Option<f64>, InputError> {
        let value = value.trim();
        let fault = || self.error(offset, format!("{:?} is not a number", excerpt(value)));
        let parse = || value.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(fault);
        (!is_missing(value)).then(parse).transpose()
    }

    pub fn add_edge(
        &mut self,
        ends: [Option<&str>; 2],
        is_directed: Option<bool>,
        offset: usize,
    ) -> Result<(), InputError> {
        let [Some(source), Some(target)] = ends else {
            return Err(self.error(offset, "this edge needs both a source and a target"));
        };
        let edge = (self.mention(source, offset), self.mention(target, offset), is_directed);
        self.edges.push(edge);
        check_growth(self.path, self.names.len(), self.edges.len())
    }

    fn mention(&mut self, id: &str, offset: usize) -> u32 {
        let id = text::name(id);
        self.ids.get(id.as_bytes()).copied().unwrap_or_else(|| {
            let index = self.mentions.len() as u32;
            self.mentions.push(Mention { number: None, offset });
            self.ids.insert(id.as_bytes().into(), index);
            index
        })
    }

    pub fn finish(self) -> Result<Listing, InputError> {
        let number = |index: u32| {
            let mention = &self.mentions[index as usize];
            mention.number.ok_or_else(|| {
                let id = self.ids.iter().find(|(_, at)| **at == index);
                let id = String::from_utf8_lossy(id.map_or(&[][..], |(id, _)| id));
                self.error(
                    mention.offset,
                    format!("this edge ends at {:?}, but no node has that id", excerpt(&id)),
                )
            })
        };
        let mut listing = Listing::default();
        for &(source, target, is_directed) in &self.edges {
            let is_directed = is_directed.unwrap_or(self.is_directed);
            let list = if is_directed { &mut listing.arcs } else { &mut listing.edges };
            list.push((number(source)?, number(target)?));
        }
        for &(edge, length) in &self.lengths {
            let (source, target, is_directed) = self.edges[edge];
            let (source, target) = (number(source)?, number(target)?);
            listing.lengths.push(((source, target), length));
            if !is_directed.unwrap_or(self.is_directed) {
                listing.lengths.push(((target, source), length));
            }
        }
        Ok(Listing { names: self.names, places: self.places, ..listing })
    }
}
