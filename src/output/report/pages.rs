//! Lays out text and graphics on A4 pages from top to bottom. Lengths are in points.

use resvg::usvg;
use textwrap::core::Fragment;
use unicode_bidi::Direction;

use crate::output::export::{CODE_FONT, HEADING_FONT, TEXT_FONT, sanitize_xml_text};
use crate::output::figure::{ColorRole, Palette};

pub(super) const PAGE_SIZE: [f32; 2] = [595.0, 842.0];
pub(super) const COLUMN_WIDTH: f32 = 468.0;
pub(super) const COLUMN_LEFT: f32 = (PAGE_SIZE[0] - COLUMN_WIDTH) / 2.0;
const COLUMN_TOP: f32 = 60.0;
const COLUMN_BOTTOM: f32 = PAGE_SIZE[1] - 64.0;
/// The height available for content on one page.
pub(super) const COLUMN_HEIGHT: f32 = COLUMN_BOTTOM - COLUMN_TOP;

#[derive(Clone, Copy)]
pub(super) enum FontFace {
    Text,
    Heading,
    Code,
}

/// The font face, size and color of text.
#[derive(Clone, Copy)]
pub(super) struct ParagraphStyle {
    pub font_face: FontFace,
    pub font_size: f32,
    pub color_role: ColorRole,
}

pub(super) enum PageGraphic {
    Svg(Box<usvg::Tree>),
    Jpeg(krilla::image::Image),
}

#[derive(Default)]
pub(super) struct PdfPage {
    /// The page's text and rectangles, as SVG elements.
    pub svg_elements: String,
    /// Each graphic with its `[left, top, width, height]`.
    pub graphics: Vec<(PageGraphic, [f32; 4])>,
}

/// The layout state: the finished pages, the current page, and `cursor_y`, the y coordinate of the next item.
pub(super) struct PageLayout {
    pub finished_pages: Vec<PdfPage>,
    pub current_page: PdfPage,
    pub cursor_y: f32,
}

impl PageLayout {
    pub fn new() -> Self {
        Self { finished_pages: Vec::new(), current_page: PdfPage::default(), cursor_y: COLUMN_TOP }
    }

    /// Starts a new page if less than `height` remains on a non-empty current page.
    pub fn ensure_space(&mut self, height: f32) {
        if self.cursor_y + height > COLUMN_BOTTOM && self.cursor_y > COLUMN_TOP {
            self.finished_pages.push(std::mem::take(&mut self.current_page));
            self.cursor_y = COLUMN_TOP;
        }
    }

    /// Wraps `text` to the column width. If `border_color` is set, the text is indented and has a left border.
    pub fn add_paragraph(&mut self, text: &str, style: ParagraphStyle, border_color: Option<ColorRole>) {
        let indent = if border_color.is_some() { 10.0 } else { 0.0 };
        for paragraph in text.split('\n') {
            let is_rtl = unicode_bidi::get_base_direction(paragraph) == Direction::Rtl;
            for line in style.wrap_line(paragraph, COLUMN_WIDTH - indent) {
                self.ensure_space(style.get_line_height());
                if let Some(color_role) = border_color {
                    self.current_page.fill_rectangle(
                        [COLUMN_LEFT, self.cursor_y, 2.0, style.get_line_height() + 0.3],
                        color_role,
                        1.0,
                    );
                }
                if is_rtl {
                    self.current_page.write_rtl_line([COLUMN_LEFT + COLUMN_WIDTH, self.cursor_y], &line, style);
                } else {
                    self.current_page.write_line([COLUMN_LEFT + indent, self.cursor_y], &line, style);
                }
                self.cursor_y += style.get_line_height();
            }
        }
    }
}

fn to_hex_color(color_role: ColorRole) -> String {
    let [red, green, blue] = Palette::LIGHT.get_rgb(color_role);
    format!("#{red:02x}{green:02x}{blue:02x}")
}

