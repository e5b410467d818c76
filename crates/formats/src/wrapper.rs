//! The wrapper object: a host object that holds finished images and registers them with the SYCL runtime.
//!
//! The records are those of the default offload model. The number of sections does not grow with the number of images,
//! every pointer is relative to a section, and equal strings and property lists are stored once: the host linker has
//! little to do but copy.

mod elf;
mod records;

use crate::image::Image;
use crate::magic::BUNDLE;
use elf::{Address, Object, SectionId};
use object::elf::{
    R_X86_64_PC32, R_X86_64_PLT32, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHT_FINI_ARRAY, SHT_INIT_ARRAY, SHT_PROGBITS,
    STT_FUNC, STT_OBJECT, SectionFlags,
};
use records::Records;
pub(crate) use records::{DESCRIPTOR_SIZE, DESCRIPTOR_VERSION, FORMAT_COMPRESSED, IMAGE_VERSION, KIND_SYCL};
use std::io::{self, Write};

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

/// From this many bytes on, images could push the host's code and data out of reach of 32-bit relocations.
const LARGE_IMAGE_BYTES: usize = 256 << 20;

/// The x86-64 psABI's mark of a section that needs no 32-bit address.
const SHF_X86_64_LARGE: SectionFlags = SectionFlags(0x1000_0000);

/// Writes a position-independent x86-64 ELF object that registers the images. It buffers its writes.
pub fn write(descriptors: &[Descriptor<'_>], out: impl Write) -> io::Result<()> {
    let images = descriptors.iter().flat_map(|descriptor| descriptor.images);
    let large = images.map(|image| image.code.len()).sum::<usize>() >= LARGE_IMAGE_BYTES;

    let mut object = Object::default();
    let code_sections: Vec<_> =
        descriptors.iter().map(|descriptor| code_section(&mut object, descriptor.target, large)).collect();
    let mut records = Records::new(&mut object);
    let mut addresses = Vec::new();
    for (descriptor, code_section) in descriptors.iter().zip(code_sections) {
        for images in descriptor.images.chunks(u16::MAX.into()) {
            addresses.push(records.add_descriptor(&Descriptor { images, ..*descriptor }, code_section));
        }
    }
    add_registration(&mut object, &addresses);
    object.section(".note.GNU-stack", SHT_PROGBITS, SectionFlags(0), 1);
    object.write(out)
}

/// Tools look for images under the stock name, so it is given up only when it must be: GNU ld knows large data by name.
fn code_section(object: &mut Object<'_>, target: &str, large: bool) -> SectionId {
    let (prefix, flags) = if large { (".lrodata.", SHF_ALLOC | SHF_X86_64_LARGE) } else { ("", SHF_ALLOC) };
    object.section(&format!("{prefix}{BUNDLE}sycl-{target}"), SHT_PROGBITS, flags, 16)
}

/// `lea descriptor(%rip), %rdi; jmp function`, then `int3` as padding. A tail call needs no unwind data.
const STUB: [u8; 16] = [0x48, 0x8D, 0x3D, 0, 0, 0, 0, 0xE9, 0, 0, 0, 0, 0xCC, 0xCC, 0xCC, 0xCC];
const STUB_DESCRIPTOR_FIELD: u64 = 3;
const STUB_FUNCTION_FIELD: u64 = 8;

/// Adds a constructor and a destructor for each descriptor.
fn add_registration(object: &mut Object<'_>, descriptors: &[Address]) {
    let text = object.section(".text.startup", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16);
    // Priority 1 comes before every constructor of the program, and after every destructor.
    for (array_name, array_kind, stub_name, function_name) in [
        (".init_array.1", SHT_INIT_ARRAY, "sycl.descriptor_reg", "__sycl_register_lib"),
        (".fini_array.1", SHT_FINI_ARRAY, "sycl.descriptor_unreg", "__sycl_unregister_lib"),
    ] {
        let array = object.section(array_name, array_kind, SHF_ALLOC | SHF_WRITE, 8);
        let function = object.import(function_name);
        for &descriptor in descriptors {
            let stub = object.append(text, &STUB);
            // A relative field counts from its own end.
            object.relocate(stub + STUB_DESCRIPTOR_FIELD, R_X86_64_PC32, descriptor, -4);
            object.relocate_import(stub + STUB_FUNCTION_FIELD, R_X86_64_PLT32, function, -4);
            object.define(stub_name, STT_FUNC, stub, STUB.len() as u64);
            object.append_pointer(array, Some(stub));
        }
    }
    for &descriptor in descriptors {
        object.define(".sycl_offloading.descriptor", STT_OBJECT, descriptor, DESCRIPTOR_SIZE);
    }
}
