//! Tests that sessions are saved and restored without data loss, and that save failures are reported.

use crate::support::*;
use gpulab::output::report::ReportSection;
use gpulab::session::{Autosave, Session, UserKernel};
use gpulab::ui::{Document, StartupOptions};

fn create_session_with_kernel(text: &str) -> Session {
    let mut session = create_session("add", "1000");
    session.add_user_kernel(UserKernel::new("mine", &session.view_state.experiment.settings, text));
    session
}

/// Opens a window that restores the session saved in `directory`.
fn reopen_window(directory: &TestDirectory) -> TestWindow {
    let data_directory = Some(directory.join_path("home"));
    TestWindow::new(StartupOptions {
        data_directory,
        export_directory: Some(directory.join_path("")),
        session: None,
        ..create_startup_options(Session::default())
    })
}

fn save_session(directory: &TestDirectory, session: &Session) {
    Autosave::open_directory(&directory.join_path("home")).0.save_session_blocking(session).unwrap();
}

/// Sends a close request to `window`. Returns true if the app canceled the request.
fn send_close_request(window: &mut TestWindow) -> bool {
    let viewport = window.0.harness.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
    viewport.events.push(egui::ViewportEvent::Close);
    window.0.run_frame();
    let commands = &window.0.harness.output().viewport_output[&egui::ViewportId::ROOT].commands;
    commands.contains(&egui::ViewportCommand::CancelClose)
}

#[test]
fn session_is_restored_after_restart() {
    let directory = TestDirectory::new();
    let mut window = reopen_window(&directory);
    window.enter_text("Size value", "5k");
    window.click_widget("Workgroup");
    window.wait_until_idle();
    for label in ["Pin", "Edit a copy", "Export…", "Add to notebook"] {
        window.click_widget(label);
    }
    let mut saved_session = window.get_app_state().session.clone();
    assert_eq!(
        [
            saved_session.work.pinned_curves.len(),
            saved_session.work.user_kernels.len(),
            saved_session.work.notebook.len()
        ],
        [1; 3]
    );
    assert_eq!(saved_session.view_state.experiment.settings.problem.get_length(), 5000);
    drop(window);

    // Tooltip data (output excerpts and mark tooltips) is not serialized.
    saved_session.work.pinned_curves[0]
        .measurements
        .iter_mut()
        .for_each(|measurement| measurement.validation.excerpt = None);
    saved_session.work.notebook[0].section.figure.marks.iter_mut().for_each(|mark| mark.tooltip = None);
    let mut window = reopen_window(&directory);
    assert_eq!(window.get_app_state().session, saved_session);
    window.wait_for_text("Pin 1: ");
}

#[test]
fn corrupt_or_newer_session_is_reported_and_not_overwritten() {
    let valid_json = include_str!("../../fixtures/session-1.json");
    for (text, expected_text) in [
        (&valid_json[..100], "not a complete"),
        (&valid_json.replace("\"format\": 1", "\"format\": 99"), "newer gpulab"),
    ] {
        let directory = TestDirectory::new();
        directory.write_file("session.json", text);
        let (mut autosave, restored) = Autosave::open_directory(&directory.join_path(""));
        assert!(
            restored.session.is_none() && restored.errors[0].to_string().contains(expected_text),
            "{:?}",
            restored.errors
        );
        autosave.save_session_blocking(&create_session_with_kernel("mine")).unwrap();
        drop(autosave);
        assert_eq!(directory.read_text("session.json"), text);
        assert_eq!(
            Autosave::open_directory(&directory.join_path("")).1.session,
            Some(create_session_with_kernel("mine"))
        );
    }
}

#[test]
fn unknown_variant_resets_only_controls() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.join_path("home")).unwrap();
    directory.write_file(
        "home/session.json",
        include_str!("../../fixtures/session-1.json").replace("per-element", "per-atom"),
    );
    let mut window = reopen_window(&directory);
    window.wait_for_text("some controls were reset");
    assert_eq!(window.get_app_state().session.work.notebook.len(), 1);
    window.click_widget("My per-atom");
    assert_eq!(window.get_kernel_source_mut(), "// Mine\n");
}

