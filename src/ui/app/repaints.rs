//! Schedules frames for headless rendering, which has no native event loop.

use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// Receives the deadlines of the app's repaint requests.
pub struct RepaintScheduler(Receiver<Instant>);

impl RepaintScheduler {
    /// Installs a repaint callback on `context`, replacing any existing one.
    pub fn from_context(context: &egui::Context) -> Self {
        let (sender, receiver) = channel();
        context.set_request_repaint_callback(move |request| {
            // A send error means that the window has closed.
            let _ = sender.send(Instant::now() + request.delay.min(Duration::from_secs(60)));
        });
        Self(receiver)
    }

    /// Discards pending repaint requests. Call before running a frame, which fulfills them.
    pub fn clear_requests(&self) {
        while self.0.try_recv().is_ok() {}
    }

    /// Blocks until a requested repaint is due or `timeout` elapses, as the native event loop does.
    pub fn wait_for_repaint(&self, timeout: Duration) {
        let mut deadline = Instant::now() + timeout;
        while let Ok(time) = self.0.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            deadline = deadline.min(time);
        }
    }

    /// Calls `run_frame` until it reports idle for 20 consecutive frames or `timeout` elapses. Returns the elapsed
    /// time.
    pub fn run_frames_until_idle(&self, timeout: Duration, mut run_frame: impl FnMut() -> bool) -> Duration {
        let (start, mut idle_frame_count) = (Instant::now(), 0);
        // One frame's results can trigger jobs in the next, and animations last several frames.
        while idle_frame_count < 20 && start.elapsed() < timeout {
            self.clear_requests();
            if run_frame() {
                idle_frame_count += 1;
            } else {
                idle_frame_count = 0;
                self.wait_for_repaint(Duration::from_millis(200));
            }
        }
        start.elapsed()
    }
}
