//! How much debug information to keep.

/// How much debug information an image keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DebugLevel {
    /// Source positions, variables and their types.
    #[default]
    Full,
    /// Source positions, with the names of functions and what they were inlined into.
    Lines,
    /// Nothing.
    None,
}

impl std::str::FromStr for DebugLevel {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "full" => Ok(Self::Full),
            "lines" => Ok(Self::Lines),
            "none" => Ok(Self::None),
            _ => Err("expected full, lines or none"),
        }
    }
}
