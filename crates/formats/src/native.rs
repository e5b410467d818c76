//! Machine code: the kernels that a back end has made, and what each needs of its device.
//!
//! Each back end writes an ELF file for a device, and most wrap it in a container of their own.

mod amd;
mod cpu;
mod digest;
mod elf;
mod intel;
mod nvidia;
mod ze_info;

use crate::archive::Archive;
use crate::error::Malformed;
use crate::magic::Magic;
use crate::region::FileRegion;
use elf::DeviceElf;
use object::LittleEndian as LE;
use object::elf::{ELFMAG, EM_AMDGPU, FileHeader64, Machine};
use std::fmt;

/// Not yet among the `object` crate's names; see LLVM's `BinaryFormat/ELF.h`.
const EM_CUDA: Machine = Machine(190);
const EM_INTELGT: Machine = Machine(205);

/// What a native image holds.
#[derive(Clone, Debug, Default)]
pub struct NativeImage {
    /// Empty if the image has a format that is not known.
    pub devices: Vec<DeviceCode>,
    /// The stored size of the SPIR-V or PTX that the container keeps for other devices.
    pub portable_bytes: usize,
}

/// The machine code for one device.
#[derive(Clone, Debug, Default)]
pub struct DeviceCode {
    /// Such as `pvc`, `sm_80`, `gfx90a` or `x86_64`.
    pub device: String,
    /// Its stored size, with its data and its descriptions.
    pub bytes: usize,
    /// For the CPU, these are all global functions.
    pub kernels: Vec<NativeKernel>,
    /// A hash of the data and the functions that a kernel may use without a relocation.
    pub shared_digest: u64,
}

/// One kernel for one device.
#[derive(Clone, Debug)]
pub struct NativeKernel {
    /// Its symbol.
    pub name: String,
    /// The size of its instructions.
    pub code_bytes: u64,
    /// A hash of its instructions and of what their relocations lead to.
    pub digest: u64,
    /// `None` for the CPU.
    pub resources: Option<Resources>,
}

/// What a kernel needs of a GPU, as its compiler states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resources {
    /// The work-items in a hardware thread, a warp or a wavefront.
    pub simd_width: u64,
    /// Intel's are those of a hardware thread. The others are a work-item's vector registers.
    pub registers: u64,
    /// What did not fit into them.
    pub spills: Spills,
    /// Of a hardware thread for Intel, and of a work-item for the others.
    pub private_bytes: u64,
    /// Of a work-group, without what the host adds at the launch.
    pub local_bytes: u64,
}

/// How much a kernel spills. Each vendor counts something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Spills {
    pub amount: u64,
    pub unit: SpillUnit,
}

/// What [`Spills`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpillUnit {
    /// Of a hardware thread's scratch memory, for Intel.
    Bytes,
    /// That store or reload a register, for NVIDIA.
    Instructions,
    /// Scalar and vector ones, for AMD.
    Registers,
}

impl SpillUnit {
    /// Its name in the JSON schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "bytes",
            Self::Instructions => "instructions",
            Self::Registers => "registers",
        }
    }
}

impl fmt::Display for Spills {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.amount, self.unit) {
            (0, _) => write!(f, "0"),
            (amount, SpillUnit::Bytes) => write!(f, "{amount} B"),
            (amount, SpillUnit::Instructions) => write!(f, "{amount} instr"),
            (amount, SpillUnit::Registers) => write!(f, "{amount} regs"),
        }
    }
}

impl NativeKernel {
    /// `None` unless it is known to spill.
    pub fn spills(&self) -> Option<Spills> {
        let spills = self.resources?.spills;
        (spills.amount > 0).then_some(spills)
    }
}

impl NativeImage {
    /// Reads an image that is not compressed. Errors give offsets in it.
    pub fn read(bytes: &[u8]) -> Result<Self, Malformed> {
        let image = FileRegion::new("native image", bytes);
        match Magic::of(bytes) {
            Some(Magic::Archive) => intel::read_fat_binary(image),
            Some(Magic::Bundle) => amd::read_bundle(image),
            Some(Magic::CompressedBundle) => {
                let plain = crate::bundle::decompress(bytes)?;
                amd::read_bundle(FileRegion::new("decompressed bundle", &plain))
            }
            Some(Magic::Elf) => Ok(Self {
                devices: Vec::from_iter(read_elf(image)?),
                portable_bytes: 0,
            }),
            _ if nvidia::is_fatbin(bytes) => nvidia::read_fatbin(image),
            _ => Ok(Self::default()),
        }
    }
}

/// Whether a file is a native image by itself, as `syclink extract` or a back end writes it.
pub fn is_image(bytes: &[u8]) -> bool {
    /// The type of the ELF file around the CPU's object.
    const OPENCL_EXECUTABLE: u16 = 0xFF04;
    let is_for_device = |bytes: &[u8]| {
        let header = object::from_bytes::<FileHeader64<LE>>(bytes);
        bytes.starts_with(&ELFMAG)
            && header.is_ok_and(|(header, _)| {
                [EM_INTELGT, EM_CUDA, EM_AMDGPU].contains(&header.e_machine.get(LE))
                    || header.e_type.get(LE).0 == OPENCL_EXECUTABLE
            })
    };
    match Magic::of(bytes) {
        // The first member may be padding.
        Some(Magic::Archive) => Archive::read(bytes).is_ok_and(|archive| {
            let mut first_members = archive.members().take(2).flatten();
            first_members.any(|member| member.bytes.is_some_and(is_for_device))
        }),
        Some(Magic::Bundle) => crate::bundle::parts(bytes)
            .is_ok_and(|parts| parts.iter().any(|(_, part)| is_for_device(part))),
        _ => nvidia::is_fatbin(bytes) || is_for_device(bytes),
    }
}

/// False only if no kernel of the image spills. That is much faster to find out than its resources.
pub fn may_spill(image: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(image, text.as_bytes()).is_some();
    nvidia::is_fatbin(image) || has(ze_info::SPILL_SIZE) || has(amd::VECTOR_SPILLS)
}

/// `None` if the file is for an unknown kind of device.
fn read_elf(file: FileRegion<'_>) -> Result<Option<DeviceCode>, Malformed> {
    let Some(elf) = DeviceElf::read(file)? else {
        return Ok(None);
    };
    match elf.machine {
        EM_INTELGT => intel::read_zebin(&elf).map(Some),
        EM_CUDA => nvidia::read_cubin(&elf).map(Some),
        EM_AMDGPU => amd::read_code_object(&elf).map(Some),
        _ => cpu::read(&elf),
    }
}
