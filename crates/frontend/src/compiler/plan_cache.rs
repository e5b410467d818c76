//! Gives a link a head start with the compiler's last answer to the same probe.
//!
//! Nothing can know all that the compiler looks at. So it is asked each time, and the link goes on
//! with the kept answer meanwhile. If the new answer is another, the link starts again before it
//! has shown or written anything.

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::process::Child;
use std::sync::{Mutex, MutexGuard};
use syclink_cache::{Cache, CacheKey, EntryKind};
use syclink_formats::target::TargetId;
use syclink_host::Scratch;
use syclink_plan::{Error, InFile, Invocation, Result};

/// Stands for the link's temporary folder. No argument can hold it.
const SCRATCH: &str = "\0";

/// The answers of the compiler that a link may use.
#[derive(Default)]
pub struct PlanCache<'a> {
    cache: Option<&'a Cache>,
    gives_head_start: bool,
    unconfirmed: Mutex<Vec<Unconfirmed>>,
}

/// A kept answer that is in use, and the compiler that is being asked again.
struct Unconfirmed {
    kept: String,
    compiler: Child,
    /// The file that it prints to.
    listing: String,
}

impl<'a> PlanCache<'a> {
    /// Answers are kept in `cache`. They are only used if `gives_head_start`, and [`Self::confirm`]
    /// must then be called.
    pub fn new(cache: &'a Cache, gives_head_start: bool) -> Self {
        Self {
            cache: cache.is_on().then_some(cache),
            gives_head_start,
            unconfirmed: Mutex::default(),
        }
    }

    /// The key of the probe `job`, with a stub that has code for `ids`.
    pub(crate) fn key(job: &Invocation, ids: &BTreeSet<&TargetId>, scratch: &Scratch) -> CacheKey {
        let words = Vec::from_iter(
            job.arguments
                .iter()
                .map(|word| word.replace(scratch.path(), SCRATCH)),
        );
        let ids = Vec::from_iter(ids.iter().map(|id| id.as_str()));
        CacheKey::new(EntryKind::Plan, &(&job.program, words, ids))
    }

    pub(crate) fn recall(&self, key: CacheKey, scratch: &Scratch) -> Option<String> {
        if !self.gives_head_start {
            return None;
        }
        let kept: String = self.cache?.get(key)?;
        Some(kept.replace(SCRATCH, scratch.path()))
    }

    pub(crate) fn keep(&self, key: CacheKey, listing: &str, scratch: &Scratch) {
        // The compiler escapes these, so the folder's name would not be found in its answer.
        if let Some(cache) = self.cache
            && !scratch.path().contains(['"', '\\', '$'])
        {
            cache.put(key, &listing.replace(scratch.path(), SCRATCH));
        }
    }

    pub(crate) fn confirm_later(&self, kept: String, compiler: Child, listing: String) {
        self.unconfirmed().push(Unconfirmed {
            kept,
            compiler,
            listing,
        });
    }

    fn unconfirmed(&self) -> MutexGuard<'_, Vec<Unconfirmed>> {
        self.unconfirmed
            .lock()
            .expect("nothing panics under the lock")
    }

    /// Waits for the compiler. The error is [`Error::StartAgain`] unless it has repeated each
    /// answer that was used.
    pub fn confirm(&self, scratch: &Scratch) -> Result<()> {
        let _phase = tracing::info_span!("plan").entered();
        let mut is_same = true;
        let probes = std::mem::take(&mut *self.unconfirmed());
        for mut probe in probes {
            let status = probe.compiler.wait().in_file("the compiler")?;
            let listing = std::fs::read(&probe.listing).in_file(&probe.listing)?;
            let listing = String::from_utf8_lossy(&listing);
            is_same &= status.success()
                && numbered(&listing, scratch.path()) == numbered(&probe.kept, scratch.path());
        }
        if is_same {
            Ok(())
        } else {
            Err(Error::StartAgain(Vec::new()))
        }
    }
}

/// An answer with numbers in place of the random names of its temporary files.
fn numbered(listing: &str, folder: &str) -> String {
    let mut numbers = FxHashMap::default();
    let mut parts = listing.split(folder);
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let (name, rest) = part.split_at(part.find(['.', '"', ',', ' ']).unwrap_or(part.len()));
        let next = numbers.len();
        text += &format!("{SCRATCH}{}{rest}", numbers.entry(name).or_insert(next));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_temporary_files_may_differ() {
        let first = numbered(r#""ld" "/t/a-12.o" "-o=/t/b-34.bc" "/t/a-12.o""#, "/t");
        assert_eq!(
            first,
            numbered(r#""ld" "/t/a-56.o" "-o=/t/b-78.bc" "/t/a-56.o""#, "/t")
        );
        assert_ne!(
            first,
            numbered(r#""ld" "/t/a-56.o" "-o=/t/b-78.bc" "/t/b-78.o""#, "/t")
        );
        assert_ne!(
            first,
            numbered(r#""lld" "/t/a-12.o" "-o=/t/b-34.bc" "/t/a-12.o""#, "/t")
        );
    }
}
