//! Exports tables as CSV and Markdown, escaping text that either format would interpret.

use super::make_export_error;
use crate::base::Result;
use crate::base::table::TextTable;

/// Encodes `table` as CSV.
pub fn encode_csv(table: &TextTable) -> Result<Vec<u8>> {
    // Prevent CSV injection: a spreadsheet evaluates a cell that starts with `=`, `+`, `-` or `@`.
    let escape_formula = |cell: &String| {
        let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
        if is_formula { format!("'{cell}") } else { cell.clone() }
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in std::iter::once(&table.header).chain(&table.rows) {
        writer.write_record(row.iter().map(escape_formula)).map_err(make_export_error)?;
    }
    let bytes = writer.into_inner().map_err(make_export_error)?;
    // Without a byte-order mark, Excel reads the file in the local code page.
    Ok(if bytes.is_ascii() { bytes } else { ["\u{feff}".as_bytes(), &bytes].concat() })
}

/// Formats `table` as Markdown.
pub fn format_markdown(table: &TextTable) -> String {
    let escape = |cell: &str| {
        let is_special = |c: char| "\\`*[]<>|&~".contains(c);
        cell.chars().flat_map(|c| is_special(c).then_some('\\').into_iter().chain([c])).collect()
    };
    table.format_aligned_columns(comfy_table::presets::ASCII_MARKDOWN, escape) + "\n"
}
