//! Tests keyboard input, undo history and same-frame event handling in the text editors.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::support::*;
use gpulab::output::report::ReportSection;
use gpulab::session::View;

/// Types `text` into the field at `index` among those named `label`, then runs frames until an undo checkpoint exists.
fn type_text(window: &mut TestWindow, label: &str, index: usize, text: &str) {
    window.0.harness.get_all_by_label(label).nth(index).unwrap().focus();
    window.run_frames();
    window.0.harness.get_all_by_label(label).nth(index).unwrap().type_text(text);
    (0..20).for_each(|_| window.run_frames());
}

fn open_kernel_editor() -> TestWindow {
    let mut window = TestWindow::new(create_startup_options(create_session("multiply", "1000")));
    for label in ["Pause", "Edit a copy"] {
        window.click_widget(label);
    }
    window
}

#[test]
fn undo_history_is_separate_per_kernel() {
    let mut window = open_kernel_editor();
    let original_source = window.get_kernel_source_mut().clone();
    type_text(&mut window, "Kernel editor", 0, "first");
    window.click_widget("Four per thread");
    window.click_widget("Edit a copy");
    type_text(&mut window, "Kernel editor", 0, "second");
    window.click_widget("My Thread per element");
    window.0.harness.get_by_label("Kernel editor").focus();
    for _ in 0..3 {
        window.press_key(Modifiers::COMMAND, Key::Z);
    }
    assert_eq!(*window.get_kernel_source_mut(), original_source);
}

#[test]
fn note_undo_history_persists_after_reordering() {
    let mut session = create_session("multiply", "1000");
    session.view_state.active_view = View::Notebook;
    session.work.notebook =
        ["a", "b"].map(|note| ReportSection { note: note.to_owned(), ..ReportSection::default() }.into()).into();
    let mut window = TestWindow::new(create_startup_options(session));
    type_text(&mut window, "Note", 0, "1");
    type_text(&mut window, "Note", 1, "2");
    window.click_widget("Move up");
    window.0.harness.get_all_by_label("Note").next().unwrap().focus();
    window.run_frames();
    window.press_key(Modifiers::COMMAND, Key::Z);
    let notes: Vec<_> =
        window.get_app_state().session.work.notebook.iter().map(|entry| entry.section.note.clone()).collect();
    assert!(notes[0] == "b" && notes[1].contains('a') && notes[1].contains('1'), "{notes:?}");
}

#[test]
fn tab_indents_selection() {
    let mut window = open_kernel_editor();
    *window.get_kernel_source_mut() = "a\nb".to_owned();
    window.0.harness.get_by_label("Kernel editor").focus();
    window.run_frames();
    window.press_key(Modifiers::COMMAND, Key::A);
    window.press_key(Modifiers::NONE, Key::Tab);
    assert_eq!(window.get_kernel_source_mut(), "    a\n    b");
    window.press_key(Modifiers::SHIFT, Key::Tab);
    assert_eq!(window.get_kernel_source_mut(), "a\nb");

    // Send Cmd+A and Tab in the same frame.
    window.press_key(Modifiers::NONE, Key::End);
    for (modifiers, key) in [(Modifiers::COMMAND, Key::A), (Modifiers::NONE, Key::Tab)] {
        let event = egui::Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        window.0.harness.input_mut().events.push(event);
    }
    window.run_frames();
    assert_eq!(window.get_kernel_source_mut(), "    a\n    b");
}

#[test]
fn auto_indent_and_comment_toggle_apply_within_one_frame() {
    let mut window = open_kernel_editor();
    window.get_kernel_source_mut().clear();
    window.0.harness.get_by_label("Kernel editor").focus();
    window.run_frames();
    let key = |key, modifiers| egui::Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
    let [enter_event, comment_event] = [key(Key::Enter, Modifiers::NONE), key(Key::Slash, Modifiers::COMMAND)];
    let text = |text: &str| egui::Event::Text(text.to_owned());
    let events = [text("if a {"), enter_event.clone(), text("b;"), comment_event, enter_event, text("}")];
    window.0.harness.input_mut().events.extend(events);
    (0..3).for_each(|_| window.run_frames());
    assert_eq!(window.get_kernel_source_mut(), "if a {\n    // b;\n}");
}

#[test]
fn text_input_is_preserved_when_focus_is_lost_in_same_frame() {
    let mut window = open_kernel_editor();
    window.get_kernel_source_mut().clear();
    window.0.harness.get_by_label("Kernel editor").focus();
    window.run_frames();
    let pos = egui::pos2(2.0, 2.0);
    let create_click_event = |pressed| egui::Event::PointerButton {
        pos,
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    let events = [
        egui::Event::Text("abc".to_owned()),
        egui::Event::PointerMoved(pos),
        create_click_event(true),
        create_click_event(false),
    ];
    window.0.harness.input_mut().events.extend(events);
    (0..3).for_each(|_| window.run_frames());
    assert_eq!(window.get_kernel_source_mut(), "abc");
}

#[test]
fn single_frame_drag_updates_slider() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "100000")));
    window.run_frames();
    let slider_rect = window.0.harness.get_by_label("Size slider").rect();
    let create_button_event = |pos, pressed| egui::Event::PointerButton {
        pos,
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    let (from, to) = (slider_rect.center(), slider_rect.left_center());
    let move_events = [from, to, slider_rect.right_center()].map(egui::Event::PointerMoved);
    let [move_to_start, move_to_end, move_away] = move_events;
    let events =
        [move_to_start, create_button_event(from, true), move_to_end, create_button_event(to, false), move_away];
    window.0.harness.input_mut().events.extend(events);
    (0..3).for_each(|_| window.run_frames());
    let settings = &window.get_app_state().session.view_state.experiment.settings;
    assert_eq!(settings.problem.size, settings.get_workload().size_range.list_sweep_sizes()[0]);
}

#[test]
fn find_iterates_matches_and_keeps_last_selected() {
    let mut window = open_kernel_editor();
    *window.get_kernel_source_mut() = "größe one\nOne two".to_owned();
    window.press_key(Modifiers::COMMAND, Key::F);
    window.enter_text("Find", "one");
    window.wait_for_text("2 of 2");
    window.press_key(Modifiers::NONE, Key::Escape);
    window.0.harness.get_by_label("Kernel editor").type_text("three");
    window.run_frames();
    assert_eq!(window.get_kernel_source_mut(), "größe one\nthree two");
}

#[test]
fn builtin_shows_tooltip_and_error_does_not_overlap_code() {
    let mut window = open_kernel_editor();
    *window.get_kernel_source_mut() = "workgroupBarrier".to_owned();
    window.wait_for_text("Line 1, column 1");
    let error_rect = window.0.harness.get_by_label_contains("Line 1, column 1").rect();
    let editor_rect = window.0.harness.get_by_label("Kernel editor").rect();
    assert!(error_rect.top() > editor_rect.top() + 500.0);
    window.0.harness.hover_at(editor_rect.left_top() + egui::vec2(60.0, 8.0));
    window.wait_for_text("CUDA: __syncthreads()");
}
