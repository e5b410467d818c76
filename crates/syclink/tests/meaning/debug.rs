//! What a debugger would learn about each function: where its effects are in the source, and which
//! variables it has.

use spirv::Op;
use std::collections::{BTreeSet, HashMap};
use syclink_formats::spirv::{SpirvInstruction, SpirvModule};

// The records of NonSemantic.Shader.DebugInfo.
const BASIC_TYPE: u32 = 2;
const POINTER: u32 = 3;
const QUALIFIER: u32 = 4;
const ARRAY: u32 = 5;
const VECTOR: u32 = 6;
const TYPEDEF: u32 = 7;
const ENUM: u32 = 9;
const COMPOSITE: u32 = 10;
const MEMBER: u32 = 11;
const INHERITANCE: u32 = 12;
const TEMPLATE: u32 = 14;
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const DECLARE: u32 = 28;
const VALUE: u32 = 29;
const LINE: u32 = 103;
const SUBRANGE: u32 = 201;

/// How many levels of members are compared. Types may lead to themselves.
const MEMBER_DEPTH: usize = 2;

struct Records<'a>(HashMap<u32, SpirvInstruction<'a>>);

impl<'a> Records<'a> {
    /// The kind of a record, and its operands.
    fn get(&self, id: u32) -> (u32, &'a [u32]) {
        let operands = self.0[&id].operands;
        operands
            .get(1)
            .map_or((0, &[]), |&kind| (kind, &operands[2..]))
    }

    fn text(&self, id: u32) -> String {
        self.0[&id].text(0).0
    }

    fn number(&self, id: u32) -> u32 {
        self.0[&id].operands.first().copied().unwrap_or(0)
    }

    fn function_around(&self, scope: u32) -> String {
        match self.get(scope) {
            (FUNCTION, [name, ..]) => self.text(*name),
            (LEXICAL_BLOCK, [_, _, _, parent, ..]) | (DISCRIMINATOR, [_, _, parent]) => {
                self.function_around(*parent)
            }
            _ => "nothing".into(),
        }
    }

    /// A type with all that a debugger needs to show a value of it.
    fn ty(&self, id: u32, depth: usize) -> String {
        if self.0[&id].op() != Op::ExtInst {
            return "void".into();
        }
        let numbers = |ids: &[u32]| Vec::from_iter(ids.iter().map(|&id| self.count(id)));
        match self.get(id) {
            (BASIC_TYPE, &[name, size, encoding, ..]) => {
                format!("{}{:?}", self.text(name), numbers(&[size, encoding]))
            }
            (POINTER, [base, rest @ ..]) => {
                format!("pointer{:?} to {}", numbers(rest), self.ty(*base, depth))
            }
            (QUALIFIER, &[base, kind]) => format!(
                "qualifier {} of {}",
                self.number(kind),
                self.ty(base, depth)
            ),
            (ARRAY | VECTOR, [base, counts @ ..]) => {
                format!("{:?} of {}", numbers(counts), self.ty(*base, depth))
            }
            (TYPEDEF, &[name, base, ..]) => {
                format!("{} = {}", self.text(name), self.ty(base, depth))
            }
            (TEMPLATE, &[target, ..]) => self.ty(target, depth),
            (ENUM, [name, _, _, _, _, _, size, _, values @ ..]) => {
                let values = values
                    .chunks(2)
                    .map(|pair| (self.text(pair[1]), self.0[&pair[0]].operands));
                format!(
                    "enum {} of {} bits {:?}",
                    self.text(*name),
                    self.count(*size),
                    Vec::from_iter(values)
                )
            }
            (COMPOSITE, &[name, ..]) if depth == 0 => self.text(name),
            (COMPOSITE, [name, tag, _, _, _, _, _, size, _, members @ ..]) => {
                let members = Vec::from_iter(
                    members
                        .iter()
                        .filter_map(|&member| self.member(member, depth - 1)),
                );
                format!(
                    "{}{:?} {{{}}}",
                    self.text(*name),
                    numbers(&[*tag, *size]),
                    members.join("; ")
                )
            }
            (kind, _) => format!("record {kind}"),
        }
    }

