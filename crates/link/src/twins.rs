//! Finds kernels that two modules define under one name, with different code.
//!
//! A template's kernel is in every object that uses it, and the first copy serves for all. But two sources may also give
//! one name to different kernels, and then one of them launches the other's. The copies are compared by a hash of all that
//! each reaches in its own module. Where the same source could have given different code, nothing is said.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use syclink_ir::{
    AttributeKind, Body, ConstantKind, GlobalId, GlobalKind, Id, Op, Place, Scope, Type, TypeId, Value, ValueId,
};

use crate::file::{Contents, File};
use crate::names::{demangled, is_reserved};
use crate::{Diagnostic, Error, first_error};

/// Types and constants count only to this depth.
const MAX_DEPTH: usize = 4;
const OPTIMIZE_FOR_SIZE: AttributeKind = AttributeKind(25);
const MINIMIZE_SIZE: AttributeKind = AttributeKind(6);

/// A definition, by the position of its file.
pub(crate) type Definition = (usize, GlobalId);

struct Fingerprint<'a> {
    /// Of the compiler's options, as far as they show.
    options: u64,
    code: u64,
    /// How many the source gives the kernel.
    parameters: usize,
    /// The functions that it needs from other modules.
    needed: Vec<&'a str>,
}

/// Each pair is the definition of a name that serves, and another one.
pub(crate) fn compare(files: &mut [File<'_>], pairs: &[[Definition; 2]]) -> Result<Vec<Diagnostic>, Error> {
    let _phase = tracing::info_span!("compare kernels").entered();
    let mut wanted = vec![FxHashSet::default(); files.len()];
    pairs.iter().flatten().for_each(|&(file, global)| _ = wanted[file].insert(global));
    let prints = first_error(files.par_iter_mut().zip(wanted).map(|(file, wanted)| {
        if !wanted.is_empty() {
            file.decode()?;
        }
        let mut walk = Walk { file, bodies: FxHashMap::default(), found: Vec::new(), numbers: FxHashMap::default() };
        let kernels = wanted.into_iter().filter(|&global| file.scope().module.globals[global].is_kernel());
        kernels.map(|kernel| Ok((kernel, walk.fingerprint(kernel)?))).collect::<Result<FxHashMap<_, _>, Error>>()
    }))?;

    let mut told = FxHashSet::default();
    let diagnostic = |&[(first, kernel), (second, twin)]: &[Definition; 2]| {
        let (kept, other) = (prints[first].get(&kernel)?, prints[second].get(&twin)?);
        // The module that has such a function may have inlined it.
        let defines = |file: usize, print: &Fingerprint<'_>| {
            files[file]
                .bitcode
                .symbols()
                .iter()
                .any(|symbol| symbol.is_definition && print.needed.contains(&symbol.name))
        };
        let differs = kept.parameters != other.parameters
            || kept.options == other.options
                && kept.code != other.code
                && !defines(first, other)
                && !defines(second, kept);
        let (name, first, second) =
            (files[first].bitcode.symbols()[kernel].name, files[first].name, files[second].name);
        (differs && told.insert(name)).then(|| {
            Diagnostic::new(format!("kernel '{}' has different code in {first} and in {second}", demangled(name)))
                .note("note", format!("{second} will launch the kernel of {first}"))
                .note("hint", "give each kernel a name of its own, or compile both sources with the same macros")
        })
    };
    Ok(pairs.iter().filter_map(diagnostic).collect())
}

struct Walk<'f, 'a> {
    file: &'f File<'a>,
    bodies: FxHashMap<GlobalId, Box<Body<'a>>>,
    /// The globals that the kernel reaches. Their order stands for their names, which may be private.
    found: Vec<GlobalId>,
    numbers: FxHashMap<GlobalId, usize>,
}

