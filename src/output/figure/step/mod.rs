//! Draws one step of a workgroup: its threads above its arrays, with a line from each thread to the element that it
//! accesses.

mod array_grids;
mod color_scale;
mod history;

use super::output::TEXT_LINE_HEIGHT;
use super::palette::ColorRole;
use super::{Figure, HitTarget, LineStyle, MarkShape, Point2, TextAnchor};
use crate::base::units;
use crate::inspect::{
    AccessEffect, BranchKind, MemoryView, ORDER_NOTE, Playback, PlaybackCursor, PlaybackStep, SiteKind, TraceSite,
    WARP_SIZE,
};
use crate::launch::ExecutionModelTerms;
use color_scale::ValueColorScale;

const DIAGRAM_WIDTH: f64 = 72.0;
/// The number of elements in a row when zoomed in.
const ZOOMED_ELEMENT_COUNT: usize = 16;
const LOAD_COLOR: ColorRole = ColorRole::Gpu(2);
const STORE_COLOR: ColorRole = ColorRole::Cpu(0);

/// A row-major grid layout of equally sized elements.
#[derive(Clone, Copy)]
struct ElementLayout {
    top_left: Point2,
    element_size: Point2,
    column_count: usize,
    /// The start and the exclusive end of the visible slots.
    visible_range: [usize; 2],
}

impl ElementLayout {
    fn new_grid(count: usize, column_count: usize, top_left: Point2, square_size: f64) -> Self {
        Self { top_left, element_size: [square_size; 2], column_count, visible_range: [0, count] }
    }

    /// Creates a single-row layout of all `count` elements, or of the zoomed range that contains `focus_slot`.
    fn new_row(count: usize, focus_slot: Option<usize>, top: f64, height: f64) -> Self {
        let visible_range = focus_slot.map_or([0, count], |slot| {
            [0, ZOOMED_ELEMENT_COUNT].map(|end| count.min(slot / ZOOMED_ELEMENT_COUNT * ZOOMED_ELEMENT_COUNT + end))
        });
        let column_count = (visible_range[1] - visible_range[0]).max(1);
        Self {
            top_left: [0.0, top],
            element_size: [DIAGRAM_WIDTH / column_count.max(ZOOMED_ELEMENT_COUNT) as f64, height],
            column_count,
            visible_range,
        }
    }

    fn get_visible_slots(&self) -> std::ops::Range<usize> {
        self.visible_range[0]..self.visible_range[1]
    }

    /// Returns the point at `x_fraction` of the width and `y_fraction` of the height of the element in `slot`.
    fn get_position(&self, slot: usize, [x_fraction, y_fraction]: Point2) -> Point2 {
        let slot = slot - self.visible_range[0];
        let [x, y] = [(slot % self.column_count) as f64 + x_fraction, (slot / self.column_count) as f64 + y_fraction];
        [self.top_left[0] + x * self.element_size[0], -self.top_left[1] - y * self.element_size[1]]
    }

    /// Returns the rectangle of `slot`, inset by a gap if the element is large enough.
    fn build_rectangle(&self, slot: usize) -> MarkShape {
        let [x, y] = self.element_size.map(|dimension| if dimension > 0.6 { 0.06 / dimension } else { 0.0 });
        MarkShape::Rectangle(self.get_position(slot, [x, y]), self.get_position(slot, [1.0 - x, 1.0 - y]))
    }

    fn build_outline(&self, slot: usize) -> MarkShape {
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]];
        MarkShape::Line(corners.map(|corner| self.get_position(slot, corner)).into(), LineStyle::Hairline)
    }

    fn get_bottom_y(&self) -> f64 {
        self.top_left[1] + self.get_visible_slots().len().div_ceil(self.column_count) as f64 * self.element_size[1]
    }

    fn can_fit_text(&self, text: &str) -> bool {
        0.82 * text.chars().count() as f64 + 0.3 <= self.element_size[0]
            && self.element_size[0] >= 1.9
            && self.element_size[1] >= 1.15
    }
}

