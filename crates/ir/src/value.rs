//! The ids of operands.

use crate::id;

id! {
    /// An operand. The numbering is that of bitcode: the module's globals, the module's constants,
    /// and then, within a body, its arguments, its own constants and the results of its
    /// instructions.
    pub ValueId
}
