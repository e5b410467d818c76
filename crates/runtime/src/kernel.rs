//! A kernel that is ready to launch, and the program that it is part of.

use crate::choice::Choice;
use crate::driver::interface::{Driver, DriverProgram, ExpectedArgument};
use crate::error::{Error, Result};
use crate::image::Image;
use crate::memory::Memory;
use crate::variables::{self, DeviceGlobal};
use std::rc::Rc;
use std::sync::Arc;
use syclink_formats::spirv::SpirvOutline;

/// A kernel that is ready to launch, with the specialization constants as they were when it was
/// asked for.
pub struct Kernel {
    pub(crate) choice: Choice,
    pub(crate) built: Rc<BuiltProgram>,
    pub(crate) parameters: Vec<Option<ExpectedArgument>>,
    /// The argument for its `kernel_handler`, if its image has constants. SPIR-V needs no buffer.
    pub(crate) handler: Option<Option<Memory>>,
    pub(crate) driver: Rc<dyn Driver>,
}

impl Kernel {
    /// What it was built from, and how.
    pub fn choice(&self) -> &Choice {
        &self.choice
    }

    /// Whether both were built as one program.
    pub fn shares_program_with(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.built, &other.built)
    }
}

pub(crate) struct BuiltProgram {
    pub program: Box<dyn DriverProgram>,
    pub images: Vec<Arc<Image>>,
    /// The program has their addresses.
    pub _globals: Vec<Rc<Memory>>,
}

impl BuiltProgram {
    pub(crate) fn scoped_globals(&self) -> impl Iterator<Item = DeviceGlobal<'_>> {
        self.images
            .iter()
            .flat_map(|image| variables::globals(image))
            .filter(|global| global.has_image_scope)
    }
}

pub(crate) enum ScopedValue {
    Written(Vec<u8>),
    /// In the program that ran last of those that have a copy.
    In(Rc<BuiltProgram>),
}

impl ScopedValue {
    pub(crate) fn value(&self, key: &str) -> Result<Vec<u8>> {
        match self {
            Self::Written(value) => Ok(value.clone()),
            Self::In(built) => {
                let global = built
                    .scoped_globals()
                    .find(|global| global.key == key)
                    .expect("it has run with the variable");
                let mut value = vec![0; global.bytes];
                built.program.read_variable(global.symbol, &mut value)?;
                Ok(value)
            }
        }
    }
}

/// The variable of an ordinary device global is a pointer, followed by the initial value at the
/// offset that its alignment asks for (`device_global.hpp`). No property states that offset, but
/// drivers refuse to read past a variable.
pub(crate) fn initial_value(program: &dyn DriverProgram, global: DeviceGlobal<'_>) -> Vec<u8> {
    let mut value = vec![0; global.bytes];
    let mut offset = size_of::<u64>();
    loop {
        let mut variable = vec![0; offset + global.bytes];
        if program.read_variable(global.symbol, &mut variable).is_err() {
            return value;
        }
        value = variable.split_off(offset);
        offset *= 2;
        // A size is a multiple of its alignment.
        if global.bytes == 0 || !global.bytes.is_multiple_of(offset) {
            return value;
        }
    }
}

/// The parameters that the compiler has left a kernel in a SPIR-V image.
pub(crate) fn spirv_parameters(image: &Image, kernel: &str) -> Result<Vec<ExpectedArgument>> {
    let code = image.code()?;
    let outline =
        SpirvOutline::read(&code).map_err(|cause| Error::File(format!("{image}: {cause}")))?;
    let Some(&(_, function)) = outline.kernels.iter().find(|(name, _)| *name == kernel) else {
        return Err(Error::File(format!(
            "{image} lacks {kernel}, which it lists"
        )));
    };
    let parameters = outline.parameters(function).iter().copied();
    Ok(parameters.map(ExpectedArgument::Exactly).collect())
}
