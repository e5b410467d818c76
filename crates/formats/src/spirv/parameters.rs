//! The parameters of kernels, from the types that a module declares.

use ::spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// The size and the alignment of a type, in bytes.
#[derive(Clone, Copy)]
struct TypeLayout {
    size: u64,
    alignment: u64,
}

#[derive(Clone, Copy)]
struct DeclaredType {
    parameter: Parameter,
    /// `None` if it has a part of unknown size.
    layout: Option<TypeLayout>,
    pointee: Option<u32>,
}

impl DeclaredType {
    fn scalar(parameter: fn(u64) -> Parameter, bits: u32) -> Self {
        let size = u64::from(bits.div_ceil(8)).max(1);
        Self {
            parameter: parameter(size),
            layout: Some(TypeLayout {
                size,
                alignment: size,
            }),
            pointee: None,
        }
    }

    fn pointer(class: u32, pointee: u32) -> Self {
        let parameter = if class == StorageClass::Workgroup as u32 {
            Parameter::Local
        } else {
            Parameter::Pointer
        };
        Self {
            parameter,
            layout: Some(TypeLayout {
                size: 8,
                alignment: 8,
            }),
            pointee: Some(pointee),
        }
    }

    fn composite(layout: Option<TypeLayout>) -> Self {
        Self {
            parameter: by_value(layout),
            layout,
            pointee: None,
        }
    }
}

fn by_value(layout: Option<TypeLayout>) -> Parameter {
    layout.map_or(Parameter::Other, |layout| Parameter::Composite(layout.size))
}

/// What a module says of types before its functions. All keys are result ids.
#[derive(Default)]
pub(super) struct DeclaredTypes {
    types: FxHashMap<u32, DeclaredType>,
    /// The lengths of arrays are among these.
    constants: FxHashMap<u32, u64>,
    packed_structs: FxHashSet<u32>,
    by_value_parameters: FxHashSet<u32>,
}

impl DeclaredTypes {
    /// Takes note of an instruction outside all functions.
    pub fn read(&mut self, op: Op, operands: &[u32]) {
        const BY_VALUE: u32 = FunctionParameterAttribute::ByVal as u32;
        match (op, operands) {
            (Op::Decorate, &[id, kind, BY_VALUE]) if kind == Decoration::FuncParamAttr as u32 => {
                self.by_value_parameters.insert(id);
            }
            (Op::Decorate, &[id, kind]) if kind == Decoration::CPacked as u32 => {
                self.packed_structs.insert(id);
            }
            (Op::Constant, &[_, id, low]) => {
                self.constants.insert(id, low.into());
            }
            (Op::Constant, &[_, id, low, high]) => {
                self.constants
                    .insert(id, u64::from(low) | u64::from(high) << 32);
            }
            (_, &[id, ..]) => {
                if let Some(declared) = self.as_type(op, operands) {
                    self.types.insert(id, declared);
                }
            }
            _ => {}
        }
    }

    /// What the parameter `id` of the type `ty` takes.
    pub fn parameter(&self, ty: u32, id: u32) -> Parameter {
        let Some(declared) = self.types.get(&ty) else {
            return Parameter::Other;
        };
        match declared.pointee {
            Some(pointee) if self.by_value_parameters.contains(&id) => {
                by_value(self.layout(pointee))
            }
            _ => declared.parameter,
        }
    }

    fn as_type(&self, op: Op, operands: &[u32]) -> Option<DeclaredType> {
        Some(match (op, operands) {
            (Op::TypeInt, &[_, bits, ..]) => DeclaredType::scalar(Parameter::Integer, bits),
            (Op::TypeFloat, &[_, bits, ..]) => DeclaredType::scalar(Parameter::Float, bits),
            (Op::TypePointer, &[_, class, pointee]) => DeclaredType::pointer(class, pointee),
            (Op::TypeVector, &[_, element, count]) => {
                DeclaredType::composite(self.vector_layout(element, count))
            }
            (Op::TypeArray, &[_, element, length]) => {
                DeclaredType::composite(self.array_layout(element, length))
            }
            (Op::TypeStruct, &[id, ref fields @ ..]) => {
                DeclaredType::composite(self.struct_layout(id, fields))
            }
            _ => return None,
        })
    }

    fn layout(&self, ty: u32) -> Option<TypeLayout> {
        self.types.get(&ty)?.layout
    }

    /// A vector of three elements takes the room of four.
    fn vector_layout(&self, element: u32, count: u32) -> Option<TypeLayout> {
        let slots = u64::from(count).next_power_of_two();
        let size = self.layout(element)?.size.checked_mul(slots)?;
        Some(TypeLayout {
            size,
            alignment: size.max(1),
        })
    }

    /// `length` is the id of a constant.
    fn array_layout(&self, element: u32, length: u32) -> Option<TypeLayout> {
        let element = self.layout(element)?;
        let size = element.size.checked_mul(*self.constants.get(&length)?)?;
        Some(TypeLayout { size, ..element })
    }

    fn struct_layout(&self, id: u32, fields: &[u32]) -> Option<TypeLayout> {
        let is_packed = self.packed_structs.contains(&id);
        let mut end = 0u64;
        let mut alignment = 1;
        for &field in fields {
            let field = self.layout(field)?;
            if !is_packed {
                end = end.checked_next_multiple_of(field.alignment)?;
                alignment = alignment.max(field.alignment);
            }
            end = end.checked_add(field.size)?;
        }
        let size = end.checked_next_multiple_of(alignment)?;
        Some(TypeLayout { size, alignment })
    }
}
