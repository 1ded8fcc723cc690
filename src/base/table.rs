//! A table of strings, for output to the terminal, the window or a file.

use comfy_table::{LineStyle, TableStyle};

/// A header and rows of text cells.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TextTable {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl TextTable {
    /// Creates a table with `header` and no rows.
    pub fn new(header: &[&str]) -> Self {
        Self { header: header.iter().map(ToString::to_string).collect(), rows: Vec::new() }
    }

    /// Returns the table with its rows replaced by `rows`.
    pub fn with_rows<Row: Into<Vec<String>>>(self, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { rows: rows.into_iter().map(Into::into).collect(), ..self }
    }

    /// Formats the table with aligned columns and the borders of `style`, applying `escape` to each cell.
    pub fn format_aligned_columns(&self, style: TableStyle, escape: impl Fn(&str) -> String) -> String {
        let escape_row =
            |row: &[String]| row.iter().map(|cell| escape(&cell.replace(char::is_control, " "))).collect::<Vec<_>>();
        let mut table = comfy_table::Table::new();
        table
            .load_style(style)
            .set_header(escape_row(&self.header))
            .add_rows(self.rows.iter().map(|row| escape_row(row)));
        table.trim_fmt()
    }
}

impl std::fmt::Display for TextTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let separator = LineStyle::none().fill('─').junction('─');
        f.write_str(&self.format_aligned_columns(TableStyle::new().header_separator(separator), str::to_owned))
    }
}
