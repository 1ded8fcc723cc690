//! The image canvas of the Blur view: zoom, pan, the before/after divider and a magnifier for corrupted pixels.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use egui::{Align2, Color32, Key, Painter, Pos2, Rect, Sense, Stroke, StrokeKind, TextureId, Ui, Vec2, pos2, vec2};

use crate::base::{Extent, units};
use crate::gpu::{DisplayTexture, Gpu};
use crate::jobs::ImageLayer;
use crate::output::figure::ColorRole;
use crate::plan::GridSummary;
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM, get_color, get_theme_colors};
use crate::ui::widgets::build_flat_button;

pub type Renderer = egui::mutex::RwLock<eframe::egui_wgpu::Renderer>;

const FULL_UV_RECT: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

/// The inputs for drawing one frame of the canvas.
pub struct CanvasScene {
    pub image_size: Extent,
    pub layer: ImageLayer,
    /// Appended to the image label while the image is stale.
    pub label_suffix: &'static str,
    /// The column and row ranges that contain mismatched pixels.
    pub mismatch_region: Option<[Range<usize>; 2]>,
    /// The workgroup grid to overlay on the image.
    pub grid: Option<GridSummary>,
}

pub struct ImageCanvas {
    renderer: Arc<Renderer>,
    /// Each layer's texture and the label of the variant that produced it.
    textures: HashMap<ImageLayer, (TextureId, String)>,
    /// Scale relative to the size that fits the canvas.
    zoom_factor: f32,
    /// The image position at the center of the canvas, normalized to 0..=1.
    normalized_center: Vec2,
    /// The divider position as a fraction of the visible width.
    divider_fraction: f32,
}

impl ImageCanvas {
    pub fn new(renderer: Arc<Renderer>) -> Self {
        Self {
            renderer,
            textures: HashMap::new(),
            zoom_factor: 1.0,
            normalized_center: Vec2::splat(0.5),
            divider_fraction: 0.5,
        }
    }

    pub fn clear_textures(&mut self) {
        for (id, _) in self.textures.values() {
            self.renderer.write().free_texture(id);
        }
        *self = Self::new(self.renderer.clone());
    }

    pub fn set_texture(
        &mut self,
        layer: ImageLayer,
        display_texture: &DisplayTexture,
        variant_label: String,
        gpu: &Gpu,
    ) {
        let view = display_texture.texture.create_view(&Default::default());
        // Linear filtering for minification, nearest-neighbor for magnification.
        let sampler = wgpu::SamplerDescriptor {
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        };
        let mut renderer = self.renderer.write();
        let id = renderer.register_native_texture_with_sampler_options(&gpu.device, &view, sampler);
        if let Some((old_texture_id, _)) = self.textures.insert(layer, (id, variant_label)) {
            renderer.free_texture(&old_texture_id);
        }
    }

    pub fn draw_zoom_buttons(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.spacing_mut().button_padding.x = 6.0;
        let tooltip = "Scroll to zoom, and drag to pan. With the image in focus, the arrow keys pan.";
        for (label, zoom) in [("Zoom in", self.zoom_factor * 1.5), ("Zoom out", self.zoom_factor / 1.5), ("Fit", 1.0)] {
            if ui.add(build_flat_button(egui::RichText::new(label).size(12.5))).on_hover_text(tooltip).clicked() {
                self.zoom_factor = zoom;
            }
        }
    }

    pub fn draw_scene(
        &mut self,
        ui: &mut Ui,
        CanvasScene { image_size: size, layer, label_suffix, mismatch_region, grid }: CanvasScene,
    ) {
        let (frame, response) =
            ui.allocate_exact_size(ui.available_size().max(Vec2::splat(1.0)), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Image, true, "Photo"));
        let image_size = Vec2::from(size.to_array().map(|length| length as f32));
        let grid_size = grid.map_or(image_size, |grid| {
            Vec2::from([0, 1].map(|axis| grid.workgroup_counts[axis] as f32 * grid.workgroup_size[axis] as f32))
        });
        let grid_rect = self.apply_zoom_and_pan(ui, &response, grid_size);
        let image_rect = Rect::from_min_size(grid_rect.min, grid_rect.size() * image_size / grid_size);
        let (painter, visible_rect) = (ui.painter_at(frame), image_rect.intersect(frame));
        painter.rect_filled(visible_rect, 0, get_theme_colors(ui).control_fill);
        let draw_layer = |layer, clip| {
            if let Some((id, _)) = self.textures.get(&layer) {
                painter.with_clip_rect(clip).image(*id, image_rect, FULL_UV_RECT, Color32::WHITE);
            }
        };

