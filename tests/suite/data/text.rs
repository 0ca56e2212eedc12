//! CSV and LIBSVM data.

use proptest::prelude::*;

use super::*;

/// `X` and `y` of the fixtures' script.
fn six_records() -> Vec<Record> {
    let features =
        [[1.5, 0., -2.], [0., 0., 0.], [0.25, 4., 0.], [-1., 2., 8.], [3., 0., 0.5], [0., -6., 1.]];
    features.map(Vec::from).into_iter().zip([1, 0, 2, 1, 0, 2]).collect()
}

#[test]
fn files_of_the_usual_tools_give_the_same_records() {
    let names = "plain.csv index.csv index-twice.csv no-header.csv excel.CSV utf-16.tsv \
                 r-table.txt packed.csv.gz words.csv numbered.csv savetxt.txt from-0.svm from-1 \
                 plain.npz fortran.npz";
    for name in names.split(' ') {
        assert_eq!(training(&read_fixture(name, "")), six_records(), "{name}");
    }
}

#[test]
fn typed_files_give_the_same_records() {
    for (text, keys) in [
        ("My data\n\na,b,y\n1,2.5,7\n,,\n3,4,-1", ""),
        ("Survey, 2020,,\na,b,y\n1,2.5,7\n3,4,-1\n", ""),
        ("a,b,y,\r1,2.5,7,\r3,4,-1,\r", ""),
        (",a,b,y\n,1,2.5,7\n,3,4,-1\n", ""),
        ("# it's \"open\n 1, 2.5, \"b\" \n% more\n 3, 4, \"a\" \n", "header = false"),
        ("1  2.5\t7 # first\n 3 4   -1\n", ""),
        ("a\tb\ty\n1\t2,5\t7\n3\t4\t-1\n", ""),
        ("Y,id,a,b\n7,x,1,2.5\n-1,z,3,4\n", "label = 'y'\nignore = 'id'"),
        ("id,a,y\n1,2.5,7\n3,4,-1\n", "index = false"),
        ("\"a\",\"b\",\"y\"\n\"1\",2.5,\"7\"\r\n3,\"4\",\"-1\"\n", ""),
        ("# a,b,label\n1,2.5,7\n3,4,-1\n", ""),
        ("x,10,1,2.5\nz,9,3,4\n", "label = 2\nindex = true\nheader = false"),
        ("+1 2:2.5 1:1 # unsorted\r\n\r\n-1.0\tqid:3\t1:3 2:4e0 ", ""),
    ] {
        assert_eq!(read(text, keys), Ok(vec![(vec![1., 2.5], 1), (vec![3., 4.], 0)]), "{text:?}");
    }
    let indicators = read("a,y\nTrue,0\nFALSE,1", "");
    assert_eq!(indicators, Ok(vec![(vec![1.], 0), (vec![0.], 1)]));
}

