//! Computes a launch's thread count, excess threads and mapping from threads to output elements.

use serde::{Deserialize, Serialize};

use crate::base::units;

/// The grid of a run's primary dispatch. The z dimension is folded into y.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GridSummary {
    pub workgroup_counts: [u32; 2],
    pub workgroup_size: [u32; 2],
    /// For a launch with one thread per element, the number of threads past the end of the data.
    pub excess_thread_count: u64,
    /// Whether some workgroup extends past the end of the data, so that the kernel needs a bounds guard.
    pub has_partial_workgroup: bool,
    pub thread_mapping: ThreadMapping,
}

/// The mapping from output words to the threads that write them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ThreadMapping {
    /// Several threads write each word, or the mapping is unknown.
    #[default]
    Shared,
    /// Each thread writes consecutive words. The value is the number of words per thread.
    Contiguous(u32),
    /// Word `i` is written by thread `i % thread_count`.
    Cyclic,
    /// Thread (x, y) writes column x of row y. The value is the row length.
    RowMajor(u32),
}

impl GridSummary {
    /// Returns the total number of launched threads.
    pub fn count_threads(&self) -> u64 {
        self.workgroup_counts
            .iter()
            .chain(&self.workgroup_size)
            .fold(1, |product, factor| product.saturating_mul((*factor).into()))
    }

    /// Returns whether the grid has exactly the workgroups required for one thread per element of `extent` (columns,
    /// rows).
    pub fn covers_extent(&self, extent: [u32; 2]) -> bool {
        (0..2).all(|axis| extent[axis].div_ceil(self.workgroup_size[axis].max(1)) == self.workgroup_counts[axis])
    }

    /// Formats the thread count calculation, such as `15,626 groups × 64 = 1,000,064 threads`. `workgroup_noun` is the
    /// language's term for a workgroup.
    pub fn format_thread_count(&self, workgroup_noun: &str) -> String {
        let threads = units::format_quantity(self.count_threads(), "thread");
        match (self.workgroup_counts, self.workgroup_size) {
            ([workgroup_count, 1], [width, 1]) => {
                format!("{} × {width} = {threads}", units::format_quantity(workgroup_count, workgroup_noun))
            }
            ([x, y], [width, height]) => format!("{x}×{y} {workgroup_noun}s of {width}×{height} = {threads}"),
        }
    }

    /// Describes the thread that writes `word_index`, or returns `None` if no single thread does. `workgroup_noun` is
    /// the language's term for a workgroup.
    pub fn describe_writer_thread(&self, word_index: u64, workgroup_noun: &str) -> Option<String> {
        let describe_1d_thread = |thread: u64| {
            let workgroup_index = thread / u64::from(self.workgroup_size[0]);
            (thread < self.count_threads()).then(|| {
                format!(
                    "thread {}, in {workgroup_noun} {}",
                    units::format_count(thread),
                    units::format_count(workgroup_index)
                )
            })
        };
        match self.thread_mapping {
            ThreadMapping::Shared => None,
            ThreadMapping::Contiguous(words_per_thread) => describe_1d_thread(word_index / u64::from(words_per_thread)),
            ThreadMapping::Cyclic => describe_1d_thread(word_index % self.count_threads()),
            ThreadMapping::RowMajor(width) => {
                let [x, y] = [word_index % u64::from(width), word_index / u64::from(width)].map(|index| index as u32);
                Some(format!(
                    "thread ({x}, {y}), in {workgroup_noun} ({}, {})",
                    x / self.workgroup_size[0],
                    y / self.workgroup_size[1]
                ))
            }
        }
    }
}
