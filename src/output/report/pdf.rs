//! Renders a report as a PDF file.

use krilla::geom::{Size, Transform};
use krilla_svg::SurfaceExt as _;

use super::listing::CodeListing;
use super::pages::{
    COLUMN_HEIGHT, COLUMN_LEFT, COLUMN_WIDTH, FontFace, PAGE_SIZE, PageGraphic, PageLayout, ParagraphStyle, PdfPage,
};
use super::{ImagePair, Report, ReportBlock, split_paragraphs};
use crate::base::Result;
use crate::output::export::{make_export_error, parse_svg, render_svg};
use crate::output::figure::{ColorRole, Figure};

const TITLE_STYLE: ParagraphStyle =
    ParagraphStyle { font_face: FontFace::Heading, font_size: 22.0, color_role: ColorRole::Text };
const HEADING_STYLE: ParagraphStyle = ParagraphStyle { font_size: 14.0, ..TITLE_STYLE };
const BODY_STYLE: ParagraphStyle =
    ParagraphStyle { font_face: FontFace::Text, font_size: 10.0, color_role: ColorRole::Text };
const SMALL_STYLE: ParagraphStyle = ParagraphStyle { font_size: 8.0, color_role: ColorRole::Muted, ..BODY_STYLE };
const CODE_STYLE: ParagraphStyle =
    ParagraphStyle { font_face: FontFace::Code, font_size: 7.5, color_role: ColorRole::Muted };
/// The color that marks user-written text and code.
const USER_TEXT_COLOR: ColorRole = ColorRole::Gpu(0);
const BLOCK_GAP: f32 = 10.0;

impl Report {
    /// Renders the report and returns the PDF bytes.
    pub fn render_pdf(&self) -> Result<Vec<u8>> {
        let mut layout = PageLayout::new();
        layout.add_paragraph(self.get_title(), TITLE_STYLE, None);
        layout.add_paragraph(&self.format_byline(), ParagraphStyle { font_size: 12.0, ..BODY_STYLE }, None);
        layout.add_paragraph(&self.machine_description, SMALL_STYLE, None);
        let blocks = self.build_blocks();
        for (index, block) in blocks.iter().enumerate() {
            layout.cursor_y += BLOCK_GAP;
            match block {
                ReportBlock::Heading(text) => {
                    layout.cursor_y += BLOCK_GAP;
                    // Keep a heading on the same page as the next block.
                    let next_height = match blocks.get(index + 1) {
                        Some(ReportBlock::Figure(figure)) => render_figure(figure)?.1[1],
                        Some(ReportBlock::ImagePair(..)) => COLUMN_WIDTH / 2.0,
                        _ => 4.0 * BODY_STYLE.get_line_height(),
                    };
                    layout.ensure_space(HEADING_STYLE.get_line_height() + BLOCK_GAP + next_height);
                    layout.add_paragraph(text, HEADING_STYLE, None);
                }
                ReportBlock::Paragraphs { label, text, is_user_text } => {
                    let (border_color, color_role) = if *is_user_text {
                        (Some(USER_TEXT_COLOR), USER_TEXT_COLOR)
                    } else {
                        (Some(ColorRole::Faint), ColorRole::Muted)
                    };
                    layout.ensure_space(3.0 * BODY_STYLE.get_line_height());
                    layout.add_paragraph(label, ParagraphStyle { color_role, ..SMALL_STYLE }, border_color);
                    layout.add_paragraph(
                        &split_paragraphs(text).collect::<Vec<_>>().join("\n\n"),
                        BODY_STYLE,
                        border_color,
                    );
                }
                ReportBlock::Figure(figure) => {
                    let (graphic, [width, height]) = render_figure(figure)?;
                    layout.ensure_space(height);
                    layout.current_page.graphics.push((graphic, [COLUMN_LEFT, layout.cursor_y, width, height]));
                    layout.cursor_y += height;
                }
                ReportBlock::ImagePair(image_pair, caption) => add_image_pair(&mut layout, image_pair, caption)?,
                ReportBlock::Code(listing) => add_listing(&mut layout, listing),
            }
        }
        layout.finished_pages.push(layout.current_page);
        self.encode_pages(layout.finished_pages)
    }

