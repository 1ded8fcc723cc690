//! Tests trace playback, in the CLI and in the GUI.

use egui_kittest::kittest::Queryable;
use serde_json::json;

use crate::support::*;
use gpulab::base::Extent;
use gpulab::inspect::{self, LastWriter, Playback, WatchTarget};
use gpulab::session::View;
use gpulab::ui::StartupOptions;
use gpulab::workloads::Settings;

fn record_playback(settings: &Settings, watch_target: WatchTarget) -> Playback {
    inspect::inspect_kernel(
        &mut create_benchmarker(),
        &settings.resolve_defaults(&open_gpu().capabilities),
        watch_target,
    )
    .unwrap()
    .playback
}

#[test]
fn thread_trace_lists_values_of_every_type() {
    let directory = TestDirectory::new();
    let body = "let i = id.x;
        let half = vec2(f32(i) / 2.0, -1.0); let negative = -i32(i); let odd = i % 2 == 1;
        var own: array<u32, 6>; own[i % 6] = 7; var pair = vec2(0, 0); pair.y = 3;
        output[i] = input[i] + 1 + atomicAdd(&count[t], 5);";
    directory.write_file("k.wgsl", build_custom_kernel(["var<workgroup> count: array<atomic<u32>, 64>;", ""], body));
    directory.write_file("x.npy", encode_npy((0..128u32).map(|x| 3 * x)));
    let steps = &directory.run_gpulab("inspect k.wgsl --input x.npy --thread 69 --json").parse_json_output(0)["steps"];
    let expected = [
        (9, "i", json!(69)),
        (10, "half", json!([34.5, -1.0])),
        (10, "negative", json!(-69)),
        (10, "odd", json!(true)),
        (11, "own", json!([0, 0, 0, 0])),
        (11, "own[3]", json!(7)),
        (11, "pair", json!([0, 0])),
        (11, "pair.y", json!(3)),
        (12, "input[69]", json!(207)),
        (12, "count[5]", json!(5)),
        (12, "output[69]", json!(208)),
    ];
    assert_eq!(
        *steps,
        json!(expected.map(|(line, name, value)| json!({ "line": line, "name": name, "value": value })))
    );
    assert!(
        directory
            .run_gpulab("inspect k.wgsl --input x.npy --thread 69")
            .assert_exit_code(0)
            .stdout
            .contains("(0, 0, 0, 0, …)")
    );
    directory.run_gpulab("inspect k.wgsl --input x.npy --thread 128").assert_error("has 128 threads");
}

#[test]
fn thread_index_is_row_major_in_2d_grid() {
    let steps = &TestDirectory::new()
        .run_gpulab("inspect transpose --variant naive --size 64 --thread 609 --json")
        .parse_json_output(0)["steps"];
    assert_eq!(steps[0]["value"], json!([33, 9]));
}

#[test]
fn tree_reduction_playback_reports_stores_and_their_sources() {
    let settings = create_settings("min", "100").with_variant("tree").with_workgroup_size(Extent::new_1d(8));
    let playback = record_playback(&settings, WatchTarget::Workgroup { dispatch_index: 0, group_index: 2 });
    let [input_view, tree_view] = [0, 1].map(|index| &playback.memory_views[index]);
    let stores =
        playback.steps.iter().filter(|step| playback.get_effect(step, tree_view) == Some(inspect::AccessEffect::Store));
    assert_eq!(stores.map(|step| step.lanes.len()).collect::<Vec<_>>(), [8, 4, 2, 1]);
    assert_eq!(playback.compute_contents(tree_view, 0), [None; 8]);
    let last_step_index = playback.steps.len() - 1;
    assert_eq!(
        (input_view.visible_words[0], playback.compute_contents(tree_view, last_step_index)[0]),
        (16, *input_view.initial_values.iter().min().unwrap())
    );
    let LastWriter::CurrentWorkgroup(store_event, sources) =
        playback.find_last_writer(tree_view, 1, last_step_index, settings.get_kernel().unwrap().get_text())
    else {
        panic!()
    };
    assert!(
        store_event.thread == 1 && sources[1].starts_with("tree[3] is ") && sources.contains(&"stride = 2".to_owned()),
        "{sources:?}"
    );
}

