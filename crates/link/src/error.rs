//! Why a link stopped.

use syclink_plan::Reason;

use crate::delegate::DelegateError;

/// Why a device link stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The inputs are wrong.
    #[error("{0}")]
    Input(String),
    /// The inputs may be right, but only the stock tools can link them.
    #[error("{detail}")]
    Unsupported {
        /// The kind of obstacle.
        reason: Reason,
        /// What was met and where.
        detail: String,
    },
    /// The [`Delegate`](crate::Delegate) failed.
    #[error(transparent)]
    Delegate(DelegateError),
}

impl From<Error> for syclink_plan::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Unsupported { reason, detail } => Self::Unsupported { reason, detail },
            other => Self::message(other),
        }
    }
}
