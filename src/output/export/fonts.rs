//! The bundled fonts and the system fallback fonts for exported text.

use std::sync::{Arc, LazyLock};

use resvg::usvg::fontdb::{Database, FaceInfo, ID, Source, Stretch, Style};

/// The body font, used in the window and in figures.
pub const TEXT_FONT: &[u8] = include_bytes!("../../../assets/fonts/Inter-Regular.otf");
/// The heading font.
pub const HEADING_FONT: &[u8] = include_bytes!("../../../assets/fonts/Inter-SemiBold.otf");
/// The monospace font for source code.
pub const CODE_FONT: &[u8] = include_bytes!("../../../assets/fonts/JetBrainsMono-Regular.ttf");

fn load_bundled_fonts() -> Database {
    let mut fonts = Database::new();
    for font in [TEXT_FONT, HEADING_FONT, CODE_FONT] {
        fonts.load_font_source(Source::Binary(Arc::new(font)));
    }
    fonts
}

/// The fonts embedded in the executable.
pub(super) static BUNDLED_FONTS: LazyLock<Arc<Database>> = LazyLock::new(|| load_bundled_fonts().into());

/// The bundled fonts followed by the system fonts. Enumerating the system fonts is slow.
pub(super) static ALL_FONTS: LazyLock<Database> = LazyLock::new(|| {
    let mut fonts = load_bundled_fonts();
    fonts.load_system_fonts();
    fonts
});

/// Returns whether `font` has a glyph for `character`.
pub(super) fn has_glyph(fonts: &Database, font: ID, character: char) -> bool {
    let find_glyph = |data: &[u8], index| ttf_parser::Face::parse(data, index).ok()?.glyph_index(character);
    fonts.with_face_data(font, find_glyph).flatten().is_some()
}

/// Returns the font that has a glyph for `character` and is closest in style to `TEXT_FONT`.
pub(super) fn find_fallback_font(character: char) -> Option<ID> {
    let compute_style_distance = |face: &&FaceInfo| {
        let is_sans = face.post_script_name.contains("Sans");
        (
            face.style != Style::Normal,
            face.weight.0.abs_diff(400),
            face.stretch != Stretch::Normal,
            face.monospaced,
            !is_sans,
        )
    };
    let mut faces: Vec<_> = ALL_FONTS.faces().collect();
    faces.sort_by_key(compute_style_distance);
    faces.into_iter().map(|face| face.id).find(|font| has_glyph(&ALL_FONTS, *font, character))
}
