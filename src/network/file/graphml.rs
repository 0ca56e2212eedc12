//! GraphML.

use std::borrow::Cow;
use std::path::Path;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::declared::Declared;
use super::{Listing, Wanted};
use crate::input::InputError;

/// The state of a reading.
struct GraphMl<'a> {
    graph: Declared<'a>,
    /// The id of the `<key>` for a node's label, or else for its name.
    label_key: Option<String>,
    /// The depth of the open `<node>`.
    node_depth: Option<usize>,
    /// The depth of the open `<edge>`.
    edge_depth: Option<usize>,
    depth: usize,
    wanted: &'a Wanted,
    /// The ids of the wanted `<key>`s, each with its axis unless it is an edge's length.
    number_keys: Vec<(String, Option<usize>)>,
}

pub(super) fn read(path: &Path, text: &str, wanted: &Wanted) -> Result<Listing, InputError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let graph = Declared::new(path, text);
    let mut file = GraphMl {
        graph,
        label_key: None,
        node_depth: None,
        edge_depth: None,
        depth: 0,
        wanted,
        number_keys: Vec::new(),
    };
    loop {
        let offset = reader.buffer_position() as usize;
        match reader.read_event().map_err(|cause| file.malformed(offset, cause))? {
            // The content of `<data>` is free, so any tags in it are not ours.
            Event::Start(tag) if tag.local_name().as_ref() == "data" => {
                let content =
                    reader.read_text(tag.name()).map_err(|cause| file.malformed(offset, cause))?;
                file.data(&tag, &content.into_inner(), offset)?;
            }
            Event::Start(tag) => file.open(&tag, offset)?,
            Event::End(_) => {
                file.node_depth.take_if(|depth| *depth == file.depth);
                file.edge_depth.take_if(|depth| *depth == file.depth);
                file.depth -= 1;
            }
            Event::Eof if file.depth > 0 => {
                return Err(file
                    .graph
                    .error(offset, "the file ends before its tags close; it may be cut short"));
            }
            Event::Eof => return file.graph.finish(),
            _ => {}
        }
    }
}

impl GraphMl<'_> {
    fn open(&mut self, tag: &BytesStart<'_>, offset: usize) -> Result<(), InputError> {
        self.depth += 1;
        match tag.local_name().as_ref() {
            name if self.depth == 1 && name != "graphml" => {
                return Err(self
                    .graph
                    .error(offset, "this is not GraphML, which opens with <graphml>"));
            }
            "key" => {
                let [id, name, owner] = self.attributes(tag, ["id", "attr.name", "for"], offset)?;
                if let (Some(id), Some(name)) = (&id, &name)
                    && (self.wanted.axis(name).is_some() || self.wanted.is_length(name))
                {
                    self.number_keys.push((id.to_string(), self.wanted.axis(name)));
                }
                let is =
                    |wanted| name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(wanted));
                if matches!(owner.as_deref(), None | Some("node" | "all"))
                    && (is("label") || is("name") && self.label_key.is_none())
                {
                    self.label_key = id.map(Cow::into_owned);
                }
            }
            "graph" => {
                self.graph.open_graph(offset)?;
                let [default] = self.attributes(tag, ["edgedefault"], offset)?;
                self.graph.is_directed = default.as_deref() == Some("directed");
            }
            "node" => {
                let [id] = self.attributes(tag, ["id"], offset)?;
                self.graph.add_node(id.as_deref(), offset)?;
                self.node_depth = Some(self.depth);
            }
            "edge" => {
                let [source, target, directed] =
                    self.attributes(tag, ["source", "target", "directed"], offset)?;
                let is_directed = directed.map(|flag| matches!(&*flag, "true" | "1"));
                self.graph.add_edge([source.as_deref(), target.as_deref()], is_directed, offset)?;
                self.edge_depth = Some(self.depth);
            }
            "hyperedge" => return Err(self.graph.error(offset, "hyperedges are not supported")),
            _ => {}
        }
        Ok(())
    }

    fn data(
        &mut self,
        tag: &BytesStart<'_>,
        content: &str,
        offset: usize,
    ) -> Result<(), InputError> {
        if !self.number_keys.is_empty() {
            let ([key], here) = (self.attributes(tag, ["key"], offset)?, Some(self.depth));
            match self.number_keys.iter().find(|(id, _)| key.as_deref() == Some(id)) {
                Some(&(_, Some(axis))) if self.node_depth == here => {
                    self.graph.place_node(axis, content, offset)?
                }
                Some((_, None)) if self.edge_depth == here => {
                    self.graph.measure_edge(content, offset)?
                }
                _ => {}
            }
        }
        if self.label_key.is_some() && self.node_depth == Some(self.depth) {
            let [key] = self.attributes(tag, ["key"], offset)?;
            if key.as_deref() == self.label_key.as_deref() {
                let verbatim = content
                    .trim()
                    .strip_prefix("<![CDATA[")
                    .and_then(|rest| rest.strip_suffix("]]>"));
                self.graph.label_node(&verbatim.map_or_else(|| unescape(content), Cow::from));
            }
        }
        Ok(())
    }

    fn attributes<'t, const N: usize>(
        &self,
        tag: &'t BytesStart<'_>,
        names: [&str; N],
        offset: usize,
    ) -> Result<[Option<Cow<'t, str>>; N], InputError> {
        let mut values = [const { None }; N];
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|cause| self.malformed(offset, cause))?;
            if let Some(index) = names.iter().position(|&name| name == attribute.key.as_ref()) {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                values[index] = Some(value.map_err(|cause| self.malformed(offset, cause))?);
            }
        }
        Ok(values)
    }

    fn malformed(&self, offset: usize, cause: impl std::fmt::Display) -> InputError {
        self.graph.error(offset, format!("not valid XML: {cause}"))
    }
}

/// A label with its `&amp;` and `&#233;` resolved, or as it stands if they cannot be.
pub(super) fn unescape(label: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(label).unwrap_or(label.into())
}