/// The playback state and display options for one step figure.
struct StepScene<'a> {
    playback: &'a Playback,
    cursor: PlaybackCursor,
    is_zoomed: bool,
    terms: &'a ExecutionModelTerms,
    color_scale: ValueColorScale,
}

impl StepScene<'_> {
    /// Lays out `memory` as one row. When zoomed, the row contains the first element that the cursor's thread accesses.
    fn lay_out_row(&self, memory: &MemoryView, top: f64, height: f64) -> ElementLayout {
        let (count, thread_count) = (memory.visible_words.len(), self.playback.get_thread_count() as usize);
        if self.is_zoomed {
            let mut memory_steps =
                self.playback.steps.iter().filter(|step| self.playback.get_effect(step, memory).is_some());
            let slot =
                memory_steps.find_map(|step| memory.find_word_index(step.find_lane(self.cursor.thread)?.word_index));
            return ElementLayout::new_row(count, Some(slot.unwrap_or(0)), top, height);
        }
        // If the array length is comparable to the thread count, align each element below its thread.
        let layout = ElementLayout::new_row(
            if 4 * count > thread_count { count.max(thread_count) } else { count },
            None,
            top,
            height,
        );
        ElementLayout { visible_range: [0, count], ..layout }
    }

    /// Draws the element in `slot` with the color of `bits`, and its numeric value if the text fits.
    fn draw_value(
        &self,
        figure: &mut Figure,
        layout: &ElementLayout,
        slot: usize,
        memory: &MemoryView,
        bits: u32,
        target: Option<HitTarget>,
    ) {
        figure
            .add_mark(self.color_scale.get_color(memory.scalar_type, bits), layout.build_rectangle(slot))
            .hit_target = target;
        if !layout.can_fit_text("") {
            return;
        }
        let number = memory.scalar_type.decode_word(bits);
        let text = if number.abs() < 1e4 {
            format!("{}", (number * 100.0).round() / 100.0)
        } else {
            units::format_compact_number(number)
        };
        if layout.can_fit_text(&text) {
            let color_role = ColorRole::Rgb(if self.color_scale.compute_level(memory.scalar_type, bits) < 0.5 {
                [20, 26, 36]
            } else {
                [255; 3]
            });
            figure.add_text(color_role, layout.get_position(slot, [0.5; 2]), TextAnchor::Center, text);
        }
    }
}

/// Builds the figure of the workgroup after the step at `cursor`. The figure size is the same at every step. If
/// `is_zoomed`, only the elements and threads near the cursor's thread are shown, so that their values fit.
pub fn build_step_diagram(
    playback: &Playback,
    cursor: PlaybackCursor,
    is_zoomed: bool,
    terms: &ExecutionModelTerms,
) -> Figure {
    let Some(step) = playback.steps.get(cursor.step_index) else { return Figure::default() };
    let site = playback.get_site(step);
    let title = format!(
        "{}, {} {}: step {}, line {}",
        playback.entry_point,
        terms.workgroup,
        playback.group_index,
        cursor.step_index + 1,
        site.line
    );
    let mut figure = Figure::new_diagram(title, summarize_step(playback, step, cursor.thread), [DIAGRAM_WIDTH, 0.0]);
    figure.caption = ORDER_NOTE.to_owned();

    let scene = StepScene { playback, cursor, is_zoomed, terms, color_scale: ValueColorScale::from_playback(playback) };
    let thread_layout = draw_threads(&mut figure, &scene, step);
    let top = thread_layout.get_bottom_y() + 2.2 * TEXT_LINE_HEIGHT;
    let insert_index = figure.marks.len();
    let (layouts, bottom) = array_grids::draw_arrays(&mut figure, &scene, top);
    for (memory, layout) in playback.memory_views.iter().zip(&layouts) {
        draw_accesses(&mut figure, &scene, &thread_layout, memory, layout, insert_index);
    }
    let bottom = history::draw_store_history(&mut figure, &scene, bottom);
    figure.y_axis.range[0] = -bottom;
    figure
}

