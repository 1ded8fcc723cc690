//! Seeded random GUI test. It starts a sequence of random actions from each scenario; an action may navigate to any
//! view.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Key, Modifiers, Pos2, vec2};
use egui_kittest::Node;
use egui_kittest::kittest::{NodeT, Queryable};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::support::*;
use gpulab::base::units;
use gpulab::output::experiment::get_recorded_gpu_name;
use gpulab::session::{Session, View};
use gpulab::ui::{Document, StartupOptions};

/// Number of random actions in one round of a scenario.
const ACTIONS_PER_ROUND: usize = 50;
/// Rounds continue past `MIN_ROUNDS` only while a required control or text is not covered.
const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 60;

/// Label prefixes of controls that open a system dialog or start another process.
const EXCLUDED_LABEL_PREFIXES: [&str; 5] = ["Open…", "Open a", "Browse", "Switch", "From a file"];
const TEXT_INPUTS: [&str; 12] = ["0", "1", "7", "33", "1024", "70k", "9G", "-1", "1e400", "3x3", "é<&", ""];
const CODE_INPUTS: [&str; 8] = ["", " ", "// größe", "/*", "if a {", "}", "\"", "@"];
const EDITOR_KEYS: [(Modifiers, Key); 9] = [
    (Modifiers::NONE, Key::Enter),
    (Modifiers::NONE, Key::Backspace),
    (Modifiers::NONE, Key::Tab),
    (Modifiers::SHIFT, Key::Tab),
    (Modifiers::COMMAND, Key::A),
    (Modifiers::COMMAND, Key::F),
    (Modifiers::COMMAND, Key::Z),
    (Modifiers::COMMAND, Key::Slash),
    (Modifiers::COMMAND, Key::Enter),
];

/// An initial session, and the controls and texts that random actions must cover from it.
struct Scenario {
    initial_session: Session,
    /// Text that must be visible before a round starts.
    ready_text: &'static str,
    /// Labels of the controls that must each be activated. A trailing `*` matches any suffix.
    required_controls: Vec<&'static str>,
    /// Texts that appear only after `required_controls` are activated.
    expected_texts: Vec<&'static str>,
}

#[rustfmt::skip]
fn list_scenarios() -> Vec<Scenario> {
    let create_scenario = |view, workload, ready_text, controls: &[_], expected_texts: &[_]| {
        let mut session = create_session(workload, "1000");
        session.view_state.active_view = view;
        Scenario { initial_session: session, ready_text, required_controls: controls.to_vec(), expected_texts: expected_texts.to_vec() }
    };
    let create_bench_scenario = |controls: &[_], expected_texts: &[_]| create_scenario(View::Bench, "saxpy", "elements match", controls, expected_texts);
    let create_page_scenario = |id: &str, ready_text, controls: &[_], expected_texts: &[_]| {
        let mut scenario = create_scenario(View::Lessons, "saxpy", ready_text, controls, expected_texts);
        scenario.initial_session.view_state.course_page_id = id.to_owned();
        scenario
    };
    let mut recorded_curve_scenario = create_bench_scenario(&["Axes", get_recorded_gpu_name().unwrap()], &["Recorded elsewhere, on"]);
    recorded_curve_scenario.initial_session.view_state.experiment.plot = "size".to_owned().into();
    vec![
        create_bench_scenario(
            &["Size slider", "Size value", "Workgroup slider", "Workgroup value", "Bounds guard"],
            &["with the guard off"],
        ),
        create_bench_scenario(&["CUDA", "As WGSL", "WGSL", "Why", "CPU", "Code"], &["__global__", "Point at a line"]),
        create_bench_scenario(
            &[
                "Edit a copy", "Run", "Curve of*", "Kernel name", "Actions for*", "Copy", "Rename", "Edit outside",
                "Save as…", "Move to*", "Delete", "Restore*",
            ],
            &["The path is on the clipboard"],
        ),
        create_bench_scenario(&["Code", "Edit a copy", "Kernel editor", "Find", "Next match", "Previous match"], &["// größe"]),
        recorded_curve_scenario,
        create_scenario(
            View::Inspect, "min", "Steps",
            &[
                "Steps", "Play", "Hold", "Step", "Back", "Next access", "Timeline", "Close-up", "Group slider",
                "Thread value", "Variable", "Memory", "Warp value", "Request value",
            ],
            &["its cost, in a model"],
        ),
        create_scenario(
            View::Blur, "saxpy", "pixel is within",
            &["After and before", "+ Your kernel", "Sobel edges", "gain value", "Photo", "Divider"],
            &["“Sobel edges”"],
        ),
        create_page_scenario("primer", "Next", &["Next"], &["Show the solution"]),
        create_page_scenario("guard", "PREDICT", &["○*", "Run the experiment", "Your answer", "Add to notebook"], &["elements changed"]),
        create_page_scenario(
            "first-map", "Check",
            &[
                "Check", "Step through it at*", "CUDA", "WGSL", "Show a hint*", "Show the solution",
                "Hide the solution", "Kernel editor", "Start again",
            ],
            &["HINT 1", "__global__"],
        ),
        create_scenario(
            View::Notebook, "saxpy", "Add a text section",
            &[
                "Add a text section", "Title field", "Heading", "Note", "Move up", "Remove…",
                "Delete this entry permanently", "Export the report…", "PDF", "HTML",
            ],
            &[".pdf"],
        ),
    ]
}

