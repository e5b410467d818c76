//! The numbers of blocks and records, as LLVM's `LLVMBitCodes.h` fixes them.

pub const MAGIC: [u8; 4] = *b"BC\xC0\xDE";
/// Changes when LLVM breaks compatibility.
pub const EPOCH: u64 = 0;
/// The version of modules with relative operands and a string table.
pub const MODULE_VERSION: u64 = 2;
/// The width of an [`entry`] id outside all blocks.
pub const TOP_LEVEL_ID_WIDTH: u32 = 2;

/// The widths in bits of the numbers of the container, which LLVM's `BitCodeFormat.rst` describes.
/// For a number of variable length, it is the width of each chunk.
pub mod width {
    pub const BLOCK_ID: u32 = 8;
    /// Of the number that gives the width of a block's entry ids.
    pub const ID_WIDTH: u32 = 4;
    pub const BLOCK_LENGTH: u32 = 32;
    /// Of each number in a record without an abbreviation, and of the lengths of arrays and blobs.
    pub const PLAIN_NUMBER: u32 = 6;
    pub const ABBREVIATION_LENGTH: u32 = 5;
    pub const IS_LITERAL: u32 = 1;
    pub const LITERAL: u32 = 8;
    pub const FORM: u32 = 3;
    /// Of the number that gives the width of an abbreviated field.
    pub const FIELD_WIDTH: u32 = 5;
    /// Of the length of a metadata string.
    pub const STRING_LENGTH: u32 = 6;
}

/// What comes next in a block.
pub mod entry {
    pub const END_BLOCK: u64 = 0;
    pub const ENTER_BLOCK: u64 = 1;
    pub const DEFINE_ABBREVIATION: u64 = 2;
    pub const PLAIN_RECORD: u64 = 3;
    pub const FIRST_ABBREVIATION: u64 = 4;
}

/// How an abbreviation stores a field.
pub mod form {
    pub const FIXED: u64 = 1;
    pub const VBR: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

pub mod block {
    pub const BLOCK_INFO: u32 = 0;
    pub const MODULE: u32 = 8;
    pub const ATTRIBUTE_LISTS: u32 = 9;
    pub const ATTRIBUTE_GROUPS: u32 = 10;
    pub const CONSTANTS: u32 = 11;
    pub const FUNCTION: u32 = 12;
    pub const IDENTIFICATION: u32 = 13;
    pub const METADATA: u32 = 15;
    pub const ATTACHMENTS: u32 = 16;
    pub const TYPES: u32 = 17;
    pub const BUNDLE_TAGS: u32 = 21;
    pub const METADATA_KINDS: u32 = 22;
    pub const STRING_TABLE: u32 = 23;
    pub const SYNC_SCOPES: u32 = 26;
    /// One more than the highest id.
    pub const COUNT: usize = 27;
}

/// The records of blocks that have only one or two kinds.
pub mod record {
    pub const SET_BLOCK_ID: u32 = 1;
    pub const PRODUCER: u32 = 1;
    pub const EPOCH: u32 = 2;
    pub const ATTRIBUTE_LIST: u32 = 2;
    pub const ATTRIBUTE_GROUP: u32 = 3;
    pub const METADATA_KIND: u32 = 6;
    pub const ATTACHMENT: u32 = 11;
    pub const BUNDLE_TAG: u32 = 1;
    pub const SYNC_SCOPE: u32 = 1;
    pub const STRING_TABLE: u32 = 1;
}

pub mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const ASSEMBLY: u32 = 4;
    pub const SECTION_NAME: u32 = 5;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const COMDAT: u32 = 12;
    pub const SYMBOL_TABLE_OFFSET: u32 = 13;
    pub const ALIAS: u32 = 14;
    pub const SOURCE_FILE_NAME: u32 = 16;
    pub const HASH: u32 = 17;
    /// Since LLVM 23: the processor and the features for which the module's assembly was written.
    pub const ASSEMBLY_PROPERTY: u32 = 19;
    /// Since LLVM 23: a hash of each global's name, which only ThinLTO uses.
    pub const GUID_LIST: u32 = 20;
    /// The same list in oneAPI 2026.2.
    pub const INTEL_GUID_LIST: u32 = 21;
}

