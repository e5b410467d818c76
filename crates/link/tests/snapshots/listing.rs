//! Disassembles SPIR-V for people.
//!
//! Types, constants and strings are spelled out where they are used, and decorations follow what
//! they decorate. The other ids are numbered anew in each function, so that a change stays in its
//! place.

use crate::Result;
use rspirv::binary::{Consumer, Disassemble, ParseAction, parse_bytes};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{Op, OpenclStd100Op};
use std::collections::HashMap;

/// The records of NonSemantic.Shader.DebugInfo, by number.
const DEBUG_RECORDS: &str = "\
    InfoNone CompilationUnit TypeBasic TypePointer TypeQualifier TypeArray TypeVector Typedef \
    TypeFunction TypeEnum TypeComposite TypeMember TypeInheritance TypePtrToMember TypeTemplate \
    TypeTemplateParameter TypeTemplateTemplateParameter TypeTemplateParameterPack GlobalVariable \
    FunctionDeclaration Function LexicalBlock LexicalBlockDiscriminator Scope NoScope InlinedAt \
    LocalVariable InlinedVariable Declare Value Operation Expression MacroDef MacroUndef \
    ImportedEntity Source";
const DEBUG_RECORDS_FROM_101: &str =
    "FunctionDefinition SourceContinued Line NoLine BuildIdentifier StoragePath EntryPoint";
const DEBUG_RECORDS_FROM_200: &str = "Module TypeSubrange";

#[derive(Default)]
struct Listing {
    instructions: Vec<Instruction>,
    /// How each id is written.
    spellings: HashMap<u32, String>,
}

impl Consumer for Listing {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.instructions.push(instruction);
        ParseAction::Continue
    }
}

pub fn of(code: &[u8]) -> Result<String> {
    let mut listing = Listing::default();
    parse_bytes(code, &mut listing).map_err(|error| error.to_string())?;
    listing.spell_ids();

    let mut capabilities = Vec::new();
    for capability in with_opcode(&listing.instructions, Op::Capability) {
        capabilities.push(listing.operands(&capability.operands));
    }
    let mut text = format!("Capabilities {}\n", capabilities.join(" "));
    let mut is_in_function = false;
    for instruction in &listing.instructions {
        if !listing.has_own_line(instruction) {
            continue;
        }
        let indent = match instruction.class.opcode {
            Op::Function => "\n",
            Op::Label => "",
            _ if is_in_function => "  ",
            _ => "",
        };
        is_in_function |= instruction.class.opcode == Op::Function;
        text.extend([indent, listing.line(instruction).trim_end(), "\n"]);
    }
    Ok(text + "\n")
}

impl Listing {
    fn spell_ids(&mut self) {
        for entry in with_opcode(&self.instructions, Op::EntryPoint) {
            let name = entry.operands[2].unwrap_literal_string();
            self.spellings
                .insert(entry.operands[1].unwrap_id_ref(), format!("@{name}"));
        }
        for name in with_opcode(&self.instructions, Op::Name) {
            let text = name.operands[1].unwrap_literal_string();
            let id = name.operands[0].unwrap_id_ref();
            let is_target = |target: &Instruction| target.result_id == Some(id) && !is_type(target);
            if self.instructions.iter().any(is_target) {
                self.spellings.insert(id, format!("@{text}"));
            }
        }
        let mut prefix = '$';
        let mut count = 0;
        for instruction in &self.instructions {
            let Some(id) = instruction.result_id else {
                continue;
            };
            let spelling = self.in_place(instruction).unwrap_or_else(|| {
                count += 1;
                format!("{prefix}{count}")
            });
            if instruction.class.opcode == Op::Function {
                prefix = '%';
                count = 0;
                self.spellings.entry(id).or_insert(format!("@{id}"));
            }
            self.spellings.entry(id).or_insert(spelling);
        }
    }

