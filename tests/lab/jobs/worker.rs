//! Tests the worker thread.

use crate::support::*;
use gpulab::base::Error;
use gpulab::jobs::{Job, JobRunner, JobWorker};

#[test]
fn worker_reports_panic_and_runs_next_job() {
    let add_workload = gpulab::workloads::find_workload("add").unwrap();
    let panicking_workload = gpulab::workloads::Workload {
        id: "broken".to_owned(),
        generate_input: |_, _, _| panic!("no input today"),
        cpu_variants: vec![gpulab::workloads::CpuVariant {
            title: String::new(),
            source: String::new(),
            ..add_workload.cpu_variants[0]
        }],
        parameters: add_workload.parameters.clone(),
        kind: gpulab::workloads::WorkloadKind::BuiltIn,
        formula: String::new(),
        description: String::new(),
        variants: Vec::new(),
        comparison: None,
        ..*add_workload
    };
    let settings = create_settings("add", "10").with_variant("cpu-serial");
    let jobs = [settings.clone_and_modify(|settings| settings.problem.workload = panicking_workload.into()), settings]
        .map(|settings| Job::Measure(settings.resolve_defaults(&Default::default())));
    let mut worker = JobWorker::spawn_thread(JobRunner::new(create_benchmarker(), Default::default()), false, |_| {});
    while !jobs.iter().all(|job| worker.cache.is_job_finished(job)) {
        worker.request_jobs(&jobs);
        std::thread::sleep(std::time::Duration::from_millis(10));
        worker.collect_results();
    }
    assert_eq!(worker.cache.get_error(&jobs[0]), Some(&Error::Internal("no input today".to_owned())));
    assert_eq!(worker.cache.get_measurement(&jobs[1]).unwrap().validation.is_correct, Some(true));
}
