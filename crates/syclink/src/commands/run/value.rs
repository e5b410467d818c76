//! The values on the command line of `syclink run`.

use super::number::NumberType;
use std::str::FromStr;
use syclink_plan::{InFile, Result};
use syclink_runtime::{Argument, Memory};

/// One `--arg`.
#[derive(Clone, Debug)]
pub enum GivenArgument {
    Value(NumberType, Vec<u8>),
    Local(usize),
    Out(NumberType, usize),
    In {
        ty: NumberType,
        source: ValueSource,
        is_printed: bool,
    },
}

#[derive(Clone, Debug)]
pub enum ValueSource {
    List(Vec<u8>),
    File(String),
}

impl FromStr for GivenArgument {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = |text: &'_ str| {
            text.split_once(':')
                .map(|(first, rest)| (first.to_owned(), rest.to_owned()))
                .ok_or("expected TYPE:VALUE, or out:, in:, inout: or local: before that")
        };
        let (first, rest) = split(text)?;
        if !["out", "in", "inout", "local"].contains(&first.as_str()) {
            let ty = NumberType::named(&first)?;
            return Ok(Self::Value(ty, ty.list(&rest)?));
        }
        let (ty, rest) = split(&rest)?;
        let ty = NumberType::named(&ty)?;
        let source = || match rest.strip_prefix('@') {
            Some(path) => Ok(ValueSource::File(path.into())),
            None => ty.list(&rest).map(ValueSource::List),
        };
        Ok(match first.as_str() {
            "out" => Self::Out(ty, ty.bytes_of(&rest)?),
            "local" => Self::Local(ty.bytes_of(&rest)?),
            _ => Self::In {
                ty,
                source: source()?,
                is_printed: first == "inout",
            },
        })
    }
}

impl GivenArgument {
    /// What its memory starts with, if it has any.
    pub fn content(&self) -> Result<Option<Vec<u8>>> {
        Ok(match self {
            Self::Value(..) | Self::Local(_) => None,
            Self::Out(_, bytes) => Some(vec![0; *bytes]),
            Self::In {
                source: ValueSource::List(bytes),
                ..
            } => Some(bytes.clone()),
            Self::In {
                ty,
                source: ValueSource::File(path),
                ..
            } => {
                let text = std::fs::read_to_string(path).in_file(path)?;
                Some(ty.list(text.trim_start_matches('\u{feff}')).in_file(path)?)
            }
        })
    }

    pub fn argument<'a>(&self, memory: Option<&'a Memory>) -> Argument<'a> {
        match self {
            Self::Value(ty, bytes) if bytes.len() == ty.size => (ty.argument)(bytes),
            Self::Value(_, bytes) => Argument::value(bytes),
            Self::Local(bytes) => Argument::local(*bytes),
            _ => memory.map_or(Argument::null(), Argument::from),
        }
    }

    /// The type of its values, if it is an output.
    pub fn printed(&self) -> Option<NumberType> {
        match *self {
            Self::Out(ty, _) => Some(ty),
            Self::In { ty, is_printed, .. } if is_printed => Some(ty),
            _ => None,
        }
    }
}

/// `NAME=TYPE:LIST`.
#[derive(Clone, Debug)]
pub struct NamedValue {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl FromStr for NamedValue {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .rsplit_once('=')
            .and_then(|(name, value)| Some((name, value.split_once(':')?)));
        let (name, (ty, list)) = parts.ok_or("expected NAME=TYPE:LIST")?;
        Ok(Self {
            name: name.into(),
            bytes: NumberType::named(ty)?.list(list)?,
        })
    }
}
