//! Why something could not be translated.

use std::borrow::Cow;

/// A construct that cannot be translated, worded to follow "uses".
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unsupported(Box<Cow<'static, str>>);

pub(crate) type Result<T, E = Unsupported> = std::result::Result<T, E>;

#[cold]
pub(crate) fn unsupported(what: impl Into<Cow<'static, str>>) -> Unsupported {
    Unsupported(Box::new(what.into()))
}

/// The error for IR that LLVM's verifier would refuse.
#[cold]
pub(crate) fn ill_formed() -> Unsupported {
    unsupported("an instruction or constant whose operands do not fit it")
}
