//! A stacked bar of the time spent in each phase of a run.

use egui::{Rect, RichText, Sense, Ui, vec2};

use crate::base::units;
use crate::measure::Measurement;
use crate::output::figure::ColorRole;
use crate::ui::theme::{self, SPACING_MEDIUM, SPACING_SMALL, get_color};

/// Draws the phase times of `measurement` as one stacked bar with a legend.
pub fn draw_phase_bar(ui: &mut Ui, measurement: &Measurement) {
    const PHASE_TOOLTIPS: [&str; 4] = [
        "Copying the inputs to the GPU (CUDA: cudaMemcpy, host to device).",
        "Submitting the kernel and waiting for its completion (CUDA: launch and cudaDeviceSynchronize).",
        "The kernel itself.",
        "Copying the result back (CUDA: cudaMemcpy, device to host).",
    ];
    let Some(phase_times) = measurement.timing.phase_times else { return };
    let color_roles = [ColorRole::Gpu(1), ColorRole::Muted, ColorRole::Gpu(0), ColorRole::Gpu(2)];
    let (bar, response) = ui.allocate_exact_size(vec2(ui.available_width(), SPACING_MEDIUM), Sense::hover());
    let [total, first_run, compile] =
        [Some(measurement.timing.total_ms.median), measurement.timing.first_run_ms, measurement.timing.compile_ms]
            .map(|ms| units::format_duration(ms.unwrap_or(0.0)));
    response.on_hover_text(format!(
        "A whole run takes {total}. The very first took {first_run}, after {compile} of compiling."
    ));
    let mut left = bar.left();
    for ((_, ms), tint) in phase_times.list_phases().into_iter().zip(color_roles) {
        let width = 2.0 + (bar.width() - 14.0) * (ms / phase_times.compute_total_ms()) as f32;
        ui.painter().rect_filled(Rect::from_x_y_ranges(left..=left + width, bar.y_range()), 2, get_color(ui, tint));
        left += width + 2.0;
    }
    ui.spacing_mut().interact_size.y = 16.0;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = SPACING_SMALL;
        for (((name, ms), tint), tooltip) in phase_times.list_phases().into_iter().zip(color_roles).zip(PHASE_TOOLTIPS)
        {
            let (swatch, _) = ui.allocate_exact_size(vec2(SPACING_MEDIUM, SPACING_MEDIUM), Sense::hover());
            ui.painter().rect_filled(swatch, 2, get_color(ui, tint));
            ui.label(RichText::new(format!("{name} {}", units::format_duration(ms))).font(theme::get_small_font()))
                .on_hover_text(tooltip);
            ui.add_space(6.0);
        }
    });
}