fn open_window(directory: &TestDirectory) -> TestWindow {
    TestWindow::new(StartupOptions {
        data_directory: Some(directory.join_path("home")),
        export_directory: Some(directory.join_path("")),
        documents: Document::load_documents(&[directory.join_path("small.png")]).unwrap(),
        ..create_startup_options(Session::default())
    })
}

fn get_label(node: &Node) -> String {
    node.accesskit_node().label().unwrap_or_default().trim().to_owned()
}

fn matches_pattern(label: &str, pattern: &str) -> bool {
    pattern.strip_suffix('*').map_or(label == pattern, |prefix| label.starts_with(prefix))
}

fn is_excluded(label: &str) -> bool {
    EXCLUDED_LABEL_PREFIXES.iter().any(|prefix| label.starts_with(prefix))
}

/// Returns the enabled controls that the test may activate, with their labels.
fn list_controls(window: &TestWindow) -> Vec<(String, Node<'_>)> {
    use Role::{Button, CheckBox, ComboBox, Image, Link, MultilineTextInput, Slider, TextInput};
    let harness = &window.0.harness;
    let roles = [Button, CheckBox, ComboBox, Image, Link, MultilineTextInput, Slider, TextInput];
    let nodes = harness.query_all_by(move |node| roles.contains(&node.role()) && !node.is_disabled());
    let mut controls: Vec<_> = nodes.map(|node| (get_label(&node), node)).collect();
    // In the Export dialog, keep only its buttons, which are last in the accessibility tree. Typing a path could write
    // files outside the test directory.
    if controls.iter().any(|(label, _)| label == "Directory") {
        controls.drain(..controls.iter().rposition(|(label, _)| label == "Close").unwrap());
        controls.retain(|(_, node)| node.accesskit_node().role() == Button);
    }
    controls.retain(|(label, _)| !is_excluded(label));
    controls
}

/// Returns whether `position` is within 10 points of an excluded control, which may overlap the target control.
fn is_over_excluded_control(window: &TestWindow, position: Pos2) -> bool {
    let mut excluded_nodes = window.0.harness.query_all_by(|node| is_excluded(&node.label().unwrap_or_default()));
    excluded_nodes.any(|node| node.rect().expand(10.0).contains(position))
}

struct GuiFuzzer {
    window: TestWindow,
    directory: TestDirectory,
    rng: TestRng,
    /// Activation count for each control of the current scenario.
    activation_counts: HashMap<&'static str, usize>,
    observed_texts: HashSet<&'static str>,
    checked_summary_count: usize,
}

