//! A hash of a kernel and of all that it reaches in its module. Private names and debug information
//! do not affect it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use syclink_ir::{AttributeKind, Body, GlobalId, Place, Scope, TypeId};

use super::digest::{Digest, hash_of};
use crate::error::Error;
use crate::names::is_reserved;
use crate::resolve::file::{Contents, File};

/// The starts of the names of functions that only an option of the compiler makes a kernel call.
const INSTRUMENTATION: [&str; 5] = ["__itt_", "__asan_", "__msan_", "__tsan_", "llvm.assume"];

pub(super) struct Fingerprint<'a> {
    pub code: u64,
    /// Of the compiler's options, as far as they show.
    pub options: u64,
    /// How many the source gives the kernel.
    pub parameters: usize,
    /// The functions and variables that it needs from other modules.
    pub needed: Vec<&'a str>,
    /// For each local function that it reaches, how many of the reached globals use that.
    local_functions: FxHashMap<GlobalId, usize>,
}

/// The fingerprints of some kernels of one module.
pub(super) struct Fingerprints<'a> {
    kernels: FxHashMap<GlobalId, Fingerprint<'a>>,
    /// These two are needed only when copies differ.
    defined: OnceLock<FxHashSet<&'a str>>,
    user_counts: OnceLock<FxHashMap<GlobalId, usize>>,
}

impl<'a> Fingerprints<'a> {
    /// For those of `functions` that are kernels.
    pub fn of(file: &File<'a>, functions: FxHashSet<GlobalId>) -> Result<Self, Error> {
        let mut walk = Walk {
            file,
            summaries: FxHashMap::default(),
            types: FxHashMap::default(),
        };
        let mut kernels = FxHashMap::default();
        for function in functions {
            if file.scope().module.globals[function].is_kernel() {
                kernels.insert(function, walk.fingerprint(function)?);
            }
        }
        Ok(Self {
            kernels,
            defined: OnceLock::new(),
            user_counts: OnceLock::new(),
        })
    }

    pub fn get(&self, kernel: GlobalId) -> Option<&Fingerprint<'a>> {
        self.kernels.get(&kernel)
    }

    pub fn defines(&self, file: &File<'a>, name: &str) -> bool {
        let definitions = || {
            file.bitcode
                .symbols()
                .iter()
                .filter(|symbol| symbol.is_definition)
        };
        self.defined
            .get_or_init(|| definitions().map(|symbol| symbol.name).collect())
            .contains(name)
    }

    /// Whether other code uses a local function of a kernel. LLVM inlines and specialises such a
    /// function by all its uses.
    pub fn shares_local_function(&self, file: &File<'a>, kernel: &Fingerprint<'a>) -> bool {
        let count_users = || {
            let mut counts = FxHashMap::default();
            for global in file.bitcode.symbols().ids() {
                let Ok(contents) = file.read(global) else {
                    continue;
                };
                for used in FxHashSet::from_iter(contents.references()) {
                    *counts.entry(*used).or_default() += 1;
                }
            }
            counts
        };
        let mut functions = kernel.local_functions.iter();
        functions.any(|(function, own)| {
            self.user_counts.get_or_init(count_users).get(function) > Some(own)
        })
    }
}

/// One function or variable by itself.
#[derive(Default)]
struct Summary {
    hash: u64,
    /// The globals that it uses. In the hash, their order stands for their names, which may be
    /// private.
    uses: Vec<GlobalId>,
    options: u64,
    parameters: usize,
}

struct Walk<'f, 'a> {
    file: &'f File<'a>,
    summaries: FxHashMap<GlobalId, Summary>,
    types: FxHashMap<TypeId, u64>,
}