#[test]
fn faults_name_their_place_and_the_key_that_settles_them() {
    for (text, keys, cause) in [
        ("a,b,y\r\n\r\n1,2,0\r\n3,,1\r\n", "", ":4: column 2 is empty"),
        ("a,b,y\n1,2,0\n3,inf,1\n", "", ":3: column 2 is \"inf\""),
        ("a,b,y\n1,2,0\n#N/A,4,1\n", "", ":3: column 1 is \"#N/A\""),
        ("a,b,y\n1,2,0\n\"3,4\",5,1\n", "", ":3: column 1 is \"3,4\""),
        ("a,b,y\n1,2,0\n\"3x\",5,1\n", "", ":3: column 1 is \"3x\""),
        ("a,b,y\n1,,0\n3,,1\n", "", ":2: column 2 is empty"),
        ("1,,0\n3,,1\n5,6,1\n", "", ":1: column 2 is empty"),
        ("1,NA,0\n3,4,1\n5,6,0\n", "", ":1: column 2 is \"NA\""),
        ("a,b,y\n1,2,0\n3,4,\n", "", ":3: column 3, the label, is empty"),
        ("a,b,y\n1,2,0\n3,4,1,9\n", "", ":3: this row has 4 cells"),
        ("a,b,y\n1,2,0\n3,4,1\n3,4,\"1\n5,6,0\n", "", ":4: a quote opens"),
        ("a;b;y\n1,5;2;0\n1.234;4;1\n", "", ":3: column 1 is \"1.234\""),
        ("a\tb\ty\n1,234\t2\t0\n3\t4\t1\n", "", ":2: column 1 is \"1,234\""),
        ("1,2x,0\n3,4,1\n5,6,0\n", "", "`data.header`"),
        ("0,1,2\n3,4,1\n5,6,0\n", "", "`data.header`"),
        ("0,5,0\n1,7,1\n2,7,1\n3,7,1\n4,7,1\n", "", "`data.index`"),
        ("3,5,0\n0,7,1\n4,7,1\n1,7,1\n2,7,1\n", "", "`data.index`"),
        ("index,a,y\n17,1,0\n4,2,1\n", "", "column \"index\" may only name the rows"),
        (",ID,a,y\n0,17,1,0\n1,4,2,1\n", "", "`data.index` to true if it is a feature"),
        ("0,1,2,0\n5.1,3,1,1\n4,3,1,0\n", "", "`data.header`"),
        (",0,1,2,0\n0,5.1,3,1,1\n1,4,3,1,0\n", "", "`data.header`"),
        ("1,2,3,4,5,6\n0,0,7,0,0,1\n0,9,0,0,0,0\n", "", "`data.header`"),
        ("400,410,420,1\n0.5,3,1,1\n4,3,1,0\n", "", "`data.header`"),
        ("# label,a,b\n0,1,0\n1,2,1\n", "", "may be in column 1 or in the last, 3"),
        ("a,y\n1,0.5\n2,1\n", "", "`data.label`"),
        ("Label,a,b\n0,1,0\n1,2,1\n", "", "may be in column \"Label\" or in the last, \"b\""),
        ("a,,y\n5,0,1\n6,1,0\n", "", "column 2 has no name"),
        ("a,b,Unnamed: 0\n5,0,0\n6,1,1\n", "", "column 3 has no name"),
        ("a,y\n1,no\n2,ｎｏ\n", "", "another spelling"),
        ("a,y\n1,yes\n2,Yes\n", "", "another spelling"),
        ("a,y\n1,>50K\n2,<=50K\n3,>50K.\n", "", ":4: the label \">50K.\" looks like another"),
        ("kind,a\nant,1\nbee,2\n", "", "must be `data.label` or in `data.ignore`"),
        ("a,y\n1,0\n2,1\n3,l\n", "", ":4: the label \"l\" is text"),
        ("a,y\n1,a\n2,?\n", "", ":3: the label \"?\" looks missing"),
        ("a,y\n1,1\n2,1\n", "", "is the only one"),
        ("a,y\n1,0\n2,1\n", "classes = [-1, 1]", ":2: the label \"0\" is not among"),
        ("a,y\n1,0\n2,1\n", "label = 'z'", "`data.label` is \"z\""),
        ("a,y\n1,0\n2,1\n", "features = 2", "`data.features` is 2"),
        ("a,y\n1,0\n2,1\n", "first_index = 0", "has no effect"),
        ("a,y\n", "", "no records"),
        ("", "", "no records"),
        ("1 1:1\n0 2:nan\n", "", ":2: \"2:nan\" is not a pair"),
        ("1 1:1\n0 2:1 1:1 2:3\n", "", ":2: the index 2 is given twice"),
        ("1 1:1\n0,2 2:1\n", "", ":2: a record starts with one number"),
        ("1 1:1\n0 99999999999:1\n", "", "past the limit"),
        ("1 1:1\n0 3:1\n", "features = 2", ":2: the index 3 is too high"),
        ("1 1:1\n0 0:1\n", "first_index = 1", ":2: there is an index 0"),
        ("1 1:1\n0 2:1\n", "dataset = 'digits'", "cannot be used with `dataset`"),
    ] {
        assert_refused(read(text, keys), cause);
    }
}

#[test]
fn a_file_that_is_no_text_is_refused_with_what_to_do() {
    for (name, advice) in
        [("a9a.bz2", "unpack it first"), ("a.xlsx", "export it as CSV"), ("a", "UTF-8")]
    {
        assert_refused(deal_files(&[(name, b"BZh9\xff")], &format!("file = '{name}'"), 1), advice);
    }
}

#[test]
fn a_long_file_keeps_its_order_classes_and_line_numbers() {
    let rows = || (0..60_000).map(|at| (vec![at as f64], 6 - at / 9000));
    let endings = ["\n", "\r\n", "\r"].iter().cycle();
    let lines = rows().zip(endings).map(|((x, class), end)| format!("{:?},{class}{end}", x[0]));
    let text = format!("x,y\n{}", lines.collect::<String>());
    assert!(read(&text, "") == Ok(rows().collect()));
    assert_refused(read(&format!("{text},1"), ""), ":60002: column 1 is empty");
}

#[test]
fn a_long_file_may_have_line_breaks_between_quotes_and_rows_that_are_empty() {
    let rows = || (0..20_000).map(|at| (vec![f64::from(at) / 2.0], at as usize % 2));
    for note in ["\"\n7,0,a\n7,0,a\n7,0,a\n7,0,a\n\"", "\"a note that is long enough\"\n\n,,"] {
        let lines: String = rows().map(|(x, class)| format!("{},{class},{note}\n", x[0])).collect();
        assert!(read(&format!("x,y,note\n{lines}"), "ignore = 'note'") == Ok(rows().collect()));
    }
}

