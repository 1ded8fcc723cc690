//! Tests the inspector on kernels with injected bugs, and on access patterns of known cost.

use crate::support::*;
use gpulab::base::Extent;
use gpulab::inspect::{self, AccessKind, FindingKind, Inspection, SiteStats};

const TILE_DECLARATION: &str = "var<workgroup> tile: array<u32, 64>;";

fn inspect_custom_kernel(size: &str, declarations: [&str; 2], body: &str) -> Inspection {
    let settings = create_settings("custom", size).with_user_kernel(&build_custom_kernel(declarations, body));
    inspect::inspect_kernel(
        &mut create_benchmarker(),
        &settings.resolve_defaults(&open_gpu().capabilities),
        Default::default(),
    )
    .unwrap()
}

#[track_caller]
fn assert_findings(size: &str, declarations: [&str; 2], body: &str, expected: &[(FindingKind, usize)]) {
    let inspection = inspect_custom_kernel(size, declarations, body);
    let actual: Vec<_> = inspection.findings.iter().map(|finding| (finding.kind, finding.line)).collect();
    assert_eq!(actual, expected, "{:#?}", inspection.findings);
    assert!(inspection.is_complete && inspection.findings.iter().all(|finding| finding.message.contains("thread ")));
}

#[test]
fn builtin_variants_have_no_findings_and_tracing_preserves_output() {
    let mut benchmarker = create_benchmarker();
    for variant_settings in list_variant_settings() {
        // Use a size that spans several tiles, if the trace buffer has the capacity.
        let size = if variant_settings.variant_id == "blocked" {
            Extent::new_1d(70)
        } else {
            inspect::get_default_size(&variant_settings.get_size_range())
        };
        let is_tiled = variant_settings.get_gpu_variant().unwrap().fixed_workgroup_reason.is_some()
            && variant_settings.get_workload().size_range.shape == gpulab::base::sizes::ProblemShape::Vector
            && variant_settings.variant_id != "one-thread";
        let settings = variant_settings.with_size(if is_tiled { Extent::new_1d(9001) } else { size });
        if measure_supported_variant(&mut benchmarker, &settings).is_none() {
            continue;
        }
        let (uninstrumented_output, resolved) = (
            benchmarker.host_arrays.get_output(0).to_vec(),
            settings.resolve_defaults(&benchmarker.get_gpu().capabilities),
        );
        let inspection = inspect::inspect_kernel(&mut benchmarker, &resolved, Default::default()).unwrap();
        assert!(inspection.is_complete && !inspection.sites.is_empty(), "{}", format_variant_name(&settings));
        let playback = &inspection.playback;
        assert!(!playback.steps.is_empty() && !playback.memory_views.is_empty(), "{}", format_variant_name(&settings));
        assert!(
            inspection.coverage_notes.iter().all(|reason| reason.contains("cooperative")),
            "{:?}",
            inspection.coverage_notes
        );
        for (step_index, is_zoomed) in [(playback.start_cursor.step_index, false), (playback.steps.len() - 1, true)] {
            let figure = gpulab::output::figure::build_step_diagram(
                playback,
                inspect::PlaybackCursor { step_index, thread: playback.get_thread_count() - 1 },
                is_zoomed,
                playback.language.get_terms(),
            );
            assert!(
                figure.marks.len() > 2 && figure.marks.iter().all(|mark| mark.is_finite()),
                "{}",
                format_variant_name(&settings)
            );
        }
        if settings.variant_id == "racy" {
            assert_eq!(inspection.findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(), [FindingKind::Race]);
        } else {
            assert_eq!(inspection.findings, [], "{}", format_variant_name(&settings));
            let array = &resolved.compute_layout().unwrap().outputs[0];
            assert_eq!(
                gpulab::measure::ValidationResult::validate_array(
                    array,
                    benchmarker.host_arrays.get_output(0),
                    Some(&uninstrumented_output),
                    0.0,
                    None
                )
                .is_correct,
                Some(true),
                "{}",
                format_variant_name(&settings)
            );
        }
    }
}