    /// Adds a footer to each of `pages` and encodes them as a PDF.
    fn encode_pages(&self, pages: Vec<PdfPage>) -> Result<Vec<u8>> {
        let make_size =
            |width, height| Size::from_wh(width, height).ok_or_else(|| make_export_error("an image is empty"));
        let mut document = krilla::Document::new();
        let metadata = krilla::metadata::Metadata::new().title(self.get_title().to_owned());
        document.set_metadata(metadata.authors(vec![self.title_page.author.clone()]));
        let (page_count, [width, height]) = (pages.len(), PAGE_SIZE);
        let footer = SMALL_STYLE
            .wrap_line(&format!("{} · {}", self.format_byline(), self.get_title()), COLUMN_WIDTH - 60.0)
            .swap_remove(0);
        for (number, mut page) in (1..).zip(pages) {
            let page_label = format!("{number} of {page_count}");
            page.write_line([COLUMN_LEFT, height - 48.0], &footer, SMALL_STYLE);
            page.write_line(
                [COLUMN_LEFT + COLUMN_WIDTH - SMALL_STYLE.measure_text(&page_label), height - 48.0],
                &page_label,
                SMALL_STYLE,
            );
            let text = format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{}</svg>"#,
                page.svg_elements
            );
            page.graphics.push((PageGraphic::Svg(parse_svg(&text)?.into()), [0.0, 0.0, width, height]));

            let mut pdf_page = document.start_page_with(krilla::page::PageSettings::new(make_size(width, height)?));
            let mut surface = pdf_page.surface();
            for (graphic, [x, y, width, height]) in page.graphics {
                let size = make_size(width, height)?;
                surface.push_transform(&Transform::from_translate(x, y));
                match graphic {
                    PageGraphic::Svg(tree) => drop(surface.draw_svg(&tree, size, krilla_svg::SvgSettings::default())),
                    PageGraphic::Jpeg(image) => surface.draw_image(image, size),
                }
                surface.pop();
            }
        }
        document.finish().map_err(|cause| make_export_error(format!("{cause:?}")))
    }
}

/// Scales `[width, height]` uniformly to fit `max_width` and 90% of the column height, which leaves space for a
/// heading.
fn compute_fitted_size([width, height]: [f32; 2], max_width: f32) -> [f32; 2] {
    let scale = (max_width / width).min(0.9 * COLUMN_HEIGHT / height);
    [width * scale, height * scale]
}

fn render_figure(figure: &Figure) -> Result<(PageGraphic, [f32; 2])> {
    let tree = parse_svg(&render_svg(figure)?)?;
    let size = compute_fitted_size([tree.size().width(), tree.size().height()], COLUMN_WIDTH);
    Ok((PageGraphic::Svg(tree.into()), size))
}

fn add_image_pair(layout: &mut PageLayout, image_pair: &ImagePair, caption: &str) -> Result<()> {
    let (max_width, mut max_height) = ((COLUMN_WIDTH - BLOCK_GAP) / 2.0, 0.0);
    for ((jpeg, label), x) in image_pair
        .decode_jpegs()?
        .into_iter()
        .zip(ImagePair::LABELS)
        .zip([COLUMN_LEFT, COLUMN_LEFT + max_width + BLOCK_GAP])
    {
        let image = krilla::image::Image::from_jpeg(jpeg.into(), true).map_err(make_export_error)?;
        let [width, height] =
            compute_fitted_size(<[u32; 2]>::from(image.size()).map(|dimension| dimension as f32), max_width);
        layout.ensure_space(SMALL_STYLE.get_line_height() + height);
        layout.current_page.write_line([x, layout.cursor_y], label, SMALL_STYLE);
        layout
            .current_page
            .graphics
            .push((PageGraphic::Jpeg(image), [x, layout.cursor_y + SMALL_STYLE.get_line_height(), width, height]));
        max_height = height.max(max_height);
    }
    layout.cursor_y += SMALL_STYLE.get_line_height() + max_height + BLOCK_GAP / 2.0;
    layout.add_paragraph(caption, SMALL_STYLE, None);
    Ok(())
}

fn add_listing(layout: &mut PageLayout, listing: &CodeListing) {
    const GUTTER_WIDTH: f32 = 28.0;
    layout
        .ensure_space(SMALL_STYLE.get_line_height() + listing.lines.len().min(6) as f32 * CODE_STYLE.get_line_height());
    layout.add_paragraph(&listing.label, ParagraphStyle { color_role: ColorRole::Text, ..SMALL_STYLE }, None);
    layout.cursor_y += 2.0;
    for (number, (line, is_user_line)) in (1..).zip(&listing.lines) {
        for (row, text) in
            CODE_STYLE.wrap_line(&line.replace('\t', "    "), COLUMN_WIDTH - GUTTER_WIDTH).iter().enumerate()
        {
            layout.ensure_space(CODE_STYLE.get_line_height());
            let (page, y) = (&mut layout.current_page, layout.cursor_y);
            if *is_user_line {
                page.fill_rectangle(
                    [COLUMN_LEFT, y, COLUMN_WIDTH, CODE_STYLE.get_line_height()],
                    USER_TEXT_COLOR,
                    0.12,
                );
                page.fill_rectangle([COLUMN_LEFT, y, 2.0, CODE_STYLE.get_line_height()], USER_TEXT_COLOR, 1.0);
            }
            if row == 0 {
                page.write_line([COLUMN_LEFT + 2.0, y], &format!("{number:4}"), CODE_STYLE);
            }
            page.write_line(
                [COLUMN_LEFT + GUTTER_WIDTH, y],
                text,
                ParagraphStyle {
                    color_role: if *is_user_line { ColorRole::Text } else { ColorRole::Muted },
                    ..CODE_STYLE
                },
            );
            layout.cursor_y += CODE_STYLE.get_line_height();
        }
    }
}
