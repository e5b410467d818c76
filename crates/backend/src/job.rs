//! One run of a back end, for all images that are equal.

use crate::back_end::{AotCompiler, NativeCode};
use crate::identity::Identity;
use std::sync::OnceLock;
use syclink_cache::{CacheKey, Digest};

/// An image and the back end that it is for.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct AotImage<'a> {
    pub back_end: &'a AotCompiler,
    pub image: &'a [u8],
    /// The names of the image's entry points.
    pub entries: &'a [String],
}

/// The work for all compilations that are equal.
pub(crate) struct AotJob<'a> {
    pub compilation: AotImage<'a>,
    /// The position of the first of them.
    pub first: usize,
    /// Of the back end, if the result may be kept or be made elsewhere.
    pub identity: Option<Identity>,
    /// Of the image.
    pub digest: Digest,
    pub key: CacheKey,
    pub result: OnceLock<NativeCode>,
}

/// Receives the result of each job that has been run.
pub(crate) type OnFinish<'f, 'a> = dyn Fn(&AotJob<'a>, NativeCode) + Sync + 'f;

pub(crate) fn unfinished<'j, 'a>(
    jobs: impl IntoIterator<Item = &'j AotJob<'a>>,
) -> Vec<&'j AotJob<'a>> {
    jobs.into_iter()
        .filter(|job| job.result.get().is_none())
        .collect()
}
