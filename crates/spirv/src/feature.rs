//! What a module must declare, and a consumer must support, before it may use something.

use spirv::Capability as C;

/// A version of SPIR-V, as its minor number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u8);

impl Version {
    pub const V1_4: Self = Self(4);
    pub const NEWEST: Self = Self(6);

    /// The word that stands for it in a module's header (section 2.3).
    pub fn word(self) -> u32 {
        const MAJOR: u32 = 1;
        MAJOR << 16 | u32::from(self.0) << 8
    }
}

/// What using a feature takes.
pub(crate) struct Requirement {
    pub feature: Feature,
    pub capability: Option<u32>,
    pub extension: Option<&'static str>,
    pub version: Version,
}

impl Requirement {
    const fn of(feature: Feature) -> Self {
        Self {
            feature,
            capability: None,
            extension: None,
            version: Version(0),
        }
    }
}

/// Defines `Feature` and `REQUIREMENTS` from one table.
macro_rules! features {
    ($(
        $name:ident:
        $(capability $capability:expr,)? $(extension $extension:literal,)?
        $(version $version:literal,)?;
    )*) => {
        /// Something optional in SPIR-V.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Feature { $($name,)* }

        pub(crate) const REQUIREMENTS: &[Requirement] = &[$(Requirement {
            $(capability: Some($capability as u32),)?
            $(extension: Some($extension),)?
            $(version: Version($version),)?
            ..Requirement::of(Feature::$name)
        },)*];
    };
}