#[test]
fn second_window_session_is_merged_at_startup() {
    let directory = TestDirectory::new();
    let mut autosaves = [(); 2].map(|()| Autosave::open_directory(&directory.join_path("home")).0);
    for (autosave, text) in autosaves.iter_mut().zip(["one", "two"]) {
        autosave.save_session_blocking(&create_session_with_kernel(text)).unwrap();
    }
    assert!(directory.join_path("home/session-2.json").exists());
    drop(autosaves);

    let mut window = reopen_window(&directory);
    window.wait_for_text("your other window");
    let first_source = window.get_kernel_source_mut().clone();
    window.click_widget("mine 2");
    assert!(["onetwo", "twoone"].contains(&(first_source + window.get_kernel_source_mut().as_str()).as_str()));
    drop(window);
    assert_eq!(Session::from_path(&directory.join_path("home/session.json")).unwrap().work.user_kernels.len(), 2);
    assert!(!directory.join_path("home/session-2.json").exists());
}

#[test]
fn failed_save_is_reported_blocks_close_and_is_retried() {
    let directory = TestDirectory::new();
    save_session(&directory, &create_session_with_kernel("old"));
    // A directory at each lock file's path makes the save fail even for root, which simulates a read-only directory.
    let lock_paths = ["home/session.lock", "home/session-2.lock"].map(|name| directory.join_path(name));
    std::fs::remove_file(&lock_paths[0]).unwrap();
    lock_paths.iter().for_each(|lock_path| std::fs::create_dir(lock_path).unwrap());

    let mut window = reopen_window(&directory);
    assert_eq!(window.get_kernel_source_mut(), "old");
    *window.get_kernel_source_mut() = "new".to_owned();
    window.wait_for_text("Your work is not being saved");
    assert!(send_close_request(&mut window));
    window.wait_for_text("Your latest work is not saved");
    window.click_widget("Keep working");

    lock_paths.iter().for_each(|lock_path| std::fs::remove_dir(lock_path).unwrap());
    window.wait_for_text("Your work is saved");
    assert!(!window.has_text("not being saved") && !send_close_request(&mut window));
    drop(window);
    assert_eq!(reopen_window(&directory).get_kernel_source_mut(), "new");
}

#[test]
fn session_larger_than_text_file_limit_round_trips() {
    let (directory, mut session) = (TestDirectory::new(), Session::default());
    let note = "x".repeat(gpulab::io::files::MAX_TEXT_BYTES as usize);
    session.work.notebook.push(ReportSection { note, ..ReportSection::default() }.into());
    session.write_file(&directory.join_path("big.json")).unwrap();
    assert!(
        matches!(&Document::load_documents(&[directory.join_path("big.json")]).unwrap()[0], Document::Session(loaded_session) if **loaded_session == session)
    );
}

#[test]
fn shutdown_waits_for_pending_export() {
    let directory = TestDirectory::new();
    save_session(&directory, &create_session("add", "1000"));
    let mut window = reopen_window(&directory);
    window.wait_until_idle();
    window.click_widget("Export…");
    window.click_widget("PNG");
    // Simulate Cmd+Q, which exits without running destructors.
    window.0.harness.state_mut().shut_down().unwrap();
    assert!(image::open(directory.join_path("add-workgroup.png")).is_ok());
}

#[test]
fn external_editor_file_is_watched_after_restart() {
    let directory = TestDirectory::new();
    save_session(&directory, &create_session_with_kernel("// before"));
    let mut window = reopen_window(&directory);
    window.click_widget("Actions for mine");
    window.click_widget("Edit outside");
    drop(window);
    directory.write_file("home/kernels/mine.wgsl", "// after");
    let mut window = reopen_window(&directory);
    window.wait_for_text("// after");
}

#[test]
fn opening_session_runs_no_kernel_reads_no_file_and_backs_up_previous() {
    let directory = TestDirectory::new();
    let mut imported_session = create_session_with_kernel("// theirs");
    imported_session.work.user_kernels[0].linked_path =
        Some(directory.write_file("private.txt", "private").display().to_string());
    imported_session.view_state.experiment.settings = patch_kernel(&create_settings("add", "1000"), "params.a", "0");
    imported_session.write_file(&directory.join_path("theirs.json")).unwrap();
    let current_session = create_session_with_kernel("// mine");

    let documents = Document::load_documents(&[directory.join_path("theirs.json")]).unwrap();
    let mut options = StartupOptions {
        documents,
        data_directory: Some(directory.join_path("home")),
        ..create_startup_options(current_session.clone())
    };
    // Use a nonexistent child executable, so that any attempt to run a kernel fails.
    options.child_config.executable_path = directory.join_path("missing");
    let mut window = TestWindow::new(options);
    window.wait_for_text("“mine” has not run yet");
    window.wait_until_idle();
    assert_eq!(window.get_kernel_source_mut(), "// theirs");
    window.wait_for_text("My per-element");
    assert!(!window.has_text("own process"));
    assert_eq!(Session::from_path(&directory.join_path("home/replaced-session.json")).unwrap(), current_session);
}
