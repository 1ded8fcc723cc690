//! Converts SVG text that requires system fonts to glyph outlines. usvg's font fallback drops Arabic from mixed-script
//! lines and overlaps Devanagari letters.

use std::fmt::Write as _;

use resvg::usvg::fontdb::{Database, Family, ID, Query, Weight};
use resvg::usvg::roxmltree::{Document, Node};
use rustybuzz::{Direction, UnicodeBuffer};
use unicode_bidi::{Level, ParagraphBidiInfo};

use super::{fonts, make_export_error};
use crate::base::Result;

/// Returns `svg` with a `path` element replacing each `text` element that has a glyph missing from the bundled fonts.
pub(super) fn outline_fallback_text(svg: &str) -> Result<String> {
    let mut result = svg.to_owned();
    if svg.is_ascii() {
        return Ok(result);
    }
    let document = Document::parse(svg).map_err(make_export_error)?;
    let mut fallback_fonts = Vec::new();
    for node in document.descendants().filter(|node| node.has_tag_name("text")).rev() {
        let text = node.text().unwrap_or_default().trim_matches('\n');
        let has_all_glyphs =
            |font| text.chars().all(|c| c.is_ascii() || fonts::has_glyph(&fonts::BUNDLED_FONTS, font, c));
        if !find_node_font(&node, &fonts::BUNDLED_FONTS).is_none_or(has_all_glyphs)
            && let Some(primary_font) = find_node_font(&node, &fonts::ALL_FONTS)
        {
            let base_level = if node.attribute("direction") == Some("rtl") { Level::rtl() } else { Level::ltr() };
            result.replace_range(
                node.range(),
                &build_path_element(&node, &ShapedLine::from_text(text, base_level, primary_font, &mut fallback_fonts)),
            );
        }
    }
    Ok(result)
}

fn find_node_font(node: &Node, fonts: &Database) -> Option<ID> {
    let family = node.attribute("font-family")?.split(',').next()?;
    let weight = if node.attribute("font-weight").is_some_and(|weight| weight != "normal" && weight != "400") {
        Weight::SEMIBOLD
    } else {
        Weight::NORMAL
    };
    fonts.query(&Query { families: &[Family::Name(family)], weight, ..Query::default() })
}

/// Returns a `path` element that draws `line` at the position of the `text` element `node`.
fn build_path_element(node: &Node, line: &ShapedLine) -> String {
    let get_attribute = |name, default| node.attribute(name).unwrap_or(default);
    let [x, y, size] = ["x", "y", "font-size"].map(|name| get_attribute(name, "0").parse::<f32>().unwrap_or(0.0));
    let anchor_offset = match get_attribute("text-anchor", "start") {
        "middle" => line.width / 2.0,
        "end" => line.width,
        _ => 0.0,
    };
    let (fill, transform, outline) = (get_attribute("fill", "black"), get_attribute("transform", ""), &line.path_data);
    let placement = format!("translate({x} {y}) scale({size}) translate({} 0)", -anchor_offset);
    format!(r#"<path fill="{fill}" transform="{transform} {placement}" d="{outline}"/>"#)
}

/// The glyph outlines of one line in left-to-right order, in ems.
#[derive(Default)]
struct ShapedLine {
    path_data: String,
    width: f32,
    /// The origin of the current glyph, in ems.
    glyph_origin: [f32; 2],
    ems_per_unit: f32,
}

impl ShapedLine {
    /// Shapes `text`. `fallback_fonts` holds the fonts that earlier lines used, which are tried before searching the
    /// system fonts.
    fn from_text(text: &str, base_level: Level, primary_font: ID, fallback_fonts: &mut Vec<ID>) -> Self {
        let (mut line, bidi) = (Self::default(), ParagraphBidiInfo::new(text, Some(base_level)));
        let (levels, runs) = bidi.visual_runs(0..text.len());
        for run in runs {
            let is_rtl = levels[run.start].is_rtl();
            let mut font_runs: Vec<(ID, String)> = Vec::new();
            for c in text[run].chars() {
                // Prefer the previous font, so that combining marks and joiners are shaped with their base letters.
                let previous_font = font_runs.last().map(|(font, _)| *font).filter(|_| !c.is_ascii());
                let cached_font = previous_font
                    .iter()
                    .chain([&primary_font])
                    .chain(&*fallback_fonts)
                    .find(|font| fonts::has_glyph(&fonts::ALL_FONTS, **font, c));
                let font = cached_font.copied().or_else(|| fonts::find_fallback_font(c)).unwrap_or(primary_font);
                if !fallback_fonts.contains(&font) {
                    fallback_fonts.push(font);
                }
                match font_runs.last_mut() {
                    Some((run_font, run_text)) if *run_font == font => run_text.push(c),
                    _ => font_runs.push((font, c.into())),
                }
            }
            if is_rtl {
                font_runs.reverse();
            }
            for (font, run_text) in font_runs {
                fonts::ALL_FONTS.with_face_data(font, |data, index| line.append_glyphs(data, index, &run_text, is_rtl));
            }
        }
        line
    }

    fn append_glyphs(&mut self, font: &[u8], index: u32, text: &str, is_rtl: bool) {
        let Some(face) = rustybuzz::Face::from_slice(font, index) else { return };
        let mut buffer = UnicodeBuffer::new();
        buffer.push_str(text);
        buffer.set_direction(if is_rtl { Direction::RightToLeft } else { Direction::LeftToRight });
        let glyphs = rustybuzz::shape(&face, &[], buffer);
        self.ems_per_unit = 1.0 / face.units_per_em() as f32;
        for (glyph, position) in glyphs.glyph_infos().iter().zip(glyphs.glyph_positions()) {
            self.glyph_origin = [
                self.width + position.x_offset as f32 * self.ems_per_unit,
                -position.y_offset as f32 * self.ems_per_unit,
            ];
            face.outline_glyph(ttf_parser::GlyphId(glyph.glyph_id as u16), self);
            self.width += position.x_advance as f32 * self.ems_per_unit;
        }
    }

    fn append_path_command(&mut self, command: char, points: &[[f32; 2]]) {
        self.path_data.push(command);
        for [x, y] in points {
            // Writing to a string cannot fail.
            let _ = write!(
                self.path_data,
                "{:.4} {:.4} ",
                self.glyph_origin[0] + x * self.ems_per_unit,
                self.glyph_origin[1] - y * self.ems_per_unit
            );
        }
    }
}

impl ttf_parser::OutlineBuilder for ShapedLine {
    fn move_to(&mut self, x: f32, y: f32) {
        self.append_path_command('M', &[[x, y]]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.append_path_command('L', &[[x, y]]);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.append_path_command('Q', &[[x1, y1], [x, y]]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.append_path_command('C', &[[x1, y1], [x2, y2], [x, y]]);
    }

    fn close(&mut self) {
        self.append_path_command('Z', &[]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outlines_only_text_with_missing_glyphs() {
        let line = |text| format!(r#"<text x="1" y="9" font-size="8" font-family="Inter">{text}</text>"#);
        let result =
            outline_fallback_text(&format!("<svg>{}{}</svg>", line("Zoë, 3 µs"), line("by محمد &amp; 张伟"))).unwrap();
        assert!(result.contains(&line("Zoë, 3 µs")) && result.matches("<text").count() == 1, "{result}");
        assert!(result.contains(r#" d="M"#), "{result}");
    }
}
