//! The wrapper object: a host object that holds finished images and registers them with the SYCL
//! runtime.
//!
//! The records are those of the old offload model. Thousands of images share a few sections, in
//! which equal strings and property lists are stored once, and every pointer is relative to a
//! section: the host linker has little to do but copy.

mod descriptor;
mod elf;
mod records;
mod registration;
mod stream;

pub use descriptor::Descriptor;

use crate::abi::Abi;
use crate::kernel_sources::{self, KernelsBySource};
use crate::magic::BUNDLE;
use elf::{ObjectPart, SectionId, SectionOffset};
use object::elf::{SHF_ALLOC, SHF_EXCLUDE, SHF_GNU_RETAIN, SHT_PROGBITS, SectionFlags};
use rayon::prelude::*;
use records::RecordWriter;
use registration::add_registration;
use std::io::{self, Seek, Write};
use stream::ObjectWriter;

/// The BLAKE3 hash of a module of device code.
pub type SourceDigest = [u8; 32];

const SOURCES_SECTION: &str = ".syclink.sources";

/// From this many bytes on, images could push the host's code and data out of reach of 32-bit
/// relocations.
const LARGE_IMAGE_BYTES: usize = 256 << 20;

/// The section of large images. GNU ld knows large data by this name, and lld by a flag.
pub const LARGE_SECTION: &str = ".lrodata";
/// One byte that comes directly after [`LARGE_SECTION`] if a linker sorts sections by name.
pub const AFTER_LARGE_SECTION: &str = ".lrodata_end";

/// The x86-64 psABI's mark of a section that needs no 32-bit address.
const SHF_X86_64_LARGE: SectionFlags = SectionFlags(0x1000_0000);

/// The images whose records one thread builds. A descriptor, which can count 65,535, never has
/// more.
const IMAGES_PER_PART: usize = 4096;
/// The code, and the three sections of [`RecordWriter`].
const SECTIONS_PER_PART: usize = 4;

/// What a wrapper object says of where its images came from.
#[derive(Default)]
pub struct Origins {
    /// The modules that they were made from, if a later link may need to know.
    pub modules: Vec<SourceDigest>,
    /// The source file of each kernel.
    pub kernels: KernelsBySource,
}

/// Writes a position-independent x86-64 ELF object that registers the images with a runtime of
/// `abi`. It buffers its writes.
pub fn write(
    descriptors: &[Descriptor<'_>],
    origins: &Origins,
    abi: Abi,
    out: impl Write + Seek + Send,
) -> io::Result<()> {
    let large = is_large(descriptors);
    let batches = Vec::from_iter(batches(descriptors).into_iter().enumerate());
    let build = |(number, batch): &(usize, Vec<_>)| {
        images_part(number * SECTIONS_PER_PART, batch, abi, large)
    };

    // One thread writes a wave of parts while the others build the next.
    let mut stream = ObjectWriter::new(out)?;
    let mut ready = Vec::new();
    let mut addresses = Vec::new();
    for wave in batches.chunks(4 * rayon::current_num_threads()) {
        let (written, built) = rayon::join(
            || stream.write_all(std::mem::take(&mut ready)),
            || wave.par_iter().map(build).collect::<Vec<_>>(),
        );
        written?;
        for (part, descriptors) in built {
            ready.push(part);
            addresses.extend(descriptors);
        }
    }
    stream.write_all(ready)?;
    let mut last = ObjectPart::after(batches.len() * SECTIONS_PER_PART);
    // An object without images must not need the runtime.
    if !addresses.is_empty() {
        add_registration(&mut last, &addresses);
    }
    if !origins.modules.is_empty() {
        let section = last.section(SOURCES_SECTION, SHT_PROGBITS, SHF_EXCLUDE, 1);
        last.append(section, origins.modules.as_flattened());
    }
    if !origins.kernels.is_empty() {
        add_kernel_sources(&mut last, &origins.kernels);
    }
    if large {
        let marker = last.section(
            AFTER_LARGE_SECTION,
            SHT_PROGBITS,
            SHF_ALLOC | SHF_GNU_RETAIN,
            1,
        );
        last.append(marker, &[0]);
    }
    last.section(".note.GNU-stack", SHT_PROGBITS, SectionFlags(0), 1);
    stream.finish(last)
}

fn add_kernel_sources(part: &mut ObjectPart<'_>, sources: &KernelsBySource) {
    let section = part.section(kernel_sources::SECTION, SHT_PROGBITS, SectionFlags(0), 1);
    let paths = Vec::from_iter(sources.keys().map(String::as_str));
    let names = kernel_sources::short_paths(&paths);
    for (name, kernels) in names.into_iter().zip(sources.values()) {
        let hashes = Vec::from_iter(kernels.iter().flat_map(|kernel| kernel.0));
        let start = part.append(section, &hashes);
        let symbol = format!("{}{name}", kernel_sources::SYMBOL_PREFIX);
        part.define(symbol, object::elf::STT_NOTYPE, start, hashes.len() as u64);
    }
}

/// The modules that a wrapper object was made from. `None` for one of the stock tools, which does
/// not say.
pub fn sources(wrapper: &[u8]) -> Option<&[SourceDigest]> {
    let section = crate::host::section(wrapper, SOURCES_SECTION)?;
    let (digests, _) = section.as_chunks();
    Some(digests)
}

/// Whether the images go into [`LARGE_SECTION`].
pub fn is_large(descriptors: &[Descriptor<'_>]) -> bool {
    let images = descriptors.iter().flat_map(|descriptor| descriptor.images);
    images.map(|image| image.code.len()).sum::<usize>() >= LARGE_IMAGE_BYTES
}

/// Cuts long descriptors, and gathers short ones of one target.
fn batches<'a>(descriptors: &[Descriptor<'a>]) -> Vec<Vec<Descriptor<'a>>> {
    let mut batches: Vec<Vec<Descriptor<'a>>> = Vec::new();
    let mut room = 0;
    for descriptor in descriptors {
        for images in descriptor.images.chunks(IMAGES_PER_PART) {
            let is_other_target = batches
                .last()
                .is_some_and(|batch| batch[0].target != descriptor.target);
            if images.len() > room || is_other_target {
                batches.push(Vec::new());
                room = IMAGES_PER_PART;
            }
            room -= images.len();
            let batch = batches.last_mut().expect("there is room in a batch");
            batch.push(Descriptor {
                images,
                ..*descriptor
            });
        }
    }
    batches
}

/// The sections of a batch, and the addresses of its descriptors.
fn images_part<'a>(
    earlier_sections: usize,
    batch: &[Descriptor<'a>],
    abi: Abi,
    large: bool,
) -> (ObjectPart<'a>, Vec<SectionOffset>) {
    let mut part = ObjectPart::after(earlier_sections);
    let code = code_section(&mut part, batch[0].target, large);
    let mut records = RecordWriter::new(&mut part, abi);
    let addresses = batch
        .iter()
        .map(|descriptor| records.add_descriptor(descriptor, code))
        .collect();
    (part, addresses)
}

/// Tools look for images under the stock name, so it is given up only when it must be.
fn code_section(part: &mut ObjectPart<'_>, target: &str, large: bool) -> SectionId {
    if large {
        part.section(
            LARGE_SECTION,
            SHT_PROGBITS,
            SHF_ALLOC | SHF_X86_64_LARGE,
            16,
        )
    } else {
        let name = format!("{BUNDLE}sycl-{target}");
        part.section(&name, SHT_PROGBITS, SHF_ALLOC, 16)
    }
}
