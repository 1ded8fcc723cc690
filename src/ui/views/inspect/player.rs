//! The Steps tab: plays back and scrubs through the recorded execution of one workgroup.

use egui::{Key, Rect, Sense, Ui, vec2};

use super::{draw_index_slider, lanes};
use crate::base::units;
use crate::inspect::{LastWriter, MemoryView, ORDER_NOTE, Playback, PlaybackCursor, WatchTarget};
use crate::launch::ExecutionModelTerms;
use crate::output::figure::{self, ColorRole, Figure, HitTarget};
use crate::ui::memo::Memo;
use crate::ui::theme::{self, SPACING_MEDIUM, SPACING_SMALL, get_color};
use crate::ui::widgets::{
    self, build_muted_text, build_primary_button, draw_link, draw_note, draw_right_aligned_row,
    draw_stable_height_region,
};

/// Duration of each step during playback.
const STEP_INTERVAL_SECONDS: f64 = 0.45;

#[derive(Default)]
pub struct StepPlayer {
    pub cursor: PlaybackCursor,
    is_playing: bool,
    /// Time at which playback last advanced. `None` until the first step is drawn.
    last_step_time: Option<f64>,
    /// Whether playback reached the end of a dispatch and resumes when the next is recorded.
    should_resume_playback: bool,
    /// The memory index and word index that were last clicked.
    selected_word: Option<(usize, i32)>,
    lane_table: lanes::LaneTable,
    /// The user's setting for the Close-up button. If `None`, `is_close_up` computes a default.
    close_up_override: Option<bool>,
    pub cached_figure: Memo<(PlaybackCursor, bool), Figure>,
}

impl StepPlayer {
    /// Resets the player for a new playback that begins at `start_cursor`.
    pub fn reset_playback(&mut self, start_cursor: PlaybackCursor) {
        *self = Self {
            cursor: start_cursor,
            close_up_override: self.close_up_override,
            is_playing: self.should_resume_playback,
            ..Self::default()
        };
    }

    /// Draws the player for the kernel `source`. Returns a new watch target if the user selected one.
    pub fn draw_player(
        &mut self,
        ui: &mut Ui,
        playback: &Playback,
        source: &str,
        terms: &ExecutionModelTerms,
    ) -> Option<WatchTarget> {
        let mut watch_target = self.draw_selectors(ui, playback, terms);
        if playback.steps.is_empty() {
            ui.label(format!("This {}'s threads do nothing that is recorded.", terms.workgroup));
            return watch_target;
        }
        watch_target = self.advance_playback(ui, playback).or(watch_target);
        ui.horizontal(|ui| self.draw_playback_buttons(ui, playback));
        self.draw_timeline(ui, playback);

        let is_close_up = self.is_close_up(playback);
        let figure = self.cached_figure.get_or_compute_value((self.cursor, is_close_up), || {
            figure::build_step_diagram(playback, self.cursor, is_close_up, terms)
        });
        draw_stable_height_region(ui, "sentence", 18.0, |ui| drop(ui.label(&figure.summary)));
        // Scale the figure to the remaining window height, down to the minimum at which its labels fit.
        let visible_height = ui.clip_rect().height() - (ui.cursor().top() - ui.min_rect().top()) - 64.0;
        let max_height = visible_height.max(6.4 * figure.y_axis.get_span() as f32);
        let mut is_word_clicked = false;
        let hovered = widgets::draw_diagram(ui, figure, vec2(ui.available_width(), max_height));
        draw_stable_height_region(ui, "legend", 18.0, |ui| widgets::draw_legend(ui, figure));
        if let Some((target, response)) = hovered {
            if response.clicked() {
                self.select_target(target);
                is_word_clicked = matches!(target, HitTarget::Word(..));
            }
            response.on_hover_text_at_pointer(self.describe_target(playback, target));
        }
        draw_stable_height_region(ui, "writer", 18.0, |ui| {
            watch_target = self.draw_last_writer(ui, playback, source, terms).or(watch_target)
        });
        if is_word_clicked {
            ui.scroll_to_rect(ui.cursor().with_max_y(ui.cursor().top() + 48.0), None);
        }
        ui.add_space(SPACING_MEDIUM);
        self.lane_table.draw_table(ui, playback, &mut self.cursor);
        for note in playback.coverage_notes.iter().map(String::as_str).chain([ORDER_NOTE]) {
            draw_note(ui, note);
        }
        watch_target
    }