/// Draws a line from each thread to the element of `memory` that it accesses in the cursor's step. Lines to a 1D array
/// are inserted at the mark index `insert_index`, so that they are drawn behind the arrays.
fn draw_accesses(
    figure: &mut Figure,
    scene: &StepScene,
    thread_layout: &ElementLayout,
    memory: &MemoryView,
    layout: &ElementLayout,
    insert_index: usize,
) {
    let StepScene { playback, cursor, .. } = *scene;
    let step = &playback.steps[cursor.step_index];
    let Some(effect) = playback.get_effect(step, memory) else { return };
    let is_matrix = memory.column_count.is_some();
    // For a matrix, lines are drawn for one warp only, because more would hide the elements.
    let is_drawn = |thread: u32| !is_matrix || thread as usize / WARP_SIZE == cursor.thread as usize / WARP_SIZE;
    let lanes = step.lanes.iter().filter(|lane| thread_layout.get_visible_slots().contains(&(lane.thread as usize)));
    let opacity = (40.0 / lanes.clone().filter(|lane| is_drawn(lane.thread)).count() as f32).clamp(0.2, 0.8);
    let (color_role, label) = if effect == AccessEffect::Load { (LOAD_COLOR, "Load") } else { (STORE_COLOR, "Store") };
    let mut selected_slot = None;
    let mark_count = figure.marks.len();
    for lane in lanes {
        let Some(slot) =
            memory.find_word_index(lane.word_index).filter(|slot| layout.get_visible_slots().contains(slot))
        else {
            continue;
        };
        let color_role = if lane.is_out_of_bounds { ColorRole::Error } else { color_role };
        let end = layout.get_position(slot, [0.5, if is_matrix { 0.5 } else { 0.0 }]);
        let line = vec![thread_layout.get_position(lane.thread as usize, [0.5, 1.0]), end];
        if is_matrix {
            figure.add_mark(color_role, layout.build_rectangle(slot)).opacity = 0.55;
        }
        if lane.thread == cursor.thread {
            selected_slot = Some(slot);
            figure.add_mark(color_role, MarkShape::Line(line, LineStyle::Solid));
        } else if is_drawn(lane.thread) {
            figure.add_mark(color_role, MarkShape::Line(line, LineStyle::Hairline)).opacity = opacity;
        }
    }
    if !is_matrix {
        let line_count = figure.marks.len() - mark_count;
        figure.marks[insert_index..].rotate_right(line_count);
    }
    if let Some(slot) = selected_slot {
        figure.add_mark(ColorRole::Text, layout.build_outline(slot));
    }
    figure.add_legend_entry(label, color_role, Some(LineStyle::Solid), None);
}

/// Draws the threads as a row or a grid that matches the workgroup shape, and returns their layout.
fn draw_threads(figure: &mut Figure, scene: &StepScene, step: &PlaybackStep) -> ElementLayout {
    let (playback, selected_thread) = (scene.playback, scene.cursor.thread as usize);
    let (count, workgroup_width, site) =
        (playback.get_thread_count() as usize, playback.workgroup_size[0] as usize, playback.get_site(step));
    let square_size =
        (0.5 * DIAGRAM_WIDTH / workgroup_width as f64).min(10.0 / count.div_ceil(workgroup_width) as f64).min(2.0);
    let grid = ElementLayout::new_grid(
        count,
        workgroup_width,
        [(DIAGRAM_WIDTH - square_size * workgroup_width as f64) / 2.0, TEXT_LINE_HEIGHT],
        square_size,
    );
    let layout = if count > workgroup_width {
        grid
    } else {
        ElementLayout::new_row(count, scene.is_zoomed.then_some(selected_thread), TEXT_LINE_HEIGHT, 1.8)
    };
    figure.add_text(
        ColorRole::Muted,
        [0.0, -0.5 * TEXT_LINE_HEIGHT],
        TextAnchor::Left,
        format!(
            "The {} of {} {}",
            units::format_quantity(count as u64, "thread"),
            scene.terms.workgroup,
            playback.group_index
        ),
    );
    let is_numbered = layout.can_fit_text(&(layout.visible_range[1] - 1).to_string());
    for thread in layout.get_visible_slots() {
        let (color_role, label) = match step.find_lane(thread as u32) {
            None => (ColorRole::Faint, "Inactive"),
            Some(lane) if lane.is_out_of_bounds => (ColorRole::Error, "Out of bounds"),
            Some(lane) if matches!(site.kind, SiteKind::Branch(_)) && !site.is_condition_true(lane) => {
                (ColorRole::Muted, "Condition false")
            }
            Some(_) => (ColorRole::Gpu(0), "Active"),
        };
        figure.add_mark(color_role, layout.build_rectangle(thread)).hit_target = Some(HitTarget::Thread(thread as u32));
        if is_numbered {
            let color_role = if color_role == ColorRole::Faint { ColorRole::Muted } else { ColorRole::Background };
            figure.add_text(color_role, layout.get_position(thread, [0.5; 2]), TextAnchor::Center, thread.to_string());
        }
        figure.add_legend_entry(label, color_role, None, None);
    }
    figure.add_mark(ColorRole::Text, layout.build_outline(selected_thread));
    layout
}

