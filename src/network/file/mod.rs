//! Graphs from files.

mod adjacency;
mod declared;
mod doubts;
mod edge_list;
mod gml;
mod graphml;
mod nodes;
mod size;

use std::path::PathBuf;

use size::{check_growth, check_listed, check_stated};

use super::graph::Edge;
use super::{Graph, QuickSet, Shape, counted};
use crate::input::form::{self, Choice, Count, Flag, List};
use crate::input::table::Table;
use crate::input::text;
use crate::input::{InputError, Keys};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Format {
    GraphMl,
    Gml,
    EdgeList,
    Matrix,
}

const FORMATS: Choice<Format> = Choice(&[
    ("graphml", Format::GraphMl),
    ("gml", Format::Gml),
    ("edge-list", Format::EdgeList),
    ("matrix", Format::Matrix),
]);

/// Other graph formats, some of which would pass for an edge list and give the wrong graph.
const UNSUPPORTED: &[&str] =
    &["adjlist", "dot", "gexf", "gv", "json", "mtx", "net", "npy", "npz", "xlsx"];

/// A graph's file, and the keys that settle how to read it.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct GraphFile {
    pub path: PathBuf,
    format: Option<Format>,
    header: Option<bool>,
    /// From 0.
    edge_columns: Option<[usize; 2]>,
    symmetrize: bool,
    /// Whether every edge runs only from its first end to its second.
    is_directed: bool,
    /// Whether names that look alike are meant as different nodes.
    has_exact_names: bool,
}

/// What to read from a file besides its graph.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Wanted {
    Nothing,
    Coordinates,
    /// The edges' numbers of this name.
    Attribute(String),
    /// The edges' numbers in this column, from 0.
    Column(usize),
}

impl Wanted {
    /// Whether an edge's attribute of this name is the one.
    fn is_length(&self, name: &str) -> bool {
        matches!(self, Self::Attribute(wanted) if wanted == name)
    }

    /// 0 for a node's latitude and 1 for its longitude, if they are wanted.
    fn axis(&self, name: &str) -> Option<usize> {
        let axes = [&["latitude", "lat"][..], &["longitude", "lon", "long", "lng"]];
        let is_axis = |names: &&[&str]| names.iter().any(|axis| axis.eq_ignore_ascii_case(name));
        (*self == Self::Coordinates).then(|| axes.iter().position(is_axis))?
    }
}

impl std::fmt::Display for Wanted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Nothing => Ok(()),
            Self::Coordinates => write!(f, "a latitude and a longitude at both ends"),
            Self::Attribute(name) => write!(f, "a number named {name:?}"),
            Self::Column(column) => write!(f, "a number in column {}", column + 1),
        }
    }
}

/// What a file lists, before anything is merged or dropped.
#[derive(Debug, Default)]
pub(super) struct Listing {
    pub names: Vec<String>,
    pub edges: Vec<Edge>,
    /// Edges that the file gives a direction.
    pub arcs: Vec<Edge>,
    /// The wanted number of each edge that has one.
    pub lengths: Vec<(Edge, f64)>,
    /// Each node's latitude and longitude, where they are wanted and given.
    pub places: Vec<[Option<f64>; 2]>,
    notes: Vec<String>,
    /// A sentence to add if the graph turns out not to be connected.
    doubt: &'static str,
}

impl GraphFile {
    /// Reads `file` and the keys that go with it.
    pub fn read(keys: &mut Keys<'_>) -> Option<Self> {
        let path =
            keys.optional("file", "The graph: GraphML, GML, an edge list or a matrix", form::File);
        let format = keys.optional("format", "The file's format, where it is not plain", FORMATS);
        let header = keys.optional("header", "Whether an edge list's first row is a header", Flag);
        let about = "The two columns (from 1) that hold an edge's ends";
        let edge_columns =
            match keys.optional("edge_columns", about, List(Count(1, 1000))).as_deref() {
                Some(&[a, b]) if a != b => Some([a - 1, b - 1]),
                Some(_) => {
                    keys.refuse("edge_columns", "must list two different columns, such as [2, 3]");
                    None
                }
                None => None,
            };
        let symmetrize = keys.optional("symmetrize", "Let one-way edges run both ways", Flag);
        let about = "Read each edge as running only from its first end to its second";
        let is_directed = keys.optional("directed", about, Flag) == Some(true);
        if is_directed && symmetrize == Some(true) {
            keys.refuse("directed", "cannot go with `symmetrize`; keep one of them");
        }
        let about = "Whether names in an edge list that look alike are different nodes";
        let has_exact_names = keys.optional("exact_names", about, Flag) == Some(true);
        let for_edge_lists =
            ["header", "edge_columns", "exact_names"].into_iter().find(|key| keys.has(key));
        let for_files = ["format", "symmetrize", "directed"].into_iter().find(|key| keys.has(key));
        if let (None, Some(key)) = (&path, for_files.or(for_edge_lists)) {
            keys.refuse(key, "has no effect without `file`");
        }
        let format = format.or(for_edge_lists.map(|_| Format::EdgeList));
        let path = path?;
        let is_other = |format| format != Format::EdgeList;
        if let Some(key) = for_edge_lists
            && (format.is_some_and(is_other)
                || ["graphml", "gml"].contains(&&*text::extension(&path)))
        {
            keys.refuse(key, "is for edge lists only");
        }
        Some(Self {
            path,
            format,
            header,
            edge_columns,
            symmetrize: symmetrize == Some(true),
            is_directed,
            has_exact_names,
        })
    }

