//! Recognises kinds of files by their first bytes.

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Magic {
    /// An ELF object, program or shared library.
    Elf,
    /// An archive, thin or not.
    Archive,
    /// LLVM bitcode.
    Bitcode,
    /// A SPIR-V module.
    SpirV,
    /// An offload binary.
    OffloadBinary,
    /// A SYCLBIN file of version 1 without the offload binary around it.
    SyclbinBody,
    /// A plain offload bundle.
    Bundle,
    /// A compressed offload bundle.
    CompressedBundle,
}

/// Opens a plain bundle, and the name of each section that holds a part of a fat object.
pub(crate) const BUNDLE: &str = "__CLANG_OFFLOAD_BUNDLE__";
pub(crate) const OFFLOAD_BINARY: [u8; 4] = [0x10, 0xFF, 0x10, 0xAD];
/// The number 0x53594249, which spells "SYBI" from its high end.
pub(crate) const SYCLBIN_BODY: [u8; 4] = *b"IBYS";

const MAGICS: [(&[u8], Magic); 9] = [
    (&object::elf::ELFMAG, Magic::Elf),
    (b"!<arch>\n", Magic::Archive),
    (b"!<thin>\n", Magic::Archive),
    (b"BC\xc0\xde", Magic::Bitcode),
    (b"\x03\x02\x23\x07", Magic::SpirV),
    (&OFFLOAD_BINARY, Magic::OffloadBinary),
    (&SYCLBIN_BODY, Magic::SyclbinBody),
    (BUNDLE.as_bytes(), Magic::Bundle),
    (b"CCOB", Magic::CompressedBundle),
];

impl Magic {
    /// How many bytes decide the kind.
    pub const LENGTH: usize = BUNDLE.len();

    /// The kind of the file that starts with `bytes`.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        MAGICS
            .iter()
            .find(|(magic, _)| bytes.starts_with(magic))
            .map(|&(_, kind)| kind)
    }
}