/// The forms of an attribute within a group.
pub mod attribute {
    pub const FLAG: u64 = 0;
    pub const INTEGER: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGE_LIST: u64 = 8;
    /// The place of attributes that describe a function as a whole.
    pub const WHOLE: u32 = u32::MAX;
    /// The place of the attributes of a result. Those of the parameters follow.
    pub const RESULT: u32 = 0;
}

pub mod ty {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const LABEL: u32 = 5;
    pub const OPAQUE: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const TYPED_POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const X86_EXTENDED: u32 = 13;
    pub const QUAD: u32 = 14;
    pub const METADATA: u32 = 16;
    pub const LITERAL_STRUCT: u32 = 18;
    pub const NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const TOKEN: u32 = 22;
    pub const BFLOAT: u32 = 23;
    pub const POINTER: u32 = 25;
    pub const TARGET: u32 = 26;
}

pub mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const ZERO: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const WIDE_INTEGER: u32 = 5;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const C_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const DATA: u32 = 22;
    pub const POISON: u32 = 26;
    pub const INLINE_ASSEMBLY: u32 = 30;
    pub const GEP_IN_RANGE: u32 = 31;
    pub const GEP: u32 = 32;
}

/// The other records of this block are those of [`syclink_ir::debug`].
pub mod metadata {
    pub const VALUE: u32 = 2;
    pub const TUPLE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_TUPLE: u32 = 5;
    pub const NAMED: u32 = 10;
    pub const STRINGS: u32 = 35;
    pub const GLOBAL_ATTACHMENT: u32 = 36;
    pub const INDEX_OFFSET: u32 = 38;
    pub const INDEX: u32 = 39;
}

pub mod function {
    pub const BLOCK_COUNT: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const INVOKE: u32 = 13;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const VA_ARG: u32 = 23;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const SAME_LOCATION: u32 = 33;
    pub const CALL: u32 = 34;
    pub const LOCATION: u32 = 35;
    pub const FENCE: u32 = 36;
    pub const ATOMIC_LOAD: u32 = 41;
    pub const GEP: u32 = 43;
    pub const STORE: u32 = 44;
    pub const ATOMIC_STORE: u32 = 45;
    pub const COMPARE_EXCHANGE: u32 = 46;
    pub const OPERAND_BUNDLE: u32 = 55;
    pub const UNARY: u32 = 56;
    pub const FREEZE: u32 = 58;
    pub const ATOMIC_RMW: u32 = 59;
    pub const DEBUG_VALUE: u32 = 61;
    pub const DEBUG_DECLARE: u32 = 62;
    pub const DEBUG_ASSIGN: u32 = 63;
    pub const DEBUG_DIRECT_VALUE: u32 = 64;
    pub const DEBUG_LABEL: u32 = 65;
}

/// The operations of a record with one operand.
pub mod unary {
    pub const NEGATE: u64 = 0;
}

/// The bits of a call's second field.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const CONVENTION_MASK: u64 = 0x3FF;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
}

/// The bits of an `alloca`'s fourth field.
pub mod alloca {
    pub const ALIGNMENT_LOW: u64 = 0x1F;
    pub const EXPLICIT_TYPE: u64 = 1 << 6;
    /// The rest of the alignment, which is shifted past the flags.
    pub const ALIGNMENT_HIGH: u64 = 0x700;
    pub const ALIGNMENT_HIGH_SHIFT: u32 = 3;
}

/// The bits of a variable's fourth field.
pub mod variable {
    pub const CONSTANT: u64 = 1;
    pub const EXPLICIT_TYPE: u64 = 2;
    pub const ADDRESS_SPACE_SHIFT: u32 = 2;
}