impl GuiFuzzer {
    fn generate_random_index(&mut self, bound: usize) -> usize {
        self.rng.next_u32() as usize % bound
    }

    fn run_scenario(&mut self, scenario: &Scenario) {
        self.activation_counts.clear();
        self.observed_texts.clear();
        for round_count in 1_usize.. {
            self.run_round(scenario);
            let unused_controls =
                scenario.required_controls.iter().filter(|control| !self.activation_counts.contains_key(*control));
            let missing_texts =
                scenario.expected_texts.iter().filter(|expected_text| !self.observed_texts.contains(*expected_text));
            let uncovered_items: Vec<_> = unused_controls.chain(missing_texts).collect();
            if uncovered_items.is_empty() && round_count >= MIN_ROUNDS {
                return;
            }
            assert!(round_count < MAX_ROUNDS, "{uncovered_items:?} not covered after {MAX_ROUNDS} rounds");
            // Reopen the window: view state outside the session may be hiding `uncovered_items`.
            if round_count.is_multiple_of(MIN_ROUNDS) {
                self.window = open_window(&self.directory);
            }
        }
    }

    fn run_round(&mut self, scenario: &Scenario) {
        self.window.0.harness.set_size(vec2(1440.0, 900.0));
        self.window.press_key(Modifiers::NONE, Key::Escape);
        let app_state = self.window.get_app_state();
        (app_state.session, app_state.scheduler.is_paused) = (scenario.initial_session.clone(), false);
        self.window.run_frames();
        let start_time = Instant::now();
        while !self.window.has_text(scenario.ready_text)
            && !self.window.get_app_state().is_idle()
            && start_time.elapsed().as_secs() < 60
        {
            self.window.0.wait_for_repaint(Duration::from_millis(100));
            self.window.0.run_frame();
        }
        for _ in 0..ACTIONS_PER_ROUND {
            match self.generate_random_index(24) {
                0 => {
                    let key = [Key::Escape, Key::ArrowLeft, Key::ArrowRight][self.generate_random_index(3)];
                    self.window.0.harness.key_press(key);
                }
                1 => {
                    let size = vec2(
                        640.0 + self.generate_random_index(1400) as f32,
                        400.0 + self.generate_random_index(900) as f32,
                    );
                    self.window.0.harness.set_size(size);
                }
                2 => {
                    let position =
                        egui::pos2(self.generate_random_index(1500) as f32, self.generate_random_index(1000) as f32);
                    self.window.0.harness.hover_at(position);
                }
                3 => self.window.0.wait_until_idle(Duration::from_millis(100)),
                4..12 => self.activate_random_control(),
                _ => self.activate_lowest_count_control(scenario),
            }
            // The second frame renders the settings that the first frame changed.
            self.window.0.run_frame();
            self.window.0.run_frame();
            self.check_frame(scenario);
        }
    }

    fn activate_random_control(&mut self) {
        let control_count = list_controls(&self.window).len();
        let index = self.generate_random_index(control_count);
        self.activate_control(index);
    }

    /// Activates the visible control in `scenario.required_controls` with the lowest activation count. If none is
    /// visible, restores the `view_state` of `scenario.initial_session`.
    fn activate_lowest_count_control(&mut self, scenario: &Scenario) {
        let labels: Vec<_> = list_controls(&self.window).into_iter().map(|(label, _)| label).collect();
        // Use the last match, because a menu follows the widgets that it overlaps.
        let find_index = |control| labels.iter().rposition(|label| matches_pattern(label, control));
        let visible_controls =
            scenario.required_controls.iter().filter_map(|control| Some((*control, find_index(control)?)));
        let Some((control, index)) = visible_controls.min_by_key(|(control, _)| self.activation_counts.get(control))
        else {
            self.window.0.harness.key_press(Key::Escape);
            self.window.get_app_state().session.view_state = scenario.initial_session.view_state.clone();
            return;
        };
        if self.activate_control(index) {
            *self.activation_counts.entry(control).or_default() += 1;
        }
    }

