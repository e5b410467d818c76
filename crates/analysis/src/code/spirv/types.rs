//! The types of a SPIR-V module, as text.
//!
//! LLVM's pointers have no element type, so each translator makes up its own. The text of a pointer
//! has only its storage class, and the few instructions that depend on more ask for the pointee.

use super::Annotations;
use crate::code::listing::{Shape, bounded, label};
use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};
use syclink_formats::spirv::{Operand, SpirvInstruction, SpirvModule};

/// A trial computes no longer vectors.
const MAX_LANES: u32 = 64;

pub(super) struct Types(FxHashMap<u32, Type>);

#[derive(Default)]
pub(super) struct Type {
    /// Empty for `void`.
    pub text: String,
    pub shape: Shape,
    pub pointee: Option<u32>,
}

impl Types {
    /// A type that is damaged, or is made of an unknown one, is left out.
    pub fn read(module: &SpirvModule, annotations: &Annotations) -> Self {
        let mut types = Self(FxHashMap::default());
        for instruction in module.instructions() {
            let (id, ty) = match (instruction.op(), instruction.operands) {
                (Op::Function, _) => break,
                (Op::TypeForwardPointer, &[id, class]) => (id, Some(pointer(class, None))),
                _ if instruction.ty == 0 && instruction.result != 0 => {
                    let ty = types.read_one(instruction, module, annotations);
                    (instruction.result, ty)
                }
                _ => continue,
            };
            types.0.extend(ty.map(|ty| (id, ty)));
        }
        types
    }

    pub fn get(&self, id: u32) -> Option<&Type> {
        self.0.get(&id)
    }

    fn read_one(
        &self,
        instruction: SpirvInstruction<'_>,
        module: &SpirvModule,
        annotations: &Annotations,
    ) -> Option<Type> {
        let (text, shape) = match (instruction.op(), instruction.operands) {
            (Op::TypePointer, &[class, pointee]) => return Some(pointer(class, Some(pointee))),
            (Op::TypeVoid, _) => return Some(Type::default()),
            (Op::TypeBool, _) => ("bool".into(), Shape::Integer(1)),
            (Op::TypeInt, &[bits @ 1..=64, _]) => (format!("i{bits}"), Shape::Integer(bits)),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => (format!("f{bits}"), Shape::Float(bits)),
            (Op::TypeVector, &[element, lanes]) => {
                let element = self.get(element)?;
                let mut shape = Shape::Other;
                if lanes <= MAX_LANES && element.shape.part(0).is_none() {
                    shape = Shape::Parts(vec![element.shape.clone(); lanes as usize]);
                }
                (format!("<{lanes} x {}>", element.text), shape)
            }
            _ => {
                let name = instruction.name();
                let name = name.strip_prefix("Type")?;
                let mut parts = Vec::new();
                for operand in instruction.classified()? {
                    parts.push(self.operand_text(operand, module, annotations)?);
                }
                let text = format!("{name}({})", parts.join(", "));
                let text = label(&[&text, annotations.decorations(instruction.result)]);
                (text, self.pair_shape(instruction).unwrap_or_default())
            }
        };
        Some(Type {
            text: bounded(text),
            shape,
            pointee: None,
        })
    }

    /// An operand of a type is a literal, a type, or a constant such as the length of an array.
    fn operand_text(
        &self,
        operand: Operand,
        module: &SpirvModule,
        annotations: &Annotations,
    ) -> Option<String> {
        let id = match operand {
            Operand::Id(id) => id,
            Operand::Literal(number) => return Some(number.to_string()),
            Operand::AliasList => return None,
        };
        if let Some(ty) = self.get(id) {
            return Some(ty.text.clone());
        }
        let constant = module.definition(id)?;
        match (constant.op(), constant.operands) {
            (Op::ConstantNull, _) => Some("0".into()),
            (Op::Constant, [number] | [number, 0]) => Some(number.to_string()),
            (Op::Constant | Op::SpecConstant, words) => {
                Some(label(&[&format!("{words:?}"), annotations.decorations(id)]))
            }
            _ => None,
        }
    }

    /// Intrinsics give no larger structs than pairs of numbers or of vectors.
    fn pair_shape(&self, instruction: SpirvInstruction<'_>) -> Option<Shape> {
        let (Op::TypeStruct, &[first, second]) = (instruction.op(), instruction.operands) else {
            return None;
        };
        let mut parts = Vec::new();
        for member in [self.get(first)?, self.get(second)?] {
            let is_flat = !member.text.starts_with("Struct");
            parts.push(if is_flat {
                member.shape.clone()
            } else {
                Shape::Other
            });
        }
        Some(Shape::Parts(parts))
    }
}

fn pointer(class: u32, pointee: Option<u32>) -> Type {
    let text = match StorageClass::from_u32(class) {
        Some(StorageClass::CrossWorkgroup) => "ptr(global)".into(),
        Some(StorageClass::Workgroup) => "ptr(local)".into(),
        Some(StorageClass::Function) => "ptr(private)".into(),
        Some(StorageClass::Generic) => "ptr(generic)".into(),
        Some(StorageClass::UniformConstant) => "ptr(constant)".into(),
        _ => format!("ptr({class})"),
    };
    Type {
        text,
        shape: Shape::Other,
        pointee,
    }
}
