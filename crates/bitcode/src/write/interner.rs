//! Numbers for things that are written once, however often they are used.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Numbers its keys from zero, in the order in which they are first seen.
pub struct Interner<K>(FxHashMap<K, u64>);

impl<K: Eq + Hash> Interner<K> {
    pub fn intern(&mut self, key: K) -> u64 {
        let next = self.len();
        *self.0.entry(key).or_insert(next)
    }

    pub fn len(&self) -> u64 {
        self.0.len() as u64
    }

    /// The keys, by number.
    pub fn keys(&self) -> Vec<&K> {
        let mut entries = Vec::from_iter(&self.0);
        entries.sort_unstable_by_key(|&(_, &number)| number);
        entries.into_iter().map(|(key, _)| key).collect()
    }
}

impl<K> Default for Interner<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + Hash> FromIterator<K> for Interner<K> {
    fn from_iter<Keys: IntoIterator<Item = K>>(keys: Keys) -> Self {
        let mut interner = Self::default();
        for key in keys {
            interner.intern(key);
        }
        interner
    }
}
