//! Delimited text as edge lists and matrices use it.

use proptest::prelude::*;
use saddlestep::input::table::{SquareMatrix, Table, finite};

use super::*;

fn table(text: &str) -> Table {
    Table::new(Path::new("t"), text.into())
}

fn entries(matrix: &SquareMatrix) -> Vec<Option<f64>> {
    let size = matrix.size();
    (0..size * size).map(|at| matrix.get(at / size, at % size)).collect()
}

#[test]
fn rows_keep_their_lines_and_lose_only_titles_and_comments() {
    for (text, expected) in [
        ("a,\"b\nc\"\n\n# no\nd,e", "1:a|b\nc 5:d|e"),
        ("\"a\",\"\",\"b\"\n\"c,d\",\"e\"\"f\",g", "1:a||b 2:c,d|e\"f|g"),
        ("3\n0 1\n1\t2\n0 2", "1:3 2:0|1 3:1|2 4:0|2"),
        (
            "0 1 {'w': 1, 'v': 2}\n1 2 {'w': 1, 'v': 2}",
            "1:0|1|{'w':|1,|'v':|2} 2:1|2|{'w':|1,|'v':|2}",
        ),
        ("a b\nc d\na c 3", "1:a|b 2:c|d 3:a|c|3"),
        ("a,b\nc,d\na,c,3", "1:a|b 2:c|d 3:a|c|3"),
        ("sep=;\nfrom;to\n1;2", "2:from|to 3:1|2"),
        ("The links of our lab\nfrom to\n1 2", "2:from|to 3:1|2"),
    ] {
        let table = table(text);
        let rows = table.rows().map(Result::unwrap);
        let rows =
            rows.map(|row| format!("{}:{}", row.line(), row.cells().collect::<Vec<_>>().join("|")));
        assert_eq!(rows.collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn matrices_are_read_with_or_without_names() {
    for (text, names) in [
        ("0 2\n3 0", None),
        ("a,b\n0,2\n3,0", Some("ab")),
        ("a,0,2\nb,3,0", Some("ab")),
        (",a,b\na,0,2\nb,3,0", Some("ab")),
        ("Pings\nfrom;a;b\na;0;2,0\nb;3;0", Some("ab")),
        (",a,b,\na,0,2,\nb,3,0,", Some("ab")),
        ("a;b;\n0;2;\n3;0;", Some("ab")),
        (",b,a\na,2,0\nb,0,3", Some("ab")),
        ("\"a\" \"b\"\n\"a\" 0 2\n\"b\" 3 0", Some("ab")),
        (",0,1\n0,0,2\n1,3,0", Some("01")),
    ] {
        let matrix = table(text).square_matrix().unwrap();
        assert_eq!(entries(&matrix), [0., 2., 3., 0.].map(Some), "{text:?}");
        assert_eq!(matrix.names.map(|names| names.concat()).as_deref(), names, "{text:?}");
    }
}

#[test]
fn missing_entries_stay_missing_and_other_faults_are_refused() {
    let matrix = table("-,5,7\n6,-,\n8,9,-").square_matrix().unwrap();
    assert_eq!(entries(&matrix)[..6], [None, Some(5.), Some(7.), Some(6.), None, None]);
    assert_refused(matrix.number(1, 2), "t:2: column 3 is missing");
    assert_refused(table("0,1\n2x,0").square_matrix(), "t:2: column 1 is \"2x\"");
    assert_refused(table("0,5\n2,0\n3,4").square_matrix(), "not a square matrix");
    assert_refused(table("a,b,\n0,2,a\n3,0,b").square_matrix(), "column 3 holds text");
    assert_refused(table(",a,b\na,0,2\nb,3,0\nsum,3,2").square_matrix(), "3 named rows of 2");
    assert_refused(table(",1,2\n1,,3\n2,3,").square_matrix(), "may be names or entries");
}

proptest! {
    #![proptest_config(Config { cases: 4000, ..seeded() })]

    #[test]
    fn short_cells_parse_as_the_standard_library_does(cell in "-?[0-9]{0,11}[.]{0,2}[0-9]{0,11}-?") {
        prop_assert_eq!(finite(&cell).map(f64::to_bits), cell.parse().ok().map(f64::to_bits));
    }

    #[test]
    fn any_text_gives_rows_in_order(text in "[012a,,;\t \"#é\u{feff}\n\n\r-]{0,24}") {
        let table = table(&text);
        let lines: Vec<_> = table.rows().flatten().map(|row| row.line()).collect();
        prop_assert!(lines.is_sorted_by(|a, b| a < b));
        if let Ok(matrix) = table.square_matrix() {
            prop_assert!(lines.len() - entries(&matrix).len().isqrt() <= 1);
        }
    }
}
