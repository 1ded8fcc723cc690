//! System memory queries, memory budgets and out-of-memory handling.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// The memory of the machine, or of the container if it has a lower cgroup limit.
#[derive(Clone, Copy)]
struct SystemMemory {
    total_bytes: u64,
    free_bytes: u64,
}

impl SystemMemory {
    /// The values assumed if the system does not report its memory.
    const FALLBACK: Self = Self { total_bytes: 8 << 30, free_bytes: 4 << 30 };

    fn query_system() -> Self {
        let refresh_kind =
            sysinfo::RefreshKind::nothing().with_memory(sysinfo::MemoryRefreshKind::nothing().with_ram());
        let Some(system) =
            sysinfo::System::new_with_specifics(refresh_kind).ok().filter(|system| system.total_memory() > 0)
        else {
            return Self::FALLBACK;
        };
        let total_bytes = system.total_memory();
        // On macOS, `available_memory` counts the pages that other programs are using.
        let free_bytes = if cfg!(target_os = "macos") {
            total_bytes.saturating_sub(system.used_memory())
        } else {
            system.available_memory()
        };
        match system.cgroup_limits().filter(|limits| limits.total_memory < total_bytes) {
            Some(limits) => Self {
                total_bytes: limits.total_memory,
                free_bytes: free_bytes.min(limits.total_memory.saturating_sub(limits.rss)),
            },
            None => Self { total_bytes, free_bytes },
        }
    }
}

/// Returns the number of bytes currently available. The query is slow.
pub fn query_free_bytes() -> u64 {
    SystemMemory::query_system().free_bytes
}

/// Returns the memory budget for automatically chosen problem sizes: one eighth of total memory.
pub fn get_budget_bytes() -> u64 {
    static TOTAL_BYTES: LazyLock<u64> = LazyLock::new(|| SystemMemory::query_system().total_bytes);
    *TOTAL_BYTES / 8
}

/// Returns the maximum number of bytes that a cache retains in unused entries.
pub fn get_cache_budget_bytes() -> u64 {
    (get_budget_bytes() / 4).min(1 << 30)
}

/// Wraps the system allocator. On allocation failure it prints a message and exits with status 2 instead of aborting.
pub struct Allocator;

fn exit_if_null(pointer: *mut u8) -> *mut u8 {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    if pointer.is_null() {
        if !IS_REPORTED.swap(true, Ordering::Relaxed) {
            // This branch must not allocate. Errors writing to standard error are ignored.
            let _ =
                std::io::stderr().write_all(b"gpulab: out of memory: choose a smaller size, or close other programs\n");
            std::process::exit(2);
        }
        // Another thread is exiting the process.
        loop {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
    }
    pointer
}

#[expect(unsafe_code)]
// SAFETY: every call is forwarded to `System` unchanged, and either returns its result unchanged or does not return.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc::alloc`.
        exit_if_null(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc::alloc_zeroed`.
        exit_if_null(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller upholds the contract of `GlobalAlloc::realloc`.
        exit_if_null(unsafe { System.realloc(pointer, layout, size) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller upholds the contract of `GlobalAlloc::dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}