/// Describes what the workgroup does in `step`, and what `selected_thread` does.
fn summarize_step(playback: &Playback, step: &PlaybackStep, selected_thread: u32) -> String {
    let (site, thread_count) = (playback.get_site(step), playback.get_thread_count() as usize);
    let format_thread_count = |count: usize| match count {
        0 => "no thread".to_owned(),
        _ if count == thread_count && thread_count > 1 => {
            format!("all {} threads", units::format_count(thread_count as u64))
        }
        _ => format!(
            "{} of {}",
            units::format_count(count as u64),
            units::format_quantity(thread_count as u64, "thread")
        ),
    };
    let condition_true_count = step.lanes.iter().filter(|lane| site.is_condition_true(lane)).count();
    let action_text =
        describe_action(site, &format_thread_count(step.lanes.len()), &format_thread_count(condition_true_count));
    let out_of_bounds_text = match step.lanes.iter().filter(|lane| lane.is_out_of_bounds).count() {
        0 => String::new(),
        count => format!(", {} of them out of bounds", units::format_count(count as u64)),
    };
    let thread_text =
        step.find_lane(selected_thread).map_or("takes no part".to_owned(), |lane| site.describe_lane(lane));
    format!("Line {}: {action_text}{out_of_bounds_text}. Thread {selected_thread}: {thread_text}.", site.line)
}

/// Describes the action at `site`. `active_threads` describes the threads that execute it, and `condition_true_threads`
/// the threads whose branch condition is true.
fn describe_action(site: &TraceSite, active_threads: &str, condition_true_threads: &str) -> String {
    match &site.kind {
        SiteKind::Access(access) => {
            let verb = match access.effect {
                AccessEffect::Load => "a load from",
                AccessEffect::Store => "a store to",
                AccessEffect::Update(_) => "an atomic update of",
            };
            format!("{verb} {} by {active_threads}", access.name)
        }
        SiteKind::Barrier { .. } => format!("a barrier, reached by {active_threads}"),
        SiteKind::Assign { name, is_parameter: true, function_name: function } => {
            format!("{function} receives {name}, in {active_threads}")
        }
        SiteKind::Assign { name, .. } => format!("{name} is set, in {active_threads}"),
        SiteKind::LocalIndex { name, .. } => format!("{name} is indexed by {active_threads}"),
        SiteKind::Fault(_) => format!("a fault in {active_threads}"),
        SiteKind::Branch(BranchKind::If) => format!("the condition holds for {condition_true_threads}"),
        SiteKind::Branch(BranchKind::Switch) => format!("a case is chosen by {active_threads}"),
        SiteKind::Branch(BranchKind::LoopCondition) => format!("the loop continues for {condition_true_threads}"),
        SiteKind::Branch(BranchKind::BreakIf) => format!("the loop ends for {condition_true_threads}"),
    }
}
