//! What a link is given.

/// One module of bitcode.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// The name in messages: `a.o`, or `libk.a(b.o)`.
    pub name: &'a str,
    /// The module.
    pub bitcode: &'a [u8],
}

/// A module in an archive.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// The module.
    pub input: Input<'a>,
    /// Whether the host linker takes the member. If not, it only provides what other modules lack.
    pub taken: bool,
    /// The non-local names that the module defines, if the object lists them. It saves opening the
    /// module.
    pub defined: Option<&'a [&'a str]>,
}

/// The device code for one target.
#[derive(Debug, Default)]
pub struct Modules<'a> {
    /// The modules that are linked whole, in link order.
    pub objects: Vec<Input<'a>>,
    /// Every archive member with code for the target, in link order.
    pub members: Vec<Member<'a>>,
    /// The device libraries, in link order.
    pub libraries: Vec<Input<'a>>,
    /// The fallback and the native bfloat16 library, if they are to become images.
    pub bfloat16: Option<[Input<'a>; 2]>,
    /// Whether the objects were linked before. Then even what nothing refers to takes part in the
    /// split.
    pub merged: bool,
}