        let variant_label = self
            .textures
            .get(&layer)
            .map(|(_, variant_label)| variant_label.clone())
            .filter(|_| layer != ImageLayer::Input);
        let label = match (layer, variant_label) {
            (ImageLayer::Output, Some(variant_label)) => {
                let x = visible_rect.lerp_inside(vec2(self.divider_fraction, 0.0)).x;
                // Draw the result on the left, where a missing guard corrupts pixels.
                draw_layer(ImageLayer::Output, visible_rect.with_max_x(x));
                draw_layer(ImageLayer::Input, visible_rect.with_min_x(x));
                self.draw_divider(ui, &painter, visible_rect, x);
                Some(variant_label)
            }
            (_, Some(_)) => {
                draw_layer(layer, visible_rect);
                painter.rect_stroke(visible_rect, 0, (1.0, get_color(ui, ColorRole::Muted)), StrokeKind::Inside);
                Some("Difference from the CPU: black is none".to_owned())
            }
            (_, None) => {
                draw_layer(ImageLayer::Input, visible_rect);
                None
            }
        };
        if let Some(grid) = grid.filter(|grid| grid.excess_thread_count > 0) {
            draw_workgroup_grid(ui, &painter, grid, grid_rect, image_rect);
        }
        if layer != ImageLayer::Difference {
            draw_overlay_label(
                &painter,
                visible_rect.right_top() + vec2(-SPACING_MEDIUM, SPACING_MEDIUM),
                Align2::RIGHT_TOP,
                "Before",
            );
        }
        if let Some(label) = label {
            draw_overlay_label(
                &painter,
                visible_rect.left_top() + vec2(SPACING_LARGE, SPACING_MEDIUM),
                Align2::LEFT_TOP,
                &format!("{label}{label_suffix}"),
            );
        }
        draw_overlay_label(
            &painter,
            visible_rect.right_bottom() - vec2(SPACING_MEDIUM, SPACING_MEDIUM),
            Align2::RIGHT_BOTTOM,
            &units::format_percent((image_rect.width() / image_size.x * ui.pixels_per_point()).into()),
        );

        if let Some(([columns, rows], (id, _))) = mismatch_region.zip(self.textures.get(&layer)) {
            let region =
                Rect::from_x_y_ranges(columns.start as f32..=columns.end as f32, rows.start as f32..=rows.end as f32);
            draw_magnifier(ui, &painter, *id, region, image_size, image_rect);
        }
    }

    /// Applies zoom and pan input. Returns the screen rectangle of the entire image.
    fn apply_zoom_and_pan(&mut self, ui: &Ui, response: &egui::Response, image_size: Vec2) -> Rect {
        let (frame, fit_scale) = (response.rect, (response.rect.size() / image_size).min_elem());
        let max_zoom = (32.0 / fit_scale).max(1.0);
        self.zoom_factor = self.zoom_factor.clamp(1.0, max_zoom);
        if let Some(pointer) = response.hover_pos() {
            let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 250.0).exp());
            let new_zoom = (self.zoom_factor * factor).clamp(1.0, max_zoom);
            // Keep the pixel under the pointer fixed while zooming.
            self.normalized_center +=
                (pointer - frame.center()) / (image_size * fit_scale) * (1.0 / self.zoom_factor - 1.0 / new_zoom);
            self.zoom_factor = new_zoom;
        }
        let scaled_size = image_size * fit_scale * self.zoom_factor;
        let margin = (frame.size() / scaled_size / 2.0).min(Vec2::splat(0.5));
        self.normalized_center = (self.normalized_center
            + (40.0 * read_arrow_keys(ui, response) - response.drag_delta()) / scaled_size)
            .clamp(margin, Vec2::splat(1.0) - margin);
        Rect::from_min_size(frame.center() - self.normalized_center * scaled_size, scaled_size)
    }

    fn draw_divider(&mut self, ui: &Ui, painter: &Painter, visible_rect: Rect, x: f32) {
        let handle_rect = Rect::from_x_y_ranges(x - 12.0..=x + 12.0, visible_rect.y_range());
        let response = ui
            .interact(handle_rect, ui.scope_id().with("divider"), Sense::click_and_drag())
            .on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
        response.widget_info(|| egui::WidgetInfo::slider(true, self.divider_fraction.into(), "Divider"));
        self.divider_fraction = (self.divider_fraction
            + response.drag_delta().x / visible_rect.width().max(1.0)
            + 0.05 * read_arrow_keys(ui, &response).x)
            .clamp(0.0, 1.0);
        let color = if response.has_focus() { get_theme_colors(ui).get_accent_color() } else { Color32::WHITE };
        painter.vline(x, visible_rect.y_range(), (2.0, color));
        painter.circle(pos2(x, visible_rect.center().y), 13.0, color, (1.0, Color32::from_black_alpha(70)));
        painter.text(
            pos2(x, visible_rect.center().y),
            Align2::CENTER_CENTER,
            "↔",
            theme::get_bold_font(13.0),
            Color32::from_gray(40),
        );
    }
}

