//! A lock that prevents queue submission during surface reconfiguration, which would make wgpu panic.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{FairMutex, FairMutexGuard};

/// Held by the worker thread during a submission, and by the UI thread during surface reconfiguration.
#[derive(Clone, Default)]
pub struct SubmitLock(Arc<SubmitLockState>);

#[derive(Default)]
struct SubmitLockState {
    mutex: FairMutex<()>,
    /// Incremented at the start and end of each frame, so it is odd while a frame is being drawn.
    frame_edge_count: AtomicU64,
    lock_wait_ns: AtomicU64,
}

impl SubmitLock {
    /// Runs `callback` with the lock held, blocking the worker's submissions.
    pub fn run_exclusive_section<T>(&self, callback: impl FnOnce() -> T) -> T {
        let _guard = self.0.mutex.lock();
        callback()
    }

    /// Runs `callback`, which draws a frame, with the lock held. Any concurrent timing sample is reported as
    /// overlapping a frame.
    pub fn run_frame<T>(&self, callback: impl FnOnce() -> T) -> T {
        self.run_exclusive_section(|| {
            self.0.frame_edge_count.fetch_add(1, Relaxed);
            let result = callback();
            self.0.frame_edge_count.fetch_add(1, Relaxed);
            result
        })
    }

    /// Returns the number of frame starts plus frame ends so far.
    pub fn get_frame_edge_count(&self) -> u64 {
        self.0.frame_edge_count.load(Relaxed)
    }

    /// Stores the `edge_count` of a window in another process, whose frames also affect this process's timing samples.
    pub fn set_frame_edge_count(&self, edge_count: u64) {
        self.0.frame_edge_count.store(edge_count, Relaxed);
    }

    pub(super) fn lock_for_submit(&self) -> FairMutexGuard<'_, ()> {
        let start = Instant::now();
        let guard = self.0.mutex.lock();
        self.0.lock_wait_ns.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        guard
    }

    /// Returns the current time minus the total time spent blocked in `lock_for_submit`.
    pub(super) fn get_adjusted_time(&self) -> Instant {
        let now = Instant::now();
        now.checked_sub(Duration::from_nanos(self.0.lock_wait_ns.load(Relaxed))).unwrap_or(now)
    }

    /// Runs `sample`. Returns its result, and `true` if no frame was drawn during it.
    pub fn run_sample<T>(&self, sample: impl FnOnce() -> T) -> (T, bool) {
        let initial_edge_count = self.0.frame_edge_count.load(Relaxed);
        let result = sample();
        (result, initial_edge_count.is_multiple_of(2) && initial_edge_count == self.0.frame_edge_count.load(Relaxed))
    }
}
