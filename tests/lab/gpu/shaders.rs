//! Tests that every shader translates to SPIR-V, MSL and HLSL, and tests backend workarounds.

use naga::back::{hlsl, msl, spv};

use crate::support::*;
use gpulab::gpu::Gpu;
use gpulab::measure::{Benchmarker, TimeBudget};
use gpulab::plan::Capabilities;
use gpulab::wgsl::Shader;
use gpulab::workloads::{self, Settings};

fn assert_backend_translation(shader: &Shader, entry_point: &str, label: &str) {
    let stage = Some((naga::ShaderStage::Compute, entry_point));
    let (module, info) = naga::back::pipeline_constants::process_overrides(
        &shader.module,
        &shader.module_info,
        stage,
        &Default::default(),
    )
    .unwrap();
    let options = spv::Options { lang_version: (1, 6), ..Default::default() };
    assert!(!spv::write_vec(&module, &info, &options, None).expect(label).is_empty());
    // 16 × 16 cooperative matrices exist only on Vulkan; other backends skip the variant.
    if shader.source.contains("coop_mat16x16") {
        return;
    }
    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    assert!(
        msl::write_string(&module, &info, &options, &Default::default())
            .expect(label)
            .1
            .entry_point_names
            .iter()
            .all(Result::is_ok),
        "{label}"
    );
    let (mut text, options, pipeline_options) = (
        String::new(),
        hlsl::Options { shader_model: hlsl::ShaderModel::V6_2, ..Default::default() },
        Default::default(),
    );
    assert!(
        hlsl::Writer::new(&mut text, &options, &pipeline_options)
            .write(&module, &info, None)
            .expect(label)
            .entry_point_names
            .iter()
            .all(Result::is_ok),
        "{label}"
    );
}

/// The baseline adapter enables the FXC workarounds: explicit zeroing of workgroup memory, and constant-index stores.
#[test]
fn fxc_workarounds_preserve_kernel_output() {
    let declarations = [
        "struct Shared { flag: atomic<u32>, one: f32, grid: array<array<vec4u, 33>, 3>, counts: array<atomic<u32>, 100> }",
        "var<workgroup> shared_by_all: Shared; var<workgroup> row: array<u32, 2 * WG>; var<private> own: array<mat3x4f, 2>;",
    ];
    let body = "let s = &shared_by_all;
        let found = row[t + WG] + atomicLoad(&s.flag) + u32(s.one) + s.grid[t % 3][t % 33][t % 4] + atomicLoad(&s.counts[t + 36]);
        workgroupBarrier();
        atomicAdd(&s.flag, 1u); atomicAdd(&s.counts[t + 36], 1u); if t == 0 { s.one = 1.0; }
        s.grid[t % 3][t % 33][i32(t % 4)] = t + 1;
        row[t + WG] = 1; var v = vec3u(); v[t % 3] = 7u; v[(t + 1) % 3] += 2u;
        own[t % 2][t % 3][t % 4] = 5.0; own[t % 2][(t + 1) % 3] = vec4(1.0); own[t % 2][(t + 2) % 3].y = 3.0;
        workgroupBarrier();
        let m = own[t % 2];
        let mixed = s.grid[t % 3][t % 33][t % 4] + dot(v, vec3(100u, 1000, 10000)) + u32(dot(m * vec3(1.0, 2, 4), vec4(1.0, 3, 9, 27)));
        output[id.x] = 1000000 * found + mixed;";
    let settings = create_settings("custom", "640").with_user_kernel(&build_custom_kernel(declarations, body));
    let [default_output, baseline_output] = [open_gpu(), Gpu::open_baseline_adapter(None).unwrap()].map(|gpu| {
        let mut benchmarker = Benchmarker::new(gpu, TimeBudget::TERMINAL.without_sampling());
        benchmarker.measure_settings(&settings).unwrap();
        benchmarker.host_arrays.get_output(0).to_vec()
    });
    assert_eq!(default_output, baseline_output);
    assert!(
        default_output.iter().all(|element| (1..1_000_000).contains(element)),
        "workgroup memory must be zero-initialized"
    );
}

