//! What a link reports about a program that the stock link would let through.

use std::fmt;

/// The kinds of fault that give a wrong value or a missing kernel. Each is an error unless the user
/// allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// One kernel name has different code.
    Clash,
    /// A device function or variable has no definition.
    Undefined,
    /// A variable with `device_image_scope` is in several images.
    ImageScope,
    /// A kernel has code only for targets that are not linked.
    Target,
    /// An image from an earlier device link is not of the code that is linked now.
    Stale,
}

impl Fault {
    /// Every kind.
    pub const ALL: [Self; 5] = [
        Self::Clash,
        Self::Undefined,
        Self::ImageScope,
        Self::Target,
        Self::Stale,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clash => "clash",
            Self::Undefined => "undefined",
            Self::ImageScope => "image-scope",
            Self::Target => "target",
            Self::Stale => "stale",
        }
    }
}

/// Something that would show only when the program runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// One line that says what is wrong.
    pub title: String,
    /// Each has a label, such as `hint`.
    pub notes: Vec<(&'static str, String)>,
    /// The kind of fault and the symbol that has it. `None` for what may be intended.
    pub fault: Option<(Fault, String)>,
}

impl Diagnostic {
    /// One without notes, of something that may be intended.
    pub fn new(title: String) -> Self {
        Self {
            title,
            ..Self::default()
        }
    }

    /// One without notes, of a fault.
    pub fn of_fault(fault: Fault, symbol: &str, title: String) -> Self {
        Self {
            fault: Some((fault, symbol.into())),
            ..Self::new(title)
        }
    }

    /// Adds a note.
    pub fn note(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.notes.push((label, text.into()));
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)?;
        for (label, text) in &self.notes {
            write!(f, "\n  = {label}: {text}")?;
        }
        Ok(())
    }
}