impl<'a> Walk<'_, 'a> {
    fn fingerprint(&mut self, kernel: GlobalId) -> Result<Fingerprint<'a>, Error> {
        let globals = &self.file.scope().module.globals;
        let mut reached = vec![kernel];
        let mut numbers = FxHashMap::from_iter([(kernel, 0)]);
        let mut code = DefaultHasher::new();
        let mut instrumentation = [false; INSTRUMENTATION.len()];
        let mut needed = Vec::new();
        let mut local_functions = FxHashMap::default();
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            next += 1;
            if !globals[id].is_definition() {
                let name = self.file.bitcode.symbols()[id].name;
                name.hash(&mut code);
                match INSTRUMENTATION
                    .iter()
                    .position(|start| name.starts_with(start))
                {
                    Some(kind) => instrumentation[kind] = true,
                    None if is_reserved(name) => {}
                    None => needed.push(name),
                }
                continue;
            }
            if !self.summaries.contains_key(&id) {
                let summary = self.summarise(id)?;
                self.summaries.insert(id, summary);
            }
            let summary = &self.summaries[&id];
            summary.hash.hash(&mut code);
            for &used in &summary.uses {
                let number = numbers.entry(used).or_insert_with(|| {
                    reached.push(used);
                    reached.len()
                });
                number.hash(&mut code);
                if globals[used].is_function() && globals[used].linkage.is_local() {
                    *local_functions.entry(used).or_default() += 1;
                }
            }
        }
        let Summary {
            options,
            parameters,
            ..
        } = self.summaries[&kernel];
        let options = hash_of((options, instrumentation));
        Ok(Fingerprint {
            code: code.finish(),
            options,
            parameters,
            needed,
            local_functions,
        })
    }

    fn summarise(&mut self, id: GlobalId) -> Result<Summary, Error> {
        let contents = self.file.read(id)?;
        let mut scope = self.file.scope();
        if let Contents::Function(body) = &contents {
            scope = scope.with_body(body);
        }
        let global = &scope.module.globals[id];
        let mut digest = Digest::new(scope, &mut self.types);
        let mut summary = Summary::default();
        if let Some(body) = scope.body {
            for instruction in body.instructions.iter() {
                digest.instruction(body, instruction);
            }
            if global.is_kernel() {
                let kept = kept_parameters(scope, body);
                digest.requirements();
                digest.add(&kept);
                summary.options = options(scope, id);
                summary.parameters = kept.len();
            }
        } else if let Some(value) = global.initializer_or_target() {
            digest.value(value);
            // The host finds a device global by this id, which differs between the sources of a
            // static one.
            let attributes = scope.module.attributes.at(global.attributes, Place::Whole);
            digest.add(attributes.text("sycl-unique-id"));
        }
        (summary.hash, summary.uses) = digest.finish();
        Ok(summary)
    }
}

fn options(scope: Scope<'_>, kernel: GlobalId) -> u64 {
    let attributes = scope
        .module
        .attributes
        .at(scope.module.globals[kernel].attributes, Place::Whole);
    let is_option = |(key, _): &(&[u8], _)| {
        key.ends_with(b"-math") || key.starts_with(b"target-") || *key == b"sycl-optlevel"
    };
    let texts = Vec::from_iter(attributes.texts().filter(is_option));
    let sizes = [
        AttributeKind::OPTIMIZE_FOR_SIZE,
        AttributeKind::MINIMIZE_SIZE,
    ]
    .map(|kind| attributes.has(kind));
    let identification = scope.metadata.named("llvm.ident").first().copied();
    let compiler = scope.node_text(scope.tuple_operand(identification, 0));
    hash_of((texts, sizes, compiler))
}

/// For each parameter that the source gives a kernel, whether the compiler has kept it.
pub(super) fn kept_parameters(scope: Scope<'_>, body: &Body<'_>) -> Vec<bool> {
    let Some(mask) = scope.function_attachment("sycl_kernel_omit_args") else {
        return vec![true; body.argument_count as usize];
    };
    let is_kept = |&is_omitted: &_| scope.node_integer(is_omitted) == Some(0);
    scope.tuple(mask).iter().map(is_kept).collect()
}
