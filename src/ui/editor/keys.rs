//! Routes editing keys to the `typing` module before egui's text widget receives them.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange};
use egui::{Event, Id, Key, TextEdit, Ui};

use super::typing;

type TextCommand = fn(&mut String, Range<usize>) -> Range<usize>;

/// Returns whether the editor handles `event` itself instead of egui's text widget.
pub fn is_text_command(event: &Event) -> bool {
    find_text_command(event).is_some()
}

fn find_text_command(event: &Event) -> Option<TextCommand> {
    match event {
        Event::Text(text) if text == "}" => Some(typing::insert_closing_brace),
        Event::Key { key, pressed: true, modifiers, .. } => match (key, modifiers.command, modifiers.shift) {
            (Key::Enter, false, _) => Some(typing::insert_newline),
            (Key::Tab, false, false) => Some(typing::indent_selection),
            (Key::Tab, false, true) => Some(typing::outdent_selection),
            (Key::Slash, true, _) => Some(typing::toggle_comment),
            _ => None,
        },
        _ => None,
    }
}

/// Returns the selection of the text widget `id` as a byte range.
pub fn get_selection(ui: &Ui, id: Id, text: &str) -> Option<Range<usize>> {
    let char_range = TextEdit::load_state(ui.ctx(), id)?.cursor.char_range()?.as_sorted_char_range();
    Some(find_byte_offset(text, char_range.start.into())..find_byte_offset(text, char_range.end.into()))
}

/// Returns the byte offset of character `char_index` in `text`, or `text.len()` if it is out of range.
pub fn find_byte_offset(text: &str, char_index: usize) -> usize {
    text.char_indices().nth(char_index).map_or(text.len(), |(offset, _)| offset)
}

/// Creates a cursor at `byte_offset` in `text`, rounded down to a character boundary.
pub fn create_text_cursor(text: &str, byte_offset: usize) -> CCursor {
    CCursor::new(text[..text.floor_char_boundary(byte_offset)].chars().count())
}

/// Sets the selection of the text widget `id`.
pub fn set_selection(ui: &Ui, id: Id, text: &str, byte_range: Range<usize>) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(
        create_text_cursor(text, byte_range.start),
        create_text_cursor(text, byte_range.end),
    )));
    state.store(ui.ctx(), id);
}

/// Applies this frame's editing key to `text` if the editor `id` has focus. Returns the new cursor offset.
pub fn handle_key(ui: &Ui, id: Id, text: &mut String) -> Option<usize> {
    let selection = get_selection(ui, id, text).filter(|_| ui.memory(|memory| memory.has_focus(id)))?;
    let match_command = |(index, event): (usize, &Event)| Some((index, find_text_command(event)?));
    let (index, command) = ui.input(|input| input.events.iter().enumerate().find_map(match_command))?;
    ui.input_mut(|input| input.events.remove(index));
    let selection = command(text, selection);
    set_selection(ui, id, text, selection.clone());
    Some(selection.end)
}