    /// Returns whether close-up mode is active. It is the default for multi-pass kernels over 1D buffers, such as a
    /// scan, whose progress is visible only in the element values.
    fn is_close_up(&self, playback: &Playback) -> bool {
        let is_linear_buffer =
            |memory: &MemoryView| memory.first_access.binding.is_some() && memory.column_count.is_none();
        self.close_up_override
            .unwrap_or(playback.dispatch_count > 2 && playback.memory_views.iter().all(is_linear_buffer))
    }

    fn draw_selectors(&mut self, ui: &mut Ui, playback: &Playback, terms: &ExecutionModelTerms) -> Option<WatchTarget> {
        let [dispatch_label, group_label] =
            [terms.dispatch, terms.workgroup_abbreviation].map(units::capitalize_first_letter);
        let (mut dispatch_index, mut group_index) = (playback.dispatch_index, playback.group_index as usize);
        let group_range = playback.group_range.start as usize..playback.group_range.end as usize;
        ui.columns_const(|[dispatch_column, group_column, thread_column]| {
            let tooltip = format!("This one runs {}.", playback.entry_point);
            dispatch_index = draw_index_slider(
                dispatch_column,
                &dispatch_label,
                &tooltip,
                dispatch_index,
                0..playback.dispatch_count,
                1,
            );
            let tooltip = format!("The {} whose steps are recorded (CUDA: blockIdx).", terms.workgroup);
            group_index = draw_index_slider(group_column, &group_label, &tooltip, group_index, group_range, 0);
            let (tooltip, thread_range) =
                ("The thread whose values are shown beside the code.", 0..playback.get_thread_count() as usize);
            self.cursor.thread =
                draw_index_slider(thread_column, "Thread", tooltip, self.cursor.thread as usize, thread_range, 0)
                    as u32;
        });
        if playback.dispatch_count > 1 {
            let text = format!(
                "{dispatch_label} {} of {} runs {}, with {}",
                playback.dispatch_index + 1,
                playback.dispatch_count,
                playback.entry_point,
                playback.bindings_text
            );
            ui.add(egui::Label::new(build_muted_text(ui, text)).truncate());
        }
        ((dispatch_index, group_index as u32) != (playback.dispatch_index, playback.group_index))
            .then_some(WatchTarget::Workgroup { dispatch_index, group_index: group_index as u32 })
    }

    /// Advances the cursor while playing. Returns the next dispatch's watch target when the current dispatch ends.
    fn advance_playback(&mut self, ui: &Ui, playback: &Playback) -> Option<WatchTarget> {
        if !self.is_playing {
            return None;
        }
        let now = ui.input(|input| input.time);
        let step_time = self.last_step_time.get_or_insert(now);
        if now - *step_time >= STEP_INTERVAL_SECONDS {
            self.cursor.step_index += 1;
            *step_time = now;
        }
        ui.ctx().request_repaint_after_secs((STEP_INTERVAL_SECONDS - (now - *step_time)) as f32);
        if self.cursor.step_index < playback.steps.len() {
            return None;
        }
        (self.cursor.step_index, self.is_playing) = (playback.steps.len() - 1, false);
        self.should_resume_playback = playback.dispatch_index + 1 < playback.dispatch_count;
        self.should_resume_playback.then_some(WatchTarget::Workgroup {
            dispatch_index: playback.dispatch_index + 1,
            group_index: playback.group_index,
        })
    }

