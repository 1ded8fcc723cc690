//! Memoization of values that a view needs in every frame.

/// A single-entry cache whose value is recomputed only when the key changes.
pub struct Memo<K, V>(Option<(K, V)>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn get_or_compute_value(&mut self, key: K, compute: impl FnOnce() -> V) -> &V {
        if self.0.as_ref().is_some_and(|(cached_key, _)| *cached_key != key) {
            self.0 = None;
        }
        &self.0.get_or_insert_with(|| (key, compute())).1
    }

    pub fn get_cached_value(&self) -> Option<&V> {
        self.0.as_ref().map(|(_, value)| value)
    }
}
