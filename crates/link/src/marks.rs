//! What the SYCL front end noted on each symbol, read once so that splitting compares no strings.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syclink_ir::{
    Attachment, Id, Linkage, Module, NodeId, Place, Scope, SymbolId, Table, Type, TypeId,
};

use crate::library_mask::library_bit;
use crate::names;
use crate::options::{Code, Options, Rules};
use crate::program::Program;
use crate::unknown::Unknown;

/// A feature that only the stock tools can lower. The later variant is the better explanation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Foreign {
    /// An attribute or metadata that may be such a feature.
    Unknown,
    /// Only in bitcode, whose translator needs the element accesses of joint matrices rewritten.
    MatrixAccess,
    Esimd,
    InvokeSimd,
    Sanitizer,
}

/// The part that a symbol plays by its name.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Special {
    #[default]
    None,
    /// `llvm.used`, which keeps nothing in an image.
    Used,
    /// `llvm.compiler.used`, which keeps all but device globals.
    CompilerUsed,
    /// `llvm.global.annotations`, whose texts mean nothing to a device.
    Annotations,
    AssertFail,
    Bfloat16Conversion,
    SpecConstantReader,
}

/// The marks of one symbol. Texts are attributes, and nodes are attachments.
#[derive(Default)]
pub(crate) struct Marks<'a> {
    pub special: Special,
    pub foreign: Option<Foreign>,
    /// Whether images that merely call the function leave it to the runtime to find.
    pub importable: bool,
    /// The fallback library that defines this undefined function.
    pub library_bit: u32,

    /// The source file of a kernel or `SYCL_EXTERNAL` function.
    pub module_id: Option<&'a [u8]>,
    pub opt_level: Option<&'a [u8]>,
    pub register_alloc_mode: Option<&'a [u8]>,
    pub grf_size: Option<&'a [u8]>,
    /// Whether a kernel gets its local memory through an argument that the compiler has added.
    pub has_implicit_local_argument: bool,
    /// Whether each launch of a kernel must state the size of its scratch memory.
    pub needs_scratch_size: bool,

    /// The set that a virtual function belongs to.
    pub virtual_set: Option<&'a [u8]>,
    /// The sets whose virtual functions a kernel may call, separated by commas.
    pub used_virtual_sets: Option<&'a [u8]>,
    pub referenced_indirectly: bool,
    /// The functions that this one's indirect calls may reach.
    pub indirect_callees: Vec<SymbolId>,

    pub unique_id: Option<&'a [u8]>,
    pub device_global_size: Option<&'a [u8]>,
    pub host_pipe_size: Option<&'a [u8]>,
    pub is_host_pipe: bool,
    pub image_scope: bool,

    pub aspects: Option<NodeId>,
    pub fixed_targets: Option<NodeId>,
    pub work_group_size: Option<NodeId>,
    pub work_group_dimensions: Option<NodeId>,
    pub sub_group_size: Option<NodeId>,
    pub max_work_group_size: Option<NodeId>,
    pub max_linear_work_group_size: Option<NodeId>,
    pub joint_matrix: Option<NodeId>,
    pub joint_matrix_mad: Option<NodeId>,
    pub omitted_arguments: Option<NodeId>,
}

/// A program with the marks of its symbols, and the options of the link: all that the later phases
/// read.
pub(crate) struct Marked<'a> {
    pub program: &'a Program<'a>,
    pub marks: Table<SymbolId, Marks<'a>>,
    /// The names under which kernels were registered for run-time compilation.
    pub registered_kernels: Vec<(&'a [u8], SymbolId)>,
    pub options: &'a Options,
}

impl<'a> Marked<'a> {
    pub fn new(program: &'a Program<'a>, options: &'a Options) -> Self {
        let symbols = (0..program.symbols.len())
            .into_par_iter()
            .map(SymbolId::from_index);
        let unknown: Vec<_> = program
            .units
            .par_iter()
            .map(|unit| Unknown::of(unit, options.code))
            .collect();
        let read = |symbol| {
            let mut marks = Marks::read(program, symbol, options);
            if unknown[program.symbols[symbol].unit.index()]
                .in_symbol(program, symbol)
                .is_some()
            {
                marks.needs(Foreign::Unknown);
            }
            marks
        };
        let mut marks: Vec<_> = symbols.map(read).collect();

        let may_be_callee = |&id: &SymbolId| {
            marks[id.index()].referenced_indirectly && !program.global(id).is_kernel()
        };
        let candidates: Vec<_> = program.symbols.ids().filter(may_be_callee).collect();
        if !candidates.is_empty() {
            marks.par_iter_mut().enumerate().for_each(|(index, marks)| {
                marks.indirect_callees =
                    indirect_callees(program, SymbolId::from_index(index), &candidates);
            });
        }
        Self {
            program,
            marks: marks.into(),
            registered_kernels: registered_kernels(program),
            options,
        }
    }

