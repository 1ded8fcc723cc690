//! Tests the native window under Xvfb, with pointer events from xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;
use gpulab::base::Extent;
use gpulab::session::Session;

struct ChildProcessGuard(Child);

impl Drop for ChildProcessGuard {
    fn drop(&mut self) {
        // Send SIGTERM instead of SIGKILL, so that Xvfb removes its socket.
        if self.0.try_wait().unwrap().is_none() {
            Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status().unwrap();
        }
        self.0.wait().unwrap();
    }
}

/// Starts Xvfb with a screen of `size`, and returns the process and its `DISPLAY` value.
fn start_xvfb(size: &str) -> (ChildProcessGuard, String) {
    let arguments = ["-noreset", "-displayfd", "1", "-screen", "0", size];
    let mut xvfb = ChildProcessGuard(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().unwrap());
    let display_number = BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (xvfb, format!(":{display_number}"))
}

#[test]
#[ignore = "needs Xvfb and xdotool; scripts/test runs it"]
fn window_fits_small_screen_at_scale_2_and_restores_saved_size() {
    let ((_xvfb, display), directory) = (start_xvfb("1440x1000x24"), TestDirectory::new());
    let run_xdotool = |arguments: &str| {
        CommandOutput::from_command(
            directory.create_command("xdotool").env("DISPLAY", &display).args(arguments.split(' ')),
        )
        .assert_exit_code(0)
        .stdout
    };
    let wait_until = |description: &str, condition: &dyn Fn() -> bool| {
        let start_time = Instant::now();
        while !condition() {
            assert!(start_time.elapsed().as_secs() < 60, "timeout after 60 s waiting for: {description}");
            std::thread::sleep(Duration::from_millis(100));
        }
    };
    // The default height of 840 is less than the screen height of 1000, to reserve space for desktop panels.
    for size in ["1440x840", "1300x800"] {
        let _process = ChildProcessGuard(
            directory
                .create_gpulab_command("")
                .env("DISPLAY", &display)
                .env("WINIT_X11_SCALE_FACTOR", "2")
                .spawn()
                .unwrap(),
        );
        let window_id = run_xdotool("search --sync --onlyvisible --name gpulab").trim().to_owned();
        wait_until(size, &|| run_xdotool(&format!("getwindowgeometry {window_id}")).contains(size));
        run_xdotool(&format!("sleep 1 windowsize {window_id} 1300 800"));
        let read_saved_size =
            || Session::from_path(&directory.join_path("home/session.json")).ok()?.view_state.window_size;
        wait_until("the size is saved", &|| read_saved_size() == Some([650.0, 400.0]));
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool; scripts/test runs it"]
fn window_handles_300_resizes_pointer_input_and_close_during_sweep() {
    let (_xvfb, display) = start_xvfb("1600x1000x24");
    let directory = TestDirectory::new();
    let mut process = ChildProcessGuard(directory.create_gpulab_command("").env("DISPLAY", &display).spawn().unwrap());
    let run_xdotool = |arguments: &str| {
        CommandOutput::from_command(
            directory.create_command("xdotool").env("DISPLAY", &display).args(arguments.split(' ')),
        )
        .assert_exit_code(0)
        .stdout
    };
    let window_id = run_xdotool("search --sync --onlyvisible --name gpulab").trim().to_owned();

    for step in 0..300 {
        run_xdotool(&format!("windowsize {window_id} {} {} sleep 0.02", 1100 + step * 37 % 400, 700 + step * 53 % 250));
    }
    run_xdotool(&format!("windowsize {window_id} 1440 900 windowmove {window_id} 0 0 sleep 1"));
    let format_drag = |y: u32, x: u32| {
        format!("mousemove 130 {y} sleep 0.5 mousedown 1 sleep 0.5 mousemove {x} {y} sleep 0.5 mouseup 1 sleep 0.5")
    };
    for action in [format_drag(369, 17), format_drag(417, 188), "mousemove 230 447 sleep 0.5 click 1".to_owned()] {
        run_xdotool(&action);
    }

    let read_saved_settings = || {
        Session::from_path(&directory.join_path("home/session.json"))
            .ok()
            .map(|session| session.view_state.experiment.settings)
    };
    let start_time = Instant::now();
    while read_saved_settings().is_none_or(|settings| settings.launch_options.is_guard_enabled)
        && start_time.elapsed().as_secs() < 60
    {
        std::thread::sleep(Duration::from_millis(100));
    }
    assert!(process.0.try_wait().unwrap().is_none(), "the gpulab process exited unexpectedly");
    assert_eq!(
        read_saved_settings().map(|settings| (
            settings.problem.get_length(),
            settings.launch_options.workgroup_size,
            settings.launch_options.is_guard_enabled
        )),
        Some((1009, Some(Extent::new_1d(256)), false))
    );

    // Ctrl+Q must close the window even during a sweep.
    run_xdotool(&format!("windowfocus {window_id} mousemove 100 270 sleep 0.5 click 1 sleep 1.5 key ctrl+q"));
    let start_time = Instant::now();
    while process.0.try_wait().unwrap().is_none() {
        assert!(start_time.elapsed().as_secs() < 60, "the gpulab process did not exit within 60 s of Ctrl+Q");
        std::thread::sleep(Duration::from_millis(100));
    }
    assert!(process.0.wait().unwrap().success());
}