    /// Clicks, drags or types into the control at `index` in [`list_controls`]. Returns `false` if it is unreachable.
    fn activate_control(&mut self, index: usize) -> bool {
        let fraction = self.generate_random_index(100) as f32 / 100.0;
        let (input_text, code) = (
            TEXT_INPUTS[self.generate_random_index(TEXT_INPUTS.len())],
            CODE_INPUTS[self.generate_random_index(CODE_INPUTS.len())],
        );
        let editor_key = EDITOR_KEYS[self.generate_random_index(EDITOR_KEYS.len())];
        let (label, node) = list_controls(&self.window).swap_remove(index);
        match node.accesskit_node().role() {
            Role::Slider | Role::Image => {
                let rect = node.rect();
                if is_over_excluded_control(&self.window, rect.center()) {
                    return false;
                }
                self.window.drag_pointer(rect.center(), rect.lerp_inside(vec2(fraction, 0.5)));
            }
            Role::TextInput | Role::MultilineTextInput => {
                node.focus();
                self.window.0.run_frame();
                // Without text focus, Enter would activate the focused button.
                if !self.window.0.harness.ctx.text_edit_focused() {
                    return false;
                }
                let is_code = label == "Kernel editor" || label == "Kernel source";
                let (text, (modifiers, key)) =
                    if is_code { (code, editor_key) } else { (input_text, (Modifiers::NONE, Key::Tab)) };
                self.window.0.harness.event(egui::Event::Text(text.to_owned()));
                self.window.0.harness.key_press_modifiers(modifiers, key);
            }
            _ => {
                node.click_accesskit();
                // These buttons start a background job; wait for its result.
                if ["Run the experiment", "Check", "PDF"].contains(&label.as_str()) {
                    self.window.0.wait_until_idle(Duration::from_millis(300));
                }
            }
        }
        true
    }

    fn check_frame(&mut self, scenario: &Scenario) {
        let texts = self.window.list_painted_texts();
        let has_text = |fragment: &str| texts.iter().any(|text| text.contains(fragment));
        assert!(!has_text("No file was chosen"), "a system dialog was opened");
        self.observed_texts.extend(scenario.expected_texts.iter().filter(|expected_text| has_text(expected_text)));

        let view_state = &self.window.get_app_state().session.view_state;
        let summary = texts.iter().find(|text| text.starts_with("All ") && text.contains("elements match"));
        if let (Some(summary), View::Bench) = (summary, view_state.active_view) {
            let settings = &view_state.experiment.settings;
            let element_count =
                settings.resolve_defaults(&Default::default()).compute_layout().unwrap().outputs[0].count_words();
            let expected = format!("All {} ", units::format_count(element_count as u64));
            assert!(summary.starts_with(&expected), "{summary} under {settings:?}");
            self.checked_summary_count += 1;
        }
    }
}

#[test]
fn random_actions_cover_all_scenarios_without_panic_or_stale_result() {
    let directory = TestDirectory::new();
    // Use a small image, because blurring the sample image is slow on a software adapter.
    image::RgbaImage::from_pixel(61, 37, image::Rgba([200, 90, 0, 255]))
        .save(directory.join_path("small.png"))
        .unwrap();
    let window = open_window(&directory);
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut fuzzer = GuiFuzzer {
        window,
        directory,
        rng,
        activation_counts: HashMap::new(),
        observed_texts: HashSet::new(),
        checked_summary_count: 0,
    };
    for scenario in list_scenarios() {
        fuzzer.run_scenario(&scenario);
    }
    assert!(
        fuzzer.checked_summary_count > 20,
        "expected over 20 checked summaries, got {}",
        fuzzer.checked_summary_count
    );
}
