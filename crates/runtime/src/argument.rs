//! The arguments of a kernel, and their check against its signature.

use crate::{Error, Memory, Result};
use bytemuck::Pod;
use syclink_formats::property::Value;
use syclink_formats::spirv::Parameter;

/// One argument, as the source has it. Numbers and [`Memory`] convert to it.
#[derive(Clone)]
pub struct Argument<'a>(pub(crate) Form<'a>);

#[derive(Clone)]
pub(crate) enum Form<'a> {
    /// The bytes, and what they are.
    Value(Vec<u8>, Parameter),
    Memory(&'a Memory),
    Local(usize),
    Null,
}

impl Argument<'_> {
    /// A struct, an array or any other value, laid out as in C++.
    pub fn value<T: Pod>(value: &[T]) -> Self {
        Self(Form::Value(
            bytemuck::cast_slice(value).into(),
            Parameter::Composite(size_of_val(value) as u64),
        ))
    }

    /// This many bytes that each work-group shares.
    pub fn local(bytes: usize) -> Self {
        Self(Form::Local(bytes))
    }

    /// A null pointer.
    pub fn null() -> Self {
        Self(Form::Null)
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
        Self(Form::Memory(memory))
    }
}

macro_rules! numbers {
    ($kind:ident: $($number:ty)*) => {$(
        impl From<$number> for Argument<'_> {
            fn from(number: $number) -> Self {
                Self(Form::Value(number.to_le_bytes().into(), Parameter::$kind(size_of::<$number>() as u64)))
            }
        }
    )*};
}
numbers!(Integer: i8 u8 i16 u16 i32 u32 i64 u64);
numbers!(Float: f32 f64);

/// What a driver can tell of a parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Expected {
    Exactly(Parameter),
    /// Anything of this size. CUDA passes local memory as a 32-bit offset.
    Bytes(u64),
    /// A value of some size, which the driver checks.
    AnyValue,
}

/// What a kernel takes in its source: `None` for each parameter that the compiler has removed.
pub(crate) fn original_parameters(
    kept: Vec<Expected>,
    removed: Option<&Value>,
) -> Vec<Option<Expected>> {
    let is_removed = |index: usize| removed.is_some_and(|mask| mask.bit(index as u64));
    let (mut kept, mut all) = (kept.into_iter().peekable(), Vec::new());
    while kept.peek().is_some() || is_removed(all.len()) {
        all.push(if is_removed(all.len()) {
            None
        } else {
            kept.next()
        });
    }
    all
}

/// The arguments that are passed on.
pub(crate) fn check<'a>(
    parameters: &[Option<Expected>],
    arguments: &[Argument<'a>],
) -> Result<Vec<Form<'a>>> {
    if parameters.len() != arguments.len() {
        let listed = parameters
            .iter()
            .map(|parameter| parameter.map_or("one that is unused".into(), describe));
        let listed = Some(Vec::from_iter(listed).join(", "))
            .filter(|it| !it.is_empty())
            .map(|it| format!(": {it}"));
        return Err(Error::Argument(format!(
            "it takes {} arguments, not {}{}",
            parameters.len(),
            arguments.len(),
            listed.unwrap_or_default()
        )));
    }
    let kept = parameters
        .iter()
        .zip(arguments)
        .zip(1..)
        .filter_map(|((parameter, it), number)| Some(((*parameter)?, &it.0, number)));
    let checked = kept.map(|(expected, form, number)| {
        let given = match *form {
            Form::Value(_, kind) => kind,
            Form::Memory(_) | Form::Null => Parameter::Pointer,
            Form::Local(0) => {
                return Err(Error::Argument(format!(
                    "argument {number} is local memory of no size"
                )));
            }
            Form::Local(_) => Parameter::Local,
        };
        let wrong = || {
            Error::Argument(format!(
                "argument {number} must be {}, not {}",
                describe(expected),
                describe(Expected::Exactly(given))
            ))
        };
        if accepts(expected, given) {
            Ok(form.clone())
        } else {
            Err(wrong())
        }
    });
    checked.collect()
}

fn accepts(expected: Expected, given: Parameter) -> bool {
    let size = |parameter| match parameter {
        Parameter::Integer(size) | Parameter::Float(size) | Parameter::Composite(size) => {
            Some(size)
        }
        _ => None,
    };
    match (expected, given) {
        // A struct of one number and that number are passed alike.
        (Expected::Exactly(Parameter::Composite(bytes)), other)
        | (Expected::Exactly(other), Parameter::Composite(bytes)) => size(other) == Some(bytes),
        (Expected::Exactly(parameter), _) => parameter == given,
        (Expected::Bytes(bytes), Parameter::Pointer) => bytes == 8,
        (Expected::Bytes(bytes), Parameter::Local) => bytes == 4,
        (Expected::Bytes(bytes), _) => size(given) == Some(bytes),
        (Expected::AnyValue, _) => size(given).is_some(),
    }
}

fn describe(expected: Expected) -> String {
    match expected {
        Expected::Exactly(Parameter::Integer(bytes)) => format!("an integer of {} bits", 8 * bytes),
        Expected::Exactly(Parameter::Float(bytes)) => format!("a float of {} bits", 8 * bytes),
        Expected::Exactly(Parameter::Composite(bytes)) | Expected::Bytes(bytes) => {
            format!("a value of {bytes} bytes")
        }
        Expected::Exactly(Parameter::Pointer) => "a pointer".into(),
        Expected::Exactly(Parameter::Local) => "local memory".into(),
        Expected::Exactly(Parameter::Other) => {
            "an image or a sampler, which cannot be passed".into()
        }
        Expected::AnyValue => "a value".into(),
    }
}
