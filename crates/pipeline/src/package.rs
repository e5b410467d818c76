//! Writes the finished images into the file that carries them.

use crate::device::DeviceImages;
use crate::{audit, syclbin};
use std::io::{BufWriter, Cursor, Write};
use std::path::Path;
use syclink_files::NewFile;
use syclink_formats::abi::Abi;
use syclink_formats::{archive, wrapper};
use syclink_host::{DeviceModule, Inputs, MemberChoice};
use syclink_plan::{InFile, Output, Plan, Result};

/// A wrapper object, a SYCLBIN file or an archive, which is yet to be put in place.
pub(crate) struct Package {
    pub file: NewFile,
    /// Whether the images are too large for the usual section of a wrapper object.
    pub has_large_images: bool,
}

pub(crate) fn write(
    images: &mut DeviceImages<'_>,
    plan: &Plan,
    abi: Abi,
    inputs: &Inputs<'_>,
    choice: &MemberChoice,
) -> Result<Package> {
    let _phase = tracing::info_span!("package").entered();
    if let Output::Syclbin { path, state } = &plan.output {
        let (file, warnings) = syclbin::write(path, *state, abi, &images.groups, &inputs.syclbins)?;
        images.findings.warnings.extend(warnings);
        return Ok(Package {
            file,
            has_large_images: false,
        });
    }

    // A wrapper object that the user keeps can meet changed objects in a later link, so it records
    // its sources.
    let mut origins = wrapper::Origins {
        modules: Vec::new(),
        kernels: std::mem::take(&mut images.kernel_sources),
    };
    if plan.host_link().is_none() {
        let mut modules = inputs.all_modules(choice)?;
        modules.retain(DeviceModule::is_taken);
        origins.modules = audit::source_digests(&modules);
    }
    let descriptors = images.descriptors();
    let path = match plan.host_link() {
        Some(host_link) => Path::new(&host_link.wrapper_object),
        None => inputs.output_path(plan),
    };
    let file = if let Output::Archive(_) = plan.output {
        let mut object = Cursor::new(Vec::new());
        wrapper::write(&descriptors, &origins, abi, &mut object).in_file(path.display())?;
        let members = inputs.converted_members(object.get_ref())?;
        NewFile::write(path, |file| {
            let mut out = BufWriter::new(file);
            archive::write(&members, &mut out)?;
            out.flush()
        })?
    } else {
        NewFile::write(path, |file| {
            wrapper::write(&descriptors, &origins, abi, file)
        })?
    };
    Ok(Package {
        file,
        has_large_images: wrapper::is_large(&descriptors),
    })
}
