//! Merges per-thread step sequences into one timeline. This is a lockstep model: all threads that reach a site by the
//! same path execute that step together, and divergent branches run one after another.

use std::hash::Hash;

use naga::FastHashMap;

/// Merges the keys of `thread_sequences` into steps. Returns each step's lanes as (thread, index in its sequence).
/// Stops at the end of the first sequence for which `is_truncated` returns true.
pub(super) fn merge_sequences<K: Copy + Eq + Hash + Ord>(
    thread_sequences: &[Vec<K>],
    is_truncated: impl Fn(usize) -> bool,
) -> Vec<Vec<(usize, usize)>> {
    if let [sequence] = thread_sequences {
        return (0..sequence.len()).map(|index| vec![(0, index)]).collect();
    }
    let mut expected_counts = FastHashMap::<K, usize>::default();
    for key in thread_sequences.iter().flatten() {
        *expected_counts.entry(*key).or_default() += 1;
    }
    let (mut steps, mut pending_lanes, mut ready_keys) = (Vec::new(), FastHashMap::<K, Vec<_>>::default(), Vec::new());
    let mut next_positions: Vec<_> = (0..thread_sequences.len()).map(|thread| (thread, 0)).collect();
    loop {
        let ready_count = ready_keys.len();
        for (thread, index) in next_positions {
            match thread_sequences[thread].get(index) {
                None if is_truncated(thread) => return steps,
                None => {}
                Some(key) => {
                    let lanes = pending_lanes.entry(*key).or_default();
                    lanes.push((thread, index));
                    if expected_counts.get(key) == Some(&lanes.len()) {
                        ready_keys.push(*key);
                    }
                }
            }
        }
        ready_keys[ready_count..].sort_unstable_by(|a, b| b.cmp(a));
        // After a path hash collision, `ready_keys` may be empty. Any key of `pending_lanes` then preserves per-thread
        // order.
        let Some(key) = ready_keys.pop().or_else(|| pending_lanes.keys().min().copied()) else { return steps };
        let mut lanes = pending_lanes.remove(&key).unwrap_or_default();
        lanes.sort_unstable();
        expected_counts.entry(key).and_modify(|count| *count -= lanes.len());
        next_positions = lanes.iter().map(|(thread, index)| (*thread, index + 1)).collect();
        steps.push(lanes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_timeline(thread_sequences: &[&str], truncated_thread: usize) -> String {
        let thread_sequences: Vec<Vec<char>> = thread_sequences.iter().map(|keys| keys.chars().collect()).collect();
        let format_step =
            |lanes: Vec<(usize, usize)>| format!("{}{}", thread_sequences[lanes[0].0][lanes[0].1], lanes.len());
        merge_sequences(&thread_sequences, |thread| thread == truncated_thread)
            .into_iter()
            .map(format_step)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn serializes_divergent_branches_and_reconverges() {
        assert_eq!(format_timeline(&["adez", "abxz", "a", "adez"], 9), "a4 b1 x1 d2 e2 z3");
        assert_eq!(format_timeline(&["ab", "abc"], 0), "a2 b2");
    }

    #[test]
    fn preserves_all_steps_with_conflicting_key_orders() {
        assert_eq!(format_timeline(&["ab", "ba"], 9), "a1 b2 a1");
    }
}
