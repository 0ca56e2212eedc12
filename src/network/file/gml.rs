//! GML: pairs of a key and a value, where a value may be a bracketed list of more pairs.

use std::path::Path;

use super::declared::Declared;
use super::graphml::unescape;
use super::{Listing, Wanted};
use crate::input::InputError;
use crate::input::text::excerpt;

/// The keys of a node or an edge that we use.
const FIELDS: [&str; 5] = ["id", "label", "name", "source", "target"];

/// Words, brackets and strings (with their quotes), each with its offset. Comments are left out.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while rest.starts_with('#') {
            rest = rest[rest.find(['\n', '\r'])?..].trim_start();
        }
        let length = match rest.chars().next()? {
            '[' | ']' => Some(1),
            '"' => rest[1..].find('"').map(|inside| inside + 2),
            _ => rest.find(|c: char| c.is_whitespace() || matches!(c, '[' | ']' | '"')),
        };
        let offset = text.len() - rest.len();
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some((offset, token))
    })
}

pub(super) fn read(path: &Path, text: &str, wanted: &Wanted) -> Result<Listing, InputError> {
    let mut graph = Declared::new(path, text);
    let mut tokens = tokens(text);
    let (mut depth, mut in_graph) = (0_usize, false);
    // The list that is open inside the graph: its key, its offset and its fields.
    let (mut item, mut start, mut fields) = ("", 0, [None::<&str>; FIELDS.len()]);
    // Its latitude and longitude, or its length.
    let mut numbers = [None; 2];
    while let Some((offset, key)) = tokens.next() {
        if key == "]" {
            depth =
                depth.checked_sub(1).ok_or_else(|| graph.error(offset, "this ] closes nothing"))?;
            let [id, label, name, source, target] = fields;
            match (in_graph, depth, item) {
                (true, 1, "node") => {
                    graph.add_node(id, start)?;
                    graph.label_node(&unescape(label.or(name).unwrap_or("")));
                    for (axis, number) in numbers.into_iter().enumerate() {
                        number.map_or(Ok(()), |number| graph.place_node(axis, number, start))?;
                    }
                }
                (true, 1, "edge") => {
                    graph.add_edge([source, target], None, start)?;
                    numbers[0].map_or(Ok(()), |number| graph.measure_edge(number, start))?;
                }
                _ => {}
            }
            continue;
        }
        let is_key = key.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let Some((_, value)) = tokens.next().filter(|&(_, value)| is_key && value != "]") else {
            let message =
                format!("not valid GML: {:?} is not a key followed by its value", excerpt(key));
            return Err(graph.error(offset, message));
        };
        match (depth, value.trim_matches('"')) {
            (0, _) if value == "[" => {
                in_graph = key == "graph";
                if in_graph {
                    graph.open_graph(offset)?;
                }
            }
            (1, _) if value == "[" => {
                (item, start, fields, numbers) = (key, offset, Default::default(), [None; 2])
            }
            (1, flag) if in_graph && key == "directed" => graph.is_directed = flag != "0",
            (2, content) if value != "[" => {
                if let Some(index) = FIELDS.iter().position(|&field| field == key) {
                    fields[index] = Some(content);
                }
                let slot = if item == "node" {
                    wanted.axis(key)
                } else {
                    wanted.is_length(key).then_some(0)
                };
                slot.into_iter().for_each(|slot| numbers[slot] = Some(content));
            }
            _ => {}
        }
        depth += usize::from(value == "[");
    }
    if depth > 0 {
        return Err(
            graph.error(text.len(), "the file ends before its brackets close; it may be cut short")
        );
    }
    graph.finish()
}
