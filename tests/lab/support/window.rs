//! Simulates user input to the window, and reads the text that it renders.

use std::time::Duration;

use egui_kittest::kittest::{NodeT, Queryable};
use gpulab::jobs::ChildConfig;
use gpulab::session::Session;
use gpulab::ui::{AppState, StartupOptions};

use super::{GPULAB_EXECUTABLE, HeadlessWindow, open_gpu};

pub fn create_startup_options(session: Session) -> StartupOptions {
    StartupOptions {
        session: Some(session),
        child_config: ChildConfig { executable_path: GPULAB_EXECUTABLE.into(), ..ChildConfig::default() },
        ..StartupOptions::default()
    }
}

/// Drives a headless window with simulated user input.
pub struct TestWindow(pub HeadlessWindow);

impl TestWindow {
    pub fn new(options: StartupOptions) -> Self {
        Self(HeadlessWindow::new(open_gpu(), options, [1280.0, 1400.0], 1.0))
    }

    pub fn get_app_state(&mut self) -> &mut AppState {
        &mut self.0.harness.state_mut().app_state
    }

    pub fn wait_until_idle(&mut self) {
        self.0.wait_until_idle(Duration::from_secs(300));
        assert!(self.get_app_state().is_idle());
    }

    pub fn run_frames(&mut self) {
        (0..4).for_each(|_| self.0.run_frame());
    }

    #[track_caller]
    pub fn click_widget(&mut self, label: &str) {
        self.run_frames();
        self.0
            .harness
            .get_all_by_label_contains(label)
            .find(|node| node.accesskit_node().role() != egui::accesskit::Role::Label)
            .expect(label)
            .click_accesskit();
        self.run_frames();
    }

    /// Drags the widget named `label` from its center to `fraction` of its width.
    #[track_caller]
    pub fn drag_widget(&mut self, label: &str, fraction: f32) {
        let rect = self.0.harness.get_by_label(label).rect();
        self.drag_pointer(rect.center(), rect.lerp_inside(egui::vec2(fraction, 0.5)));
    }

    pub fn drag_pointer(&mut self, from: egui::Pos2, to: egui::Pos2) {
        let harness = &mut self.0.harness;
        harness.hover_at(from);
        harness.drag_at(from);
        harness.hover_at(to);
        harness.drop_at(to);
        self.0.run_frame();
    }

    #[track_caller]
    pub fn enter_text(&mut self, label: &str, text: &str) {
        self.0.harness.get_by_label(label).focus();
        self.run_frames();
        self.0.harness.get_by_label(label).type_text(text);
        self.0.harness.key_press(egui::Key::Enter);
        self.run_frames();
    }

    /// Returns a mutable reference to the selected user kernel's source.
    pub fn get_kernel_source_mut(&mut self) -> &mut String {
        &mut self.get_app_state().session.get_selected_kernel_mut().unwrap().source
    }

    pub fn has_text(&self, expected_text: &str) -> bool {
        self.list_painted_texts().iter().any(|text| text.contains(expected_text))
    }

    /// Returns every string painted in the last frame.
    pub fn list_painted_texts(&self) -> Vec<String> {
        let shapes = self.0.harness.output().shapes.iter();
        shapes
            .filter_map(|clipped_shape| {
                if let egui::Shape::Text(text) = &clipped_shape.shape {
                    Some(text.galley.text().to_owned())
                } else {
                    None
                }
            })
            .collect()
    }

    /// Runs frames until `expected_text` is painted. Panics after a timeout of 60 s.
    #[track_caller]
    pub fn wait_for_text(&mut self, expected_text: &str) {
        let start_time = std::time::Instant::now();
        loop {
            self.0.run_frame();
            if self.has_text(expected_text) {
                return;
            }
            assert!(
                start_time.elapsed().as_secs() < 60,
                "timeout after 60 s waiting for “{expected_text}”; painted texts: {:#?}",
                self.list_painted_texts()
            );
            self.0.wait_for_repaint(Duration::from_millis(100));
        }
    }

    /// Adds a user kernel with `name` and source `text` to the current workload, selects it and clicks Run.
    pub fn run_kernel(&mut self, name: &str, text: &str) {
        let session = &mut self.get_app_state().session;
        session.add_user_kernel(gpulab::session::UserKernel::new(name, session.get_active_settings(), text));
        self.click_widget("Run");
    }

    /// Returns whether the plot legend contains `name`, which then appears twice: in the legend and in the variant
    /// list.
    pub fn has_curve(&self, name: &str) -> bool {
        self.list_painted_texts().iter().filter(|text| *text == name).count() == 2
    }

    #[track_caller]
    pub fn assert_has_curve(&mut self, name: &str) {
        self.wait_until_idle();
        assert!(self.has_curve(name), "{:#?}", self.list_painted_texts());
    }

    pub fn press_key(&mut self, modifiers: egui::Modifiers, key: egui::Key) {
        self.0.harness.key_press_modifiers(modifiers, key);
        self.run_frames();
    }

    /// Waits for the link labeled `link_text` and clicks it with pointer events, which links require.
    #[track_caller]
    pub fn click_link(&mut self, link_text: &str) {
        self.wait_for_text(link_text);
        self.0.harness.get_by_label_contains(link_text).click();
        self.run_frames();
    }

    /// Exports `item` as PNG and adds it to the notebook. Returns the new notebook section.
    pub fn export_item(&mut self, item: &str) -> gpulab::output::report::ReportSection {
        self.wait_until_idle();
        for button in ["PNG", "Add to notebook"] {
            self.click_widget("Export…");
            self.0.harness.get_all_by_label(item).last().unwrap().click_accesskit();
            self.click_widget(button);
            self.wait_until_idle();
        }
        self.get_app_state().session.work.notebook.last().unwrap().section.clone()
    }
}
