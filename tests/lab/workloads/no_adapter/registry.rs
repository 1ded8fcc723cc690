//! Tests the declarations of every registered workload.

use crate::support::*;
use gpulab::plan::Capabilities;

#[test]
fn every_variant_has_unique_rationale_and_declared_guard() {
    for settings in list_variant_settings() {
        let variant = settings.get_gpu_variant().unwrap();
        assert_eq!(
            settings.get_workload().variants.iter().filter(|other| other.rationale == variant.rationale).count(),
            1
        );
        let launch_plan = build_plan(&settings, &Capabilities::MAXIMUM).unwrap();
        // Specialization removes the constants that no entry point uses.
        let module = &launch_plan.get_shader().module;
        let has_guard = module.constants.iter().any(|(_, constant)| constant.name.as_deref() == Some("GUARD"));
        assert_eq!(variant.no_guard_reason.is_none(), has_guard, "{}", format_variant_name(&settings));
        assert!(
            settings
                .get_workload()
                .variants
                .iter()
                .any(|variant| variant.id == settings.get_workload().default_variant_id)
        );
    }
}

#[test]
fn initial_size_scales_from_default_with_adapter_flops() {
    for workload in gpulab::workloads::list_workloads() {
        let sizes =
            [None, Some(1e10), Some(5e12), Some(5e13), Some(5e15)].map(|flops| workload.choose_initial_size(flops).x);
        assert!(
            sizes.is_sorted() && sizes[1] == workload.size_range.default_size.x && sizes[3] == sizes[4],
            "{}",
            workload.id
        );
        assert!(
            workload.demo_length.is_none_or(|length| sizes[3].abs_diff(length) < length / 20),
            "{}: {sizes:?}",
            workload.id
        );
    }
}