    /// `None` for a method.
    fn member(&self, id: u32, depth: usize) -> Option<String> {
        let (name, ty, offset, size) = match self.get(id) {
            (MEMBER, &[name, ty, _, _, _, offset, size, ..]) => (self.text(name), ty, offset, size),
            (INHERITANCE, &[ty, offset, size, ..]) => ("base".into(), ty, offset, size),
            _ => return None,
        };
        Some(format!(
            "{name} at {}+{}: {}",
            self.count(offset),
            self.count(size),
            self.ty(ty, depth)
        ))
    }

    /// A number that may be absent, or be the length in a range.
    fn count(&self, id: u32) -> u32 {
        match (self.0[&id].op(), self.get(id)) {
            (Op::ExtInst, (SUBRANGE, &[_, _, count, ..])) => self.count(count),
            (Op::ExtInst, _) => 0,
            _ => self.number(id),
        }
    }

    fn inlining(&self, site: Option<&u32>) -> String {
        let Some((_, [line, _, scope, outer @ ..])) = site.map(|&site| self.get(site)) else {
            return String::new();
        };
        format!(
            " < {}:{}{}",
            self.function_around(*scope),
            self.number(*line),
            self.inlining(outer.first())
        )
    }
}

/// Fails if a function that both modules have is described in other ways.
pub fn compare(stock: &SpirvModule, ours: &SpirvModule) -> Result<(), String> {
    let stock = by_function(stock);
    for (name, own) in by_function(ours) {
        let theirs = stock
            .get(&name)
            .ok_or_else(|| format!("only ours has {name}"))?;
        if let Some(difference) = own.symmetric_difference(theirs).next() {
            return Err(format!("{name}: only one side has {difference}"));
        }
    }
    Ok(())
}

/// What the debug instructions say of each function, by its name.
fn by_function(module: &SpirvModule) -> HashMap<String, BTreeSet<String>> {
    let mut set = None;
    let mut names = HashMap::new();
    for instruction in module.instructions() {
        match (instruction.op(), instruction.operands) {
            (Op::ExtInstImport, _) if instruction.text(0).0.contains("DebugInfo") => {
                set = Some(instruction.result);
            }
            (Op::Name, &[id, ..]) => _ = names.insert(id, instruction.text(1).0),
            (Op::EntryPoint, &[_, id, ..]) => _ = names.insert(id, instruction.text(2).0),
            _ => {}
        }
    }
    let is_debug = |instruction: SpirvInstruction<'_>| {
        instruction.op() == Op::ExtInst && Some(instruction.operands[0]) == set
    };
    let records = module
        .instructions()
        .map(|instruction| (instruction.result, instruction));
    let records = Records(records.collect());

    let mut said: HashMap<String, BTreeSet<_>> = HashMap::new();
    let mut function = String::new();
    let mut scope = None;
    let mut line = String::new();
    for instruction in module.instructions() {
        let mut say = |what| _ = said.entry(function.clone()).or_default().insert(what);
        match instruction.op() {
            Op::Function => {
                function = names.get(&instruction.result).cloned().unwrap_or_default();
                said.entry(function.clone()).or_default();
            }
            Op::Label => scope = None,
            Op::Store | Op::FunctionCall | Op::ReturnValue => {
                if let Some(scope) = &scope {
                    let name = instruction.name();
                    say(format!("debug: {name} at {line} in {scope}"));
                }
            }
            _ if is_debug(instruction) => match records.get(instruction.result) {
                (SCOPE, [inner, site @ ..]) => {
                    scope = Some(records.function_around(*inner) + &records.inlining(site.first()));
                }
                (NO_SCOPE, _) => scope = None,
                (LINE, &[_, number, _, column, _]) => {
                    line = format!("{}:{}", records.number(number), records.number(column));
                }
                (DECLARE | VALUE, [variable, ..]) => {
                    let (_, operands) = records.get(*variable);
                    let name = records.text(operands[0]);
                    let owner = records.function_around(operands[5]);
                    let line = records.number(operands[3]);
                    let ty = records.ty(operands[1], MEMBER_DEPTH);
                    say(format!(
                        "debug: variable {name} of {owner}, line {line}, of type {ty}"
                    ));
                }
                _ => {}
            },
            _ => {}
        }
    }
    said
}
