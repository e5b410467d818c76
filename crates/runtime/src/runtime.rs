//! Builds and launches kernels on one device.

use crate::argument::{self, Expected, Form};
use crate::driver::{Driver, Program, Range, Unit};
use crate::variables::{self, Constants, Global};
use crate::{
    Argument, BuildOptions, Choice, Description, Device, Error, FileId, Image, ImageSet, Memory,
    Result, choice, names,
};
use bytemuck::Pod;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use syclink_formats::property::OMITTED_ARGUMENTS;
use syclink_formats::spirv::Outline;

/// One device, the files that are loaded for it, and the programs that were built from them.
///
/// Every call returns when the device has finished.
pub struct Runtime {
    description: Description,
    driver: Rc<dyn Driver>,
    images: ImageSet,
    constants: Constants,
    programs: HashMap<ProgramKey, Rc<Built>>,
    /// The memory of each ordinary device global, by its key.
    shared_globals: HashMap<String, Rc<Memory>>,
    /// Where the value of each global with image scope is now.
    scoped_globals: HashMap<String, Scoped>,
}

/// The images with the constants that are set in each, and the options.
type ProgramKey = (Vec<((FileId, usize), Vec<(u32, Vec<u8>)>)>, BuildOptions);

struct Built {
    program: Box<dyn Program>,
    images: Vec<Arc<Image>>,
    /// The program has their addresses.
    _globals: Vec<Rc<Memory>>,
}

enum Scoped {
    Written(Vec<u8>),
    /// In the program that ran last of those that have a copy.
    In(Rc<Built>),
}

/// A kernel that is ready to launch, with the specialization constants as they were when it was
/// asked for.
pub struct Kernel {
    choice: Choice,
    built: Rc<Built>,
    parameters: Vec<Option<Expected>>,
    /// The argument for its `kernel_handler`, if its image has constants. SPIR-V needs no buffer.
    handler: Option<Option<Memory>>,
    driver: Rc<dyn Driver>,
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

impl Built {
    fn scoped_globals(&self) -> impl Iterator<Item = Global<'_>> {
        self.images
            .iter()
            .flat_map(|image| variables::globals(image))
            .filter(|global| global.has_image_scope)
    }
}

impl Scoped {
    fn value(&self, key: &str) -> Result<Vec<u8>> {
        match self {
            Self::Written(value) => Ok(value.clone()),
            Self::In(built) => {
                let global = built
                    .scoped_globals()
                    .find(|global| global.key == key)
                    .expect("it has run with the variable");
                let mut value = vec![0; global.bytes];
                built
                    .program
                    .read_variable(global.symbol, &mut value)
                    .map(|()| value)
            }
        }
    }
}