impl<'a> Walk<'_, 'a> {
    fn fingerprint(&mut self, kernel: GlobalId) -> Result<Fingerprint<'a>, Error> {
        (self.found, self.numbers) = (vec![kernel], FxHashMap::from_iter([(kernel, 0)]));
        let (scope, mut hasher) = (self.file.scope(), FxHasher::default());
        let mut print = Fingerprint { options: 0, code: 0, parameters: 0, needed: Vec::new() };
        let mut next = 0;
        while let Some(&id) = self.found.get(next) {
            next += 1;
            let (global, name) = (&scope.module.globals[id], self.file.bitcode.symbols()[id].name);
            match global.kind {
                GlobalKind::Function { has_body: true, .. } if id == kernel || global.linkage.is_discardable() => {
                    let body = match self
                        .bodies
                        .remove(&id)
                        .map_or_else(|| self.file.read(id), |it| Ok(Contents::Function(it)))?
                    {
                        Contents::Function(body) => body,
                        Contents::Data(_) => continue,
                    };
                    let scope = Scope { body: Some(&body), ..scope };
                    self.code(scope, &body, &mut hasher);
                    if id == kernel {
                        (print.options, print.parameters) = (options(scope, &body, kernel), parameters(scope, &body));
                    }
                    self.bodies.insert(id, body);
                }
                GlobalKind::Variable { initializer: Some(value), constant: true, .. } => {
                    self.value(scope, value, 0, &mut hasher)
                }
                _ if global.linkage.is_local() => {}
                _ => {
                    name.hash(&mut hasher);
                    print.needed.extend((!global.is_definition() && !is_reserved(name)).then_some(name));
                }
            }
        }
        Ok(Fingerprint { code: hasher.finish(), ..print })
    }

    fn code(&mut self, scope: Scope<'_>, body: &Body<'_>, hasher: &mut FxHasher) {
        for instruction in body.instructions.iter() {
            discriminant(&instruction.op).hash(hasher);
            instruction.result.iter().for_each(|&result| shape(scope, scope.type_of(result), 0, hasher));
            match instruction.op {
                Op::Binary { op, .. } => (op as u8).hash(hasher),
                Op::Cast { op, .. } => (op as u8).hash(hasher),
                Op::Compare { predicate, .. } => (predicate as u8).hash(hasher),
                Op::AtomicRmw { op, .. } => (op as u8).hash(hasher),
                Op::Jump(block) | Op::Branch { then: block, .. } => block.index().hash(hasher),
                Op::ExtractValue { indices, .. } | Op::InsertValue { indices, .. } => {
                    body.indices[indices].hash(hasher)
                }
                Op::GetElementPtr { source, .. } => shape(scope, source, 0, hasher),
                _ => {}
            }
            scope.for_each_operand(instruction.op, |operand| self.value(scope, operand, 0, hasher));
        }
    }

    fn value(&mut self, scope: Scope<'_>, id: ValueId, depth: usize, hasher: &mut FxHasher) {
        let value = scope.value(id);
        discriminant(&value).hash(hasher);
        match value {
            Value::Argument(number) => number.hash(hasher),
            Value::Instruction(instruction) => instruction.index().hash(hasher),
            Value::Global(global) => {
                let next = self.found.len();
                let number = *self.numbers.entry(global).or_insert(next);
                self.found.extend((number == next).then_some(global));
                number.hash(hasher);
            }
            Value::Constant(constant, table) => match constant.kind {
                ConstantKind::Integer(bits) | ConstantKind::Float(bits) => bits.hash(hasher),
                ConstantKind::Elements(numbers) | ConstantKind::Wide(numbers) => table.numbers[numbers].hash(hasher),
                // Strings do not count: `assert` names a header by the path that led to it.
                kind if depth < MAX_DEPTH => {
                    table.for_each_operand(kind, |it| self.value(scope, it, depth + 1, hasher))
                }
                _ => {}
            },
        }
    }
}

fn shape(scope: Scope<'_>, ty: TypeId, depth: usize, hasher: &mut FxHasher) {
    let types = &scope.module.types;
    discriminant(&types[ty]).hash(hasher);
    match types[ty] {
        Type::Integer { bits } => bits.hash(hasher),
        Type::Float(kind) => kind.hash(hasher),
        Type::Vector { element, .. } | Type::Array { element, .. } if depth < MAX_DEPTH => {
            shape(scope, element, depth + 1, hasher)
        }
        Type::Struct { fields, .. } => fields.len().hash(hasher),
        _ => {}
    }
}

fn options(scope: Scope<'_>, body: &Body<'_>, kernel: GlobalId) -> u64 {
    let mut hasher = FxHasher::default();
    let attributes = scope.module.attributes.at(scope.module.globals[kernel].attributes, Place::Whole);
    let is_option =
        |(key, _): &(&[u8], _)| key.ends_with(b"-math") || key.starts_with(b"target-") || *key == b"sycl-optlevel";
    attributes.texts().filter(is_option).for_each(|option| option.hash(&mut hasher));
    [OPTIMIZE_FOR_SIZE, MINIMIZE_SIZE].map(|kind| attributes.has(kind)).hash(&mut hasher);
    body.attachments.iter().any(|&attachment| scope.name_of(attachment) == "dbg").hash(&mut hasher);
    let compiler =
        scope.metadata.named("llvm.ident").first().and_then(|&node| scope.node_text(*scope.tuple(node).first()?));
    compiler.hash(&mut hasher);
    hasher.finish()
}

fn parameters(scope: Scope<'_>, body: &Body<'_>) -> usize {
    let mask = body.attachments.iter().find(|&&attachment| scope.name_of(attachment) == "sycl_kernel_omit_args");
    mask.map_or(0, |mask| scope.tuple(mask.node).len()).max(body.argument_count as usize)
}
