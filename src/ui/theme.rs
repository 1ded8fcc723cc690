//! The UI theme: colors, fonts and spacing.

use std::sync::Arc;

use egui::{Color32, CornerRadius, FontData, FontFamily, FontId, Frame, Margin, Stroke, TextStyle, Theme, Ui, vec2};

use crate::output::export::{CODE_FONT, HEADING_FONT, TEXT_FONT};
use crate::output::figure::{ColorRole, Palette};

/// The spacing scale, in points.
pub const SPACING_SMALL: f32 = 4.0;
pub const SPACING_MEDIUM: f32 = 8.0;
pub const SPACING_LARGE: f32 = 16.0;
pub const CORNER_RADIUS: u8 = 6;
pub const SMALL_FONT_SIZE: f32 = 11.5;

pub struct ThemeColors {
    palette: &'static Palette,
    pub panel_fill: Color32,
    /// Background of an inactive control.
    pub control_fill: Color32,
    pub hover_fill: Color32,
    /// Background of the selected segment of a segmented control.
    pub selected_fill: Color32,
    pub border_color: Color32,
}

const fn decode_hex_color(rgb: u32) -> Color32 {
    Color32::from_rgb((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
}

const DARK_COLORS: ThemeColors = ThemeColors {
    palette: &Palette::DARK,
    panel_fill: decode_hex_color(0x171b22),
    control_fill: decode_hex_color(0x252b36),
    hover_fill: decode_hex_color(0x303846),
    selected_fill: decode_hex_color(0x3a4454),
    border_color: decode_hex_color(0x272d38),
};
pub const LIGHT_COLORS: ThemeColors = ThemeColors {
    palette: &Palette::LIGHT,
    panel_fill: decode_hex_color(0xf6f7f9),
    control_fill: decode_hex_color(0xe6e9ee),
    hover_fill: decode_hex_color(0xd9dee6),
    selected_fill: decode_hex_color(0xffffff),
    border_color: decode_hex_color(0xe0e3e9),
};

impl ThemeColors {
    pub fn get_color(&self, color_role: ColorRole) -> Color32 {
        let [red, green, blue] = self.palette.get_rgb(color_role);
        Color32::from_rgb(red, green, blue)
    }

    pub fn get_accent_color(&self) -> Color32 {
        self.get_color(ColorRole::Gpu(0))
    }

    /// Returns the color of `color_role` at 15% opacity, for use as a background.
    pub fn get_tint_color(&self, color_role: ColorRole) -> Color32 {
        self.get_color(color_role).gamma_multiply(0.15)
    }
}

pub fn get_theme_colors(ui: &Ui) -> &'static ThemeColors {
    if ui.visuals().dark_mode { &DARK_COLORS } else { &LIGHT_COLORS }
}

pub fn get_color(ui: &Ui, color_role: ColorRole) -> Color32 {
    get_theme_colors(ui).get_color(color_role)
}

pub fn get_bold_font(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("heading".into()))
}

pub fn get_small_font() -> FontId {
    FontId::proportional(SMALL_FONT_SIZE)
}

pub fn get_code_font() -> FontId {
    FontId::monospace(11.5)
}

pub fn build_side_panel_frame(ui: &Ui) -> Frame {
    Frame::new().fill(get_theme_colors(ui).panel_fill).inner_margin(SPACING_LARGE)
}

pub fn build_page_frame(ui: &Ui) -> Frame {
    build_side_panel_frame(ui).fill(get_color(ui, ColorRole::Background))
}

pub fn build_card_frame(ui: &Ui) -> Frame {
    build_side_panel_frame(ui)
        .stroke(Stroke::new(1.0, get_theme_colors(ui).border_color))
        .corner_radius(CORNER_RADIUS + 2)
}

pub fn install_theme(context: &egui::Context) {
    let mut fonts = egui::FontDefinitions::empty();
    for (name, bytes, family, fallback) in [
        ("text", TEXT_FONT, FontFamily::Proportional, "code"),
        ("heading", HEADING_FONT, get_bold_font(1.0).family, "code"),
        ("code", CODE_FONT, FontFamily::Monospace, "text"),
    ] {
        fonts.font_data.insert(name.to_owned(), Arc::new(FontData::from_static(bytes)));
        fonts.families.insert(family, vec![name.to_owned(), fallback.to_owned()]);
    }
    context.set_fonts(fonts);
    // Fall back to system fonts for names and notes in other writing systems.
    context.add_font_provider(Arc::new(egui_system_font_provider::SystemFontProvider::new()));
    for (theme, theme_colors) in [(Theme::Dark, &DARK_COLORS), (Theme::Light, &LIGHT_COLORS)] {
        context.style_mut_of(theme, |style| apply_style(style, theme_colors));
    }
}

fn apply_style(style: &mut egui::Style, theme_colors: &ThemeColors) {
    style.text_styles.extend([
        (TextStyle::Small, get_small_font()),
        (TextStyle::Body, FontId::proportional(13.0)),
        (TextStyle::Button, FontId::proportional(13.0)),
        (TextStyle::Heading, get_bold_font(20.0)),
        (TextStyle::Monospace, get_code_font()),
    ]);
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.3;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(SPACING_MEDIUM, 6.0);
    spacing.button_padding = vec2(10.0, SPACING_SMALL);
    spacing.interact_size.y = 24.0;
    spacing.slider_rail_height = SPACING_SMALL;
    spacing.extra_text_line_spacing = 2.0;
    spacing.tooltip_width = 320.0;
    spacing.default_area_size.y = 660.0;
    spacing.combo_height = 640.0;
    spacing.menu_margin = Margin::same(6);

    let visuals = &mut style.visuals;
    let [text, background] =
        [ColorRole::Text, ColorRole::Background].map(|color_role| theme_colors.get_color(color_role));
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
        (theme_colors.panel_fill, theme_colors.panel_fill, background);
    visuals.window_stroke = Stroke::new(1.0, theme_colors.hover_fill);
    visuals.weak_text_color = Some(theme_colors.get_color(ColorRole::Muted));
    visuals.hyperlink_color = theme_colors.get_accent_color();
    visuals.selection.bg_fill = theme_colors.get_accent_color().gamma_multiply(0.3);
    visuals.selection.stroke = Stroke::new(1.0, text);
    (visuals.window_corner_radius, visuals.menu_corner_radius) =
        (CornerRadius::same(CORNER_RADIUS + 4), CornerRadius::same(CORNER_RADIUS + 2));
    visuals.slider_trailing_fill = true;
    visuals.handle_shape = egui::style::HandleShape::Circle;
    visuals.indent_has_left_vline = false;
    // A blinking cursor would force continuous repaints of an idle window.
    visuals.text_cursor.blink = false;

    let widgets = &mut visuals.widgets;
    for (state, fill, outline) in [
        (&mut widgets.noninteractive, theme_colors.panel_fill, Stroke::new(1.0, theme_colors.border_color)),
        (&mut widgets.inactive, theme_colors.control_fill, Stroke::NONE),
        (&mut widgets.hovered, theme_colors.hover_fill, Stroke::NONE),
        (&mut widgets.open, theme_colors.hover_fill, Stroke::NONE),
        (&mut widgets.active, theme_colors.hover_fill, Stroke::new(1.0, theme_colors.get_accent_color())),
    ] {
        (state.bg_fill, state.weak_bg_fill, state.bg_stroke) = (fill, fill, outline);
        (state.fg_stroke, state.corner_radius, state.expansion) =
            (Stroke::new(1.0, text), CornerRadius::same(CORNER_RADIUS), 0.0);
    }
}