    /// How a type, a constant or a string is written.
    fn in_place(&self, instruction: &Instruction) -> Option<String> {
        let operand = |index: usize| self.operands(&instruction.operands[index..=index]);
        let all = || self.operands(&instruction.operands);
        let ty = || &self.spellings[&instruction.result_type.unwrap()];
        Some(match instruction.class.opcode {
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => format!("i{}", operand(0)),
            Op::TypeFloat => format!("f{}", operand(0)),
            Op::TypeVector => format!("{}x{}", operand(0), operand(1)),
            Op::TypeArray => format!("{}[{}]", operand(0), operand(1)),
            Op::TypeStruct => format!("{{{}}}{}", all(), self.decorations(instruction)),
            Op::TypePointer => format!("{}*{}", operand(1), operand(0)),
            Op::TypeFunction => format!("fn({})", all()),
            Op::Constant => match (ty().as_str(), &instruction.operands[0]) {
                ("f32", &Operand::LiteralBit32(bits)) => format!("{:?}", f32::from_bits(bits)),
                ("f64", &Operand::LiteralBit64(bits)) => format!("{:?}", f64::from_bits(bits)),
                _ => operand(0),
            },
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::ConstantNull => "zero".into(),
            Op::Undef => "undef".into(),
            Op::ConstantComposite => format!("({})", all()),
            Op::String | Op::ExtInstImport => operand(0),
            _ if is_type(instruction) => format!("{}({})", instruction.class.opname, all()),
            _ => return None,
        })
    }

    fn has_own_line(&self, instruction: &Instruction) -> bool {
        use Op::{Capability, Decorate, DecorateId, FunctionEnd, MemoryModel, Name, Source};
        let op = instruction.class.opcode;
        !matches!(
            op,
            Capability | Decorate | DecorateId | FunctionEnd | MemoryModel | Name | Source
        ) && self.in_place(instruction).is_none()
    }

    fn line(&self, instruction: &Instruction) -> String {
        let mut name = instruction.class.opname.to_string();
        let mut operands = &instruction.operands[..];
        if let [set, Operand::LiteralExtInstInteger(number), rest @ ..] = operands {
            name = extended_name(&self.spellings[&set.unwrap_id_ref()], *number);
            operands = rest;
        }
        // The number of an argument is a literal, though the grammar has it as an id.
        if name == "DebugLocalVariable"
            && let [ids @ .., argument] = operands
            && ids.len() == 7
        {
            let result = &self.spellings[&instruction.result_id.unwrap()];
            return format!(
                "{result} = {name} void {} argument {}",
                self.operands(ids),
                argument.unwrap_id_ref()
            );
        }
        let result = instruction
            .result_id
            .map_or(String::new(), |id| format!("{} = ", self.spellings[&id]));
        let ty = instruction
            .result_type
            .map_or(String::new(), |id| format!(" {}", self.spellings[&id]));
        let line = format!("{result}{name}{ty} {}", self.operands(operands));
        line.trim_end().to_owned() + &self.decorations(instruction)
    }

    fn decorations(&self, target: &Instruction) -> String {
        let mut text = String::new();
        for decoration in &self.instructions {
            if matches!(decoration.class.opcode, Op::Decorate | Op::DecorateId)
                && decoration.operands[0].id_ref_any() == target.result_id
            {
                text += &format!(" [{}]", self.operands(&decoration.operands[1..]));
            }
        }
        text
    }

    fn operands(&self, operands: &[Operand]) -> String {
        let spell = |operand: &Operand| match operand.id_ref_any() {
            Some(id) => self
                .spellings
                .get(&id)
                .cloned()
                .unwrap_or_else(|| "later".into()),
            None => operand.disassemble(),
        };
        Vec::from_iter(operands.iter().map(spell)).join(" ")
    }
}

fn with_opcode(all: &[Instruction], op: Op) -> impl Iterator<Item = &Instruction> {
    all.iter()
        .filter(move |instruction| instruction.class.opcode == op)
}

fn is_type(instruction: &Instruction) -> bool {
    instruction.class.opname.starts_with("Type")
}

fn extended_name(set: &str, number: u32) -> String {
    if set.contains("OpenCL.std") {
        return format!("{:?}", OpenclStd100Op::from_u32(number).unwrap());
    }
    let (names, first) = match number {
        200.. => (DEBUG_RECORDS_FROM_200, 200),
        101.. => (DEBUG_RECORDS_FROM_101, 101),
        _ => (DEBUG_RECORDS, 0),
    };
    let name = names.split_whitespace().nth((number - first) as usize);
    format!("Debug{}", name.map_or(number.to_string(), Into::into))
}
