//! Cells of a CSV file that keep their meaning when a spreadsheet opens it.

use std::path::Path;

use crate::base::Error;

/// Text that a spreadsheet will not run as a formula.
pub(super) fn text(text: &str) -> String {
    let looks_like_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if looks_like_formula { format!("'{text}") } else { text.to_owned() }
}

/// NaN, which means that nothing was measured, is an empty cell.
pub(super) fn number(value: f64) -> String {
    if value.is_nan() { String::new() } else { value.to_string() }
}

/// `12_345_678` is text to a spreadsheet, which would round a long number, and an integer to Rust and Python.
pub(super) fn seed(seed: u64) -> String {
    let mut cell = seed.to_string();
    for position in (1..cell.len().saturating_sub(2)).rev().step_by(3) {
        cell.insert(position, '_');
    }
    cell
}

pub(super) fn write(path: &Path, rows: Vec<Vec<String>>) -> Result<(), Error> {
    let write_rows = || -> csv::Result<()> {
        let mut writer = csv::Writer::from_path(path)?;
        for row in rows {
            writer.write_record(row)?;
        }
        Ok(writer.flush()?)
    };
    write_rows().map_err(|error| Error::file(Some(path), error.to_string()))
}
