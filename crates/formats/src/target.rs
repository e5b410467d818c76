//! The names of device targets.

use std::fmt;

/// Follows the architecture in the id of code that `-fno-sycl-rdc` has compiled ahead of time.
const FINISHED_MARK: &str = "_image-";

/// The kinds of device code that syclink can link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Architecture {
    /// SPIR-V, for a JIT compiler.
    #[default]
    Spir64,
    /// The same under its newer name.
    Spirv64,
    /// Native code for Intel's OpenCL CPU device.
    IntelCpu,
    /// Native code for Intel's GPUs.
    IntelGpu,
    /// Native code for NVIDIA's GPUs.
    Nvptx64,
    /// Native code for AMD's GPUs.
    Amdgcn,
}

impl Architecture {
    const ALL: [Self; 6] = [
        Self::Spir64,
        Self::Spirv64,
        Self::IntelCpu,
        Self::IntelGpu,
        Self::Nvptx64,
        Self::Amdgcn,
    ];

    /// The one with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|architecture| architecture.name() == name)
    }

    /// The first part of its triple, which is also the target that its images carry.
    pub fn name(self) -> &'static str {
        match self {
            Self::Spir64 => "spir64",
            Self::Spirv64 => "spirv64",
            Self::IntelCpu => "spir64_x86_64",
            Self::IntelGpu => "spir64_gen",
            Self::Nvptx64 => "nvptx64",
            Self::Amdgcn => "amdgcn",
        }
    }

    /// Whether its images stay SPIR-V until the program runs.
    pub fn is_jit(self) -> bool {
        matches!(self, Self::Spir64 | Self::Spirv64)
    }

    /// Whether its code is translated to SPIR-V. The other back ends take bitcode.
    pub fn takes_spirv(self) -> bool {
        !matches!(self, Self::Nvptx64 | Self::Amdgcn)
    }
}

/// The name of one target's code in a fat object, which clang calls a bundle entry ID.
///
/// It has the form `KIND-ARCHITECTURE-VENDOR-SYSTEM[-DEVICE]`, as in
/// `sycl-nvptx64-nvidia-cuda-sm_80` (clang's `docs/ClangOffloadBundler.rst`, "Bundle Entry ID").
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetId(String);

/// The default target of `-fsycl`.
impl Default for TargetId {
    fn default() -> Self {
        Self::of_triple("spir64-unknown-unknown")
    }
}

impl TargetId {
    /// An id as an object spells it.
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// The id of SYCL code for a triple.
    pub fn of_triple(triple: &str) -> Self {
        Self(format!("sycl-{triple}"))
    }

    /// The id as an object spells it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the default target of `-fsycl`.
    pub fn is_default(&self) -> bool {
        self.0 == "sycl-spir64-unknown-unknown"
    }

    /// Whether the code is SYCL's, and not that of OpenMP or HIP.
    pub fn is_sycl(&self) -> bool {
        self.0.starts_with("sycl-")
    }

    /// Whether the code is OpenMP's.
    pub fn is_openmp(&self) -> bool {
        self.0.starts_with("openmp-")
    }

    /// Whether the bundle holds a wrapper object that `-fno-sycl-rdc` has finished.
    pub fn is_finished(&self) -> bool {
        self.0.contains(FINISHED_MARK)
    }

    /// The id that the code had before `-fno-sycl-rdc` finished it.
    pub fn unfinished(&self) -> Self {
        Self(self.0.replace(FINISHED_MARK, "-"))
    }

    /// The triple of SYCL code, followed by its device if it has one. Other ids are left whole.
    pub fn triple_and_device(&self) -> &str {
        self.0.strip_prefix("sycl-").unwrap_or(&self.0)
    }

    /// The parts after the kind. The last may have dashes of its own.
    fn parts(&self) -> impl Iterator<Item = &str> {
        self.0.splitn(5, '-').skip(1)
    }

    /// The architecture, if this is SYCL code for a known one.
    pub fn architecture(&self) -> Option<Architecture> {
        if !self.is_sycl() {
            return None;
        }
        Architecture::named(self.parts().next()?)
    }

    /// The one device that the code is for, such as `sm_80` or `pvc`.
    pub fn device(&self) -> Option<&str> {
        self.parts().nth(3).filter(|device| !device.is_empty())
    }

    /// The triple with another architecture. `-fsycl-force-target` links one target's code for
    /// another.
    pub fn triple_for(&self, architecture: Architecture) -> String {
        let mut rest = self.parts().skip(1);
        match (rest.next(), rest.next()) {
            (Some(vendor), Some(system)) => format!("{}-{vendor}-{system}", architecture.name()),
            _ => format!("{}-unknown-unknown", architecture.name()),
        }
    }

    /// How `-fsycl-targets` names this target.
    pub fn option_value(&self) -> String {
        let id = self.unfinished();
        let Some(device) = id.device() else {
            return id.triple_and_device().trim_end_matches('-').into();
        };
        let vendor = match id.architecture() {
            Some(Architecture::Nvptx64) => "nvidia",
            Some(Architecture::Amdgcn) => "amd",
            _ => "intel",
        };
        format!("{vendor}_gpu_{device}")
    }

    /// The name in messages, such as `spir64_gen` for `sycl-spir64_gen-unknown-unknown`.
    pub fn short_name(&self) -> String {
        self.triple_and_device().replace("-unknown-unknown", "")
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_taken_apart() {
        let id = TargetId::new("sycl-amdgcn-amd-amdhsa-gfx90a:xnack-");
        assert_eq!(id.architecture(), Some(Architecture::Amdgcn));
        assert_eq!(id.device(), Some("gfx90a:xnack-"));
        assert_eq!(id.triple_for(Architecture::Spir64), "spir64-amd-amdhsa");
        assert_eq!(TargetId::new("openmp-spir64").architecture(), None);
        assert_eq!(TargetId::default().device(), None);
    }

    #[test]
    fn an_id_leads_back_to_its_option() {
        for (id, option) in [
            ("sycl-spir64-unknown-unknown", "spir64-unknown-unknown"),
            ("sycl-spir64-unknown-unknown-", "spir64-unknown-unknown"),
            ("sycl-spir64_gen_image-unknown-unknown-pvc", "intel_gpu_pvc"),
            ("sycl-nvptx64-nvidia-cuda-sm_80", "nvidia_gpu_sm_80"),
        ] {
            assert_eq!(TargetId::new(id).option_value(), option);
        }
    }
}
