//! A hash of a kernel and of all that it reaches in its module. It owes nothing to private names or
//! debug information.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use syclink_ir::{
    AttributeKind, Body, ConstantKind, GlobalId, GlobalKind, Instruction, Op, Place, Scope, Type,
    TypeId, Value, ValueId,
};

use crate::Error;
use crate::file::{Contents, File};
use crate::names::is_reserved;

const OPTIMIZE_FOR_SIZE: AttributeKind = AttributeKind(25);
const MINIMIZE_SIZE: AttributeKind = AttributeKind(6);
/// The starts of the names of functions that only an option of the compiler makes a kernel call.
const INSTRUMENTATION: [&str; 5] = ["__itt_", "__asan_", "__msan_", "__tsan_", "llvm.assume"];
/// Attachments that decide how a kernel is launched.
const REQUIREMENTS: [&str; 2] = ["reqd_work_group_size", "intel_reqd_sub_group_size"];
const SOURCE_SUFFIXES: [&str; 8] = [".h", ".c", ".inc", ".inl", ".ipp", ".tcc", ".tpp", ".sycl"];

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
        let kernels = functions
            .into_iter()
            .filter(|&global| file.scope().module.globals[global].is_kernel());
        let kernels = kernels
            .map(|kernel| Ok((kernel, walk.fingerprint(kernel)?)))
            .collect::<Result<_, Error>>()?;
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
            for contents in file
                .bitcode
                .symbols()
                .ids()
                .flat_map(|global| file.read(global))
            {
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
        let (mut reached, mut numbers) = (vec![kernel], FxHashMap::from_iter([(kernel, 0)]));
        let (mut code, mut instrumentation) =
            (DefaultHasher::new(), [false; INSTRUMENTATION.len()]);
        let (mut needed, mut local_functions) = (Vec::new(), FxHashMap::default());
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
        let (contents, scope) = (self.file.read(id)?, self.file.scope());
        let global = &scope.module.globals[id];
        let body = if let Contents::Function(body) = &contents {
            Some(&**body)
        } else {
            None
        };
        let mut digest = Digest {
            scope: Scope { body, ..scope },
            hasher: FxHasher::default(),
            types: &mut self.types,
            constants: FxHashMap::default(),
            numbers: FxHashMap::default(),
            uses: Vec::new(),
        };
        let mut summary = Summary::default();
        match (body, global.kind) {
            (Some(body), _) => {
                body.instructions
                    .iter()
                    .for_each(|instruction| digest.instruction(body, instruction));
                if global.is_kernel() {
                    let kept = kept_parameters(digest.scope, body);
                    digest.requirements(body);
                    digest.add(&kept);
                    summary.options = options(scope, id);
                    summary.parameters = kept.len();
                }
            }
            (
                None,
                GlobalKind::Variable {
                    initializer: Some(value),
                    ..
                }
                | GlobalKind::Alias { target: value },
            ) => {
                digest.value(value);
                // The host finds a device global by this, which differs between the sources of a
                // static one.
                let attributes = scope.module.attributes.at(global.attributes, Place::Whole);
                attributes.text("sycl-unique-id").hash(&mut digest.hasher);
            }
            (None, _) => {}
        }
        Ok(Summary {
            hash: digest.hasher.finish(),
            uses: digest.uses,
            ..summary
        })
    }
}

/// Hashes the parts of one global.
struct Digest<'d> {
    scope: Scope<'d>,
    hasher: FxHasher,
    types: &'d mut FxHashMap<TypeId, u64>,
    /// Constants that are made of others, by the order in which they were first met.
    constants: FxHashMap<ValueId, usize>,
    numbers: FxHashMap<GlobalId, usize>,
    uses: Vec<GlobalId>,
}

