//! The wrapper object: a host object that holds finished images and registers them with the SYCL
//! runtime.
//!
//! The records are those of the default offload model. Thousands of images share a few sections, in
//! which equal strings and property lists are stored once, and every pointer is relative to a
//! section: the host linker has little to do but copy.

mod elf;
mod records;
mod stream;

use crate::abi::Abi;
use crate::image::Image;
use crate::magic::BUNDLE;
use elf::{Address, Part, SectionId};
use object::elf::{
    R_X86_64_PC32, R_X86_64_PLT32, SHF_ALLOC, SHF_EXCLUDE, SHF_EXECINSTR, SHF_GNU_RETAIN,
    SHF_WRITE, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_PROGBITS, STT_FUNC, STT_OBJECT, SectionFlags,
};
use rayon::prelude::*;
use records::Records;
pub(crate) use records::{DESCRIPTOR_SIZE, DESCRIPTOR_VERSION, FORMAT_COMPRESSED, KIND_SYCL};
use std::io::{self, Seek, Write};
use stream::Stream;

/// The images of one target.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor<'a> {
    /// The architecture alone, such as `spir64`.
    pub target: &'a str,
    /// What the runtime passes to the device's compiler.
    pub compile_options: &'a str,
    /// What the runtime passes to the device's linker.
    pub link_options: &'a str,
    /// Any number of images.
    pub images: &'a [Image],
}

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
/// The code, and the three sections of [`Records`].
const SECTIONS_PER_PART: usize = 4;

/// Writes a position-independent x86-64 ELF object that registers the images with a runtime of
/// `abi`.
///
/// `sources` are the modules that the images were made from, if a later link may need to know. It
/// buffers its writes.
pub fn write(
    descriptors: &[Descriptor<'_>],
    sources: &[SourceDigest],
    abi: Abi,
    out: impl Write + Seek + Send,
) -> io::Result<()> {
    let large = is_large(descriptors);
    let batches = Vec::from_iter(batches(descriptors).into_iter().enumerate());
    let build = |(number, batch): &(usize, Vec<_>)| {
        images_part(number * SECTIONS_PER_PART, batch, abi, large)
    };

    let (mut stream, mut ready, mut addresses) = (Stream::new(out)?, Vec::new(), Vec::new());
    // One thread writes a wave of parts while the others build the next. The empty wave flushes the
    // last.
    for wave in batches
        .chunks(4 * rayon::current_num_threads())
        .chain([&[][..]])
    {
        let write = || ready.into_iter().try_for_each(|part| stream.write(part));
        let (written, (parts, found)): (_, (_, Vec<_>)) =
            rayon::join(write, || wave.par_iter().map(build).unzip());
        written?;
        ready = parts;
        addresses.extend(found.into_iter().flatten());
    }
    let mut last = Part::after(batches.len() * SECTIONS_PER_PART);
    // An object without images must not need the runtime.
    if !addresses.is_empty() {
        add_registration(&mut last, &addresses);
    }
    if !sources.is_empty() {
        let section = last.section(SOURCES_SECTION, SHT_PROGBITS, SHF_EXCLUDE, 1);
        last.append(section, sources.as_flattened());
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

/// The modules that a wrapper object was made from. `None` for one of the stock tools, which does
/// not say.
pub fn sources(wrapper: &[u8]) -> Option<&[SourceDigest]> {
    Some(
        crate::host::section(wrapper, SOURCES_SECTION)?
            .as_chunks()
            .0,
    )
}

/// Whether the images go into [`LARGE_SECTION`].
pub fn is_large(descriptors: &[Descriptor<'_>]) -> bool {
    let images = descriptors.iter().flat_map(|descriptor| descriptor.images);
    images.map(|image| image.code.len()).sum::<usize>() >= LARGE_IMAGE_BYTES
}

/// Cuts long descriptors, and gathers short ones of one target.
fn batches<'a>(descriptors: &[Descriptor<'a>]) -> Vec<Vec<Descriptor<'a>>> {
    let (mut batches, mut room) = (Vec::<Vec<Descriptor<'a>>>::new(), 0);
    for descriptor in descriptors {
        for images in descriptor.images.chunks(IMAGES_PER_PART) {
            if images.len() > room
                || batches
                    .last()
                    .is_some_and(|batch| batch[0].target != descriptor.target)
            {
                batches.push(Vec::new());
                room = IMAGES_PER_PART;
            }
            room -= images.len();
            batches
                .last_mut()
                .expect("there is room in a batch")
                .push(Descriptor {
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
) -> (Part<'a>, Vec<Address>) {
    let mut part = Part::after(earlier_sections);
    let code = code_section(&mut part, batch[0].target, large);
    let mut records = Records::new(&mut part, abi);
    let addresses = batch
        .iter()
        .map(|descriptor| records.add_descriptor(descriptor, code))
        .collect();
    (part, addresses)
}

/// Tools look for images under the stock name, so it is given up only when it must be.
fn code_section(part: &mut Part<'_>, target: &str, large: bool) -> SectionId {
    match large {
        true => part.section(
            LARGE_SECTION,
            SHT_PROGBITS,
            SHF_ALLOC | SHF_X86_64_LARGE,
            16,
        ),
        false => part.section(
            &format!("{BUNDLE}sycl-{target}"),
            SHT_PROGBITS,
            SHF_ALLOC,
            16,
        ),
    }
}

/// `lea descriptor(%rip), %rdi; jmp function`, then `int3` as padding. A tail call needs no unwind
/// data.
const STUB: [u8; 16] = [
    0x48, 0x8D, 0x3D, 0, 0, 0, 0, 0xE9, 0, 0, 0, 0, 0xCC, 0xCC, 0xCC, 0xCC,
];
const STUB_DESCRIPTOR_FIELD: u64 = 3;
const STUB_FUNCTION_FIELD: u64 = 8;

/// Adds a constructor and a destructor for each descriptor.
fn add_registration(part: &mut Part<'_>, descriptors: &[Address]) {
    let text = part.section(".text.startup", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16);
    // Priority 1 comes before every constructor of the program, and after every destructor.
    for (array_name, array_kind, stub_name, function_name) in [
        (
            ".init_array.1",
            SHT_INIT_ARRAY,
            "sycl.descriptor_reg",
            "__sycl_register_lib",
        ),
        (
            ".fini_array.1",
            SHT_FINI_ARRAY,
            "sycl.descriptor_unreg",
            "__sycl_unregister_lib",
        ),
    ] {
        let array = part.section(array_name, array_kind, SHF_ALLOC | SHF_WRITE, 8);
        let function = part.import(function_name);
        for &descriptor in descriptors {
            let stub = part.append(text, &STUB);
            // A relative field counts from its own end.
            part.relocate(stub + STUB_DESCRIPTOR_FIELD, R_X86_64_PC32, descriptor, -4);
            part.relocate_import(stub + STUB_FUNCTION_FIELD, R_X86_64_PLT32, function, -4);
            part.define(stub_name, STT_FUNC, stub, STUB.len() as u64);
            part.append_pointer(array, Some(stub));
        }
    }
    for &descriptor in descriptors {
        part.define(
            ".sycl_offloading.descriptor",
            STT_OBJECT,
            descriptor,
            DESCRIPTOR_SIZE,
        );
    }
}
