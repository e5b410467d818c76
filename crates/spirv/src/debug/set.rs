//! The numbers of the instruction set, as `SPIRV.debug.h` of Khronos' translator has them.

/// The instructions of the set.
#[derive(Clone, Copy)]
pub(crate) enum Instruction {
    None = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypePointer = 3,
    TypeQualifier = 4,
    TypeArray = 5,
    TypeVector = 6,
    Typedef = 7,
    TypeFunction = 8,
    TypeEnum = 9,
    TypeComposite = 10,
    TypeMember = 11,
    TypeInheritance = 12,
    TypePointerToMember = 13,
    TypeTemplate = 14,
    TemplateParameter = 15,
    TemplateParameterPack = 16,
    TemplateTemplateParameter = 17,
    GlobalVariable = 18,
    FunctionDeclaration = 19,
    Function = 20,
    LexicalBlock = 21,
    LexicalBlockDiscriminator = 22,
    Scope = 23,
    NoScope = 24,
    InlinedAt = 25,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Operation = 30,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    Line = 103,
    BuildIdentifier = 105,
    StoragePath = 106,
    EntryPoint = 107,
    TypeSubrange = 201,
}

bitflags::bitflags! {
    /// The flags of types, functions and variables.
    #[derive(Clone, Copy)]
    pub(super) struct Flags: u32 {
        const PROTECTED = 1 << 0;
        const PRIVATE = 1 << 1;
        const PUBLIC = Self::PROTECTED.bits() | Self::PRIVATE.bits();
        const LOCAL = 1 << 2;
        const DEFINITION = 1 << 3;
        const FORWARD_DECLARATION = 1 << 4;
        const ARTIFICIAL = 1 << 5;
        const EXPLICIT = 1 << 6;
        const PROTOTYPED = 1 << 7;
        const OBJECT_POINTER = 1 << 8;
        const STATIC_MEMBER = 1 << 9;
        const LVALUE_REFERENCE = 1 << 11;
        const RVALUE_REFERENCE = 1 << 12;
        const OPTIMIZED = 1 << 13;
        const ENUM_CLASS = 1 << 14;
        const PASS_BY_VALUE = 1 << 15;
        const PASS_BY_REFERENCE = 1 << 16;
        const BIT_FIELD = 1 << 18;
    }
}

/// How the bits of a basic type are to be read.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Unspecified = 0,
    Address = 1,
    Boolean = 2,
    Float = 3,
    Signed = 4,
    SignedChar = 5,
    Unsigned = 6,
    UnsignedChar = 7,
    Complex = 8,
}

#[derive(Clone, Copy)]
pub(super) enum CompositeKind {
    Class = 0,
    Structure = 1,
    Union = 2,
}

#[derive(Clone, Copy)]
pub(super) enum Qualifier {
    Const = 0,
    Volatile = 1,
    Restrict = 2,
    Atomic = 3,
}

/// The operations of expressions.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    Deref = 0,
    Plus = 1,
    Minus = 2,
    PlusUconst = 3,
    Swap = 5,
    Xderef = 6,
    StackValue = 7,
    Constu = 8,
    Fragment = 9,
    Convert = 10,
    Consts = 20,
    Dup = 21,
    Drop = 22,
    Over = 23,
    Rot = 25,
    Abs = 26,
    And = 27,
    Div = 28,
    Mod = 29,
    Mul = 30,
    Neg = 31,
    Not = 32,
    Or = 33,
    Shl = 34,
    Shr = 35,
    Shra = 36,
    Xor = 37,
    Eq = 39,
    Ge = 40,
    Gt = 41,
    Le = 42,
    Lt = 43,
    Ne = 44,
    /// The operations for the literals 1 to 31 follow it.
    Lit0 = 46,
    DerefSize = 146,
    XderefSize = 147,
}

/// Source languages. Those from 200 on are the translator's own (`spirv_internal.hpp`).
#[derive(Clone, Copy)]
pub(super) enum Language {
    OpenClC = spirv::SourceLanguage::OpenCL_C as isize,
    C = 210,
    C99 = 211,
    C11 = 212,
    C17 = 213,
    Cpp = 214,
    Cpp03 = 215,
    Cpp11 = 216,
    Cpp14 = 217,
    Cpp17 = 218,
    Cpp20 = 219,
}
