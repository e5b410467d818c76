//! Builds and launches kernels on one device.

use crate::argument::{self, Argument, ArgumentValue};
use crate::choice::Choice;
use crate::description::Description;
use crate::device::Device;
use crate::driver::interface::{BuildUnit, Driver};
use crate::error::{Error, Result};
use crate::image::{FileId, Image};
use crate::image_set::ImageSet;
use crate::kernel::spirv_parameters;
use crate::kernel::{BuiltProgram, Kernel, ScopedValue, initial_value};
use crate::memory::Memory;
use crate::options::BuildOptions;
use crate::range::LaunchRange;
use crate::variables::{self, ConstantValues};
use crate::{choice, names};
use bytemuck::Pod;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;
use syclink_formats::property::OMITTED_ARGUMENTS;

/// One device, the files that are loaded for it, and the programs that were built from them.
///
/// Every call returns when the device has finished.
pub struct Runtime {
    description: Description,
    driver: Rc<dyn Driver>,
    images: ImageSet,
    constants: ConstantValues,
    programs: HashMap<ProgramKey, Rc<BuiltProgram>>,
    /// The memory of each ordinary device global, by its key.
    shared_globals: HashMap<String, Rc<Memory>>,
    /// Where the value of each global with image scope is now.
    scoped_globals: HashMap<String, ScopedValue>,
}

/// All that decides what a build gives.
#[derive(PartialEq, Eq, Hash)]
struct ProgramKey {
    images: Vec<ImageKey>,
    options: BuildOptions,
}

#[derive(PartialEq, Eq, Hash)]
struct ImageKey {
    id: (FileId, usize),
    /// The ids and values of the specialization constants that are set.
    constants: Vec<(u32, Vec<u8>)>,
}

impl Runtime {
    /// A runtime without files.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_images(device, ImageSet::default())
    }

    /// A runtime with files that are already loaded.
    pub fn with_images(device: &Device, images: ImageSet) -> Result<Self> {
        Ok(Self {
            description: device.description().clone(),
            driver: device.open()?,
            images,
            constants: ConstantValues::new(),
            programs: HashMap::new(),
            shared_globals: HashMap::new(),
            scoped_globals: HashMap::new(),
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
        let loaded: HashSet<_> = self.images.images().map(|image| image.id).collect();
        self.programs
            .retain(|key, _| key.images.iter().all(|image| loaded.contains(&image.id)));
        let globals: Vec<_> = self
            .images
            .images()
            .flat_map(|image| variables::globals(image))
            .map(|global| global.key)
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
        let global = variables::global(&self.images, name)?;
        let value = bytemuck::cast_slice(value);
        if value.len() != global.bytes {
            return Err(Error::Argument(format!(
                "the device global '{name}' has {} bytes, not {}",
                global.bytes,
                value.len()
            )));
        }
        if global.has_image_scope {
            let written = ScopedValue::Written(value.into());
            self.scoped_globals.insert(global.key.into(), written);
        } else if let Some(memory) = self.shared_globals.get(global.key) {
            memory.write(value)?;
        } else {
            let memory = Memory::new(&self.driver, value, true)?;
            self.shared_globals.insert(global.key.into(), memory.into());
        }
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
        let Some(scoped) = self.scoped_globals.get(global.key) else {
            return Err(Error::Argument(format!(
                "no kernel has run with the device global '{name}' yet"
            )));
        };
        let value = scoped.value(global.key)?;
        Ok(value
            .chunks_exact(size_of::<T>().max(1))
            .flat_map(bytemuck::try_pod_read_unaligned)
            .collect())
    }

    /// The memory of an ordinary device global. Only a built program has its initial value.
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

    fn build(&mut self, choice: &Choice) -> Result<Rc<BuiltProgram>> {
        let images = choice.images().map(|image| ImageKey {
            id: image.id,
            constants: variables::native_constants(image, &self.constants),
        });
        let key = ProgramKey {
            images: images.collect(),
            options: choice.options.clone(),
        };
        if let Some(built) = self.programs.get(&key) {
            return Ok(built.clone());
        }
        let mut units = Vec::new();
        for (image, ImageKey { constants, .. }) in choice.images().zip(&key.images) {
            units.push(BuildUnit {
                code: image.code()?,
                is_spirv: image.is_spirv(),
                constants,
            });
        }
        let program = self.driver.clone().build(&units, &choice.options)?;

        let mut globals = Vec::new();
        for global in choice.images().flat_map(|image| variables::globals(image)) {
            if global.has_image_scope {
                continue;
            }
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
        let built = Rc::new(BuiltProgram {
            program,
            images: choice.images().cloned().collect(),
            _globals: globals,
        });
        self.programs.insert(key, built.clone());
        Ok(built)
    }

    fn prepare(&self, choice: Choice, built: Rc<BuiltProgram>) -> Result<Kernel> {
        let image = &choice.image;
        let kept = if image.is_spirv() {
            spirv_parameters(image, &choice.kernel)?
        } else {
            built.program.parameters(&choice.kernel)?
        };
        let parameters =
            argument::original_parameters(kept, image.property(OMITTED_ARGUMENTS, &choice.kernel));
        let handler = match variables::emulated_constants(image, &self.constants) {
            None => None,
            Some(_) if image.is_spirv() => Some(None),
            Some(values) => Some(Some(self.buffer(&values)?)),
        };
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
        let range = LaunchRange::new(
            range,
            local,
            &choice::work_group_size(&kernel.choice.image),
            &self.description,
        )
        .map_err(in_kernel)?;
        let mut arguments = arguments.to_vec();
        if let Some(buffer) = &kernel.handler
            && arguments.len() + 1 == kernel.parameters.len()
        {
            arguments.push(buffer.as_ref().map_or(Argument::null(), Argument::from));
        }
        let arguments = argument::check(&kernel.parameters, &arguments).map_err(in_kernel)?;
        let is_foreign = |argument: &ArgumentValue<'_>| match argument {
            ArgumentValue::Memory(memory) => !Rc::ptr_eq(&memory.driver, &self.driver),
            _ => false,
        };
        if arguments.iter().any(is_foreign) || !Rc::ptr_eq(&kernel.driver, &self.driver) {
            return Err(in_kernel(Error::Argument(
                "it or its memory belongs to another runtime".into(),
            )));
        }
        self.move_scoped_globals(&kernel.built)?;
        if range.is_empty() {
            return Ok(());
        }
        let arguments = Vec::from_iter(arguments.iter().map(ArgumentValue::raw));
        let program = &kernel.built.program;
        program
            .launch(&kernel.choice.kernel, &range, &arguments)
            .map_err(in_kernel)
    }

    /// Copies each global with image scope into the program that is about to run, so that it does
    /// not matter how many images have a copy.
    fn move_scoped_globals(&mut self, built: &Rc<BuiltProgram>) -> Result<()> {
        for global in built.scoped_globals() {
            match self.scoped_globals.get(global.key) {
                Some(ScopedValue::In(last)) if Rc::ptr_eq(last, built) => continue,
                Some(elsewhere) => {
                    let value = elsewhere.value(global.key)?;
                    built.program.write_variable(global.symbol, &value)?;
                }
                None => {}
            }
            self.scoped_globals
                .insert(global.key.into(), ScopedValue::In(built.clone()));
        }
        Ok(())
    }
}
