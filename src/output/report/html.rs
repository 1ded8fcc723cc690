//! Renders a report as one self-contained HTML file.

use data_encoding::BASE64;
use html_escape::encode_quoted_attribute as escape;

use super::{ImagePair, Report, ReportBlock, split_paragraphs};
use crate::base::Result;
use crate::output::export::{HEADING_FONT, TEXT_FONT, render_svg};

impl Report {
    /// Renders the report as an HTML document.
    pub fn render_html(&self) -> Result<String> {
        let body = self.build_blocks().iter().map(render_block).collect::<Result<Vec<_>>>()?.join("\n");
        Ok(format!(
            include_str!("../../../assets/report.html"),
            title = escape(self.get_title()),
            byline = escape(&self.format_byline()),
            machine = escape(&self.machine_description),
            text_font = BASE64.encode(TEXT_FONT),
            heading_font = BASE64.encode(HEADING_FONT),
            body = body
        ))
    }
}

fn render_block(block: &ReportBlock) -> Result<String> {
    Ok(match block {
        ReportBlock::Heading(text) => format!("<h2>{}</h2>", escape(text)),
        ReportBlock::Paragraphs { label, text, is_user_text } => {
            let text: String =
                split_paragraphs(text).map(|paragraph| format!("<p>{}</p>\n", escape(paragraph))).collect();
            let class = if *is_user_text { "student" } else { "lab" };
            format!("<div class=\"{class}\"><small>{}</small>\n{text}</div>", escape(label))
        }
        ReportBlock::Figure(figure) => {
            format!("<figure aria-label=\"{}\">{}</figure>", escape(&figure.summary), render_svg(figure)?)
        }
        ReportBlock::ImagePair(image_pair, caption) => {
            let render_image = |(jpeg, label): (&Vec<u8>, &str)| {
                let data = BASE64.encode(jpeg);
                format!("<div><small>{label}</small><img alt=\"{label}\" src=\"data:image/jpeg;base64,{data}\"></div>")
            };
            let images: String = image_pair.decode_jpegs()?.iter().zip(ImagePair::LABELS).map(render_image).collect();
            format!("<figure><div class=\"pair\">{images}</div><figcaption>{}</figcaption></figure>", escape(caption))
        }
        ReportBlock::Code(listing) => {
            let render_line = |(text, is_user_line): &(&str, bool)| {
                format!("<code{}>{}\n</code>", if *is_user_line { " class=\"own\"" } else { "" }, escape(text))
            };
            let lines: String = listing.lines.iter().map(render_line).collect();
            format!("<div><small>{}</small><pre>{lines}</pre></div>", escape(&listing.label))
        }
    })
}
