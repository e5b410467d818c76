//! A fault that the stock link would let through.

use std::fmt;

/// A fault that would show only when the program runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// One line that says what is wrong.
    pub title: String,
    /// Each has a label, such as `hint`.
    pub notes: Vec<(&'static str, String)>,
    /// The symbol of the function that is undefined, if that is the fault.
    pub undefined: Option<String>,
}

impl Diagnostic {
    /// One without notes.
    pub fn new(title: String) -> Self {
        Self { title, ..Self::default() }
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
        self.notes.iter().try_for_each(|(label, text)| write!(f, "\n  = {label}: {text}"))
    }
}