impl Runtime {
    /// A runtime without files.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_images(device, ImageSet::default())
    }

    /// A runtime with files that are already loaded.
    pub fn with_images(device: &Device, images: ImageSet) -> Result<Self> {
        let (description, driver) = (device.description().clone(), device.open()?);
        let (constants, programs, shared_globals, scoped_globals) = Default::default();
        Ok(Self {
            description,
            driver,
            images,
            constants,
            programs,
            shared_globals,
            scoped_globals,
        })
    }

    /// Adds a file, as [`ImageSet::load`] does.
    ///
    /// # Safety
    ///
    /// As for that.
    #[allow(unsafe_code)]
    pub unsafe fn load(&mut self, path: impl AsRef<Path>) -> Result<FileId> {
        // SAFETY: the caller vouches for the images.
        unsafe { self.images.load(path) }
    }

    /// Adds the content of a file, as [`ImageSet::load_bytes`] does.
    ///
    /// # Safety
    ///
    /// As for that.
    #[allow(unsafe_code)]
    pub unsafe fn load_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<FileId> {
        // SAFETY: the caller vouches for the images.
        unsafe { self.images.load_bytes(name, bytes) }
    }

    /// Removes a file, with the programs and the variables that only it has. A [`Kernel`] that is
    /// held stays usable.
    pub fn unload(&mut self, file: FileId) {
        self.images.unload(file);
        let loaded: std::collections::HashSet<_> =
            self.images.images().map(|image| image.id).collect();
        self.programs
            .retain(|(images, _), _| images.iter().all(|(id, _)| loaded.contains(id)));
        let globals: Vec<_> = self
            .images
            .images()
            .flat_map(|image| variables::globals(image))
            .map(|it| it.key)
            .collect();
        self.shared_globals
            .retain(|key, _| globals.contains(&key.as_str()));
        self.scoped_globals
            .retain(|key, _| globals.contains(&key.as_str()));
    }

    /// Memory with this content, for a pointer or an accessor.
    pub fn buffer<T: Pod>(&self, content: &[T]) -> Result<Memory> {
        Memory::new(&self.driver, bytemuck::cast_slice(content), false)
    }

    /// The same as unified shared memory on the device, which has an [address](Memory::address).
    pub fn usm<T: Pod>(&self, content: &[T]) -> Result<Memory> {
        Memory::new(&self.driver, bytemuck::cast_slice(content), true)
    }

    /// Sets a specialization constant for the kernels that are asked for from now on.
    pub fn set_constant<T: Pod>(&mut self, name: &str, value: &[T]) -> Result<()> {
        let key = variables::constant_key(&self.images, name, size_of_val(value))?;
        self.constants
            .insert(key, bytemuck::cast_slice(value).into());
        Ok(())
    }

    /// Sets the whole of a device global.
    pub fn write_global<T: Pod>(&mut self, name: &str, value: &[T]) -> Result<()> {
        let (global, value) = (
            variables::global(&self.images, name)?,
            bytemuck::cast_slice(value),
        );
        if value.len() != global.bytes {
            return Err(Error::Argument(format!(
                "the device global '{name}' has {} bytes, not {}",
                global.bytes,
                value.len()
            )));
        }
        if !global.has_image_scope {
            if let Some(memory) = self.shared_globals.get(global.key) {
                return memory.write(value);
            }
            self.shared_globals.insert(
                global.key.into(),
                Memory::new(&self.driver, value, true)?.into(),
            );
            return Ok(());
        }
        self.scoped_globals
            .insert(global.key.into(), Scoped::Written(value.into()));
        Ok(())
    }

    /// The value of a device global. One with image scope has none before it is written or a kernel
    /// has run with it.
    pub fn read_global<T: Pod>(&mut self, name: &str) -> Result<Vec<T>> {
        let global = variables::global(&self.images, name)?;
        if !global.has_image_scope {
            let key = global.key.to_owned();
            return self.shared_global(&key)?.read();
        }
        let unused = || {
            Error::Argument(format!(
                "no kernel has run with the device global '{name}' yet"
            ))
        };
        let value = self
            .scoped_globals
            .get(global.key)
            .ok_or_else(unused)?
            .value(global.key)?;
        Ok(value
            .chunks_exact(size_of::<T>().max(1))
            .flat_map(bytemuck::try_pod_read_unaligned)
            .collect())
    }

    /// The memory of an ordinary device global. Only a built program tells its initial value.
    fn shared_global(&mut self, key: &str) -> Result<&Memory> {
        let has_global = |image: &Image| variables::globals(image).any(|global| global.key == key);
        let mut refusal = Error::Argument(format!(
            "no kernel has the device global '{key}', so it has no value yet"
        ));
        for kernel in self.images.one_kernel_of_each(has_global) {
            if self.shared_globals.contains_key(key) {
                break;
            }
            if let Err(error) = self.kernel(&kernel) {
                refusal = error;
            }
        }
        self.shared_globals.get(key).map(Rc::as_ref).ok_or(refusal)
    }

    /// Builds a kernel, unless its program has been built. `name` is its symbol or its name in the
    /// source.
    ///
    /// If the driver refuses the best image, the next is tried.
    pub fn kernel(&mut self, name: &str) -> Result<Kernel> {
        let mut refusals = Vec::new();
        for mut choice in self.images.choose(name, &self.description)? {
            choice.options = choice.options.overridden(|name| std::env::var(name).ok());
            match self.build(&choice) {
                Ok(built) => return self.prepare(choice, built),
                Err(Error::Build(log)) => {
                    refusals.push(format!("cannot build {}: {log}", choice.image))
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::Build(refusals.join("\n")))
    }

    fn build(&mut self, choice: &Choice) -> Result<Rc<Built>> {
        let parts = choice.images().map(|image| {
            (
                image.id,
                variables::native_constants(image, &self.constants),
            )
        });
        let key: ProgramKey = (parts.collect(), choice.options.clone());
        if let Some(built) = self.programs.get(&key) {
            return Ok(built.clone());
        }
        let unit = |(image, (_, constants))| {
            Ok(Unit {
                code: Image::code(image)?,
                is_spirv: Image::is_spirv(image),
                constants,
            })
        };
        let units = choice.images().map(Arc::as_ref).zip(
            key.0
                .iter()
                .map(|(id, constants)| (id, constants.as_slice())),
        );
        let program = self.driver.clone().build(
            &units.map(unit).collect::<Result<Vec<_>>>()?,
            &choice.options,
        )?;
        let mut globals = Vec::new();
        for global in choice
            .images()
            .flat_map(|image| variables::globals(image))
            .filter(|it| !it.has_image_scope)
        {
            if !self.shared_globals.contains_key(global.key) {
                let memory = Memory::new(&self.driver, &initial_value(&*program, global), true)?;
                self.shared_globals.insert(global.key.into(), memory.into());
            }
            let memory = self.shared_globals[global.key].clone();
            program.write_variable(
                global.symbol,
                &memory.address().unwrap_or_default().to_le_bytes(),
            )?;
            globals.push(memory);
        }
        let built = Rc::new(Built {
            program,
            images: choice.images().cloned().collect(),
            _globals: globals,
        });
        self.programs.insert(key, built.clone());
        Ok(built)
    }

    fn prepare(&self, choice: Choice, built: Rc<Built>) -> Result<Kernel> {
        let image = &choice.image;
        let kept = if image.is_spirv() {
            let code = image.code()?;
            let outline =
                Outline::read(&code).map_err(|cause| Error::File(format!("{image}: {cause}")))?;
            let function = outline
                .kernels
                .iter()
                .find(|(name, _)| *name == choice.kernel);
            let (_, function) = function.ok_or_else(|| {
                Error::File(format!("{image} lacks {}, which it lists", choice.kernel))
            })?;
            outline
                .parameters(*function)
                .iter()
                .copied()
                .map(Expected::Exactly)
                .collect()
        } else {
            built.program.parameters(&choice.kernel)?
        };
        let parameters =
            argument::original_parameters(kept, image.property(OMITTED_ARGUMENTS, &choice.kernel));
        let buffer = |values: Vec<u8>| {
            (!image.is_spirv())
                .then(|| self.buffer(&values))
                .transpose()
        };
        let handler = variables::emulated_constants(image, &self.constants)
            .map(buffer)
            .transpose()?;
        Ok(Kernel {
            choice,
            built,
            parameters,
            handler,
            driver: self.driver.clone(),
        })
    }

    /// Runs a kernel over `range`, in work-groups of `local`. Both have one to three dimensions, in
    /// SYCL's order.
    ///
    /// `arguments` are those of the source, in order: a function's parameters or a lambda's
    /// captures, without a `kernel_handler`. They are checked against the kernel's signature.
    ///
    /// # Safety
    ///
    /// A kernel is foreign code, and on a CPU it runs in this process. With these arguments and
    /// this range it must touch no memory but theirs and its own.
    #[allow(unsafe_code)]
    pub unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        range: &[usize],
        local: Option<&[usize]>,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let name = || names::source_name(&kernel.choice.kernel);
        let in_kernel = |error| {
            if let Error::Argument(cause) = error {
                Error::Argument(format!("cannot launch '{}': {cause}", name()))
            } else {
                error
            }
        };
        let range = Range::new(
            range,
            local,
            &choice::work_group_size(&kernel.choice.image),
            &self.description,
        )
        .map_err(in_kernel)?;
        let mut arguments = arguments.to_vec();
        if let Some(buffer) = kernel
            .handler
            .as_ref()
            .filter(|_| arguments.len() + 1 == kernel.parameters.len())
        {
            arguments.push(buffer.as_ref().map_or(Argument::null(), Argument::from));
        }
        let arguments = argument::check(&kernel.parameters, &arguments).map_err(in_kernel)?;
        let is_foreign = |form: &Form<'_>| matches!(form, Form::Memory(memory) if !Rc::ptr_eq(&memory.driver, &self.driver));
        if arguments.iter().any(is_foreign) || !Rc::ptr_eq(&kernel.driver, &self.driver) {
            return Err(in_kernel(Error::Argument(
                "it or its memory belongs to another runtime".into(),
            )));
        }
        // The variable follows the kernels, so that it does not matter how many images have a copy.
        for global in kernel.built.scoped_globals() {
            match self.scoped_globals.get(global.key) {
                Some(Scoped::In(built)) if Rc::ptr_eq(built, &kernel.built) => continue,
                Some(elsewhere) => kernel
                    .built
                    .program
                    .write_variable(global.symbol, &elsewhere.value(global.key)?)?,
                None => {}
            }
            self.scoped_globals
                .insert(global.key.into(), Scoped::In(kernel.built.clone()));
        }
        if range.is_empty() {
            Ok(())
        } else {
            kernel
                .built
                .program
                .launch(&kernel.choice.kernel, &range, &arguments)
                .map_err(in_kernel)
        }
    }
}

/// The variable of an ordinary device global is a pointer, followed by the initial value at the
/// offset that its alignment asks for (`device_global.hpp`). No property states that offset, but
/// drivers refuse to read past a variable.
fn initial_value(program: &dyn Program, global: Global<'_>) -> Vec<u8> {
    let (mut value, mut offset) = (vec![0; global.bytes], size_of::<u64>());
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
