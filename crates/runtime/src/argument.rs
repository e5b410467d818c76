//! The arguments of a kernel, and their check against its signature.

use crate::driver::interface::{ExpectedArgument, RawArgument};
use crate::error::{Error, Result};
use crate::memory::Memory;
use bytemuck::Pod;
use syclink_formats::property::Value;
use syclink_formats::spirv::Parameter;

/// One argument, as the source has it. Numbers and [`Memory`] convert to it.
#[derive(Clone)]
pub struct Argument<'a>(pub(crate) ArgumentValue<'a>);

#[derive(Clone)]
pub(crate) enum ArgumentValue<'a> {
    /// The bytes, and what they are.
    Value(Vec<u8>, Parameter),
    Memory(&'a Memory),
    Local(usize),
    Null,
}

impl ArgumentValue<'_> {
    pub fn raw(&self) -> RawArgument<'_> {
        match self {
            Self::Value(bytes, _) => RawArgument::Value(bytes),
            Self::Memory(memory) => RawArgument::Memory(memory.allocation),
            Self::Local(bytes) => RawArgument::Local(*bytes),
            Self::Null => RawArgument::Null,
        }
    }
}

impl Argument<'_> {
    /// A struct, an array or any other value, laid out as in C++.
    pub fn value<T: Pod>(value: &[T]) -> Self {
        Self(ArgumentValue::Value(
            bytemuck::cast_slice(value).into(),
            Parameter::Composite(size_of_val(value) as u64),
        ))
    }

    /// This many bytes that each work-group shares.
    pub fn local(bytes: usize) -> Self {
        Self(ArgumentValue::Local(bytes))
    }

    /// A null pointer.
    pub fn null() -> Self {
        Self(ArgumentValue::Null)
    }

    /// The four arguments that an accessor to all of `memory` becomes. `range` counts elements.
    pub fn accessor(memory: Self, range: &[u64]) -> [Self; 4] {
        [
            memory,
            Self::value(range),
            Self::value(range),
            Self::value(&vec![0u64; range.len()]),
        ]
    }
}

impl<'a> From<&'a Memory> for Argument<'a> {
    fn from(memory: &'a Memory) -> Self {
        Self(ArgumentValue::Memory(memory))
    }
}

macro_rules! numbers {
    ($kind:ident: $($number:ty)*) => {$(
        impl From<$number> for Argument<'_> {
            fn from(number: $number) -> Self {
                let kind = Parameter::$kind(size_of::<$number>() as u64);
                Self(ArgumentValue::Value(number.to_le_bytes().into(), kind))
            }
        }
    )*};
}
numbers!(Integer: i8 u8 i16 u16 i32 u32 i64 u64);
numbers!(Float: f32 f64);

/// What a kernel takes in its source: `None` for each parameter that the compiler has removed.
pub(crate) fn original_parameters(
    kept: Vec<ExpectedArgument>,
    removed: Option<&Value>,
) -> Vec<Option<ExpectedArgument>> {
    let is_removed = |index: usize| removed.is_some_and(|mask| mask.bit(index as u64));
    let mut kept = kept.into_iter().peekable();
    let mut all = Vec::new();
    while kept.peek().is_some() || is_removed(all.len()) {
        if is_removed(all.len()) {
            all.push(None);
        } else {
            all.push(kept.next());
        }
    }
    all
}

/// The arguments that are passed on.
pub(crate) fn check<'a>(
    parameters: &[Option<ExpectedArgument>],
    arguments: &[Argument<'a>],
) -> Result<Vec<ArgumentValue<'a>>> {
    if parameters.len() != arguments.len() {
        return Err(wrong_count(parameters, arguments.len()));
    }
    let mut passed = Vec::new();
    for (index, (parameter, Argument(argument))) in parameters.iter().zip(arguments).enumerate() {
        let Some(expected) = *parameter else {
            continue;
        };
        let number = index + 1;
        let given = match *argument {
            ArgumentValue::Value(_, kind) => kind,
            ArgumentValue::Memory(_) | ArgumentValue::Null => Parameter::Pointer,
            ArgumentValue::Local(0) => {
                return Err(Error::Argument(format!(
                    "argument {number} is local memory of no size"
                )));
            }
            ArgumentValue::Local(_) => Parameter::Local,
        };
        if !accepts(expected, given) {
            return Err(Error::Argument(format!(
                "argument {number} must be {}, not {}",
                describe(expected),
                describe(ExpectedArgument::Exactly(given))
            )));
        }
        passed.push(argument.clone());
    }
    Ok(passed)
}

fn wrong_count(parameters: &[Option<ExpectedArgument>], given: usize) -> Error {
    let mut message = format!("it takes {} arguments, not {given}", parameters.len());
    if !parameters.is_empty() {
        let descriptions = parameters
            .iter()
            .map(|parameter| parameter.map_or("one that is unused".into(), describe));
        message += &format!(": {}", Vec::from_iter(descriptions).join(", "));
    }
    Error::Argument(message)
}

fn accepts(expected: ExpectedArgument, given: Parameter) -> bool {
    let size = |parameter| match parameter {
        Parameter::Integer(size) | Parameter::Float(size) | Parameter::Composite(size) => {
            Some(size)
        }
        _ => None,
    };
    match (expected, given) {
        // A struct of one number and that number are passed alike.
        (ExpectedArgument::Exactly(Parameter::Composite(bytes)), other)
        | (ExpectedArgument::Exactly(other), Parameter::Composite(bytes)) => {
            size(other) == Some(bytes)
        }
        (ExpectedArgument::Exactly(parameter), _) => parameter == given,
        (ExpectedArgument::Bytes(bytes), Parameter::Pointer) => bytes == 8,
        (ExpectedArgument::Bytes(bytes), Parameter::Local) => bytes == 4,
        (ExpectedArgument::Bytes(bytes), _) => size(given) == Some(bytes),
        (ExpectedArgument::AnyValue, _) => size(given).is_some(),
    }
}

fn describe(expected: ExpectedArgument) -> String {
    match expected {
        ExpectedArgument::Exactly(Parameter::Integer(bytes)) => {
            format!("an integer of {} bits", 8 * bytes)
        }
        ExpectedArgument::Exactly(Parameter::Float(bytes)) => {
            format!("a float of {} bits", 8 * bytes)
        }
        ExpectedArgument::Exactly(Parameter::Composite(bytes)) | ExpectedArgument::Bytes(bytes) => {
            format!("a value of {bytes} bytes")
        }
        ExpectedArgument::Exactly(Parameter::Pointer) => "a pointer".into(),
        ExpectedArgument::Exactly(Parameter::Local) => "local memory".into(),
        ExpectedArgument::Exactly(Parameter::Other) => {
            "an image or a sampler, which cannot be passed".into()
        }
        ExpectedArgument::AnyValue => "a value".into(),
    }
}
