//! The constructors and destructors that pass each descriptor to the runtime.

use super::elf::{ObjectPart, SectionOffset};
use crate::layout::runtime::DescriptorRecord;
use object::elf::{
    R_X86_64_PC32, R_X86_64_PLT32, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHT_FINI_ARRAY,
    SHT_INIT_ARRAY, SHT_PROGBITS, STT_FUNC, STT_OBJECT,
};

/// `lea descriptor(%rip), %rdi; jmp function`, then `int3` as padding. A tail call needs no unwind
/// data.
const STUB: [u8; 16] = [
    0x48, 0x8D, 0x3D, 0, 0, 0, 0, 0xE9, 0, 0, 0, 0, 0xCC, 0xCC, 0xCC, 0xCC,
];
const STUB_DESCRIPTOR_FIELD: u64 = 3;
const STUB_FUNCTION_FIELD: u64 = 8;

/// Adds a constructor and a destructor for each descriptor.
pub(super) fn add_registration(part: &mut ObjectPart<'_>, descriptors: &[SectionOffset]) {
    let text = part.section(".text.startup", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, 16);
    // Priority 1 comes before every constructor of the program, and after every destructor.
    let hooks = [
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
    ];
    for (array_name, array_kind, stub_name, function_name) in hooks {
        let array = part.section(array_name, array_kind, SHF_ALLOC | SHF_WRITE, 8);
        let function = part.import(function_name);
        for &descriptor in descriptors {
            let stub = part.append(text, &STUB);
            // A relative field counts from its own end.
            part.relocate(stub + STUB_DESCRIPTOR_FIELD, R_X86_64_PC32, descriptor, -4);
            part.relocate_import(stub + STUB_FUNCTION_FIELD, R_X86_64_PLT32, function, -4);
            part.define(stub_name, STT_FUNC, stub, STUB.len() as u64);
            part.append_pointer(array, stub);
        }
    }
    for &descriptor in descriptors {
        part.define(
            ".sycl_offloading.descriptor",
            STT_OBJECT,
            descriptor,
            size_of::<DescriptorRecord>() as u64,
        );
    }
}