#[test]
fn detects_out_of_bounds_accesses() {
    assert_findings(
        "1000",
        ["", ""],
        "let x = input[id.x];\noutput[id.x] = x;",
        &[(FindingKind::OutOfBounds, 9), (FindingKind::OutOfBounds, 10)],
    );
    assert_findings(
        "1000",
        ["", ""],
        "if id.x > params.n { return; }\noutput[id.x] = 1;",
        &[(FindingKind::OutOfBounds, 10)],
    );
    assert_findings(
        "1024",
        ["", ""],
        "let x = input[i32(id.x) - 1];\noutput[id.x] = x;",
        &[(FindingKind::OutOfBounds, 9)],
    );
    // The index of thread 63 is clamped to the element of thread 62, which must not be reported as a race.
    assert_findings("64", [TILE_DECLARATION, ""], "tile[t + 1] = t;", &[(FindingKind::OutOfBounds, 9)]);
    assert_findings(
        "64",
        ["var<workgroup> tile: array<u32, WG>;", ""],
        "tile[t + 1] = t;",
        &[(FindingKind::OutOfBounds, 9)],
    );
    assert_findings(
        "64",
        ["var<workgroup> grid: array<array<u32, 8>, 9>;", ""],
        "grid[t / 8][t % 8 + 1] = t;",
        &[(FindingKind::OutOfBounds, 9)],
    );
}

#[test]
fn detects_data_races() {
    let format_exchange_body = |barrier| format!("tile[t] = input[id.x];\n{barrier}\noutput[id.x] = tile[63 - t];");
    assert_findings("128", [TILE_DECLARATION, ""], &format_exchange_body(""), &[(FindingKind::Race, 9)]);
    assert_findings(
        "128",
        [TILE_DECLARATION, ""],
        &format_exchange_body("storageBarrier();"),
        &[(FindingKind::Race, 9)],
    );
    assert_findings("128", [TILE_DECLARATION, ""], &format_exchange_body("workgroupBarrier();"), &[]);
    assert_findings("128", ["", ""], "output[id.x] = output[(id.x + 1) % params.n];", &[(FindingKind::Race, 9)]);

    // A barrier synchronizes only the threads of one workgroup.
    let adjacent_read = "output[id.x] = 1;\nstorageBarrier();\nlet x = output[(id.x + 1) % params.n];";
    assert_findings("64", ["", ""], adjacent_read, &[]);
    assert_findings("128", ["", ""], adjacent_read, &[(FindingKind::Race, 9)]);
    assert_findings(
        "128",
        ["var<workgroup> count: atomic<u32>;", ""],
        "atomicAdd(&count, 1u);\nworkgroupBarrier();\noutput[id.x] = atomicLoad(&count);",
        &[],
    );
}

#[test]
fn detects_errors_in_helpers_and_through_pointers() {
    assert_findings("1000", ["fn put(i: u32) { output[i] = 1; }", ""], "put(id.x);", &[(FindingKind::OutOfBounds, 6)]);
    assert_findings("1000", ["", ""], "let p = &output[id.x];\n*p = 1;", &[(FindingKind::OutOfBounds, 10)]);
    let helper_source = "fn peek(i: ptr<function, u32>) -> u32 { let p = &tile; return (*p)[*i]; }";
    assert_findings(
        "64",
        [TILE_DECLARATION, helper_source],
        "tile[t] = t;\nvar i = 63 - t;\noutput[id.x] = peek(&i);",
        &[(FindingKind::Race, 9)],
    );
    assert_findings(
        "64",
        ["fn wait() { workgroupBarrier(); }", ""],
        "if t < 32 { wait(); }",
        &[(FindingKind::DivergentBarrier, 6)],
    );
}

#[test]
fn detects_divergent_barriers() {
    assert_findings(
        "128",
        ["", ""],
        "if t < 16 {\nworkgroupBarrier();\n}\noutput[id.x] = t;",
        &[(FindingKind::DivergentBarrier, 10)],
    );
    assert_findings(
        "96",
        ["", ""],
        "if id.x >= params.n { return; }\nworkgroupBarrier();\noutput[id.x] = t;",
        &[(FindingKind::DivergentBarrier, 10)],
    );
    assert_findings("128", ["", ""], "if id.x < 64 { workgroupBarrier(); }\noutput[id.x] = t;", &[]);
}

fn find_load_site<'a>(inspection: &'a Inspection, buffer_name: &str) -> &'a SiteStats {
    inspection
        .sites
        .iter()
        .find(|site| site.buffer_name == buffer_name && site.access_kind == AccessKind::Load)
        .unwrap()
}

