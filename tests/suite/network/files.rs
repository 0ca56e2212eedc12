use proptest::prelude::*;
use saddlestep::input::InputError;
use saddlestep::network::Network;

use super::{assert_close, assert_refused, build, edges, fixture, with_file};

/// The graph in `write.py`.
const EDGES: [(usize, usize); 9] =
    [(0, 1), (0, 2), (0, 3), (1, 2), (2, 4), (3, 4), (4, 5), (4, 6), (5, 6)];
const NAMES: [&str; 7] = ["Oslo", "São Paulo", "R&D", "Lima", "New York", "Pune", "Kyiv"];
const FILES: [&str; 13] = [
    "named.graphml",
    "named.gml",
    "named-matrix.csv",
    "named-edges.csv",
    "both-ways.graphml",
    "braces.edgelist",
    "attributes.edgelist",
    "weighted.edgelist",
    "indexed-edges.csv",
    "semicolons.csv",
    "numbered-matrix.csv",
    "floats.txt",
    "matrix.txt",
];

fn load(name: &str, content: &str, keys: &str) -> Result<Network, InputError> {
    with_file(&format!("file = FILE\n{keys}"), name, content)
}

fn names(network: &Network) -> Vec<&str> {
    (0..network.graph().agents()).filter_map(|agent| network.graph().name(agent)).collect()
}

#[test]
fn files_from_networkx_pandas_and_numpy_give_one_graph() {
    for file in FILES {
        let clean = std::fs::read_to_string(fixture(file)).unwrap();
        let windows = format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n"));
        for network in [load(file, &clean, ""), load(&file.to_uppercase(), &windows, "")] {
            let network = network.unwrap();
            assert_eq!(edges(network.graph()), EDGES, "{file}");
            let numbers = ["0", "1", "2", "3", "4", "5", "6"];
            assert_eq!(names(&network), if file.starts_with("named") { NAMES } else { numbers });
        }
    }
}

#[test]
fn a_path_of_three_is_read_however_it_is_written() {
    for (content, keys) in [
        ("0 1\n1 2", ""),
        ("3\n0 1\n1 2", ""),
        ("# a comment\n10\t200\n9\t10\n", ""),
        ("01 02\n00 01", ""),
        ("1 01\n01 001", "exact_names = true"),
        ("1.0 99999999\n0 1", ""),
        ("(0, 0)\t(0, 1)\n(0, 1)\t(0, 2)", ""),
        ("(a b\nb c", "exact_names = true"),
        ("# time,source,target\n7,0,1\n7,1,2", ""),
        ("a pp b\nb pp c", "edge_columns = [1, 3]"),
        ("0,1,near\n1,2,far", "header = false"),
        ("a,#b\n\"#b\",c", ""),
        ("# Nodes: 65608366 Edges: 1806067135\n0 1\n1 2", ""),
        ("x y\ny z", ""),
        ("u,v\n0,1\n1,2", ""),
        ("u,v,km\na,b,1\nb,c,2", ""),
        ("u,v\na,b\nb,c", "header = true"),
        ("Id,Type,Source,Target\n7,x,a,b\n8,x,b,c", ""),
        (",source,target\n0,0,1\n1,1,2", ""),
        (",0,1\n0,0,1\n1,1,2", ""),
        ("from to\n1 5 6\n2 6 7", "edge_columns = [2, 3]"),
        ("3 2\n0 1\n1 2", "header = true"),
        ("0,1\n1,2", "header = false"),
        ("0,1\n1,2\n1,0", ""),
        ("0,1\n5,6\n6,7", "header = true"),
        ("0,1,0,\n1,0,1,\n0,1,0,", ""),
        ("0 1 0.5\n1 2", ""),
        ("0 1 1\n1 2 1\n2 1 1", ""),
        ("0 1 0\n1 0 1\n0 1 0", ""),
        ("0 1 0\n0 0 1\n0 0 0", ""),
        ("0 1 0\n1 0 1\n0 0 0", "symmetrize = true"),
        (
            "graph [ edge [ source 5 target 1 ] node [ id 5 ] node [ id 1 ] node [ id 3 ] edge [ source 3 target 1 ] ]",
            "",
        ),
    ] {
        let network =
            load("g.txt", content, keys).unwrap_or_else(|error| panic!("{content}: {error}"));
        assert_eq!(edges(network.graph()), [(0, 1), (1, 2)], "{content}");
    }
}