/// Returns the net arrow-key presses if `response` has focus, and stops those keys from moving the focus.
fn read_arrow_keys(ui: &Ui, response: &egui::Response) -> Vec2 {
    if !response.has_focus() {
        return Vec2::ZERO;
    }
    let filter = egui::EventFilter { horizontal_arrows: true, vertical_arrows: true, ..Default::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
    let count_presses = |key| ui.input(|input| input.num_presses(key)) as f32;
    vec2(
        count_presses(Key::ArrowRight) - count_presses(Key::ArrowLeft),
        count_presses(Key::ArrowDown) - count_presses(Key::ArrowUp),
    )
}

/// Draws the workgroup boundaries in `grid_rect` and tints the area outside `image_rect`.
fn draw_workgroup_grid(ui: &Ui, painter: &Painter, grid: GridSummary, grid_rect: Rect, image_rect: Rect) {
    for excess_rect in [grid_rect.with_min_x(image_rect.right()), grid_rect.with_min_y(image_rect.bottom())] {
        painter.rect_filled(excess_rect, 0, get_color(ui, ColorRole::Cpu(0)));
    }
    let pitch = grid_rect.size() / Vec2::from(grid.workgroup_counts.map(|count| count as f32));
    let stroke = Stroke::new(1.0, Color32::from_black_alpha(45));
    // Lines under 5 points apart would only darken the image.
    if pitch.min_elem() >= 5.0 {
        for x in 1..grid.workgroup_counts[0] {
            painter.vline(grid_rect.left() + x as f32 * pitch.x, grid_rect.y_range(), stroke);
        }
        for y in 1..grid.workgroup_counts[1] {
            painter.hline(grid_rect.x_range(), grid_rect.top() + y as f32 * pitch.y, stroke);
        }
    }
    let text = format!("{} excess threads outside the image, in amber", units::format_count(grid.excess_thread_count));
    draw_overlay_label(
        painter,
        image_rect.intersect(painter.clip_rect()).right_bottom() - vec2(SPACING_MEDIUM, 5.0 * SPACING_MEDIUM),
        Align2::RIGHT_BOTTOM,
        &text,
    );
}

/// Draws white `text` on a dark background, legible over any image.
fn draw_overlay_label(painter: &Painter, position: Pos2, align: Align2, text: &str) {
    let galley = painter.layout_no_wrap(text.to_owned(), theme::get_small_font(), Color32::WHITE);
    let rect = align.anchor_size(position, galley.size() + vec2(SPACING_LARGE, SPACING_MEDIUM));
    painter.rect_filled(rect, theme::CORNER_RADIUS, Color32::from_black_alpha(165));
    painter.galley(rect.center() - galley.size() / 2.0, galley, Color32::WHITE);
}

/// Outlines the corrupted `region`, in image pixels, and draws a magnified view of its right edge.
fn draw_magnifier(ui: &Ui, painter: &Painter, texture: TextureId, region: Rect, image_size: Vec2, image_rect: Rect) {
    let map_rect =
        |from: Rect, to: Rect, rect: Rect| egui::emath::RectTransform::from_to(from, to).transform_rect(rect);
    let (image_bounds, stroke) =
        (Rect::from_min_size(Pos2::ZERO, image_size), Stroke::new(2.0, get_color(ui, ColorRole::Error)));
    painter.rect_stroke(map_rect(image_bounds, image_rect, region), 0, stroke, StrokeKind::Middle);

    let length = 48f32.min(image_size.min_elem());
    let corner = (pos2(region.right(), region.center().y) - Vec2::splat(length / 2.0))
        .clamp(Pos2::ZERO, image_bounds.max - Vec2::splat(length));
    let source = Rect::from_min_size(corner.floor(), Vec2::splat(length));
    let magnifier_rect = Align2::LEFT_BOTTOM.anchor_size(
        image_rect.intersect(painter.clip_rect()).left_bottom() + vec2(4.0 * SPACING_LARGE, -SPACING_LARGE),
        Vec2::splat(
            (0.5 * image_rect.intersect(painter.clip_rect()).width() - 5.0 * SPACING_LARGE).clamp(150.0, 216.0),
        ),
    );
    let white = Stroke::new(1.5, Color32::WHITE);
    painter.rect_stroke(map_rect(image_bounds, image_rect, source), 0, white, StrokeKind::Outside);
    painter.line_segment([map_rect(image_bounds, image_rect, source).right_bottom(), magnifier_rect.left_top()], white);
    painter.image(texture, magnifier_rect, map_rect(image_bounds, FULL_UV_RECT, source), Color32::WHITE);
    painter.with_clip_rect(magnifier_rect).rect_stroke(
        map_rect(source, magnifier_rect, region),
        0,
        stroke,
        StrokeKind::Outside,
    );
    painter.rect_stroke(magnifier_rect, 0, white, StrokeKind::Outside);
    draw_overlay_label(
        painter,
        magnifier_rect.right_bottom() - vec2(SPACING_MEDIUM, SPACING_MEDIUM),
        Align2::RIGHT_BOTTOM,
        "Corrupted pixels, magnified",
    );
}
