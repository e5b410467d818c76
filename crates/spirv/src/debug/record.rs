//! Reads LLVM's debug records. Their fields are known by position, as in bitcode.

use syclink_ir::{Field, Node, NodeId, Scope};

/// The kinds of record, with the fields that matter here.
pub(super) mod code {
    /// 1 line, 2 column, 3 scope, 4 inlined at.
    pub const LOCATION: u32 = 7;
    /// 1 count, 2 lower bound, 3 upper bound.
    pub const SUBRANGE: u32 = 13;
    /// 2 name, 3 value.
    pub const ENUMERATOR: u32 = 14;
    /// 2 name, 3 size, 5 encoding.
    pub const BASIC_TYPE: u32 = 15;
    /// 1 name, 2 folder, 3 kind of checksum, 4 checksum.
    pub const FILE: u32 = 16;
    /// 1 tag, 2 name, 3 file, 4 line, 5 scope, 6 base, 7 size, 9 offset, 10 flags, 11 extra, 12
    /// address space.
    pub const DERIVED_TYPE: u32 = 17;
    /// As a derived type up to 10, then 11 elements, 14 template parameters, 15 identifier.
    pub const COMPOSITE_TYPE: u32 = 18;
    /// 1 flags, 2 result and parameters.
    pub const SUBROUTINE_TYPE: u32 = 19;
    /// 1 language, 2 file, 3 producer, 5 command line.
    pub const COMPILE_UNIT: u32 = 20;
    /// 1 scope, 2 name, 3 linkage name, 4 file, 5 line, 6 type, 7 line of the body, 9 own flags, 11
    /// flags, 12 unit, 13 template parameters, 14 declaration, 15 variables.
    pub const SUBPROGRAM: u32 = 21;
    /// 1 scope, 2 file, 3 line, 4 column.
    pub const LEXICAL_BLOCK: u32 = 22;
    /// 1 scope, 2 file, 3 discriminator.
    pub const LEXICAL_BLOCK_FILE: u32 = 23;
    /// 0 flags, 1 scope, 2 name.
    pub const NAMESPACE: u32 = 24;
    /// 1 name, 2 type.
    pub const TEMPLATE_TYPE: u32 = 25;
    /// 1 tag, 2 name, 3 type, 5 value.
    pub const TEMPLATE_VALUE: u32 = 26;
    /// 1 scope, 2 name, 3 linkage name, 4 file, 5 line, 6 type, 7 is local.
    pub const GLOBAL_VARIABLE: u32 = 27;
    /// 1 scope, 2 name, 3 file, 4 line, 5 type, 6 number of the argument, 7 flags.
    pub const LOCAL_VARIABLE: u32 = 28;
    /// From 1 on, operations and their operands.
    pub const EXPRESSION: u32 = 29;
    /// 1 variable.
    pub const GLOBAL_VARIABLE_EXPRESSION: u32 = 37;
}

/// A debug record. A field that is missing, or of another kind than is asked for, reads as empty.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub scope: Scope<'a>,
    pub code: u32,
    pub fields: &'a [Field],
}

impl<'a> Record<'a> {
    pub fn at(scope: Scope<'a>, node: NodeId) -> Option<Self> {
        match scope.node(node) {
            (Node::Debug { code, fields }, nodes) => Some(Self {
                scope,
                code,
                fields: &nodes.fields[fields],
            }),
            _ => None,
        }
    }

    pub fn node(self, field: usize) -> Option<NodeId> {
        match *self.fields.get(field)? {
            Field::Node(node) => node,
            Field::Number(_) => None,
        }
    }

    pub fn record(self, field: usize) -> Option<Self> {
        Self::at(self.scope, self.node(field)?)
    }

    /// A number, or a node that wraps one, as sizes are since LLVM 21.
    pub fn number(self, field: usize) -> u64 {
        match self.fields.get(field) {
            Some(&Field::Number(number)) => number,
            Some(&Field::Node(node)) => self.scope.node_integer(node).unwrap_or(0),
            None => 0,
        }
    }

    pub fn text(self, field: usize) -> &'a [u8] {
        self.scope.node_text(self.node(field)).unwrap_or_default()
    }

    pub fn list(self, field: usize) -> &'a [Option<NodeId>] {
        self.node(field).map_or(&[], |list| self.scope.tuple(list))
    }

    /// The `DIFile` of a scope.
    pub fn file(self) -> Option<NodeId> {
        match self.code {
            code::SUBPROGRAM => self.node(4),
            code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE => self.node(2),
            _ => None,
        }
    }

    /// The `DIFlags` in a field, as SPIR-V numbers them.
    pub fn flags(self, field: usize) -> u32 {
        // Private and protected change places; public is both.
        const BITS: [(u32, u32); 14] = [
            (0, 1),
            (1, 0),
            (2, 4),   // forward declaration
            (6, 5),   // artificial
            (7, 6),   // explicit
            (8, 7),   // prototyped
            (10, 8),  // object pointer
            (12, 9),  // static member
            (13, 11), // lvalue reference
            (14, 12), // rvalue reference
            (19, 18), // bit field
            (22, 15), // passed by value
            (23, 16), // passed by reference
            (24, 14), // enum class
        ];
        let flags = self.number(field);
        BITS.iter().fold(0, |all, &(from, to)| {
            all | u32::from(flags >> from & 1 != 0) << to
        })
    }
}

/// Flags of SPIR-V.
pub(super) mod flag {
    pub const PRIVATE: u32 = 2;
    pub const PUBLIC: u32 = 3;
    pub const LOCAL: u32 = 1 << 2;
    pub const DEFINITION: u32 = 1 << 3;
    pub const STATIC_MEMBER: u32 = 1 << 9;
    pub const LVALUE_REFERENCE: u32 = 1 << 11;
    pub const RVALUE_REFERENCE: u32 = 1 << 12;
    pub const OPTIMIZED: u32 = 1 << 13;
}

/// DWARF's tags.
pub(super) mod tag {
    pub const ARRAY: u64 = 0x01;
    pub const CLASS: u64 = 0x02;
    pub const ENUMERATION: u64 = 0x04;
    pub const MEMBER: u64 = 0x0D;
    pub const POINTER: u64 = 0x0F;
    pub const REFERENCE: u64 = 0x10;
    pub const STRUCTURE: u64 = 0x13;
    pub const TYPEDEF: u64 = 0x16;
    pub const UNION: u64 = 0x17;
    pub const INHERITANCE: u64 = 0x1C;
    pub const POINTER_TO_MEMBER: u64 = 0x1F;
    pub const CONST: u64 = 0x26;
    pub const VARIABLE: u64 = 0x34;
    pub const VOLATILE: u64 = 0x35;
    pub const RESTRICT: u64 = 0x37;
    pub const RVALUE_REFERENCE: u64 = 0x42;
    pub const TEMPLATE_ALIAS: u64 = 0x43;
    pub const ATOMIC: u64 = 0x47;
    pub const TEMPLATE_TEMPLATE_PARAMETER: u64 = 0x4106;
    pub const TEMPLATE_PARAMETER_PACK: u64 = 0x4107;
}
