//! The debug records, with their fields in the order of bitcode.
//!
//! The codes are those of `MetadataCodes` in LLVM's `LLVMBitCodes.h`. The fields are those that the
//! `writeDI...` functions of `BitcodeWriter.cpp` write; later versions of LLVM only append more.
//! The `header` of a record says whether it is distinct, and has bits for its version.

use super::fields::Fields;
use super::flags::{DebugFlags, SubprogramFlags};
use super::schema::{Kind, Schema};
use super::view::{getter, records};
use crate::{NodeId, Scope};

records! {
    /// `DILocation`: a place in the source.
    Location = 7 {
        header: Number, line: Number, column: Number, scope: RequiredNode, inlined_at: Node,
        is_implicit: Number, atom_group: Number, atom_rank: Number,
    }

    /// `GenericDINode`: any DWARF entry that has no record of its own.
    Generic = 12 { header: Number, tag: Number, version: Number }
    .ends_in_list_of(Kind::Node)

    /// `DISubrange`: one dimension of an array.
    Subrange = 13 {
        header: Number, count: Node, lower_bound: Node, upper_bound: Node, stride: Node,
    }

    /// `DIEnumerator`. The words of a value of more than 64 bits follow the first.
    Enumerator = 14 { header: Number, bit_width: Number, name: Node, first_word: Number }
    .ends_in_list_of(Kind::Number)

    /// `DIBasicType`, such as `int`.
    BasicType = 15 {
        header: Number, tag: Number, name: Node, size: Size, alignment: Number, encoding: Number,
        flags: Flags, extra_inhabitants: Number, data_size: Number,
    }
    .sizes_are_nodes_if(1 << 1)

    /// `DIFile`.
    File = 16 {
        header: Number, name: Node, directory: Node, checksum_kind: Number, checksum: Node,
        source: Node,
    }

    /// `DIDerivedType`: a pointer, a qualified type, a typedef, a member or a base class.
    DerivedType = 17 {
        header: Number, tag: Number, name: Node, file: Node, line: Number, scope: Node,
        base_type: Node, size: Size, alignment: Number, offset: Size, flags: Flags,
        extra_data: Node, address_space_plus_one: Number, annotations: Node,
        pointer_authentication: Number,
    }
    .sizes_are_nodes_if(1 << 1)

    /// `DICompositeType`: an array, an enumeration, a class, a struct or a union.
    CompositeType = 18 {
        header: Number, tag: Number, name: Node, file: Node, line: Number, scope: Node,
        base_type: Node, size: Size, alignment: Number, offset: Size, flags: Flags,
        elements: Node, runtime_language: Number, vtable_holder: Node, template_parameters: Node,
        identifier: Node, discriminator: Node, data_location: Node, associated: Node,
        allocated: Node, rank: Node, annotations: Node, extra_inhabitants: Number,
        specification: Node, enum_kind: Number, bit_stride: Node,
    }
    .sizes_are_nodes_if(1 << 2)

    /// `DISubroutineType`. Its `types` are the result and then the parameters.
    SubroutineType = 19 { header: Number, flags: Flags, types: Node, calling_convention: Number }

    /// `DICompileUnit`.
    CompileUnit = 20 {
        header: Number, language: Number, file: Node, producer: Node, is_optimized: Number,
        command_line: Node, runtime_version: Number, split_debug_file_name: Node,
        emission_kind: Number, enumerations: Node, retained_types: Node, subprograms: Node,
        global_variables: Node, imported_entities: Node, dwo_id: Number, macros: Node,
        split_debug_inlining: Number, for_profiling: Number, name_table_kind: Number,
        ranges_base_address: Number, sysroot: Node, sdk: Node, language_version: Number,
    }

    /// `DISubprogram`: a function. Its `scope_line` is the line on which its body starts.
    Subprogram = 21 {
        header: Number, scope: Node, name: Node, linkage_name: Node, file: Node, line: Number,
        ty: Node, scope_line: Number, containing_type: Node, subprogram_flags: SpFlags,
        virtual_index: Number, flags: Flags, unit: Node, template_parameters: Node,
        declaration: Node, retained_nodes: Node, this_adjustment: Number, thrown_types: Node,
        annotations: Node, target_function_name: Node, has_key_instructions: Number,
    }

    /// `DILexicalBlock`.
    LexicalBlock = 22 { header: Number, scope: Node, file: Node, line: Number, column: Number }

    /// `DILexicalBlockFile`: a part of a block with another file or discriminator.
    LexicalBlockFile = 23 { header: Number, scope: Node, file: Node, discriminator: Number }

    /// `DINamespace`.
    Namespace = 24 { header: Number, scope: Node, name: Node }

    /// `DITemplateTypeParameter`.
    TemplateType = 25 { header: Number, name: Node, ty: Node, is_default: Number }

    /// `DITemplateValueParameter`: a value, a template or a pack.
    TemplateValue = 26 {
        header: Number, tag: Number, name: Node, ty: Node, is_default: Number, value: Node,
    }

    /// `DIGlobalVariable`.
    GlobalVariable = 27 {
        header: Number, scope: Node, name: Node, linkage_name: Node, file: Node, line: Number,
        ty: Node, is_local: Number, is_definition: Number, member_declaration: Node,
        template_parameters: Node, alignment: Number, annotations: Node,
    }

    /// `DILocalVariable`. Its `argument` counts from one, and is zero unless it is a parameter.
    LocalVariable = 28 {
        header: Number, scope: Node, name: Node, file: Node, line: Number, ty: Node,
        argument: Number, flags: Flags, alignment: Number, annotations: Node,
    }

    /// `DIExpression`: DWARF operations, each followed by its operands.
    Expression = 29 { header: Number }
    .ends_in_list_of(Kind::Number)

    /// `DIImportedEntity`: a `using` declaration or directive.
    ImportedEntity = 31 {
        header: Number, tag: Number, scope: Node, entity: Node, line: Number, name: Node,
        file: Node, elements: Node,
    }

    /// `DIModule`: a module of Clang or Fortran.
    Module = 32 {
        header: Number, file: Node, scope: Node, name: Node, configuration_macros: Node,
        include_path: Node, api_notes_file: Node, line: Number, is_declaration: Number,
    }

    /// `DIMacro`.
    Macro = 33 { header: Number, macinfo_type: Number, line: Number, name: Node, value: Node }

    /// `DIMacroFile`.
    MacroFile = 34 {
        header: Number, macinfo_type: Number, line: Number, file: Node, elements: Node,
    }

    /// `DIGlobalVariableExpression`: a variable, and where or what its value is.
    GlobalVariableExpression = 37 { header: Number, variable: Node, expression: Node }

    /// `DILabel`.
    Label = 40 {
        header: Number, scope: Node, name: Node, file: Node, line: Number, column: Number,
        coroutine_suspend_index: Number,
    }

    /// `DIStringType`, of Fortran.
    StringType = 41 {
        header: Number, tag: Number, name: Node, length: Node, length_expression: Node,
        location_expression: Node, size: Size, alignment: Number, encoding: Number,
    }
    .sizes_are_nodes_if(1 << 1)

    /// `DICommonBlock`, of Fortran.
    CommonBlock = 44 {
        header: Number, scope: Node, declaration: Node, name: Node, file: Node, line: Number,
    }

    /// `DIGenericSubrange`, of Fortran.
    GenericSubrange = 45 {
        header: Number, count: Node, lower_bound: Node, upper_bound: Node, stride: Node,
    }

    /// `DIArgList`: the values that an expression combines. It has no header.
    ArgumentList = 46 { first: RequiredNode }
    .ends_in_list_of(Kind::RequiredNode)

    /// `DIAssignID`, which ties a store to a `#dbg_assign`.
    AssignId = 47 { header: Number }

    /// `DISubrangeType`, of Ada.
    SubrangeType = 48 {
        header: Number, name: Node, file: Node, line: Number, scope: Node, size: Size,
        alignment: Number, flags: Flags, base_type: Node, lower_bound: Node, upper_bound: Node,
        stride: Node, bias: Node,
    }
    .sizes_are_nodes_if(1 << 1)

    /// `DIFixedPointType`. The numbers that give its scale follow.
    FixedPointType = 49 { header: Number, tag: Number, name: Node, size: Size }
    .ends_in_list_of(Kind::Number)
    .sizes_are_nodes_if(1 << 1)
}

