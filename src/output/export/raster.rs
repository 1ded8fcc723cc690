//! Converts a figure's SVG to PNG and PDF.

use krilla_svg::SurfaceExt as _;
use resvg::{tiny_skia, usvg};

use super::svg::{WIDTH_INCHES, render_svg};
use super::{fonts, make_export_error, outlines};
use crate::base::Result;
use crate::output::figure::Figure;

const DPI: f32 = 300.0;

/// Parses the SVG `text` with the bundled fonts.
pub fn parse_svg(text: &str) -> Result<usvg::Tree> {
    let options = usvg::Options { fontdb: fonts::BUNDLED_FONTS.clone(), ..Default::default() };
    usvg::Tree::from_str(&outlines::outline_fallback_text(text)?, &options).map_err(make_export_error)
}

/// Renders `figure` at `DPI`. The pixmap is opaque, so its premultiplied pixels equal straight RGBA.
pub fn rasterize_figure(figure: &Figure) -> Result<tiny_skia::Pixmap> {
    let tree = parse_svg(&render_svg(figure)?)?;
    let scale = WIDTH_INCHES * DPI / tree.size().width();
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|dimension| (dimension * scale).round() as u32);
    let mut pixmap =
        tiny_skia::Pixmap::new(width, height).ok_or_else(|| make_export_error("the figure is too large"))?;
    pixmap.fill(tiny_skia::Color::WHITE);
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut pixmap.as_mut());
    Ok(pixmap)
}

pub(super) fn encode_png(figure: &Figure) -> Result<Vec<u8>> {
    let pixmap = rasterize_figure(figure)?;
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, pixmap.width(), pixmap.height());
    let pixels_per_meter = (DPI / 0.0254).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: pixels_per_meter,
        yppu: pixels_per_meter,
        unit: png::Unit::Meter,
    }));
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(pixmap.data())).map_err(make_export_error)?;
    Ok(bytes)
}

pub(super) fn encode_pdf(figure: &Figure) -> Result<Vec<u8>> {
    let tree = parse_svg(&render_svg(figure)?)?;
    let width = WIDTH_INCHES * 72.0;
    let size = krilla::geom::Size::from_wh(width, width * tree.size().height() / tree.size().width())
        .ok_or_else(|| make_export_error("the figure is empty"))?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(krilla::page::PageSettings::new(size));
    let mut surface = page.surface();
    surface.draw_svg(&tree, size, krilla_svg::SvgSettings::default());
    surface.finish();
    page.finish();
    document.finish().map_err(|cause| make_export_error(format!("{cause:?}")))
}
