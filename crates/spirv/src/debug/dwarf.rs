//! DWARF's numbers and LLVM's flags, in the numbering of the instruction set.

use gimli::constants as dw;
use syclink_ir::debug::{CompositeType, DebugFlags, SubprogramFlags};

use super::set::{Encoding, Flags, Language};

/// The tag in a field of a record.
pub(super) fn tag(field: u64) -> dw::DwTag {
    u16::try_from(field).map_or(dw::DW_TAG_null, dw::DwTag)
}

pub(super) fn encoding(field: u64) -> Encoding {
    let Ok(encoding) = u8::try_from(field) else {
        return Encoding::Unspecified;
    };
    match dw::DwAte(encoding) {
        dw::DW_ATE_address => Encoding::Address,
        dw::DW_ATE_boolean => Encoding::Boolean,
        dw::DW_ATE_complex_float => Encoding::Complex,
        dw::DW_ATE_float => Encoding::Float,
        dw::DW_ATE_signed => Encoding::Signed,
        dw::DW_ATE_signed_char => Encoding::SignedChar,
        dw::DW_ATE_unsigned | dw::DW_ATE_UTF => Encoding::Unsigned,
        dw::DW_ATE_unsigned_char => Encoding::UnsignedChar,
        _ => Encoding::Unspecified,
    }
}

pub(super) fn language(field: u64) -> Language {
    let Ok(language) = u16::try_from(field) else {
        return Language::Cpp;
    };
    match dw::DwLang(language) {
        dw::DW_LANG_C => Language::C,
        dw::DW_LANG_C99 => Language::C99,
        dw::DW_LANG_C11 => Language::C11,
        dw::DW_LANG_C17 => Language::C17,
        dw::DW_LANG_C_plus_plus_03 => Language::Cpp03,
        dw::DW_LANG_C_plus_plus_11 => Language::Cpp11,
        dw::DW_LANG_C_plus_plus_14 => Language::Cpp14,
        dw::DW_LANG_C_plus_plus_17 => Language::Cpp17,
        dw::DW_LANG_C_plus_plus_20 => Language::Cpp20,
        dw::DW_LANG_OpenCL => Language::OpenClC,
        _ => Language::Cpp,
    }
}

impl From<DebugFlags> for Flags {
    fn from(llvm: DebugFlags) -> Self {
        const COUNTERPARTS: [(DebugFlags, Flags); 14] = [
            (DebugFlags::PRIVATE, Flags::PRIVATE),
            (DebugFlags::PROTECTED, Flags::PROTECTED),
            (DebugFlags::FORWARD_DECLARATION, Flags::FORWARD_DECLARATION),
            (DebugFlags::ARTIFICIAL, Flags::ARTIFICIAL),
            (DebugFlags::EXPLICIT, Flags::EXPLICIT),
            (DebugFlags::PROTOTYPED, Flags::PROTOTYPED),
            (DebugFlags::OBJECT_POINTER, Flags::OBJECT_POINTER),
            (DebugFlags::STATIC_MEMBER, Flags::STATIC_MEMBER),
            (DebugFlags::LVALUE_REFERENCE, Flags::LVALUE_REFERENCE),
            (DebugFlags::RVALUE_REFERENCE, Flags::RVALUE_REFERENCE),
            (DebugFlags::BIT_FIELD, Flags::BIT_FIELD),
            (DebugFlags::PASS_BY_VALUE, Flags::PASS_BY_VALUE),
            (DebugFlags::PASS_BY_REFERENCE, Flags::PASS_BY_REFERENCE),
            (DebugFlags::ENUM_CLASS, Flags::ENUM_CLASS),
        ];
        let mut flags = Self::empty();
        for (llvm_flag, flag) in COUNTERPARTS {
            flags.set(flag, llvm.contains(llvm_flag));
        }
        flags
    }
}

impl From<SubprogramFlags> for Flags {
    fn from(llvm: SubprogramFlags) -> Self {
        let mut flags = Self::empty();
        flags.set(Self::LOCAL, llvm.contains(SubprogramFlags::LOCAL_TO_UNIT));
        flags.set(Self::DEFINITION, llvm.contains(SubprogramFlags::DEFINITION));
        flags.set(Self::OPTIMIZED, llvm.contains(SubprogramFlags::OPTIMIZED));
        flags
    }
}

impl Flags {
    /// LLVM leaves out the access that is the default in a class or struct; SPIR-V states it.
    pub(super) fn with_default_access(self, parent: Option<CompositeType<'_>>) -> Self {
        let Some(parent) = parent else { return self };
        if self.intersects(Self::PRIVATE | Self::PROTECTED) {
            self
        } else if tag(parent.tag()) == dw::DW_TAG_class_type {
            self | Self::PRIVATE
        } else {
            self | Self::PUBLIC
        }
    }
}