    /// A file without any keys.
    pub fn at(path: PathBuf) -> Self {
        let (format, header, edge_columns, symmetrize, is_directed) = Default::default();
        Self { path, format, header, edge_columns, symmetrize, is_directed, has_exact_names: false }
    }

    /// The file's name, without its folder.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The graph, and a sentence to add if it is not connected.
    pub fn load(&self, notes: &mut Vec<String>) -> Result<(Graph, &'static str), InputError> {
        let mut listing = self.list(&Wanted::Nothing)?;
        if listing.names.is_empty() {
            return Err(InputError::in_file(&self.path, "there are no nodes in this file"));
        }
        notes.append(&mut listing.notes);
        let one_way = self.join_arcs(&mut listing, notes);
        let Listing { names, edges, doubt, .. } = listing;
        check_listed(&self.path, names.len(), edges.len())?;
        let mut graph = Graph::new(names.len(), edges.iter().copied());
        graph.names = names;
        if let Some(arcs) = one_way {
            graph = graph.directed(Shape::Directed, arcs.into_iter());
        }
        let loops = edges.iter().filter(|(a, b)| a == b).count();
        let repeats = edges.len() - loops - graph.edges();
        notes
            .extend((repeats > 0).then(|| format!("{} merged", counted(repeats, "repeated edge"))));
        notes.extend((loops > 0).then(|| format!("{} dropped", counted(loops, "self-loop"))));
        Ok((graph, doubt))
    }

    pub fn list(&self, wanted: &Wanted) -> Result<Listing, InputError> {
        let extension = text::extension(&self.path);
        if self.format.is_none() && UNSUPPORTED.contains(&&*extension) {
            let message = format!(
                ".{extension} files are not supported; save the graph as GraphML, GML, an edge list \
                 or an adjacency matrix, or set `network.format` if it is one of those"
            );
            return Err(InputError::in_file(&self.path, message));
        }
        check_stated(&self.path)?;
        let text = text::read_text(&self.path)?;
        let opens_with =
            |starts: &[&str]| starts.iter().any(|start| text.trim_start().starts_with(start));
        let format = self.format.or(match &*extension {
            "graphml" => Some(Format::GraphMl),
            "gml" => Some(Format::Gml),
            _ if opens_with(&["<?xml", "<graphml"]) => Some(Format::GraphMl),
            _ => opens_with(&["graph [", "Creator \""]).then_some(Format::Gml),
        });
        match format {
            Some(Format::GraphMl) => graphml::read(&self.path, &text, wanted),
            Some(Format::Gml) => gml::read(&self.path, &text, wanted),
            Some(Format::Matrix) => adjacency::read(&Table::new(&self.path, text).square_matrix()?),
            Some(Format::EdgeList) => edge_list::read(&Table::new(&self.path, text), self, wanted),
            None => {
                let table = Table::new(&self.path, text);
                match adjacency::recognize(&table)? {
                    Some(matrix) => adjacency::read(&matrix),
                    None => edge_list::read(&table, self, wanted),
                }
            }
        }
    }

    /// Turns each pair of opposite arcs into one edge, and each lone arc too. If some edges are to
    /// stay one-way, returns every arc that is in use.
    fn join_arcs(&self, listing: &mut Listing, notes: &mut Vec<String>) -> Option<Vec<Edge>> {
        if self.is_directed {
            listing.arcs.append(&mut listing.edges);
        }
        let listed: QuickSet<_> = listing.arcs.iter().collect();
        let is_lone = |&(a, b): &Edge| !listed.contains(&(b, a));
        let lone = listing.arcs.iter().filter(|arc| is_lone(arc)).count();
        let both_ways = listing.edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let one_way = (lone > 0 && !self.symmetrize)
            .then(|| both_ways.chain(listing.arcs.iter().copied()).collect());
        if lone > 0 && self.symmetrize {
            notes.push(format!("{} made two-way", counted(lone, "one-way edge")));
        }
        listing.edges.extend(listing.arcs.iter().filter(|arc| arc.0 <= arc.1 || is_lone(arc)));
        one_way
    }
}