impl Record<'_> {
    /// The `DIFile` of a scope that can hold code: a function or a block.
    pub fn file_of_scope(self) -> Option<NodeId> {
        match self {
            Self::Subprogram(function) => function.file(),
            Self::LexicalBlock(block) => block.file(),
            Self::LexicalBlockFile(block) => block.file(),
            _ => None,
        }
    }
}

impl Enumerator<'_> {
    /// Whether the enumeration's underlying type is unsigned.
    pub fn is_unsigned(self) -> bool {
        const IS_UNSIGNED: u64 = 1 << 1;
        self.header() & IS_UNSIGNED != 0
    }

    /// The low 64 bits of the value. A narrower signed value is extended with its sign.
    pub fn value(self) -> u64 {
        // Bitcode moves the sign of each word to the lowest bit.
        let magnitude = self.first_word() >> 1;
        let is_negative = self.first_word() & 1 != 0;
        let bits = if is_negative {
            magnitude.wrapping_neg() | 1 << 63
        } else {
            magnitude
        };
        if self.is_unsigned() || !(1..64).contains(&self.bit_width()) {
            return bits;
        }
        let unused = 64 - self.bit_width();
        ((bits << unused).cast_signed() >> unused).cast_unsigned()
    }
}

impl Namespace<'_> {
    /// Whether it is an `inline namespace`.
    pub fn is_inline(self) -> bool {
        const EXPORTS_SYMBOLS: u64 = 1 << 1;
        self.header() & EXPORTS_SYMBOLS != 0
    }
}

impl<'a> Expression<'a> {
    /// The operations and their operands.
    pub fn elements(self) -> impl DoubleEndedIterator<Item = u64> + use<'a> {
        let first = position::Expression::header as usize + 1;
        (first..self.0.len()).map(move |position| self.0.number(position))
    }
}
