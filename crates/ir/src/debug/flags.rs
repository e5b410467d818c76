//! The flags of debug records, as LLVM's `DebugInfoFlags.def` numbers them. Only those that syclink
//! looks at have a name.

bitflags::bitflags! {
    /// LLVM's `DIFlags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct DebugFlags: u64 {
        /// Together with `PROTECTED`, this means public.
        const PRIVATE = 1 << 0;
        /// Together with `PRIVATE`, this means public.
        const PROTECTED = 1 << 1;
        /// A type that is declared and not defined.
        const FORWARD_DECLARATION = 1 << 2;
        /// Made by the compiler.
        const ARTIFICIAL = 1 << 6;
        /// An `explicit` constructor or conversion.
        const EXPLICIT = 1 << 7;
        /// A function that was declared with its parameters.
        const PROTOTYPED = 1 << 8;
        /// The parameter `this`.
        const OBJECT_POINTER = 1 << 10;
        /// An array type that stands for a vector.
        const VECTOR = 1 << 11;
        /// A static data member.
        const STATIC_MEMBER = 1 << 12;
        /// A method with the qualifier `&`.
        const LVALUE_REFERENCE = 1 << 13;
        /// A method with the qualifier `&&`.
        const RVALUE_REFERENCE = 1 << 14;
        /// A member that is a bit-field.
        const BIT_FIELD = 1 << 19;
        /// A class that is passed by value.
        const PASS_BY_VALUE = 1 << 22;
        /// A class that is passed by reference.
        const PASS_BY_REFERENCE = 1 << 23;
        /// A scoped enumeration.
        const ENUM_CLASS = 1 << 24;
    }
}

bitflags::bitflags! {
    /// LLVM's `DISPFlags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct SubprogramFlags: u64 {
        /// Invisible outside its compile unit.
        const LOCAL_TO_UNIT = 1 << 2;
        /// A definition, rather than a declaration.
        const DEFINITION = 1 << 3;
        /// Compiled with optimisation.
        const OPTIMIZED = 1 << 4;
    }
}
