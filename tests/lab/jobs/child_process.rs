//! Tests the child process that runs user kernels: infinite loops, timeouts, crashes and logging.

use crate::support::*;

/// Creates a directory whose `k.wgsl` loops forever, and returns whether the adapter caps loop iterations. On other
/// adapters the loop is long but finite, to avoid a driver reset.
fn create_infinite_loop_directory() -> (TestDirectory, bool) {
    let has_loop_cap = open_gpu().info.name.contains("llvmpipe");
    let loop_bound = if has_loop_cap { "" } else { "&& k < 100000" };
    (
        create_custom_kernel_directory(&format!(
            "{BOUNDS_GUARD}\nvar x = input[id.x] | 1;\nfor (var k = 0u; x != 0 {loop_bound}; k++) {{ x *= 3; }}\noutput[id.x] = x;"
        )),
        has_loop_cap,
    )
}

#[test]
fn infinite_loop_error_reports_iteration_cap() {
    let (directory, has_loop_cap) = create_infinite_loop_directory();
    let command_output = directory.run_gpulab("run custom --size 64 --kernel k.wgsl");
    if has_loop_cap {
        command_output.assert_error("65,535");
    } else {
        command_output.assert_exit_code(0);
    }
}

#[test]
fn child_process_is_terminated_after_timeout() {
    create_infinite_loop_directory()
        .0
        .run_gpulab("run custom --size 4M --kernel k.wgsl --deadline 0.3")
        .assert_error("timeout");
}

#[cfg(target_os = "linux")]
#[test]
fn killed_child_process_is_reported() {
    let (directory, _) = create_infinite_loop_directory();
    let piped = std::process::Stdio::piped;
    let parent_process = directory
        .create_gpulab_command("run custom --size 4M --kernel k.wgsl")
        .stdout(piped())
        .stderr(piped())
        .spawn()
        .unwrap();
    let children_path = format!("/proc/{0}/task/{0}/children", parent_process.id());
    let child_pid = std::iter::repeat_with(|| std::fs::read_to_string(&children_path).unwrap())
        .find(|child_pids| !child_pids.is_empty())
        .unwrap();
    CommandOutput::from_command(directory.create_command("sh").args(["-c", &format!("kill -KILL {child_pid}")]))
        .assert_exit_code(0);
    CommandOutput::from_output(parent_process.wait_with_output().unwrap()).assert_error("ended without a result");
}

/// The child process is a mock script: it sends `Compiling` heartbeats for longer than the timeout, then reports a
/// lost device.
#[cfg(target_os = "linux")]
#[test]
fn timeout_excludes_compilation_and_child_restarts_after_device_loss() {
    use std::os::unix::fs::PermissionsExt;

    use gpulab::base::Error;
    use gpulab::jobs::{Job, JobRunner};

    let directory = TestDirectory::new();
    let script = format!(
        r#"#!/bin/sh
        [ -e "$0.ran" ] && exec '{GPULAB_EXECUTABLE}' "$@"
        touch "$0.ran"
        for beat in $(seq 120); do echo '{{"Ok":"Compiling"}}'; sleep 0.05; done
        echo '{{"Err":{{"DeviceLost":"the watchdog"}}}}'"#
    );
    let script_path = directory.write_file("child", script);
    std::fs::set_permissions(&script_path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let child_config =
        gpulab::jobs::ChildConfig { executable_path: script_path, timeout: std::time::Duration::from_secs(5) };
    let mut runner = JobRunner::new(create_benchmarker(), child_config);
    let mut measure_kernel = |size, value: u32| {
        let kernel = build_custom_kernel(["", ""], &format!("{BOUNDS_GUARD} output[id.x] = {value};"));
        let resolved_settings = create_settings("custom", size)
            .with_user_kernel(&kernel)
            .resolve_defaults(&runner.benchmarker.get_gpu().capabilities);
        runner.execute_job(&Job::Measure(resolved_settings), &mut |_| {}).map(drop)
    };
    let aborted_result = measure_kernel("10", 1);
    std::assert_matches!(&aborted_result, Err(Error::KernelAborted(reason)) if reason.contains("the watchdog"));
    assert_eq!(
        measure_kernel("20", 1),
        aborted_result,
        "expected the cached error for the same kernel at another size"
    );
    assert_eq!(measure_kernel("10", 2), Ok(()));
}

#[test]
fn wgpu_logs_of_parent_and_child_are_written_to_stderr() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} output[id.x] = 1;"));
    let count_device_requests = |arguments| {
        let command_output = CommandOutput::from_command(
            directory.create_gpulab_command(arguments).env("GPULAB_LOG", "wgpu_core=trace"),
        )
        .assert_exit_code(0);
        command_output.stderr.matches("request_device").count()
    };
    let parent_request_count = count_device_requests("run add --size 9 --variant cpu-serial");
    assert!(
        parent_request_count > 0
            && count_device_requests("run custom --size 9 --kernel k.wgsl") == 2 * parent_request_count
    );
}
