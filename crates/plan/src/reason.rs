//! Why work goes to the stock tools.

use std::fmt;

/// Why an image is delegated to the stock tools, or a whole link is handed over to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reason {
    /// The inputs do not fit under `ulimit -v`.
    AddressSpace,
    /// A target, or an option of its back end, is not known.
    Aot,
    /// The bitcode has a form that is not known.
    Bitcode,
    /// A kernel is translated only to be compared with a stock library's copy.
    Comparison,
    /// `-fsycl-embed-ir`.
    EmbedIr,
    /// The command is not UTF-8.
    Encoding,
    /// ESIMD code, which needs LLVM's optimiser.
    Esimd,
    /// The host is not x86-64 Linux.
    Host,
    /// A call of `invoke_simd`.
    InvokeSimd,
    /// An input or an output is IR text.
    IrText,
    /// Bitcode is asked for that accesses a joint matrix.
    JointMatrix,
    /// An `-flto` object embeds device code in an unknown way.
    LtoObject,
    /// `-foffload-lto`.
    OffloadLto,
    /// `-foffload-static-lib`.
    OffloadStaticLib,
    /// OpenMP offload.
    OpenmpOffload,
    /// DPC++ is too old.
    Release,
    /// A response file is a pipe, or has Windows quoting.
    ResponseFile,
    /// The `libsycl` is not a known one.
    Runtime,
    /// A device sanitizer.
    Sanitizer,
    /// `-save-temps`.
    SaveTemps,
    /// The toolchain fails the self-check.
    SelfCheck,
    /// A specialization constant has a form that is not known.
    SpecializationConstant,
    /// An object holds SPIR-V in place of bitcode.
    SpirvInput,
    /// The SPIR-V emitter lacks a construct.
    SpirvUnsupported,
    /// A thin archive has a form that only GNU ld reads.
    ThinArchive,
    /// An attribute or a piece of metadata is not known.
    UnknownAttribute,
    /// The compiler's plan has a job that is not known.
    UnknownJob,
    /// An option of a device tool is not known.
    UnknownOption,
}

impl Reason {
    /// Its key in `--stats`, which `docs/usage.md` lists.
    pub fn key(self) -> &'static str {
        match self {
            Self::AddressSpace => "address-space",
            Self::Aot => "aot",
            Self::Bitcode => "bitcode",
            Self::Comparison => "comparison",
            Self::EmbedIr => "embed-ir",
            Self::Encoding => "encoding",
            Self::Esimd => "esimd",
            Self::Host => "host",
            Self::InvokeSimd => "invoke-simd",
            Self::IrText => "ir-text",
            Self::JointMatrix => "joint-matrix",
            Self::LtoObject => "lto-object",
            Self::OffloadLto => "offload-lto",
            Self::OffloadStaticLib => "offload-static-lib",
            Self::OpenmpOffload => "openmp-offload",
            Self::Release => "release",
            Self::ResponseFile => "response-file",
            Self::Runtime => "runtime",
            Self::Sanitizer => "sanitizer",
            Self::SaveTemps => "save-temps",
            Self::SelfCheck => "self-check",
            Self::SpecializationConstant => "specialization-constant",
            Self::SpirvInput => "spirv-input",
            Self::SpirvUnsupported => "spirv-unsupported",
            Self::ThinArchive => "thin-archive",
            Self::UnknownAttribute => "unknown-attribute",
            Self::UnknownJob => "unknown-job",
            Self::UnknownOption => "unknown-option",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.key())
    }
}
