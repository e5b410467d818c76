//! The values on the command line of `syclink run`.

use crate::failure::Failure;
use std::str::FromStr;
use syclink_runtime::{Argument, Memory};

/// The most memory of one argument.
const MAX_BYTES: usize = 16 << 30;

/// A type of numbers.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    name: &'static str,
    size: usize,
    parse: fn(&str) -> Option<Vec<u8>>,
    show: fn(&[u8]) -> String,
    argument: fn(&[u8]) -> Argument<'static>,
}

macro_rules! types {
    ($($number:ident)*) => {
        [$(Type {
            name: stringify!($number),
            size: size_of::<$number>(),
            parse: |text| text.parse::<$number>().ok().map(|number| number.to_le_bytes().into()),
            show: |bytes| bytemuck::pod_read_unaligned::<$number>(bytes).to_string(),
            argument: |bytes| bytemuck::pod_read_unaligned::<$number>(bytes).into(),
        }),*]
    };
}
const TYPES: [Type; 10] = types!(i8 i16 i32 i64 u8 u16 u32 u64 f32 f64);

impl Type {
    fn named(name: &str) -> Result<Self, String> {
        let unknown = || format!("'{name}' is not one of {}", TYPES.map(|ty| ty.name).join(", "));
        TYPES.into_iter().find(|ty| ty.name == name).ok_or_else(unknown)
    }

    /// Numbers with commas or white space between them.
    fn list(self, text: &str) -> Result<Vec<u8>, String> {
        let words = text.split(|letter: char| letter == ',' || letter.is_whitespace()).filter(|word| !word.is_empty());
        let number = |word: &str| {
            (self.parse)(word).ok_or_else(|| format!("'{}' is not a number of type {}", word.escape_debug(), self.name))
        };
        let bytes = words.map(number).collect::<Result<Vec<_>, _>>()?.concat();
        if bytes.is_empty() { Err("there is no number".into()) } else { Ok(bytes) }
    }

    fn bytes_of(self, count: &str) -> Result<usize, String> {
        let bytes = count.parse::<usize>().ok().and_then(|count| count.checked_mul(self.size));
        bytes
            .filter(|bytes| (1..=MAX_BYTES).contains(bytes))
            .ok_or_else(|| format!("'{count}' is not a count of 1 or more, within 16 GiB"))
    }

    pub fn show(self, bytes: &[u8]) -> String {
        Vec::from_iter(bytes.chunks_exact(self.size).map(self.show)).join(" ")
    }
}

/// One `--arg`.
#[derive(Clone, Debug)]
pub enum Given {
    Value(Type, Vec<u8>),
    Local(usize),
    Out(Type, usize),
    In { ty: Type, source: Source, is_printed: bool },
}

#[derive(Clone, Debug)]
pub enum Source {
    List(Vec<u8>),
    File(String),
}

impl FromStr for Given {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let split = |text: &'_ str| {
            text.split_once(':')
                .map(|(a, b)| (a.to_owned(), b.to_owned()))
                .ok_or("expected TYPE:VALUE, or out:, in:, inout: or local: before that")
        };
        let (first, rest) = split(text)?;
        if !["out", "in", "inout", "local"].contains(&first.as_str()) {
            let ty = Type::named(&first)?;
            return Ok(Self::Value(ty, ty.list(&rest)?));
        }
        let (ty, rest) = split(&rest)?;
        let ty = Type::named(&ty)?;
        let source = || match (rest.strip_prefix('@'), ty.list(&rest)) {
            (Some(path), _) => Ok(Source::File(path.into())),
            (None, Err(_)) if std::path::Path::new(&rest).exists() => Ok(Source::File(rest.clone())),
            (None, list) => list.map(Source::List),
        };
        Ok(match first.as_str() {
            "out" => Self::Out(ty, ty.bytes_of(&rest)?),
            "local" => Self::Local(ty.bytes_of(&rest)?),
            _ => Self::In { ty, source: source()?, is_printed: first == "inout" },
        })
    }
}

impl Given {
    /// What its memory starts with, if it has any.
    pub fn content(&self) -> Result<Option<Vec<u8>>, Failure> {
        Ok(match self {
            Self::Value(..) | Self::Local(_) => None,
            Self::Out(_, bytes) => Some(vec![0; *bytes]),
            Self::In { source: Source::List(bytes), .. } => Some(bytes.clone()),
            Self::In { ty, source: Source::File(path), .. } => {
                let text = std::fs::read_to_string(path).map_err(|cause| Failure::file(path, cause))?;
                Some(ty.list(text.trim_start_matches('\u{feff}')).map_err(|cause| Failure::file(path, cause))?)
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
    pub fn printed(&self) -> Option<Type> {
        if let Self::Out(ty, _) | Self::In { ty, is_printed: true, .. } = self { Some(*ty) } else { None }
    }
}

/// `NAME=TYPE:LIST`.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl FromStr for Setting {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.rsplit_once('=').and_then(|(name, value)| Some((name, value.split_once(':')?)));
        let (name, (ty, list)) = parts.ok_or("expected NAME=TYPE:LIST")?;
        Ok(Self { name: name.into(), bytes: Type::named(ty)?.list(list)? })
    }
}