#[test]
fn what_is_merged_or_dropped_is_reported() {
    let network = load("g.txt", "x y\na b\nb a\nb b\nb c\n", "largest_component = true").unwrap();
    assert_eq!(names(&network), ["a", "b", "c"]);
    assert_eq!(
        network.describe(),
        "g.txt: 3 nodes, 2 edges; 1 repeated edge merged; 1 self-loop dropped; \
         the largest of 2 components, with 2 nodes and 1 edge dropped"
    );
}

#[test]
fn names_that_look_alike_are_two_nodes_only_if_that_is_meant() {
    for twin in ["san josé", "San\u{a0}José", "San José.", "Ｓan José", "San José\u{200b}"] {
        let content = format!("San José,Lima\nLima,{twin}\n");
        assert_refused(load("g.csv", &content, ""), "`network.exact_names = true`");
        assert_eq!(load("g.csv", &content, "exact_names = true").unwrap().graph().agents(), 3);
    }
}

#[test]
fn both_unicode_spellings_of_a_name_are_one_node() {
    let gml =
        "graph [ node [ id \"e\u{301}\" ] node [ id \"b\" ] edge [ source \"é\" target \"b\" ] ]";
    for content in ["e\u{301} b\nb é", ",b,é\ne\u{301},1,0\nb,0,1", gml] {
        let network = load("g.txt", content, "").unwrap();
        assert_eq!((names(&network), edges(network.graph())), (vec!["é", "b"], vec![(0, 1)]));
    }
}

#[test]
fn doubtful_tables_are_refused_with_the_cause() {
    let neighbors = std::fs::read_to_string(fixture("neighbors.adjlist")).unwrap();
    for (content, cause) in [
        ("", "no nodes"),
        ("0 1\n1 2\n3 4", "2 components, of sizes 3, 2"),
        ("u,v\na,b\nb,c", "`network.header = true`"),
        ("4\n0 1\n1 2", "counts more nodes"),
        ("2\n0 1\n1 2", "counts 2 nodes"),
        ("99999999999\n0 1\n1 2", "past the limit"),
        ("3 2\n0 1\n1 2", "numbers of nodes and edges"),
        ("0,1\n1,\n1,2\n2,3", "g.txt:2: column 2 is empty"),
        ("0,1\n1,NA\n1,2", "g.txt:2: column 2 is \"NA\""),
        ("from to\n1 5 6\n2 6 7", "row numbers"),
        ("Oslo Lima\nLima New York\nOslo Pune", "quote names"),
        (&neighbors, "does not fit the other rows"),
        ("0,1\n0,2\n1,2", "the header that pandas gives"),
        ("0,1,2\n0,2,0.5\n1,2,0.5\n2,3,0.5\n3,4,1", "the header that pandas gives"),
        ("0 1 4\n1 0 2\n2 1 3\n3 2 4\n4 3 0", "a node with all its neighbors"),
        ("0 1\n1 0 2\n2 1 3\n3 2", "a node with all its neighbors"),
        ("01 2\n0 1", "two spellings of one node"),
        ("(0, 0) (1, 0) {}\n(0, 0) (0, 1) {}", "a piece of a tuple"),
        ("0 2\n1 {}\n2 {}\n1 1\n2 {}\n2 0", "g.txt:2: column 2 is \"{}\""),
        ("Ann Lee E1\nAnn Lee E2\nBo Lee E1", "more than two cells here may be names"),
        ("0,0,1\n1,0,5\n2,1,2\n3,2,5", "column 1 may number the rows"),
        ("t,u,v\n1,5,6\n2,5,7\n3,6,7", "column 1 may number the rows"),
        ("0 1 1 2 3\n1 2 3 3 4", "`edge_index`"),
        ("a,b\nb,#c\n#c,a", "g.txt:3: this line may be a comment"),
        ("0 5 3\n4 0 2\n3 2 0", "`network.format`"),
        ("0 1 0\n1 0 0\n1 0 0", "`network.symmetrize = true`"),
        ("0 1 1 0 1\n1 0 1 0 0\n1 1 0 1 0", "not a square matrix"),
        ("0 1 1 0 1\n1 0 1 0 0\n1 1 0 x 0\n0 0 1 0 0\n1 0 0 0 0", "g.txt:3: column 4"),
        ("1 -1 0\n-1 2 -1\n0 -1 1", "no negative entry"),
    ] {
        assert_refused(load("g.txt", content, ""), cause);
    }
    assert_refused(build("file = 'neighbors.adjlist'"), "not supported");
}

