//! All that the choice of an image needs to know of a device.

use std::collections::BTreeSet;

/// The interface by which a device is driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Backend {
    OpenCl,
    /// Images are chosen for it, but not launched.
    LevelZero,
    Cuda,
}

/// What sort of device it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Kind {
    Cpu,
    Gpu,
    Other,
}

/// A device, which need not be there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Description {
    pub name: String,
    pub backend: Backend,
    pub kind: Kind,
    /// The PCI ids, or zero.
    pub vendor_id: u32,
    pub device_id: u32,
    /// As in `-fsycl-targets`, such as `intel_gpu_pvc`. If it is unknown, the driver judges each
    /// native image.
    pub architecture: Option<String>,
    /// By their names in SYCL, such as `fp64`.
    pub aspects: BTreeSet<String>,
    /// By their names in OpenCL.
    pub extensions: BTreeSet<String>,
    pub sub_group_sizes: Vec<u32>,
    pub max_work_group_size: u64,
}

impl Description {
    pub(crate) const INTEL: u32 = 0x8086;

    /// A device with no optional feature.
    pub fn new(name: impl Into<String>, backend: Backend, kind: Kind) -> Self {
        Self {
            name: name.into(),
            backend,
            kind,
            vendor_id: 0,
            device_id: 0,
            architecture: None,
            aspects: BTreeSet::new(),
            extensions: BTreeSet::new(),
            sub_group_sizes: Vec::new(),
            max_work_group_size: 1,
        }
    }

    pub(crate) fn is_intel_gpu(&self) -> bool {
        self.kind == Kind::Gpu && self.vendor_id == Self::INTEL
    }
}
