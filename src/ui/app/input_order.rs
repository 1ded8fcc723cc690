//! Preserves the order of keyboard and pointer events that arrive within one slow frame.

use egui::{Event, Key, Ui};

use crate::ui::editor::is_text_command;

/// Defers to the next frame any events that egui would otherwise apply before an earlier event.
#[derive(Default)]
pub struct InputOrderPlugin {
    deferred_events: Vec<Event>,
}

impl egui::Plugin for InputOrderPlugin {
    fn debug_name(&self) -> &'static str {
        "input order"
    }

    fn input_hook(&mut self, _: &egui::Context, input: &mut egui::RawInput) {
        input.events.splice(0..0, self.deferred_events.drain(..));
        if let Some(index) = find_split_index(&input.events) {
            self.deferred_events = input.events.split_off(index);
        }
    }

    fn on_end_pass(&mut self, ui: &mut Ui) {
        if !self.deferred_events.is_empty() {
            ui.ctx().request_repaint();
        }
    }
}

/// Returns the index of the first event that cannot be processed in the same frame as the events before it.
fn find_split_index(events: &[Event]) -> Option<usize> {
    let find_event_pair = |is_first: fn(&Event) -> bool, is_second: fn(&Event) -> bool| {
        let start = events.iter().position(is_first)? + 1;
        Some(start + events[start..].iter().position(is_second)?)
    };
    let split_indices = [
        // Process a command key in a frame that has no other key input.
        find_event_pair(is_command_key, is_key_input),
        find_event_pair(is_key_input, is_command_key),
        // egui moves the focus before it applies keys.
        find_event_pair(is_key_input, |event| matches!(event, Event::PointerButton { pressed: true, .. })),
        // egui moves the pointer before it applies a press or release.
        find_event_pair(
            |event| matches!(event, Event::PointerButton { .. }),
            |event| matches!(event, Event::PointerMoved(_)),
        ),
    ];
    split_indices.into_iter().flatten().min()
}

fn is_key_input(event: &Event) -> bool {
    matches!(event, Event::Key { pressed: true, .. } | Event::Text(_) | Event::Paste(_) | Event::Cut)
}

/// Returns whether `event` is a key press that can move the focus, run a kernel or modify entire lines.
fn is_command_key(event: &Event) -> bool {
    match event {
        Event::Key { key, modifiers, pressed: true, .. } => {
            modifiers.command || matches!(key, Key::Enter | Key::Tab | Key::Escape)
        }
        _ => is_text_command(event),
    }
}
