//! The SPIR-V instructions that code can call as `__spirv_<name>`.

use spirv::Op;

use crate::feature::Feature;

/// How the arguments and the result of a call map to an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// One to one.
    Plain,
    /// The argument at this index is a literal.
    Literal(usize),
    /// The first argument points to the type of the result or of the stored value.
    Atomic,
    /// The first argument points to the scalars of the result or of the stored vector.
    Block,
    /// The pointers point to what the mangled name says; the argument at this index, if any, is a
    /// literal.
    Elements(Option<usize>),
    /// The result is Boolean, but the function may return it as integers.
    Test,
    /// The name may end in modes of saturation and rounding.
    Conversion,
    /// The result is a pair, which the function returns through its first argument.
    Pair,
    /// The argument at this index is the mask of the image operands.
    Image(usize),
    GenericCast,
    WaitEvents,
    SpecConstant,
    MatrixLength,
    MatrixMulAdd,
}

/// Takes lines of the form `Form, Feature => Name Name = opcode ...;`.
macro_rules! instructions {
    ($($form:expr, $feature:ident => $($name:ident $(= $number:literal)?)*;)*) => {
        /// The opcode of an instruction, its form and what it needs.
        pub(super) fn instruction(name: &str) -> Option<(u32, Form, Feature)> {
            use Form::*;
            match name {
                $($(stringify!($name) => {
                    Some((instructions!(@opcode $name $($number)?), $form, Feature::$feature))
                })*)*
                _ => None,
            }
        }
    };
    (@opcode $name:ident) => { Op::$name as u32 };
    (@opcode $name:ident $number:literal) => { $number };
}

// Opcodes given as numbers are Intel's previews, or are named otherwise in the Khronos grammar.
instructions! {
    Plain, Kernel => ControlBarrier MemoryBarrier Dot FRem FMod BitCount Any All ConvertPtrToU
        CompositeConstruct VectorExtractDynamic VectorInsertDynamic;
    Plain, BitInstructions => BitReverse BitFieldInsert BitFieldSExtract BitFieldUExtract;
    Test, Kernel => IsNan IsInf IsFinite IsNormal SignBitSet Ordered Unordered LessOrGreater = 182
        FOrdEqual FOrdNotEqual FOrdLessThan FOrdGreaterThan FOrdLessThanEqual FOrdGreaterThanEqual
        FUnordEqual FUnordNotEqual FUnordLessThan FUnordGreaterThan FUnordLessThanEqual
        FUnordGreaterThanEqual;
    Conversion, Kernel => ConvertFToS ConvertFToU ConvertSToF ConvertUToF FConvert SConvert UConvert
        SatConvertSToU SatConvertUToS;
    Plain, BFloat16Conversion => ConvertFToBF16INTEL ConvertBF16ToFINTEL;
    Plain, Tf32Rounding => RoundFToTF32INTEL;
    Plain, ShaderClock => ReadClockKHR;
    Pair, Kernel => IAddCarry ISubBorrow UMulExtended SMulExtended;
    GenericCast, Kernel => GenericCastToPtrExplicit GenericCastToPtr;
    SpecConstant, Kernel => SpecConstant;

    Atomic, Kernel => AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange
        AtomicCompareExchangeWeak = 230 AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub
        AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFAddEXT
        AtomicFMinEXT AtomicFMaxEXT;

    Elements(None), Kernel => GroupAsyncCopy;
    WaitEvents, Kernel => GroupWaitEvents;
    Plain, Groups => GroupAll GroupAny GroupBroadcast;
    Literal(1), Groups => GroupIAdd GroupFAdd GroupFMin GroupUMin GroupSMin GroupFMax GroupUMax
        GroupSMax;
    Literal(1), UniformArithmetic => GroupIMulKHR GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR
        GroupBitwiseXorKHR GroupLogicalAndKHR GroupLogicalOrKHR GroupLogicalXorKHR;
    Plain, NonUniform => GroupNonUniformElect;
    Plain, NonUniformVote => GroupNonUniformAll GroupNonUniformAny GroupNonUniformAllEqual;
    Plain, NonUniformBallot => GroupNonUniformBroadcast GroupNonUniformBroadcastFirst
        GroupNonUniformBallot GroupNonUniformInverseBallot GroupNonUniformBallotBitExtract
        GroupNonUniformBallotFindLSB GroupNonUniformBallotFindMSB;
    Literal(1), NonUniformBallot => GroupNonUniformBallotBitCount;
    Plain, NonUniformShuffle => GroupNonUniformShuffle GroupNonUniformShuffleXor;
    Plain, NonUniformShuffleRelative => GroupNonUniformShuffleUp GroupNonUniformShuffleDown;
    Literal(1), NonUniformArithmetic => GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul
        GroupNonUniformFMul GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin
        GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax GroupNonUniformBitwiseAnd
        GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor GroupNonUniformLogicalAnd
        GroupNonUniformLogicalOr GroupNonUniformLogicalXor;
    Plain, SubgroupShuffle => SubgroupShuffleINTEL SubgroupShuffleDownINTEL SubgroupShuffleUpINTEL
        SubgroupShuffleXorINTEL;
    Block, SubgroupBlockIo => SubgroupBlockReadINTEL SubgroupBlockWriteINTEL;

    Plain, ImageBasic => SampledImage ImageQueryFormat ImageQueryOrder ImageQuerySize
        ImageQuerySizeLod;
    Image(2), ImageBasic => ImageRead ImageSampleExplicitLod;
    Image(3), ImageBasic => ImageWrite;
    Plain, BindlessImages => ConvertHandleToImageINTEL ConvertHandleToSamplerINTEL
        ConvertHandleToSampledImageINTEL;

    Elements(Some(3)), CooperativeMatrix => CooperativeMatrixLoadKHR;
    Elements(Some(4)), CooperativeMatrix => CooperativeMatrixStoreKHR;
    MatrixLength, CooperativeMatrix => CooperativeMatrixLengthKHR;
    MatrixMulAdd, CooperativeMatrix => CooperativeMatrixMulAddKHR;
    Elements(Some(7)), MatrixChecked => CooperativeMatrixLoadCheckedINTEL = 6193;
    Elements(Some(8)), MatrixChecked => CooperativeMatrixStoreCheckedINTEL = 6194;
    Plain, MatrixChecked => CooperativeMatrixConstructCheckedINTEL = 6195;
    Elements(Some(3)), MatrixPrefetch => CooperativeMatrixPrefetchINTEL = 6449;
    Plain, MatrixInvocation => JointMatrixGetElementCoordINTEL = 6440
        CooperativeMatrixGetElementCoordINTEL = 6440;
}