#[test]
fn counts_sectors_per_request() {
    for (index, expected_sector_count) in [
        ("id.x", 4.0),
        ("id.x * 2 % params.n", 8.0),
        ("id.x * 32 % params.n", 32.0),
        ("id.x % 64 + 1", 5.0),
        ("7", 1.0),
    ] {
        let inspection = inspect_custom_kernel("2048", ["", ""], &format!("output[id.x] = input[{index}];"));
        assert_eq!(
            (
                find_load_site(&inspection, "input").sectors_per_request,
                find_load_site(&inspection, "input").bank_conflict_ways
            ),
            (Some(expected_sector_count), None),
            "{index}"
        );
    }
    let quarter_active_inspection =
        inspect_custom_kernel("2048", ["", ""], "if t % 4 == 0 { output[id.x] = input[id.x]; }");
    assert_eq!(find_load_site(&quarter_active_inspection, "input").active_lane_fraction, 0.25);
}

#[test]
fn counts_bank_conflict_ways() {
    for (pitch, index, expected_way_count) in [
        (32, "[t % 32][0]", 32),
        (33, "[t % 32][0]", 1),
        (32, "[0][t % 32]", 1),
        (32, "[3][5]", 1),
        (34, "[t % 32][0]", 2),
    ] {
        let tile = format!("var<workgroup> tile: array<array<u32, {pitch}>, 32>;");
        assert_eq!(
            find_load_site(&inspect_custom_kernel("64", [&tile, ""], &format!("output[id.x] = tile{index};")), "tile")
                .bank_conflict_ways,
            Some(expected_way_count),
            "{pitch} {index}"
        );
    }
}

#[test]
fn trace_overflow_is_reported_as_incomplete() {
    let inspection = inspect_custom_kernel(
        "4096",
        ["", ""],
        "var sum = 0u;\nfor (var k = 0u; k < 2000; k++) { sum += input[k]; }\noutput[id.x] = sum;",
    );
    assert!(!inspection.is_complete && inspection.findings.is_empty());
    assert!(inspection.format_summary().contains("overflowed") && !inspection.format_summary().contains("No errors"));
}

#[test]
fn requests_are_grouped_by_control_flow_path() {
    let serialized_inspection = inspect_custom_kernel(
        "64",
        ["", ""],
        "for (var k = 0u; k < 32; k++) { if t % 32 == k { output[id.x] = input[id.x]; } }",
    );
    let site = find_load_site(&serialized_inspection, "input");
    assert_eq!((site.active_lane_fraction, site.sectors_per_request, site.request_count), (1.0 / 32.0, Some(1.0), 64));
    let two_call_body = "if t % 2 == 0 { output[id.x] = fetch(t); } else { output[id.x] = fetch(t); }";
    assert_eq!(
        find_load_site(
            &inspect_custom_kernel("64", ["fn fetch(i: u32) -> u32 { return input[i]; }", ""], two_call_body),
            "input"
        )
        .active_lane_fraction,
        0.5
    );
    // Lanes that exit a loop at different iterations reconverge after it.
    let reconverging_body =
        "var sum = 0u;\nfor (var k = 0u; k < t; k++) { sum += k; }\noutput[id.x] = sum + input[id.x];";
    assert_eq!(
        find_load_site(&inspect_custom_kernel("64", ["", ""], reconverging_body), "input").active_lane_fraction,
        1.0
    );
}

#[test]
fn example_request_matches_site_statistics() {
    // Only warp 100 has a bank conflict.
    let tile = "var<workgroup> tile: array<u32, 1024>;";
    let inspection =
        inspect_custom_kernel("8192", [tile, ""], "output[id.x] = tile[t % 32 * select(1u, 32u, id.x / 32 == 100)];");
    let site = find_load_site(&inspection, "tile");
    let [warp_index, request_index] = site.find_representative_request();
    assert_eq!(inspect::count_bank_conflict_ways(&site.warps[warp_index].requests[request_index], 1), 32);
    let strided_inspection = inspect_custom_kernel("2048", ["", ""], "output[id.x] = input[id.x * 32 % params.n];");
    assert_eq!(find_load_site(&strided_inspection, "input").used_byte_fraction, Some(0.125));
}

