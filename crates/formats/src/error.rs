//! The error of every reader of containers.

use std::fmt::Display;

/// An input file that breaks its format.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

impl Malformed {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(cause.to_string())
    }
}

/// Names the format that was being read when the `object` crate gave up.
pub(crate) fn damaged(format: &'static str) -> impl Fn(object::Error) -> Malformed {
    move |error| Malformed(format!("cut short or damaged {format} ({error})"))
}
