//! Lab reports. User-written text and code are labeled separately from generated content, so that a grader can
//! attribute each part.

mod html;
mod listing;
mod pages;
mod pdf;

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::figure::Figure;
use crate::base::Result;
use crate::io::files;
use listing::CodeListing;

/// The title, author and date at the top of a report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TitlePage {
    pub title: String,
    pub author: String,
    pub date: String,
}

impl TitlePage {
    /// The title used if `title` is empty.
    pub const DEFAULT_TITLE: &'static str = "GPU lab report";

    /// Returns today's local date in ISO 8601 format, used if `date` is empty.
    pub fn format_current_date() -> String {
        jiff::ZonedDateTime::now().date().to_string()
    }
}

/// One section of a report: text with an optional figure or image pair.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReportSection {
    pub heading: String,
    /// The lesson text that precedes the figure.
    pub introduction: String,
    /// The lesson's code listings, as `[title, source]` pairs.
    pub listings: Vec<[String; 2]>,
    /// The user's prediction of the lesson's result.
    pub prediction: String,
    /// The section's figure. If `image_pair` is set, it has no marks and stores only the caption and the kernel files.
    pub figure: Figure,
    pub image_pair: Option<ImagePair>,
    /// The lesson's inspector diagrams.
    pub illustrations: Vec<Figure>,
    /// The conclusion generated from the lesson's measurements.
    pub conclusion: String,
    /// The text written by the user.
    pub note: String,
}

/// A kernel's input and output images, as Base64-encoded JPEG files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImagePair([Arc<str>; 2]);

impl ImagePair {
    /// The labels of the input image and the output image.
    pub const LABELS: [&'static str; 2] = ["Before", "After"];

    /// Encodes the input and output `jpegs` as Base64.
    pub fn new(jpegs: [&[u8]; 2]) -> Self {
        Self(jpegs.map(|jpeg| data_encoding::BASE64.encode(jpeg).into()))
    }

    /// Decodes the input and output images to JPEG bytes.
    pub fn decode_jpegs(&self) -> Result<[Vec<u8>; 2]> {
        let [before, after] = self.0.each_ref().map(|text| data_encoding::BASE64.decode(text.as_bytes()));
        Ok([before.map_err(super::export::make_export_error)?, after.map_err(super::export::make_export_error)?])
    }
}

/// The complete content of an exported report.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub title_page: TitlePage,
    /// A description of the machine that produced the report.
    pub machine_description: String,
    pub sections: Vec<ReportSection>,
}

