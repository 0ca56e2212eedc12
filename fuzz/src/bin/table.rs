//! Delimited text as rows, and as a square matrix.
#![no_main]

use saddlestep::input::table::Table;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let table = Table::new("table".as_ref(), text.into());
    assert!(table.rows().flatten().map(|row| row.line()).is_sorted_by(|a, b| a < b));
    if let Ok(matrix) = table.square_matrix() {
        let size = matrix.size();
        assert!(matrix.names.as_ref().is_none_or(|names| names.len() == size));
        assert!(
            (0..size * size).flat_map(|at| matrix.get(at / size, at % size)).all(f64::is_finite)
        );
    }
});
