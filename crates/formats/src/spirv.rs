//! The outline of a SPIR-V module: what it offers and needs, and what its kernels take and reach.

mod fingerprint;

pub use fingerprint::{Fingerprint, Fingerprints};

use crate::archive::Archive;
use crate::field::Fields;
use crate::magic::Magic;
use crate::{Malformed, host};
use ::spirv::{Decoration, LinkageType, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

const FORMAT: &str = "SPIR-V module";
const HEADER_WORDS: usize = 5;

/// A module, as far as it can be read without its grammar.
#[derive(Debug, Default)]
pub struct Outline<'a> {
    /// The name and the function of each entry point.
    pub kernels: Vec<(&'a str, FunctionId)>,
    /// The functions that it offers to other modules, kernels apart.
    pub exports: Vec<&'a str>,
    /// The functions that it calls and does not define.
    pub imports: Vec<&'a str>,
    functions: FxHashMap<u32, Function>,
}

/// A function of one [`Outline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionId(u32);

/// What a kernel takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// An integer of this many bytes.
    Integer(u64),
    /// A floating-point number of this many bytes.
    Float(u64),
    /// A struct, array or vector of this many bytes, by value.
    Composite(u64),
    /// The address of global or constant memory.
    Pointer,
    /// Memory that a work-group shares.
    Local,
    /// An image, a sampler or the like.
    Other,
}

#[derive(Debug, Default)]
struct Function {
    bytes: usize,
    callees: Vec<u32>,
    parameters: Vec<Parameter>,
}

#[derive(Clone, Copy)]
struct Type {
    parameter: Parameter,
    /// The size and the alignment.
    layout: Option<(u64, u64)>,
    pointee: Option<u32>,
}

/// What the module says before its functions.
#[derive(Default)]
struct Declarations<'a> {
    linkage: FxHashMap<u32, (&'a str, u32)>,
    by_value: FxHashSet<u32>,
    packed: FxHashSet<u32>,
    types: FxHashMap<u32, Type>,
    constants: FxHashMap<u32, u64>,
}

impl<'a> Outline<'a> {
    /// Reads a module in little-endian order.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let (mut outline, mut declared, mut current) =
            (Self::default(), Declarations::default(), None);
        for_each_instruction(bytes, |opcode, words, instruction| {
            let (op, text) = (Op::from_u32(opcode), |word: u64| instruction.text(4 * word));
            match (op, words, &mut current) {
                (Some(Op::EntryPoint), &[_, function, ..], _) => {
                    outline.kernels.push((text(3)?, FunctionId(function)))
                }
                (Some(Op::Decorate), &[id, kind, .., linkage], _)
                    if kind == Decoration::LinkageAttributes as u32 =>
                {
                    declared.linkage.insert(id, (text(3)?, linkage));
                }
                (Some(Op::Function), &[_, id, ..], _) => current = Some((id, Function::default())),
                (Some(op), words, None) => declared.read(op, words),
                (Some(Op::FunctionParameter), &[ty, id], Some((_, function))) => {
                    function.parameters.push(declared.parameter(ty, id))
                }
                (Some(Op::FunctionCall), &[_, _, callee, ..], Some((_, function))) => {
                    function.callees.push(callee)
                }
                _ => {}
            }
            if let Some((_, function)) = &mut current {
                function.bytes += 4 * (1 + words.len());
            }
            if let Some((id, function)) = current.take_if(|_| op == Some(Op::FunctionEnd)) {
                match declared.linkage.get(&id) {
                    Some(&(name, linkage)) if linkage == LinkageType::Import as u32 => {
                        outline.imports.push(name)
                    }
                    Some(&(name, _)) => outline.exports.push(name),
                    None => {}
                }
                outline.functions.insert(id, function);
            }
            Ok(())
        })?;
        if current.is_some()
            || outline
                .kernels
                .iter()
                .any(|(_, id)| !outline.functions.contains_key(&id.0))
        {
            return Err(
                Fields::new(FORMAT, bytes).expected(bytes.len() as u64, "the rest of a function")
            );
        }
        // The stock translator makes each kernel an exported function too.
        let kernels: FxHashSet<_> = outline.kernels.iter().map(|&(name, _)| name).collect();
        outline.exports.retain(|name| !kernels.contains(name));
        Ok(outline)
    }

    /// What a kernel takes, after the compiler has removed what it does not use.
    pub fn parameters(&self, kernel: FunctionId) -> &[Parameter] {
        self.functions
            .get(&kernel.0)
            .map_or(&[], |function| &function.parameters)
    }

    /// The size of a kernel and of all the functions that it reaches.
    pub fn reached_bytes(&self, kernel: FunctionId) -> usize {
        self.reach(kernel).map(|function| function.bytes).sum()
    }

    fn reach(&self, kernel: FunctionId) -> impl Iterator<Item = &Function> {
        let (mut pending, mut seen) = (vec![kernel.0], FxHashSet::from_iter([kernel.0]));
        std::iter::from_fn(move || {
            let function =
                std::iter::from_fn(|| pending.pop()).find_map(|id| self.functions.get(&id))?;
            pending.extend(
                function
                    .callees
                    .iter()
                    .filter(|&&callee| seen.insert(callee)),
            );
            Some(function)
        })
    }
}