// Capabilities given as numbers are Intel's previews, which the Khronos grammar does not list.
features! {
    Addresses: capability C::Addresses,;
    Linkage: capability C::Linkage,;
    Kernel: capability C::Kernel,;
    Vector16: capability C::Vector16,;
    Float16Buffer: capability C::Float16Buffer,;
    Float64: capability C::Float64,;
    Int64: capability C::Int64,;
    Int64Atomics: capability C::Int64Atomics,;
    ImageBasic: capability C::ImageBasic,;
    ImageReadWrite: capability C::ImageReadWrite,;
    Groups: capability C::Groups,;
    Int16: capability C::Int16,;
    GenericPointer: capability C::GenericPointer,;
    Int8: capability C::Int8,;
    Sampled1D: capability C::Sampled1D,;
    SampledBuffer: capability C::SampledBuffer,;
    Version1_1: version 1,;
    Version1_4: version 4,;
    Version1_5: version 5,;
    SubgroupDispatch: capability C::SubgroupDispatch, version 1,;
    NonUniform: capability C::GroupNonUniform, version 3,;
    NonUniformVote: capability C::GroupNonUniformVote, version 3,;
    NonUniformArithmetic: capability C::GroupNonUniformArithmetic, version 3,;
    NonUniformBallot: capability C::GroupNonUniformBallot, version 3,;
    NonUniformShuffle: capability C::GroupNonUniformShuffle, version 3,;
    NonUniformShuffleRelative: capability C::GroupNonUniformShuffleRelative, version 3,;
    NonUniformClustered: capability C::GroupNonUniformClustered, version 3,;
    AtomicFloat16Add: capability C::AtomicFloat16AddEXT,
        extension "SPV_EXT_shader_atomic_float16_add",;
    AtomicFloatAdd: extension "SPV_EXT_shader_atomic_float_add",;
    AtomicFloat32Add: capability C::AtomicFloat32AddEXT,;
    AtomicFloat64Add: capability C::AtomicFloat64AddEXT,;
    AtomicFloat16MinMax: capability C::AtomicFloat16MinMaxEXT,
        extension "SPV_EXT_shader_atomic_float_min_max",;
    AtomicFloat32MinMax: capability C::AtomicFloat32MinMaxEXT,
        extension "SPV_EXT_shader_atomic_float_min_max",;
    AtomicFloat64MinMax: capability C::AtomicFloat64MinMaxEXT,
        extension "SPV_EXT_shader_atomic_float_min_max",;
    ArbitraryIntegers: capability C::ArbitraryPrecisionIntegersALTERA,
        extension "SPV_INTEL_arbitrary_precision_integers",;
    ArithmeticFence: capability 6144, extension "SPV_INTEL_arithmetic_fence",;
    BFloat16Conversion: capability C::BFloat16ConversionINTEL,
        extension "SPV_INTEL_bfloat16_conversion",;
    BindlessImages: capability C::BindlessImagesINTEL, extension "SPV_INTEL_bindless_images",;
    CacheControls: capability C::CacheControlsINTEL, extension "SPV_INTEL_cache_controls",;
    FloatingPointMode: capability C::FloatingPointModeINTEL, extension "SPV_INTEL_float_controls2",;
    RoundToInfinity: capability C::RoundToInfinityINTEL, extension "SPV_INTEL_float_controls2",;
    FastMathMode: capability C::FPFastMathModeINTEL, extension "SPV_INTEL_fp_fast_math_mode",;
    MaxError: capability C::FPMaxErrorINTEL, extension "SPV_INTEL_fp_max_error",;
    FunctionPointers: capability C::FunctionPointersINTEL, extension "SPV_INTEL_function_pointers",;
    IndirectReferences: capability C::IndirectReferencesINTEL,
        extension "SPV_INTEL_function_pointers",;
    VariableDecorations: capability 6146, extension "SPV_INTEL_global_variable_decorations",;
    HardwareThreadQueries: capability 6134, extension "SPV_INTEL_hw_thread_queries",;
    InlineAssembly: capability C::AsmINTEL, extension "SPV_INTEL_inline_assembly",;
    MatrixChecked: capability 6192, extension "SPV_INTEL_joint_matrix",;
    MatrixPrefetch: capability 6411, extension "SPV_INTEL_joint_matrix",;
    MatrixInvocation: capability 6435, extension "SPV_INTEL_joint_matrix",;
    MatrixTf32: capability 6436, extension "SPV_INTEL_joint_matrix",;
    MatrixBFloat16: capability 6437, extension "SPV_INTEL_joint_matrix",;
    KernelAttributes: capability C::KernelAttributesINTEL, extension "SPV_INTEL_kernel_attributes",;
    LongComposites: capability C::LongCompositesINTEL, extension "SPV_INTEL_long_composites",;
    GatherScatter: capability C::MaskedGatherScatterINTEL,
        extension "SPV_INTEL_masked_gather_scatter",;
    RegisterLimits: capability C::RegisterLimitsINTEL, extension "SPV_INTEL_maximum_registers",;
    Aliasing: capability C::MemoryAccessAliasingINTEL,
        extension "SPV_INTEL_memory_access_aliasing",;
    OptNone: capability C::OptNoneEXT, extension "SPV_INTEL_optnone",;
    SubgroupShuffle: capability C::SubgroupShuffleINTEL, extension "SPV_INTEL_subgroups",;
    SubgroupBlockIo: capability C::SubgroupBufferBlockIOINTEL, extension "SPV_INTEL_subgroups",;
    Tf32Rounding: capability C::TensorFloat32RoundingINTEL,
        extension "SPV_INTEL_tensor_float32_conversion",;
    UnstructuredLoops: capability C::UnstructuredLoopControlsINTEL,
        extension "SPV_INTEL_unstructured_loop_controls",;
    VariableLengthArrays: capability C::VariableLengthArrayINTEL,
        extension "SPV_INTEL_variable_length_array",;
    AnyVector: capability C::VectorAnyINTEL, extension "SPV_INTEL_vector_compute",;
    BitInstructions: capability C::BitInstructions, extension "SPV_KHR_bit_instructions",;
    CooperativeMatrix: capability C::CooperativeMatrixKHR, extension "SPV_KHR_cooperative_matrix",;
    ExpectAssume: capability C::ExpectAssumeKHR, extension "SPV_KHR_expect_assume",;
    DenormPreserve: capability C::DenormPreserve, extension "SPV_KHR_float_controls",;
    DenormFlushToZero: capability C::DenormFlushToZero, extension "SPV_KHR_float_controls",;
    SignedZeroInfNanPreserve: capability C::SignedZeroInfNanPreserve,
        extension "SPV_KHR_float_controls",;
    RoundingModeRte: capability C::RoundingModeRTE, extension "SPV_KHR_float_controls",;
    RoundingModeRtz: capability C::RoundingModeRTZ, extension "SPV_KHR_float_controls",;
    LinkOnceOdr: extension "SPV_KHR_linkonce_odr",;
    NoWrap: extension "SPV_KHR_no_integer_wrap_decoration",;
    NonSemanticInfo: extension "SPV_KHR_non_semantic_info",;
    ShaderClock: capability C::ShaderClockKHR, extension "SPV_KHR_shader_clock",;
    UniformArithmetic: capability C::GroupUniformArithmeticKHR,
        extension "SPV_KHR_uniform_group_instructions",;
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Features(u128);

impl Features {
    pub fn insert(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u8;
    }

    pub fn remove(&mut self, feature: Feature) {
        self.0 &= !(1 << feature as u8);
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u8 & 1 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// What each feature takes, in the order of the table.
    pub fn requirements(mut self) -> impl Iterator<Item = &'static Requirement> + Clone {
        std::iter::from_fn(move || {
            let requirement = REQUIREMENTS.get(self.0.trailing_zeros() as usize)?;
            self.remove(requirement.feature);
            Some(requirement)
        })
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut set = Self::default();
        for feature in features {
            set.insert(feature);
        }
        set
    }
}
