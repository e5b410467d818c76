//! Why bitcode could not be read.

use std::borrow::Cow;
use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Bitcode that is damaged, or of a form that this reader does not know.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    cause: Cow<'static, str>,
    unsupported: bool,
    offset: Option<usize>,
}

impl Error {
    /// Whether the bitcode is well-formed but of an unknown form, so that other tools may be able
    /// to read it.
    pub fn is_unsupported(&self) -> bool {
        self.0.unsupported
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn damaged(cause: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details {
            cause: cause.into(),
            unsupported: false,
            offset: None,
        }))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn unsupported(what: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details {
            cause: what.into(),
            unsupported: true,
            offset: None,
        }))
    }

    /// A code that a later LLVM may have given a meaning.
    #[cold]
    #[inline(never)]
    pub(crate) fn unknown(what: &str, code: impl Into<u64>) -> Self {
        Self::unsupported(format!("unknown {what} {}", code.into()))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn missing(what: &str, id: u64) -> Self {
        Self::damaged(format!("{what} {id} is used but not defined"))
    }

    /// Notes the byte at which reading stopped, unless a more exact place is known.
    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Accounts for bytes that came before those that were read.
    pub(crate) fn shifted(mut self, by: usize) -> Self {
        if let Some(offset) = &mut self.0.offset {
            *offset += by;
        }
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.0.unsupported {
            "unsupported"
        } else {
            "damaged"
        };
        write!(formatter, "{kind} bitcode")?;
        if let Some(offset) = self.0.offset {
            write!(formatter, " at byte {offset}")?;
        }
        write!(formatter, ": {}", self.0.cause)
    }
}

impl std::error::Error for Error {}