#[test]
fn both_unicode_spellings_of_a_name_are_one_class_or_column() {
    let text = "cle\u{301},a\né,1\ne\u{301},2\nb,3";
    for keys in ["label = 'clé'", "label = 1\nclasses = ['b', 'e\u{301}']"] {
        assert_eq!(read(text, keys), Ok(vec![(vec![1.], 1), (vec![2.], 1), (vec![3.], 0)]));
    }
}

#[test]
fn a_last_column_of_measurements_is_not_taken_for_the_labels() {
    let text: String = (0..60).map(|at| format!("{},{}\n", at % 3, 500 + 7 * at)).collect();
    assert_refused(read(&text, ""), "say in `data.label`");
    assert_eq!(read(&text, "label = 1").unwrap()[2], (vec![514.], 2));
    assert_eq!(read(&text, "label = 2").unwrap()[2], (vec![2.], 2));
}

#[test]
fn what_is_dropped_is_reported() {
    for (text, keys, notes) in [
        (
            "id,a,,y\nx,1,,0\nz,2,,1",
            "ignore = 1",
            "ignored column \"id\"; empty columns dropped: 1",
        ),
        ("a;y\n5,100;0\n4,900;1", "", "decimal commas"),
        ("1 qid:1 1:5\n2 qid:1 1:6", "", "dropped `qid`; indices from 1"),
    ] {
        let shards = deal_files(&[("f", text.as_bytes())], &format!("file = 'f'\n{keys}"), 1);
        assert!(shards.unwrap().describe().ends_with(notes), "{text}");
    }
}

#[test]
fn keys_fix_the_width_and_the_classes() {
    let found = read("1 1:5\n1\n", "features = 3\nfirst_index = 0\nclasses = [1, -1]");
    assert_eq!(found, Ok(vec![(vec![0., 5., 0.], 1), (vec![0.; 3], 1)]));
}

#[test]
fn test_columns_are_matched_by_name() {
    let shards = read_fixture("index.csv", "test_file = 'reordered.csv'");
    assert_eq!(testing(&shards), six_records());
    let line = "6 training records (6 per agent), 3 features, 3 classes (\"0\", \"1\", \"2\"), \
                6 test records; labels in column \"kind\"; dropped the index column; \
                test file: labels in column \"kind\"";
    assert_eq!(shards.describe(), line);
}

#[test]
fn libsvm_files_share_their_width_first_index_and_classes() {
    let deal = |test: &str| {
        let files = [("a", &b"1 1:5\n2 2:6"[..]), ("b", test.as_bytes())];
        deal_files(&files, "file = 'a'\ntest_file = 'b'\npartition = 'contiguous'", 1)
    };
    assert_eq!(testing(&deal("2 1:7").unwrap()), [(vec![7., 0.], 1)]);
    assert_eq!(training(&deal("2 3:7").unwrap())[1], (vec![0., 6., 0.], 1));
    assert_eq!(training(&deal("2 0:7").unwrap())[0], (vec![0., 5., 0.], 0));
    assert_refused(deal("-1 1:7"), "b:1: the label \"-1\" is not among the classes");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_finite_records_or_an_error(
        text in "(([0-3]|[0-3]:[0-3]|-1.5|1e999|é|\"|#|NA|)[,,,; \t]?){0,4}(\n|\r\n|\r)"
            .prop_flat_map(|top| "(([0-2][,; ]){0,3}[0-1a\":]?\n){0,6}".prop_map(move |rest| format!("{top}{rest}"))),
        keys in "(label = [1-4]|header = (true|false)|index = true|ignore = 1|format = 'libsvm')?",
    ) {
        for (features, _) in read(&text, &keys).unwrap_or_default() {
            prop_assert!(!features.is_empty() && features.iter().all(|value| value.is_finite()));
        }
    }

    #[test]
    fn written_numbers_read_back_exactly(
        rows in prop::collection::vec(prop::array::uniform3(prop::num::f64::NORMAL), 2..6),
        style in 0..4usize,
    ) {
        let line = |([a, b, c], class): (&[f64; 3], usize)| match style {
            0 => format!("{a:e},{b:e},{c},{class}\n"),
            1 => format!("{a:e};{b:e};{c};{class}\r\n").replace('.', ","),
            2 => format!(" {a:e}  {b:e} {c} {class}\n"),
            _ => format!("{class} 1:{a:e} 2:{b:e} 3:{c}\n"),
        };
        let text: String = rows.iter().zip(0..).map(line).collect();
        prop_assert_eq!(read(&text, ""), Ok(rows.iter().map(Vec::from).zip(0..).collect()));
    }
}
