//! A bounded, thread-safe cache for values that are expensive to compute.

use std::convert::Infallible;
use std::hash::{Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

/// Holds up to `CACHE_CAPACITY` values, and evicts the least recently used.
pub struct Cache<K, V, const CAPACITY: usize = 64>(Mutex<LruCache<K, V>>);

impl<K: Eq + Hash, V, const CAPACITY: usize> Default for Cache<K, V, CAPACITY> {
    fn default() -> Self {
        // An unbounded cache allocates no table until it is used.
        let mut entries = LruCache::unbounded();
        entries.resize(const { NonZeroUsize::new(CAPACITY).unwrap() });
        Self(Mutex::new(entries))
    }
}

impl<K: Eq + Hash, V: Clone, const CAPACITY: usize> Cache<K, V, CAPACITY> {
    /// Returns the value for `key`, calling `create_value` on a miss. An error is not cached.
    ///
    /// The lock is not held during `create_value`. If two threads create a value for one key, both receive the value
    /// that was inserted first.
    pub fn try_get_or_insert<E>(&self, key: K, create_value: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        if let Some(value) = self.0.lock().get(&key) {
            return Ok(value.clone());
        }
        let value = create_value()?;
        Ok(self.0.lock().get_or_insert(key, || value).clone())
    }

    /// Returns the value for `key`, calling `create_value` on a miss.
    pub fn get_or_insert(&self, key: K, create_value: impl FnOnce() -> V) -> V {
        let Ok(value) = self.try_get_or_insert(key, || Ok::<_, Infallible>(create_value()));
        value
    }
}

/// A cache key that compares by address. It holds an `Arc`, so the address cannot be reused while the key exists.
pub struct AddressKey<T>(pub Arc<T>);

impl<T> PartialEq for AddressKey<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for AddressKey<T> {}

impl<T> Hash for AddressKey<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_lru_value() {
        let cache = Cache::<char, u32, 2>::default();
        for key in ['a', 'b', 'a', 'c'] {
            cache.get_or_insert(key, || 1);
        }
        assert_eq!(cache.get_or_insert('a', || 2), 1);
        assert_eq!(cache.get_or_insert('b', || 2), 2);
    }

    #[test]
    fn does_not_cache_errors() {
        let cache = Cache::<char, u32>::default();
        assert_eq!(cache.try_get_or_insert('a', || Err("failed")), Err("failed"));
        assert_eq!(cache.get_or_insert('a', || 1), 1);
    }
}
