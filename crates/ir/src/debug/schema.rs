//! Which fields of a debug record refer to nodes. Bitcode itself does not say.

/// How bitcode stores a field.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Number,
    /// A number that holds `DIFlags`.
    Flags,
    /// A number that holds `DISPFlags`.
    SpFlags,
    /// The id of a node plus one, or zero for null.
    Node,
    /// The id of a node itself.
    RequiredNode,
    /// A size or an offset: a number before LLVM 21, and a node since. A bit of the record's header
    /// says which.
    Size,
}

/// A set of positions in a record. The highest bit stands for all later positions too.
#[derive(Clone, Copy)]
struct Positions(u32);

impl Positions {
    #[inline]
    fn contains(self, position: usize) -> bool {
        const LAST: usize = u32::BITS as usize - 1;
        self.0 >> position.min(LAST) & 1 != 0
    }
}

/// The kinds of the fields of one sort of record. [`Schema::of`] finds it by the record's code.
#[derive(Clone, Copy)]
pub struct Schema {
    /// The number of fields that are known, or `usize::MAX` if the record ends in a list.
    pub known_fields: usize,
    nodes: Positions,
    required_nodes: Positions,
    sizes: Positions,
    /// The bit of the header that says that sizes are nodes.
    sizes_are_nodes: u64,
}

impl Schema {
    pub(super) const fn new(fields: &[Kind]) -> Self {
        let mut schema = Self {
            known_fields: fields.len(),
            nodes: Positions(0),
            required_nodes: Positions(0),
            sizes: Positions(0),
            sizes_are_nodes: 0,
        };
        let mut position = 0;
        while position < fields.len() {
            schema.add(fields[position], Positions(1 << position));
            position += 1;
        }
        schema
    }

    /// For a record that ends in any number of fields of one kind.
    pub(super) const fn ends_in_list_of(mut self, kind: Kind) -> Self {
        self.add(kind, Positions(u32::MAX << self.known_fields));
        self.known_fields = usize::MAX;
        self
    }

    pub(super) const fn sizes_are_nodes_if(mut self, header_bit: u64) -> Self {
        self.sizes_are_nodes = header_bit;
        self
    }

    const fn add(&mut self, kind: Kind, positions: Positions) {
        match kind {
            Kind::Number | Kind::Flags | Kind::SpFlags => {}
            Kind::Node => self.nodes.0 |= positions.0,
            Kind::RequiredNode => {
                self.nodes.0 |= positions.0;
                self.required_nodes.0 |= positions.0;
            }
            Kind::Size => self.sizes.0 |= positions.0,
        }
    }

    /// The schema of one record, whose first field is `header`.
    #[inline]
    pub fn with_header(mut self, header: u64) -> Self {
        if header & self.sizes_are_nodes != 0 {
            self.nodes.0 |= self.sizes.0;
        }
        self
    }

    /// Whether a field refers to a node. For a size, this depends on [`Self::with_header`].
    #[inline]
    pub fn is_node(self, position: usize) -> bool {
        self.nodes.contains(position)
    }

    /// Whether a field holds the id of a node itself. Other references hold the id plus one, or
    /// zero for null.
    #[inline]
    pub fn is_required_node(self, position: usize) -> bool {
        self.required_nodes.contains(position)
    }
}