    /// Whether this is a user's variable with `device_image_scope`. The sanitizers' runtime knows
    /// of the copies of theirs.
    pub fn is_image_scoped(&self, symbol: SymbolId) -> bool {
        let marks = &self.marks[symbol];
        marks.image_scope
            && marks.device_global_size.is_some()
            && self.options.post_link.device_globals
            && !names::is_reserved(self.program.name(symbol))
    }

    /// A symbol and its file, for a message.
    pub fn place(&self, symbol: SymbolId) -> String {
        format!(
            "{}: '{}'",
            self.program.unit(symbol).name,
            names::demangled(self.program.name(symbol))
        )
    }

    /// The numbers in one of a symbol's attachments. An aspect may be a pair of its name and its
    /// number.
    pub fn numbers(
        &self,
        symbol: SymbolId,
        node: Option<NodeId>,
    ) -> impl Iterator<Item = u64> + use<'a> {
        let scope = self.program.scope(symbol);
        node.map_or(&[][..], |node| scope.tuple(node))
            .iter()
            .filter_map(move |&operand| {
                scope
                    .node_integer(operand)
                    .or_else(|| scope.node_integer(*scope.tuple(operand?).get(1)?))
            })
    }

    /// The name and the number of each aspect that a function needs. The name is empty if only the
    /// number is given.
    pub fn aspects(&self, function: SymbolId) -> impl Iterator<Item = (&'a [u8], i32)> + use<'a> {
        let scope = self.program.scope(function);
        self.marks[function]
            .aspects
            .map_or(&[][..], |node| scope.tuple(node))
            .iter()
            .filter_map(move |&operand| {
                let (name, number) = match *scope.tuple(operand?) {
                    [name, number] => (scope.node_text(name)?, number),
                    _ => (&[][..], operand),
                };
                Some((name, scope.node_integer(number)? as i32))
            })
    }

    /// The strings in one of a symbol's attachments.
    pub fn texts(
        &self,
        symbol: SymbolId,
        node: Option<NodeId>,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let scope = self.program.scope(symbol);
        node.map_or(&[][..], |node| scope.tuple(node))
            .iter()
            .filter_map(move |&operand| scope.node_text(operand))
    }
}

impl<'a> Marks<'a> {
    fn read(program: &'a Program<'a>, symbol: SymbolId, options: &Options) -> Self {
        let mut marks = Self::default();
        program
            .attributes(symbol, Place::Whole)
            .texts()
            .for_each(|(key, value)| marks.note_attribute(key, value));

        let scope = program.scope(symbol);
        let note = |attachment: Attachment| {
            marks.note_attachment(scope.name_of(attachment), attachment.node)
        };
        let of_body = scope
            .body
            .iter()
            .flat_map(|body| &body.attachments)
            .copied();
        of_body
            .chain(scope.metadata.attached_to(program.symbols[symbol].global))
            .for_each(note);

        let global = program.global(symbol);
        let undefined = global.is_function() && !global.is_definition();
        let appending = global.linkage == Linkage::Appending;
        match global.name {
            "llvm.used" if appending => marks.special = Special::Used,
            "llvm.compiler.used" if appending => marks.special = Special::CompilerUsed,
            "llvm.global.annotations" if appending => marks.special = Special::Annotations,
            "__devicelib_assert_fail" => marks.special = Special::AssertFail,
            name if names::is_sanitizer_metadata(name) => marks.needs(Foreign::Sanitizer),
            name if name.starts_with("_Z33__regcall3____builtin_invoke_simd") => {
                marks.needs(Foreign::InvokeSimd)
            }
            name if options.code == Code::Bitcode && names::is_matrix_access(name) => {
                marks.needs(Foreign::MatrixAccess)
            }
            name if undefined && names::is_bfloat16_conversion(name) => {
                marks.special = Special::Bfloat16Conversion
            }
            name if undefined && names::reads_spec_constant(name) => {
                marks.special = Special::SpecConstantReader
            }
            _ => {}
        }
        if undefined {
            marks.library_bit = library_bit(global.name);
        }
        if marks.special == Special::Bfloat16Conversion && options.runtime_has_bfloat16 {
            (marks.special, marks.library_bit) =
                (Special::default(), crate::library_mask::BFLOAT16);
        }
        if options.rules >= Rules::Dpcpp2026_0 {
            marks.register_alloc_mode = None;
        }
        let crosses_images = options.post_link.image_dependencies
            && global.is_function()
            && (undefined || marks.module_id.is_some());
        marks.importable = marks.special == Special::Bfloat16Conversion
            || crosses_images && names::may_be_imported(global.name);
        marks
    }

    fn needs(&mut self, feature: Foreign) {
        self.foreign = self.foreign.max(Some(feature));
    }