    fn draw_playback_buttons(&mut self, ui: &mut Ui, playback: &Playback) {
        let (current_step, last_step) = (self.cursor.step_index, playback.steps.len() - 1);
        ui.spacing_mut().item_spacing.x = SPACING_SMALL;
        ui.spacing_mut().button_padding.x = 7.0;
        if ui
            .add(build_primary_button(ui, if self.is_playing { "Hold" } else { "Play" }).min_size(vec2(56.0, 0.0)))
            .clicked()
        {
            self.is_playing = !self.is_playing;
            self.last_step_time = Some(ui.input(|input| input.time));
            if self.is_playing && current_step == last_step {
                self.cursor.step_index = 0;
            }
            ui.ctx().request_repaint();
        }
        let find_next_step =
            |predicate: &dyn Fn(usize) -> bool| (current_step + 1..=last_step).find(|step| predicate(*step));
        let step_buttons = [
            ("Back", current_step.checked_sub(1)),
            ("Step", find_next_step(&|_| true)),
            ("Next access", find_next_step(&|step| playback.get_site(&playback.steps[step]).get_access().is_some())),
            ("Next barrier", find_next_step(&|step| playback.get_site(&playback.steps[step]).is_barrier())),
        ];
        for (label, step) in step_buttons {
            if ui.add_enabled(step.is_some(), egui::Button::new(label)).clicked() {
                (self.cursor.step_index, self.is_playing) = (step.unwrap_or(current_step), false);
            }
        }
        draw_right_aligned_row(ui, |ui| {
            if playback.memory_views.iter().any(|memory| memory.column_count.is_none()) {
                let is_close_up = self.is_close_up(playback);
                let button = ui.add(egui::Button::new("Close-up").selected(is_close_up));
                if button.on_hover_text("Show only the elements near this thread, with their values.").clicked() {
                    self.close_up_override = Some(!is_close_up);
                }
            }
            ui.label(build_muted_text(ui, format!("{}/{}", current_step + 1, last_step + 1)));
        });
    }