/// A layout unit shared by the HTML and PDF renderers.
enum ReportBlock<'a> {
    Heading(&'a str),
    /// Paragraphs of `text`, under a `label` that names their author.
    Paragraphs {
        label: String,
        text: &'a str,
        is_user_text: bool,
    },
    Figure(Box<Figure>),
    /// An image pair and its caption.
    ImagePair(&'a ImagePair, &'a str),
    Code(CodeListing<'a>),
}

impl Report {
    /// The supported file extensions.
    pub const EXTENSIONS: [&'static str; 2] = ["pdf", "html"];

    /// Fails unless the extension of `path` is `pdf`, `html` or `htm`.
    pub fn check_extension(path: &Path) -> Result<()> {
        match files::get_extension(path).as_str() {
            "pdf" | "html" | "htm" => Ok(()),
            _ => Err(files::make_file_error("write", path, "a report is HTML or PDF: end its name in .html or .pdf")),
        }
    }

    /// Writes the report to `path` in the format that its extension selects. Also writes the captions' kernel files to
    /// the same directory.
    pub fn save_to_file(&self, path: &Path) -> Result<()> {
        Self::check_extension(path)?;
        files::write_file_atomically(
            path,
            if files::get_extension(path) == "pdf" { self.render_pdf()? } else { self.render_html()?.into_bytes() },
        )?;
        for section in &self.sections {
            section.figure.kernel_files.write_missing_files(files::get_parent_directory(path))?;
        }
        Ok(())
    }

    fn get_title(&self) -> &str {
        get_trimmed_text_or_default(&self.title_page.title, TitlePage::DEFAULT_TITLE)
    }

    /// Formats the author and the date as one line.
    fn format_byline(&self) -> String {
        let today = TitlePage::format_current_date();
        let fields = [
            &isolate_rtl_text(self.title_page.author.trim()),
            get_trimmed_text_or_default(&self.title_page.date, &today),
        ];
        fields.into_iter().filter(|field| !field.is_empty()).collect::<Vec<_>>().join(" · ")
    }

    fn build_blocks(&self) -> Vec<ReportBlock<'_>> {
        let author = get_trimmed_text_or_default(&self.title_page.author, "the student");
        let (mut blocks, mut listed_files) = (Vec::new(), Vec::new());
        for ReportSection {
            heading,
            introduction,
            listings,
            prediction,
            figure,
            image_pair,
            illustrations,
            conclusion,
            note,
        } in &self.sections
        {
            let build_paragraphs = |label: String, text, is_user_text| {
                (!str::trim(text).is_empty()).then_some(ReportBlock::Paragraphs { label, text, is_user_text })
            };
            blocks.push(ReportBlock::Heading(heading));
            blocks.extend(build_paragraphs("From the lesson".to_owned(), introduction, false));
            blocks
                .extend(listings.iter().map(|[title, text]| ReportBlock::Code(CodeListing::from_lesson(title, text))));
            blocks.extend(build_paragraphs(format!("Predicted by {author}"), prediction, true));
            blocks.extend(image_pair.as_ref().map(|image_pair| ReportBlock::ImagePair(image_pair, &figure.caption)));
            if !figure.marks.is_empty() {
                // Omit the figure title if it duplicates `heading`.
                let title = if *heading == figure.title { String::new() } else { figure.title.clone() };
                blocks.push(ReportBlock::Figure(Figure { title, ..figure.clone() }.into()));
            }
            blocks.extend(illustrations.iter().map(|illustration| ReportBlock::Figure(illustration.clone().into())));
            blocks.extend(build_paragraphs("From the lab".to_owned(), conclusion, false));
            // In a format 1 session, a lesson's `note` holds the model answer rather than user text.
            let is_user_note = introduction.is_empty() || !prediction.is_empty();
            blocks.extend(build_paragraphs(
                if is_user_note { format!("Written by {author}") } else { "Notes".to_owned() },
                note,
                is_user_note,
            ));
            for (file, text) in figure.kernel_files.iter() {
                blocks.push(ReportBlock::Code(if listed_files.contains(&file) {
                    CodeListing::new_back_reference(file)
                } else {
                    CodeListing::from_user_kernel(file, text, author)
                }));
                listed_files.push(file);
            }
        }
        blocks
    }
}

fn get_trimmed_text_or_default<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.trim().is_empty() { default } else { text.trim() }
}

/// Surrounds a right-to-left `name` with left-to-right marks, so that the adjacent date is not reordered.
fn isolate_rtl_text(name: &str) -> String {
    let has_rtl = unicode_bidi::ParagraphBidiInfo::new(name, None).has_rtl();
    if has_rtl { format!("\u{200e}{name}\u{200e}") } else { name.to_owned() }
}

fn split_paragraphs(text: &str) -> impl Iterator<Item = &str> {
    text.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty())
}

#[cfg(test)]
mod tests {
    use unicode_bidi::ParagraphBidiInfo;

    use super::*;

    #[test]
    fn date_stays_left_to_right_after_rtl_author() {
        let title_page =
            TitlePage { author: "محمد علي".to_owned(), date: "2027-01-08".to_owned(), ..TitlePage::default() };
        let byline = Report { title_page, machine_description: String::new(), sections: Vec::new() }.format_byline();
        let visual_order = ParagraphBidiInfo::new(&byline, None).reorder_line(0..byline.len());
        assert!(visual_order.ends_with(" · 2027-01-08"), "{visual_order}");
    }
}