#[test]
fn a_ring_with_whole_weights_is_not_taken_for_numbered_rows() {
    let ring: String = (0..9).map(|i| format!("{i} {} {}\n", (i + 1) % 9, 20 + i % 3)).collect();
    assert_eq!(load("g.txt", &ring, "").unwrap().graph().diameter(), Some(4));
}

#[test]
fn a_stated_size_past_a_limit_is_refused_before_the_rest_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("g.txt");
    for (opening, cause) in [
        ("20000000\n", "agents is 20000000"),
        ("# Orkut\n# Nodes: 3072441 Edges: 117185083\n", "edges is 117185083"),
        ("<graphml><graph parse.nodes=\"10000001\" parse.edges=\"5\">", "agents is 10000001"),
    ] {
        std::fs::write(&path, opening).unwrap();
        // The rest is a hole, which takes no room and is no graph.
        std::fs::File::options().write(true).open(&path).unwrap().set_len(300 << 20).unwrap();
        assert_refused(build(&format!("file = '{}'", path.display())), cause);
    }
}

#[test]
fn damaged_graphml_and_gml_are_refused_with_the_cause() {
    for (file, from, to, cause) in [
        ("named.graphml", "</graphml>", "", "cut short"),
        ("named.graphml", "\"undirected\"", "\"directed\"", "9 one-way edges"),
        ("named.graphml", "<node id=\"Kyiv\"", "<node id=\"Kiev\"", "\"Kyiv\", but no node"),
        ("named.graphml", "<node id=\"Kyiv\"", "<node id=\"Pune\"", "a second node"),
        ("named.graphml", "</graph>", "</graph><graph/>", "a second graph"),
        ("named.gml", "\n]", "", "cut short"),
        ("named.gml", "graph [", "graph [ directed 1", "9 one-way edges"),
        ("named.gml", "target 1", "", "a source and a target"),
    ] {
        let content = std::fs::read_to_string(fixture(file)).unwrap().replace(from, to);
        assert_refused(load(file, &content, ""), cause);
    }
}

#[test]
#[ignore = "needs the public graphs under SADDLESTEP_DATA"]
fn public_graphs_match_networkx_and_numpy() {
    let folder = std::env::var("SADDLESTEP_DATA").unwrap();
    let open = |file: &str, keys: &str| build(&format!("file = '{folder}/graphs/{file}'\n{keys}"));
    for (file, agents, edges, diameter, gap) in [
        ("Abilene.graphml", 11, 14, 5, 0.081546309759),
        ("Cogentco.graphml", 197, 243, 28, 0.0016729899626),
        ("DialtelecomCz.graphml", 138, 151, 30, 0.0020079987619),
        ("gaia.gml", 11, 55, 1, 1.0),
        ("karate.edgelist", 34, 78, 5, 0.031236417947),
        ("facebook_combined.txt", 4039, 88234, 8, 0.00027058310253),
    ] {
        let network = open(file, "largest_component = true").unwrap();
        let graph = network.graph();
        assert_eq!(
            (graph.agents(), graph.edges(), graph.diameter()),
            (agents, edges, Some(diameter))
        );
        assert_close(network.spectral_gap().unwrap(), gap, 1e-9);
    }
    assert_refused(open("DialtelecomCz.graphml", ""), "56 components");
    assert_eq!(open("Abilene.graphml", "").unwrap().graph().name(0), Some("New York"));
}

/// Any file gives a refusal or a connected graph.
fn check_survives(name: &str, content: &str) {
    if let Ok(network) = load(name, content, "largest_component = true") {
        assert!(network.spectral_gap().unwrap() > 1e-9);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::data::seeded() })]

    #[test]
    fn no_edit_to_a_file_causes_a_panic(
        file in prop::sample::select(&FILES[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..20_usize, "[]\\[<>/\"&#{},; \né0-9.-]{0,3}"), 1..4),
    ) {
        let mut text: Vec<char> = std::fs::read_to_string(fixture(file)).unwrap().chars().collect();
        for (at, length, insert) in edits {
            let start = at.index(text.len() + 1);
            text.splice(start..text.len().min(start + length), insert.chars());
        }
        check_survives(file, &String::from_iter(text));
    }

    #[test]
    fn no_small_table_causes_a_panic(text in "(([0-3ab]|NA|\\{\\}|0\\.5|)[ ,\n]){0,16}") {
        check_survives("g.csv", &text);
    }
}
