//! What the SYCL front end noted on each symbol, read once so that splitting compares no strings.

use syclink_ir::{Global, Linkage, NodeId, Place, SymbolId};

use super::library_mask::Libraries;
use crate::names;
use crate::options::{Code, Options, Rules};
use crate::resolve::program::Program;

/// A feature that only the stock tools can lower. Of several, a message names the last variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StockOnly {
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
    pub stock_only: Option<StockOnly>,
    /// Whether images that merely call the function leave it to the runtime to find.
    pub importable: bool,
    /// The fallback library that defines this undefined function.
    pub library: Libraries,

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

impl<'a> Marks<'a> {
    pub(super) fn read(program: &'a Program<'a>, symbol: SymbolId, options: &Options) -> Self {
        let mut marks = Self::default();
        for (key, value) in program.attributes(symbol, Place::Whole).texts() {
            marks.note_attribute(key, value);
        }
        let scope = program.scope(symbol);
        if let Some(body) = scope.body {
            for &attachment in &body.attachments {
                marks.note_attachment(scope.name_of(attachment), attachment.node);
            }
        }
        for attachment in scope.metadata.attached_to(program.symbols[symbol].global) {
            marks.note_attachment(scope.name_of(attachment), attachment.node);
        }
        marks.note_name(program.global(symbol), options);
        if options.rules >= Rules::Dpcpp2026_0 {
            marks.register_alloc_mode = None;
        }
        marks
    }

    /// Notes what follows from the symbol's name. Its attributes have been noted.
    fn note_name(&mut self, global: &Global<'_>, options: &Options) {
        let undefined = global.is_function() && !global.is_definition();
        let appending = global.linkage == Linkage::Appending;
        if undefined {
            self.library = Libraries::defining(global.name);
        }
        match global.name {
            "llvm.used" if appending => self.special = Special::Used,
            "llvm.compiler.used" if appending => self.special = Special::CompilerUsed,
            "llvm.global.annotations" if appending => self.special = Special::Annotations,
            "__devicelib_assert_fail" => self.special = Special::AssertFail,
            name if names::is_sanitizer_metadata(name) => self.needs(StockOnly::Sanitizer),
            name if name.starts_with("_Z33__regcall3____builtin_invoke_simd") => {
                self.needs(StockOnly::InvokeSimd)
            }
            name if options.code == Code::Bitcode && names::is_matrix_access(name) => {
                self.needs(StockOnly::MatrixAccess)
            }
            name if undefined && names::is_bfloat16_conversion(name) => {
                if options.runtime_has_bfloat16 {
                    self.library = Libraries::BFLOAT16;
                } else {
                    self.special = Special::Bfloat16Conversion;
                }
            }
            name if undefined && names::reads_spec_constant(name) => {
                self.special = Special::SpecConstantReader
            }
            _ => {}
        }
        let crosses_images = options.post_link.image_dependencies
            && global.is_function()
            && (undefined || self.module_id.is_some());
        self.importable = self.special == Special::Bfloat16Conversion
            || (crosses_images && names::may_be_imported(global.name));
    }

    /// Whether the properties of an image may refer to the symbol.
    pub fn is_named_by_properties(&self) -> bool {
        let attachments = [
            self.work_group_size,
            self.work_group_dimensions,
            self.sub_group_size,
            self.max_work_group_size,
            self.max_linear_work_group_size,
            self.omitted_arguments,
        ];
        self.unique_id.is_some()
            || self.module_id.is_some()
            || attachments.iter().any(Option::is_some)
    }

    pub(super) fn needs(&mut self, feature: StockOnly) {
        self.stock_only = self.stock_only.max(Some(feature));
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
            "sycl_explicit_simd" => return self.needs(StockOnly::Esimd),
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