#[test]
fn detects_divergent_barriers_with_equal_arrival_counts() {
    let barrier_declarations = ["fn wait() { workgroupBarrier(); }", ""];
    assert_findings(
        "64",
        barrier_declarations,
        "if t < 32 { wait(); } else { wait(); }",
        &[(FindingKind::DivergentBarrier, 6)],
    );
    assert_findings(
        "64",
        barrier_declarations,
        "for (var k = 0u; k < 2; k++) {\nif t % 2 == k { workgroupBarrier(); }\n}",
        &[(FindingKind::DivergentBarrier, 10)],
    );
    assert_findings(
        "64",
        barrier_declarations,
        "for (var k = 0u; k < 2; k++) { if t < k { continue; } output[t] = k; }\nwait(); wait();",
        &[],
    );
}

#[test]
fn detects_only_order_dependent_atomics() {
    let counter_declarations = ["var<workgroup> count: atomic<u32>;", ""];
    let build_unordered_finding = |line| [(FindingKind::UnorderedAtomic, line)];
    assert_findings(
        "64",
        counter_declarations,
        "atomicStore(&count, atomicLoad(&count) + 1);",
        &build_unordered_finding(9),
    );
    assert_findings(
        "64",
        counter_declarations,
        "atomicAdd(&count, 1u);\noutput[id.x] = atomicLoad(&count);",
        &build_unordered_finding(10),
    );
    assert_findings(
        "64",
        counter_declarations,
        "if t == 0 { atomicStore(&count, 0u); }\natomicAdd(&count, 1u);",
        &build_unordered_finding(9),
    );
    assert_findings(
        "64",
        counter_declarations,
        "if atomicLoad(&count) < 5 { atomicAdd(&count, 1u); }",
        &build_unordered_finding(9),
    );
    for benign_body in [
        "atomicAdd(&count, 1u);\noutput[id.x] = atomicLoad(&count); // gpulab: allow(unordered-atomic)",
        "output[id.x] = atomicAdd(&count, 1u);",
        "if t % 2 == 0 { atomicStore(&count, 1u); }",
        "if t > atomicLoad(&count) { atomicMax(&count, t); }",
        "var old = atomicLoad(&count);\nloop { let swap = atomicCompareExchangeWeak(&count, old, old + 2); if swap.exchanged { break; } old = swap.old_value; }",
    ] {
        assert_findings("64", counter_declarations, benign_body, &[]);
    }
}

#[test]
fn detects_out_of_bounds_accesses_to_local_arrays() {
    let expected_findings = [(FindingKind::OutOfBounds, 10)];
    assert_findings(
        "64",
        ["", ""],
        "var own: array<u32, 4>;\nown[t] = 1;\noutput[t] = own[t % 4];",
        &expected_findings,
    );
    assert_findings("64", ["const STEPS = array(1u, 2u);", ""], "\noutput[t] = STEPS[t % 3];", &expected_findings);
    assert_findings("64", ["var<private> own: vec3u;", ""], "\noutput[t] = own[t % 4];", &expected_findings);
    assert_findings("64", ["", ""], "var own: array<u32, 4>;\nown[t % 4] = 1;\noutput[t] = own[t % 4];", &[]);
}

#[test]
fn incorrect_result_is_reported_at_store_line() {
    let directory = TestDirectory::new();
    directory.write_file(
        "k.wgsl",
        patch_variant_source("multiply", "per-element", "input[i] * params.m", "input[i] + params.m"),
    );
    let findings = &directory.run_gpulab("inspect multiply --kernel k.wgsl --json").parse_json_output(1)["findings"];
    assert!(findings[0]["kind"] == "wrong-result" && findings[0]["line"] == 9 && findings[1].is_null(), "{findings}");
}

#[test]
fn partial_trailing_element_is_reported() {
    let directory = TestDirectory::new();
    directory.write_file(
        "k.wgsl",
        build_custom_kernel(["", ""], &format!("{BOUNDS_GUARD} output[id.x] = -input[id.x];"))
            .replace("<u32>", "<vec3f>"),
    );
    directory.write_file("x.npy", encode_npy((0..30).map(|x| x as f32)));
    assert!(
        directory
            .run_gpulab("inspect k.wgsl --input x.npy")
            .assert_exit_code(0)
            .stdout
            .contains("7 whole elements, since a vec3")
    );
}