    /// Draws one bar per step, with a height proportional to its fraction of active threads. Barriers are vertical
    /// lines.
    fn draw_timeline(&mut self, ui: &mut Ui, playback: &Playback) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 26.0), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::slider(true, self.cursor.step_index as f64, "Timeline"));
        let (step_count, pitch) = (playback.steps.len(), rect.width() / playback.steps.len() as f32);
        if let Some(pointer) = response.interact_pointer_pos() {
            (self.cursor.step_index, self.is_playing) =
                ((((pointer.x - rect.left()) / pitch) as usize).min(step_count - 1), false);
            response.request_focus();
        }
        if response.has_focus() {
            let filter = egui::EventFilter { horizontal_arrows: true, ..Default::default() };
            ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
            let [back_count, forward_count] =
                [Key::ArrowLeft, Key::ArrowRight].map(|key| ui.input(|input| input.num_presses(key)));
            self.cursor.step_index =
                (self.cursor.step_index + forward_count).saturating_sub(back_count).min(step_count - 1);
        }
        let (painter, theme_colors) = (ui.painter(), theme::get_theme_colors(ui));
        painter.rect_filled(rect, 3, theme_colors.panel_fill);
        let stride = (1.0 / pitch).ceil() as usize;
        for (index, step) in playback.steps.iter().enumerate() {
            let (site, left) = (playback.get_site(step), rect.left() + index as f32 * pitch);
            let height = (rect.height() - 4.0) * step.lanes.len() as f32 / playback.get_thread_count() as f32 + 2.0;
            let tint = match site.get_access() {
                _ if step.lanes.iter().any(|lane| lane.is_out_of_bounds) => ColorRole::Error,
                _ if site.is_barrier() => ColorRole::Text,
                _ if index % stride != 0 => continue,
                Some(_) => ColorRole::Gpu(0),
                None => ColorRole::Faint,
            };
            let (width, height) =
                if site.is_barrier() { (1.5, rect.height()) } else { ((pitch - 1.0).max(1.0), height) };
            painter.rect_filled(
                Rect::from_min_size(egui::pos2(left, rect.bottom() - height), vec2(width, height)),
                0,
                get_color(ui, tint),
            );
        }
        let x = rect.left() + (self.cursor.step_index as f32 + 0.5) * pitch;
        painter.vline(
            x,
            rect.y_range().expand(3.0),
            (if response.has_focus() { 3.0 } else { 2.0 }, get_color(ui, ColorRole::Cpu(0))),
        );
        response.on_hover_text(
            "Each bar is a step, and its height is the fraction of active threads. Blue bars access memory, and lines are barriers.",
        );
    }

    fn select_target(&mut self, target: HitTarget) {
        match target {
            HitTarget::Thread(thread) => self.cursor.thread = thread,
            HitTarget::Word(memory, word) => self.selected_word = Some((memory, word)),
            HitTarget::IncorrectElement(_) => {}
        }
    }

    fn describe_target(&self, playback: &Playback, target: HitTarget) -> String {
        match target {
            HitTarget::Thread(thread) => {
                let step = &playback.steps[self.cursor.step_index];
                format!(
                    "Thread {thread}: {}",
                    step.find_lane(thread)
                        .map_or("inactive".to_owned(), |lane| playback.get_site(step).describe_lane(lane))
                )
            }
            HitTarget::Word(memory, word) => {
                let memory = &playback.memory_views[memory];
                let stored_bits = memory
                    .find_word_index(word.cast_unsigned())
                    .and_then(|index| playback.compute_contents(memory, self.cursor.step_index)[index]);
                let value =
                    stored_bits.map_or("not written yet".to_owned(), |bits| memory.scalar_type.format_word(bits));
                format!(
                    "{} is {value}{}",
                    memory.format_element_name(word),
                    if memory.is_in_bounds(word) { "" } else { ", outside the array" }
                )
            }
            HitTarget::IncorrectElement(_) => String::new(),
        }
    }

    /// Describes the last store to `selected_word` and links to that step.
    fn draw_last_writer(
        &mut self,
        ui: &mut Ui,
        playback: &Playback,
        source: &str,
        terms: &ExecutionModelTerms,
    ) -> Option<WatchTarget> {
        let Some((memory, word)) = self.selected_word else {
            draw_note(ui, "Click an element to see which thread wrote it, or a thread to select it.");
            return None;
        };
        let element_text = self.describe_target(playback, HitTarget::Word(memory, word));
        let draw_message =
            |ui: &mut Ui, text: String| widgets::draw_callout(ui, ColorRole::Gpu(0), format!("{element_text}. {text}"));
        match playback.find_last_writer(&playback.memory_views[memory], word, self.cursor.step_index, source) {
            LastWriter::CurrentWorkgroup(store_cursor, operands) => {
                let line = playback.get_site(&playback.steps[store_cursor.step_index]).line;
                let operand_text =
                    if operands.is_empty() { String::new() } else { format!(", where {}", operands.join(", ")) };
                draw_message(ui, format!("Thread {} wrote it at line {line}{operand_text}.", store_cursor.thread));
                if store_cursor != self.cursor && draw_link(ui, "Go to that step").clicked() {
                    (self.cursor, self.is_playing) = (store_cursor, false);
                }
            }
            LastWriter::EarlierDispatch(event) => {
                let line = playback.sites[usize::from(event.site_index)].line;
                draw_message(
                    ui,
                    format!(
                        "It was last stored in {} {}, by thread {} of {} {}, at line {line}.",
                        terms.dispatch,
                        event.dispatch_index + 1,
                        event.thread,
                        terms.workgroup,
                        event.group_index
                    ),
                );
                return draw_link(ui, "Go to that step").clicked().then_some(WatchTarget::Event(event));
            }
            LastWriter::Unknown => draw_message(
                ui,
                format!(
                    "No thread of this {} has stored to it, nor any in an earlier {}.",
                    terms.workgroup, terms.dispatch
                ),
            ),
        }
        None
    }
}