/// Gives `visit` the opcode, the operands and the bytes of each instruction.
fn for_each_instruction<'a>(
    bytes: &'a [u8],
    mut visit: impl FnMut(u32, &[u32], Fields<'a>) -> Result<(), Malformed>,
) -> Result<(), Malformed> {
    let module = Fields::new(FORMAT, bytes);
    let (mut position, mut words) = (4 * HEADER_WORDS as u64, Vec::new());
    module.range(0, position)?;
    while position < bytes.len() as u64 {
        let head = module.number(position, 4)?;
        if head >> 16 == 0 {
            return Err(module.expected(position, "an instruction of at least one word"));
        }
        let instruction = module.range(position, 4 * (head >> 16))?;
        words.clear();
        words.extend(
            instruction.as_chunks().0[1..]
                .iter()
                .copied()
                .map(u32::from_le_bytes),
        );
        visit(
            head as u32 & 0xFFFF,
            &words,
            Fields {
                start: position as usize,
                ..Fields::new(FORMAT, instruction)
            },
        )?;
        position += instruction.len() as u64;
    }
    Ok(())
}

/// Whether syclink has written a module. The stock translator has a number in Khronos's registry of
/// generators.
pub fn is_from_syclink(module: &[u8]) -> bool {
    const GENERATOR: std::ops::Range<usize> = 8..12;
    module.get(GENERATOR) == Some(&[0; 4])
}

/// An image that is SPIR-V, or the SPIR-V that `ocloc` has kept in one: in a zebin, or in an
/// archive of several.
pub fn in_image(image: &[u8]) -> Option<&[u8]> {
    let module = match Magic::of(image)? {
        Magic::Elf => host::section(image, ".spv")?,
        Magic::Archive => {
            let archive = Archive::read(image).ok()?;
            archive
                .members()
                .flatten()
                .find(|member| member.name == b"generic_ir")?
                .bytes?
        }
        _ => image,
    };
    (Magic::of(module) == Some(Magic::SpirV)).then_some(module)
}

impl Declarations<'_> {
    fn read(&mut self, op: Op, words: &[u32]) {
        const BY_VALUE: u32 = ::spirv::FunctionParameterAttribute::ByVal as u32;
        match (op, words) {
            (Op::Decorate, &[id, kind, BY_VALUE]) if kind == Decoration::FuncParamAttr as u32 => {
                _ = self.by_value.insert(id)
            }
            (Op::Decorate, &[id, kind]) if kind == Decoration::CPacked as u32 => {
                _ = self.packed.insert(id)
            }
            (Op::Constant, &[_, id, low]) => _ = self.constants.insert(id, low.into()),
            (Op::Constant, &[_, id, low, high]) => {
                _ = self
                    .constants
                    .insert(id, u64::from(low) | u64::from(high) << 32)
            }
            _ => self
                .types
                .extend(self.as_type(op, words).map(|ty| (words[0], ty))),
        }
    }

    fn as_type(&self, op: Op, words: &[u32]) -> Option<Type> {
        let layout = |id: u32| self.types.get(&id)?.layout;
        let scalar = |parameter: fn(u64) -> Parameter, bits: u32| {
            let size = u64::from(bits.div_ceil(8)).max(1);
            Type {
                parameter: parameter(size),
                layout: Some((size, size)),
                pointee: None,
            }
        };
        let composite = |layout: Option<(u64, u64)>| Type {
            parameter: layout.map_or(Parameter::Other, |(size, _)| Parameter::Composite(size)),
            layout,
            pointee: None,
        };
        Some(match (op, words) {
            (Op::TypeInt, &[_, bits, ..]) => scalar(Parameter::Integer, bits),
            (Op::TypeFloat, &[_, bits, ..]) => scalar(Parameter::Float, bits),
            (Op::TypePointer, &[_, class, pointee]) => {
                let parameter = if class == StorageClass::Workgroup as u32 {
                    Parameter::Local
                } else {
                    Parameter::Pointer
                };
                Type {
                    parameter,
                    layout: Some((8, 8)),
                    pointee: Some(pointee),
                }
            }
            (Op::TypeVector, &[_, element, count]) => {
                let size = || {
                    layout(element)?
                        .0
                        .checked_mul(u64::from(count).next_power_of_two())
                };
                composite(size().map(|size| (size, size.max(1))))
            }
            (Op::TypeArray, &[_, element, count]) => {
                composite(layout(element).and_then(|(size, alignment)| {
                    Some((size.checked_mul(*self.constants.get(&count)?)?, alignment))
                }))
            }
            (Op::TypeStruct, &[id, ref fields @ ..]) => {
                let add = |(end, most): (u64, u64), &field: &u32| {
                    let (size, alignment) = layout(field).map(|it| {
                        if self.packed.contains(&id) {
                            (it.0, 1)
                        } else {
                            it
                        }
                    })?;
                    Some((
                        end.checked_next_multiple_of(alignment)?.checked_add(size)?,
                        most.max(alignment),
                    ))
                };
                let whole = fields.iter().try_fold((0, 1), add);
                composite(
                    whole.and_then(|(end, most)| Some((end.checked_next_multiple_of(most)?, most))),
                )
            }
            _ => return None,
        })
    }

    fn parameter(&self, ty: u32, id: u32) -> Parameter {
        match self.types.get(&ty) {
            Some(Type {
                pointee: Some(pointee),
                ..
            }) if self.by_value.contains(&id) => {
                let layout = self.types.get(pointee).and_then(|pointee| pointee.layout);
                layout.map_or(Parameter::Other, |(size, _)| Parameter::Composite(size))
            }
            ty => ty.map_or(Parameter::Other, |ty| ty.parameter),
        }
    }
}