#[test]
fn stored_value_lists_only_its_source_loads() {
    let text = build_custom_kernel(
        ["var<workgroup> s: array<u32, 2>;", ""],
        "s[0] = 5; s[1] = 7;\nlet a = s[0]; let b = s[1];\ns[0] = b;\ns[1] = a + b; output[0] = s[1];",
    );
    let playback = record_playback(
        &create_settings("custom", "1").with_user_kernel(&text).with_workgroup_size(Extent::new_1d(1)),
        WatchTarget::default(),
    );
    let describe_sources = |word_index| match playback.find_last_writer(
        &playback.memory_views[0],
        word_index,
        playback.steps.len() - 1,
        "",
    ) {
        LastWriter::CurrentWorkgroup(_, sources) => sources.join(", "),
        _ => String::new(),
    };
    assert_eq!([describe_sources(0), describe_sources(1)], ["s[1] is 7", "s[0] is 5, s[1] is 7"]);
}

#[test]
fn playback_continues_into_next_dispatch() {
    let mut session = create_session("scan", "1000");
    session.view_state.active_view = View::Inspect;
    let mut window = TestWindow::new(create_startup_options(session));
    window.wait_for_text("Dispatch 1 of 11");
    window.click_widget("Play");
    window.wait_for_text("gap = 1,");
}

#[test]
fn dispatch_starts_with_memory_of_previous_dispatch() {
    let settings = create_settings("scan", "8").with_variant("hillis-steele");
    let first_playback = record_playback(&settings, WatchTarget::Workgroup { dispatch_index: 0, group_index: 0 });
    let second_playback = record_playback(&settings, WatchTarget::Workgroup { dispatch_index: 1, group_index: 9 });
    assert_eq!(
        second_playback.memory_views[0].initial_values,
        first_playback.compute_contents(&first_playback.memory_views[1], usize::MAX - 1)
    );
    assert!(
        matches!(second_playback.find_last_writer(&second_playback.memory_views[0], 3, 0, ""), LastWriter::EarlierDispatch(event) if event.thread == 3 && event.dispatch_index == 0)
    );
}

#[test]
fn playback_reports_truncation_at_step_limit() {
    let body = "var sum = 0u;\nfor (var k = 0u; k < 5000; k++) { sum += k; }\noutput[id.x] = sum;";
    let playback = record_playback(
        &create_settings("custom", "64").with_user_kernel(&build_custom_kernel(["", ""], body)),
        WatchTarget::default(),
    );
    assert!(playback.coverage_notes[0].contains("first 4,096 steps") && playback.steps.len() == 4096);
}

#[test]
fn gui_plays_seeks_queries_and_exports_trace() {
    let directory = TestDirectory::new();
    let mut session = create_session("multiply", "1000");
    (session.view_state.active_view, session.view_state.experiment.settings.launch_options.is_guard_enabled) =
        (View::Inspect, false);
    let mut window = TestWindow::new(StartupOptions {
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(session)
    });
    window.wait_for_text("a load from input by all 64 threads, 24 of them out of bounds. Thread 40: input[1000] is");
    assert!(
        window.has_text("i = 1000") && window.has_text("1023") && window.has_text("order between warps is a model")
    );
    window.drag_widget("Timeline", 0.0);
    window.wait_for_text("main receives id");
    window.click_widget("Play");
    window.wait_for_text("a store to output");
    window.enter_text("Group value", "2");
    window.enter_text("Thread value", "5");
    window.wait_for_text("The 64 threads of workgroup 2");
    window.click_link("Out of bounds, line 9");
    window.wait_for_text("Thread 40: input[1000]");
    window.click_widget("Next access");
    window.wait_for_text("a store to output");

    let label_position = window.0.harness.output().shapes.iter().find_map(|clipped_shape| match &clipped_shape.shape {
        egui::Shape::Text(text) if text.galley.text().starts_with("output[960] to") => Some(text.pos),
        _ => None,
    });
    let element_position = label_position.unwrap() + egui::vec2(4.0, -10.0);
    window.drag_pointer(element_position, element_position);
    window.wait_for_text("Thread 0 wrote it at line 9, where input[960] is");
    let figure = window.export_item("Step").figure;
    assert!(
        figure.title.contains("workgroup 15")
            && figure.caption.contains("is a model")
            && directory.join_path("multiply-step.png").exists()
    );
}

#[test]
fn mismatched_element_links_to_its_store_step() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    window.run_kernel(
        "mine",
        &patch_variant_source("add", "per-element", "input[i] + params.a", "input[i] + params.a + u32(i > 700)"),
    );
    window.wait_for_text("Every element from 701 on");
    window.wait_until_idle();
    window.0.harness.get_all_by_label_contains("✗ ").nth(1).unwrap().click();
    window.wait_for_text("Thread 62: output[702] =");
    assert!(window.has_text("Wrong result, line 9: output[701]"));
}
