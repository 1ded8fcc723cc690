//! Exports figures and tables to files. The file extension selects the format.

mod fonts;
mod outlines;
mod raster;
mod svg;
mod tables;

use std::path::Path;

use super::figure::Figure;
use crate::base::table::TextTable;
use crate::base::{Error, Result};
use crate::io::files::{self, make_file_error};
pub use fonts::{CODE_FONT, HEADING_FONT, TEXT_FONT};
pub use raster::{parse_svg, rasterize_figure};
pub use svg::{render_svg, sanitize_xml_text};
pub use tables::{encode_csv, format_markdown};

/// A supported export file format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExportFormat {
    Png,
    Svg,
    Pdf,
    Csv,
    Markdown,
    Json,
}

impl ExportFormat {
    /// All formats, in menu order.
    pub const ALL: [Self; 6] = [Self::Png, Self::Svg, Self::Pdf, Self::Csv, Self::Markdown, Self::Json];

    /// Returns the file extension, without the dot.
    pub fn get_extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Svg => "svg",
            Self::Pdf => "pdf",
            Self::Csv => "csv",
            Self::Markdown => "md",
            Self::Json => "json",
        }
    }

    /// Returns the format that the extension of `path` selects.
    pub fn from_path(path: &Path) -> Result<Self> {
        let format = Self::ALL.into_iter().find(|format| format.get_extension() == files::get_extension(path));
        format.ok_or_else(|| make_file_error("write", path, "end its name in .svg, .png, .pdf, .csv, .json or .md"))
    }
}

/// A figure with its optional source data, as a table and as JSON.
#[derive(Clone, Debug, Default)]
pub struct Exportable {
    pub figure: Figure,
    pub table: Option<TextTable>,
    pub json: Option<String>,
}

impl Exportable {
    /// Returns whether the data that `format` requires is present.
    pub fn supports_format(&self, format: ExportFormat) -> bool {
        match format {
            ExportFormat::Png | ExportFormat::Svg | ExportFormat::Pdf => true,
            ExportFormat::Csv | ExportFormat::Markdown => self.table.is_some(),
            ExportFormat::Json => self.json.is_some(),
        }
    }

    /// Writes the figure or its data to `path`, in the format that the extension selects. Also writes the caption's
    /// kernel files to the same directory.
    pub fn save_to_file(&self, path: &Path) -> Result<()> {
        let missing_data_error =
            || make_file_error("write", path, "this figure has no data in that format: choose .svg, .png or .pdf");
        let bytes = match ExportFormat::from_path(path)? {
            ExportFormat::Png | ExportFormat::Svg | ExportFormat::Pdf if self.figure.marks.is_empty() => {
                return Err(make_file_error("write", path, "no measurement can be plotted on these axes"));
            }
            ExportFormat::Png => raster::encode_png(&self.figure)?,
            ExportFormat::Svg => render_svg(&self.figure)?.into_bytes(),
            ExportFormat::Pdf => raster::encode_pdf(&self.figure)?,
            ExportFormat::Csv => encode_csv(self.table.as_ref().ok_or_else(missing_data_error)?)?,
            ExportFormat::Markdown => format_markdown(self.table.as_ref().ok_or_else(missing_data_error)?).into_bytes(),
            ExportFormat::Json => self.json.clone().ok_or_else(missing_data_error)?.into_bytes(),
        };
        files::write_file_atomically(path, bytes)?;
        self.figure.kernel_files.write_missing_files(files::get_parent_directory(path))
    }
}

/// Serializes `value` as pretty-printed JSON.
pub fn to_json_string(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string_pretty(value).map_err(make_export_error)
}

pub(crate) fn make_export_error(cause: impl std::fmt::Display) -> Error {
    Error::InvalidInput(format!("cannot export this: {cause}"))
}