impl Digest<'_> {
    fn add(&mut self, part: impl Hash) {
        part.hash(&mut self.hasher);
    }

    fn instruction(&mut self, body: &Body<'_>, instruction: &Instruction) {
        let scope = self.scope;
        self.add(discriminant(&instruction.op));
        if let Some(result) = instruction.result {
            self.add_type(scope.type_of(result));
        }
        match instruction.op {
            Op::Binary { op, .. } => self.add(op as u8),
            Op::Cast { op, .. } => self.add(op as u8),
            Op::Compare { predicate, .. } => self.add(predicate as u8),
            Op::AtomicRmw { op, .. } => self.add(op as u8),
            Op::Jump(block) => self.add(block),
            Op::Branch {
                then, otherwise, ..
            } => self.add((then, otherwise)),
            Op::Switch { default, cases, .. } => {
                self.add(default);
                body.edges[cases]
                    .iter()
                    .for_each(|&(_, block)| self.add(block));
            }
            Op::Phi(edges) => body.edges[edges]
                .iter()
                .for_each(|&(_, block)| self.add(block)),
            Op::ExtractValue { indices, .. } | Op::InsertValue { indices, .. } => {
                self.add(&body.indices[indices])
            }
            Op::GetElementPtr { source: ty, .. } | Op::Alloca { allocated: ty, .. } => {
                self.add_type(ty)
            }
            _ => {}
        }
        scope.for_each_operand(instruction.op, |operand| self.value(operand));
    }

    fn requirements(&mut self, body: &Body<'_>) {
        let scope = self.scope;
        for name in REQUIREMENTS {
            let attachment = body
                .attachments
                .iter()
                .find(|&&attachment| scope.name_of(attachment) == name);
            let operands = attachment.map_or(&[][..], |attachment| scope.tuple(attachment.node));
            self.add(Vec::from_iter(
                operands.iter().map(|&operand| scope.node_integer(operand)),
            ));
        }
    }

    fn value(&mut self, id: ValueId) {
        let value = self.scope.value(id);
        self.add(discriminant(&value));
        let (constant, table) = match value {
            Value::Argument(number) => return self.add(number),
            Value::Instruction(instruction) => return self.add(instruction),
            Value::Global(global) => {
                let number = *self.numbers.entry(global).or_insert_with(|| {
                    self.uses.push(global);
                    self.uses.len()
                });
                return self.add(number);
            }
            Value::Constant(constant, table) => (constant, table),
        };
        self.add(discriminant(&constant.kind));
        if let ConstantKind::Bytes(bytes) = constant.kind {
            return without_folders(&table.bytes[bytes]).for_each(|part| self.add(part));
        }
        self.add_type(constant.ty);
        match constant.kind {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => return,
            ConstantKind::Integer(bits) | ConstantKind::Float(bits) => return self.add(bits),
            ConstantKind::Elements(numbers) | ConstantKind::Wide(numbers) => {
                return self.add(&table.numbers[numbers]);
            }
            ConstantKind::InlineAssembly { text, .. } => return self.add(&table.bytes[text]),
            ConstantKind::Cast { op, .. } => self.add(op as u8),
            ConstantKind::Binary { op, .. } => self.add(op as u8),
            ConstantKind::GetElementPtr { source, .. } => self.add_type(source),
            ConstantKind::Aggregate(_) | ConstantKind::Bytes(_) => {}
        }
        // Constants share parts, so as a tree one could be far larger than its file.
        let next = self.constants.len();
        match *self.constants.entry(id).or_insert(next) {
            number if number == next => {
                table.for_each_operand(constant.kind, |operand| self.value(operand))
            }
            number => self.add(number),
        }
    }

    fn add_type(&mut self, ty: TypeId) {
        let hash = self.type_hash(ty);
        self.add(hash);
    }

    fn type_hash(&mut self, ty: TypeId) -> u64 {
        if let Some(&hash) = self.types.get(&ty) {
            return hash;
        }
        let types = &self.scope.module.types;
        let parts = match types[ty] {
            Type::Integer { bits } => bits.into(),
            Type::Float(kind) => hash_of(kind),
            Type::Pointer(space) => space.0.into(),
            Type::Vector { element, len } => hash_of((self.type_hash(element), len)),
            Type::Array { element, len } => hash_of((self.type_hash(element), len)),
            Type::Struct { fields, packed, .. } => hash_of((
                Vec::from_iter(
                    types.lists[fields]
                        .iter()
                        .map(|&field| self.type_hash(field)),
                ),
                packed,
            )),
            _ => 0,
        };
        let hash = hash_of((discriminant(&types[ty]), parts));
        self.types.insert(ty, hash);
        hash
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The words of a text, with each source file by its bare name. `__FILE__` names a header by the
/// path that led to it.
fn without_folders(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b' ').map(|word| {
        let name = word.rsplit(|&byte| byte == b'/').next().unwrap_or(word);
        let has = |suffix: &&str| {
            name.windows(suffix.len())
                .any(|part| part == suffix.as_bytes())
        };
        if SOURCE_SUFFIXES.iter().any(has) {
            name
        } else {
            word
        }
    })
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
    let sizes = [OPTIMIZE_FOR_SIZE, MINIMIZE_SIZE].map(|kind| attributes.has(kind));
    let compiler = scope
        .metadata
        .named("llvm.ident")
        .first()
        .and_then(|&node| scope.node_text(*scope.tuple(node).first()?));
    hash_of((texts, sizes, compiler))
}

/// For each parameter that the source gives a kernel, whether the compiler has kept it.
pub(super) fn kept_parameters(scope: Scope<'_>, body: &Body<'_>) -> Vec<bool> {
    match body
        .attachments
        .iter()
        .find(|&&attachment| scope.name_of(attachment) == "sycl_kernel_omit_args")
    {
        Some(mask) => scope
            .tuple(mask.node)
            .iter()
            .map(|&is_omitted| scope.node_integer(is_omitted) == Some(0))
            .collect(),
        None => vec![true; body.argument_count as usize],
    }
}
