//! Taking a lock.

use std::sync::{Mutex, MutexGuard};

pub(crate) fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().expect("nothing panics under the lock")
}
