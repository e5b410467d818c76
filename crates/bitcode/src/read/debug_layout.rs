//! Which fields of a debug information record refer to nodes.

use crate::codes::debug::*;
use crate::error::{Error, Result};

/// The fields of one record that hold nodes.
#[derive(Clone, Copy)]
pub struct NodeFields {
    /// A bit for each field. The highest stands for all later fields too.
    mask: u32,
}

impl NodeFields {
    /// The layouts are those of LLVM 19 to 22, which only ever appended fields.
    pub fn of(code: u32, fields: &[u64]) -> Result<Self> {
        const ANY: usize = usize::MAX;
        // Since LLVM 21 a bit of the first field says that sizes and offsets are nodes instead of
        // numbers.
        let if_flag = |flag: u64, mask: u32| {
            if fields.first().is_some_and(|bits| bits & flag != 0) {
                mask
            } else {
                0
            }
        };
        let (known_len, mask) = match code {
            LOCATION => (8, at([3, 4])),
            GENERIC => (ANY, u32::MAX << 3),
            SUBRANGE | GENERIC_SUBRANGE => (5, at([1, 2, 3, 4])),
            ENUMERATOR => (ANY, at([2])),
            BASIC_TYPE => (9, at([2]) | if_flag(2, at([3]))),
            FILE => (6, at([1, 2, 4, 5])),
            DERIVED_TYPE => (15, at([2, 3, 5, 6, 11, 13]) | if_flag(2, at([7, 9]))),
            COMPOSITE_TYPE => (
                26,
                at([2, 3, 5, 6, 11, 13, 14, 15, 16, 17, 18, 19, 20, 21, 23, 25])
                    | if_flag(4, at([7, 9])),
            ),
            SUBROUTINE_TYPE => (4, at([2])),
            COMPILE_UNIT => (23, at([2, 3, 5, 7, 9, 10, 11, 12, 13, 15, 20, 21])),
            SUBPROGRAM => (21, at([1, 2, 3, 4, 6, 8, 12, 13, 14, 15, 17, 18, 19])),
            LEXICAL_BLOCK => (5, at([1, 2])),
            LEXICAL_BLOCK_FILE | TEMPLATE_TYPE => (4, at([1, 2])),
            NAMESPACE | GLOBAL_VARIABLE_EXPRESSION => (3, at([1, 2])),
            TEMPLATE_VALUE => (6, at([2, 3, 5])),
            GLOBAL_VARIABLE => (13, at([1, 2, 3, 4, 6, 9, 10, 12])),
            LOCAL_VARIABLE => (10, at([1, 2, 3, 5, 9])),
            EXPRESSION => (ANY, 0),
            IMPORTED_ENTITY => (8, at([2, 3, 5, 6, 7])),
            MODULE => (9, at([1, 2, 3, 4, 5, 6])),
            MACRO | MACRO_FILE => (5, at([3, 4])),
            LABEL => (7, at([1, 2, 3])),
            STRING_TYPE => (9, at([2, 3, 4, 5]) | if_flag(2, at([6]))),
            COMMON_BLOCK => (6, at([1, 2, 3, 4])),
            ARGUMENT_LIST => (ANY, u32::MAX),
            ASSIGN_ID => (1, 0),
            SUBRANGE_TYPE => (13, at([1, 2, 4, 8, 9, 10, 11, 12]) | if_flag(2, at([5]))),
            FIXED_POINT_TYPE => (ANY, at([2]) | if_flag(2, at([3]))),
            unknown => return Err(Error::unknown("metadata record", unknown)),
        };
        // A later field might be a node, which could not be renumbered. Zero means the same either
        // way.
        if fields.iter().skip(known_len).any(|&field| field != 0) {
            return Err(Error::unknown("field in metadata record", code));
        }
        Ok(Self { mask })
    }

    #[inline]
    pub fn contains(self, field: usize) -> bool {
        self.mask >> field.min(31) & 1 != 0
    }
}

#[inline(always)]
fn at<const COUNT: usize>(fields: [u32; COUNT]) -> u32 {
    fields.iter().fold(0, |mask, field| mask | 1 << field)
}