    fn note_attribute(&mut self, key: &[u8], value: &'a [u8]) {
        match key {
            b"sycl-module-id" => self.module_id = Some(value),
            b"sycl-optlevel" => self.opt_level = Some(value),
            b"sycl-register-alloc-mode" => self.register_alloc_mode = Some(value),
            b"sycl-grf-size" => self.grf_size = Some(value),
            b"sycl-work-group-static" => self.has_implicit_local_argument = true,
            b"sycl-work-group-scratch" => self.needs_scratch_size = true,
            b"indirectly-callable" => self.virtual_set = Some(value),
            b"calls-indirectly" => self.used_virtual_sets = Some(value),
            b"referenced-indirectly" => self.referenced_indirectly = true,
            b"sycl-unique-id" => self.unique_id = Some(value),
            b"sycl-device-global-size" => self.device_global_size = Some(value),
            b"sycl-host-pipe" => self.is_host_pipe = true,
            b"sycl-host-pipe-size" => self.host_pipe_size = Some(value),
            b"sycl-device-image-scope" => self.image_scope = value != b"false",
            _ => {}
        }
    }

    fn note_attachment(&mut self, name: &str, node: NodeId) {
        let slot = match name {
            "sycl_explicit_simd" => return self.needs(Foreign::Esimd),
            "sycl_used_aspects" => &mut self.aspects,
            "sycl_fixed_targets" => &mut self.fixed_targets,
            "reqd_work_group_size" => &mut self.work_group_size,
            "work_group_num_dim" => &mut self.work_group_dimensions,
            "intel_reqd_sub_group_size" => &mut self.sub_group_size,
            "max_work_group_size" => &mut self.max_work_group_size,
            "max_linear_work_group_size" => &mut self.max_linear_work_group_size,
            "sycl_joint_matrix" => &mut self.joint_matrix,
            "sycl_joint_matrix_mad" => &mut self.joint_matrix_mad,
            "sycl_kernel_omit_args" => &mut self.omitted_arguments,
            _ => return,
        };
        *slot = Some(node);
    }
}

fn registered_kernels<'a>(program: &'a Program<'a>) -> Vec<(&'a [u8], SymbolId)> {
    let mut pairs = Vec::new();
    for unit in program.units.iter() {
        let scope = Scope {
            module: &unit.module,
            metadata: &unit.metadata,
            body: None,
        };
        let lists = unit
            .metadata
            .named("sycl_registered_kernels")
            .iter()
            .flat_map(|&list| scope.tuple(list));
        pairs.extend(lists.filter_map(|&pair| match *scope.tuple(pair?) {
            [name, mangled] => Some((scope.node_text(name)?, scope.node_text(mangled)?)),
            _ => None,
        }));
    }
    let symbols = program.symbols.ids().take_while(|_| !pairs.is_empty());
    let by_name: FxHashMap<_, _> = symbols
        .map(|symbol| (program.name(symbol).as_bytes(), symbol))
        .collect();
    pairs
        .into_iter()
        .filter_map(|(name, mangled)| Some((name, *by_name.get(mangled)?)))
        .collect()
}

/// The candidates that have the type of an indirect call in `caller`.
fn indirect_callees(
    program: &Program<'_>,
    caller: SymbolId,
    candidates: &[SymbolId],
) -> Vec<SymbolId> {
    let indirect = program
        .calls(caller)
        .filter(|(_, _, callee)| callee.is_none());
    let mut types: Vec<_> = indirect.map(|(_, call, _)| call.function_type).collect();
    types.sort_unstable();
    types.dedup();
    let module = &program.unit(caller).module;
    let fits = |&callee: &SymbolId| {
        let signature = (
            &program.unit(callee).module,
            program.global(callee).value_type,
        );
        types.iter().any(|&ty| same_shape((module, ty), signature))
    };
    candidates.iter().copied().filter(fits).collect()
}

/// Whether types of two modules would be one type after merging.
fn same_shape((left, a): (&Module<'_>, TypeId), (right, b): (&Module<'_>, TypeId)) -> bool {
    let same = |a, b| same_shape((left, a), (right, b));
    let all_same = |a, b| {
        let (a, b): (&[_], &[_]) = (&left.types.lists[a], &right.types.lists[b]);
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| same(a, b))
    };
    match (left.types[a], right.types[b]) {
        (Type::Integer { bits: a }, Type::Integer { bits: b }) => a == b,
        (Type::Float(a), Type::Float(b)) => a == b,
        (Type::Pointer(a), Type::Pointer(b)) => a == b,
        (Type::Vector { element: a, len: m }, Type::Vector { element: b, len: n }) => {
            m == n && same(a, b)
        }
        (Type::Array { element: a, len: m }, Type::Array { element: b, len: n }) => {
            m == n && same(a, b)
        }
        (
            Type::Struct {
                fields: a,
                packed: p,
                ..
            },
            Type::Struct {
                fields: b,
                packed: q,
                ..
            },
        ) => p == q && all_same(a, b),
        (
            Type::Function {
                result: r,
                parameters: a,
                variadic: v,
            },
            Type::Function {
                result: s,
                parameters: b,
                variadic: w,
            },
        ) => v == w && same(r, s) && all_same(a, b),
        (Type::Target { name: a, .. }, Type::Target { name: b, .. }) => {
            left.types.names[a] == right.types.names[b]
        }
        (a, b) => std::mem::discriminant(&a) == std::mem::discriminant(&b),
    }
}