impl PdfPage {
    pub fn fill_rectangle(&mut self, [x, y, width, height]: [f32; 4], color_role: ColorRole, opacity: f32) {
        let fill = to_hex_color(color_role);
        self.svg_elements += &format!(
            r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}" fill-opacity="{opacity}"/>"#
        );
    }

    /// Writes one line of `text` with its top left at `corner`.
    pub fn write_line(&mut self, corner: [f32; 2], text: &str, style: ParagraphStyle) {
        self.append_text_element(corner, text, style, "");
    }

    /// Writes one line of right-to-left `text` with its top right at `corner`.
    fn write_rtl_line(&mut self, corner: [f32; 2], text: &str, style: ParagraphStyle) {
        // usvg treats `text-anchor="end"` as the right edge regardless of `direction`.
        self.append_text_element(corner, text, style, r#"direction="rtl" text-anchor="end""#);
    }

    fn append_text_element(&mut self, [x, top]: [f32; 2], text: &str, style: ParagraphStyle, attributes: &str) {
        let (family, weight) = match style.font_face {
            FontFace::Text => ("Inter", 400),
            FontFace::Heading => ("Inter", 600),
            FontFace::Code => ("JetBrains Mono", 400),
        };
        let (y, size, fill) = (top + 1.08 * style.font_size, style.font_size, to_hex_color(style.color_role));
        self.svg_elements += &format!(
            r#"<text x="{x}" y="{y}" font-family="{family}" font-weight="{weight}" font-size="{size}" fill="{fill}" {attributes} xml:space="preserve">{}</text>"#,
            html_escape::encode_text(&sanitize_xml_text(text))
        );
    }
}

#[derive(Debug)]
struct MeasuredWord {
    text: String,
    width: f64,
    whitespace_width: f64,
}

impl Fragment for MeasuredWord {
    fn width(&self) -> f64 {
        self.width
    }

    fn whitespace_width(&self) -> f64 {
        self.whitespace_width
    }

    fn penalty_width(&self) -> f64 {
        0.0
    }
}

impl ParagraphStyle {
    pub fn get_line_height(self) -> f32 {
        1.45 * self.font_size
    }

    /// Returns the width of `text` without kerning. A character missing from the font counts as 1 em.
    pub fn measure_text(self, text: &str) -> f32 {
        let font = match self.font_face {
            FontFace::Text => TEXT_FONT,
            FontFace::Heading => HEADING_FONT,
            FontFace::Code => CODE_FONT,
        };
        let face = ttf_parser::Face::parse(font, 0).ok();
        let get_advance_ems = |c| {
            let face = face.as_ref()?;
            Some(f32::from(face.glyph_hor_advance(face.glyph_index(c)?)?) / f32::from(face.units_per_em()))
        };
        self.font_size * text.chars().map(|c| get_advance_ems(c).unwrap_or(1.0)).sum::<f32>()
    }

    /// Wraps `line` to `width` at Unicode break opportunities, splitting any word that is too long.
    pub fn wrap_line(self, line: &str, width: f32) -> Vec<String> {
        let mut start = 0;
        let words = unicode_linebreak::linebreaks(line)
            .map(|(end, _)| textwrap::core::Word::from(&line[std::mem::replace(&mut start, end)..end]));
        let measure_word = |measure_word: &textwrap::core::Word| MeasuredWord {
            text: [measure_word.word, measure_word.whitespace].concat(),
            width: self.measure_text(measure_word.word).into(),
            whitespace_width: self.measure_text(measure_word.whitespace).into(),
        };
        let words: Vec<_> =
            textwrap::core::break_words(words, (width / self.font_size) as usize).iter().map(measure_word).collect();
        let lines = textwrap::wrap_algorithms::wrap_first_fit(&words, &[width.into()]);
        lines.into_iter().map(|words| words.iter().map(|word| word.text.as_str()).collect()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrap_respects_width_and_preserves_text() {
        let style = ParagraphStyle { font_face: FontFace::Text, font_size: 10.0, color_role: ColorRole::Text };
        let text = format!("{} {}", "Wide words wrap. ".repeat(20), "W".repeat(200));
        let lines = style.wrap_line(&text, 200.0);
        assert!(lines.iter().all(|line| style.measure_text(line.trim_end()) <= 200.0));
        assert_eq!(lines.concat(), text);
    }

    #[test]
    fn wraps_chinese_text_at_full_width() {
        let style = ParagraphStyle { font_face: FontFace::Text, font_size: 10.0, color_role: ColorRole::Text };
        let lines = style.wrap_line(&format!("Result: {}", "结果很好".repeat(12)), 200.0);
        assert!(lines[..2].iter().all(|line| (190.0..=200.0).contains(&style.measure_text(line))), "{lines:?}");
    }

    #[test]
    fn wrapped_latin_line_keeps_rtl_paragraph_direction() {
        let mut layout = PageLayout::new();
        let style = ParagraphStyle { font_face: FontFace::Text, font_size: 10.0, color_role: ColorRole::Text };
        layout.add_paragraph(&format!("مرحبا {}\nIn English", "GPU ".repeat(30)), style, None);
        let lines: Vec<_> =
            layout.current_page.svg_elements.split_terminator("</text>").map(|line| line.contains("rtl")).collect();
        assert_eq!(lines, [true, true, false]);
    }
}