#[test]
fn driver_compile_failure_skips_only_failing_kernel() {
    let mut benchmarker =
        Benchmarker::new(Gpu::open_baseline_adapter(None).unwrap(), TimeBudget::TERMINAL.without_sampling());
    // Set `has_subgroups` on a device created without that feature, so that shader compilation fails.
    benchmarker.engine.gpu.capabilities.has_subgroups = true;
    let error = benchmarker.measure_settings(&create_settings("min", "1000").with_variant("subgroups")).unwrap_err();
    assert!(error.is_skip() && error.to_string().contains("cannot compile"), "{error}");
    assert_eq!(
        benchmarker.measure_settings(&create_settings("min", "1000")).unwrap().validation.is_correct,
        Some(true)
    );
}

mod no_adapter {
    use super::*;

    #[test]
    fn every_variant_and_exercise_translates_to_spirv_msl_and_hlsl() {
        let capabilities = Capabilities {
            max_workgroup_threads: 1024,
            max_workgroup_bytes: 48 << 10,
            has_subgroups: true,
            has_f16: true,
            tensor_subgroup_width: Some(32),
            ..Default::default()
        };
        let exercises = workloads::exercise::library::list_built_in_exercises().iter().flat_map(|exercise| {
            exercise.variants.iter().map(|variant| Settings::new(exercise).with_variant(variant.id))
        });
        let cuda_variants = list_variant_settings().map(|settings| {
            settings.clone_and_modify(|cuda_settings| cuda_settings.language = gpulab::launch::Language::Cuda)
        });
        let cuda_variants =
            cuda_variants.filter(|cuda_settings| cuda_settings.get_gpu_variant().unwrap().cuda_kernel.is_some());
        for settings in list_variant_settings().chain(exercises).chain(cuda_variants) {
            let label = format_variant_name(&settings);
            let launch_plan = build_plan(&settings, &capabilities).expect(&label);
            let rewritten_shader = Shader::validate_module(
                launch_plan.get_shader().source.clone(),
                (*launch_plan.module).clone(),
                launch_plan.get_shader().source_map.clone(),
            )
            .expect(&label);
            for entry_point in &rewritten_shader.module.entry_points {
                assert_backend_translation(&rewritten_shader, &entry_point.name, &label);
            }
        }
    }

    #[test]
    fn engine_shaders_translate_to_all_backends() {
        let engine_sources = [
            include_str!("../../../shaders/runtime/ceilings/arithmetic.wgsl"),
            include_str!("../../../shaders/runtime/memory.wgsl"),
            include_str!("../../../shaders/runtime/completion_counter.wgsl"),
            include_str!("../../../shaders/runtime/out_of_bounds_probe.wgsl"),
            include_str!("../../../shaders/runtime/subgroup_probe.wgsl"),
            include_str!("../../../shaders/runtime/screen.wgsl"),
        ];
        for source in engine_sources {
            let shader = Shader::parse(source).unwrap().specialize_overrides(&Default::default(), None).unwrap();
            shader
                .module
                .entry_points
                .iter()
                .for_each(|entry_point| assert_backend_translation(&shader, &entry_point.name, source));
        }
    }

    #[test]
    fn error_column_counts_characters_not_bytes() {
        let Err(gpulab::base::Error::Shader(diagnostic)) = Shader::parse("// größe\n/* λλλ */ const x = ;") else {
            panic!("expected `Error::Shader` for invalid WGSL")
        };
        assert_eq!((diagnostic.line, diagnostic.column), (2, 21));
    }

    #[test]
    fn accepts_enable_subgroups_directive() {
        let kernel = build_custom_kernel(["", ""], "output[id.x] = subgroupAdd(1u);");
        assert!(Shader::parse(&format!("enable subgroups;\n{kernel}")).is_ok());
    }
}
