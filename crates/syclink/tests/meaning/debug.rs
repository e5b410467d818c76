//! What a debugger would learn about each function: where its effects are in the source, and which variables it has.

use super::binary::{Instruction, string};
use spirv::Op;
use std::collections::{BTreeSet, HashMap};

const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const DISCRIMINATOR: u32 = 22;
const SCOPE: u32 = 23;
const NO_SCOPE: u32 = 24;
const DECLARE: u32 = 28;
const VALUE: u32 = 29;
const LINE: u32 = 103;

struct Records<'a>(HashMap<u32, Instruction<'a>>);

impl<'a> Records<'a> {
    /// The kind of a record, and its operands.
    fn get(&self, id: u32) -> (u32, &'a [u32]) {
        let operands = self.0[&id].operands;
        operands.get(1).map_or((0, &[]), |&kind| (kind, &operands[2..]))
    }

    fn text(&self, id: u32) -> String {
        string(self.0[&id].operands).0
    }

    fn number(&self, id: u32) -> u32 {
        self.0[&id].operands.first().copied().unwrap_or(0)
    }

    fn function_around(&self, scope: u32) -> String {
        match self.get(scope) {
            (FUNCTION, [name, ..]) => self.text(*name),
            (LEXICAL_BLOCK, [_, _, _, parent, ..]) | (DISCRIMINATOR, [_, _, parent]) => self.function_around(*parent),
            _ => "nothing".into(),
        }
    }

    fn inlining(&self, site: Option<&u32>) -> String {
        let Some((_, [line, _, scope, outer @ ..])) = site.map(|&site| self.get(site)) else { return String::new() };
        format!(" < {}:{}{}", self.function_around(*scope), self.number(*line), self.inlining(outer.first()))
    }
}

/// Takes the debug instructions out of a module, and returns what they say of each function, by its id.
pub fn take(module: &mut Vec<Instruction<'_>>) -> HashMap<u32, BTreeSet<String>> {
    let is_set = |it: &&Instruction<'_>| it.op() == Op::ExtInstImport && string(it.operands).0.contains("DebugInfo");
    let Some(set) = module.iter().find(is_set).map(|it| it.result) else { return HashMap::new() };
    let is_debug = |it: &Instruction<'_>| it.op() == Op::ExtInst && it.operands[0] == set;
    let records = Records(module.iter().map(|&it| (it.result, it)).collect());

    let mut said: HashMap<_, BTreeSet<_>> = HashMap::new();
    let (mut function, mut scope, mut line) = (0, None, String::new());
    for instruction in module.iter() {
        let mut say = |what| _ = said.entry(function).or_default().insert(what);
        match instruction.op() {
            Op::Function => function = instruction.result,
            Op::Label => scope = None,
            Op::Store | Op::FunctionCall | Op::ReturnValue => {
                scope.iter().for_each(|scope| say(format!("debug: {} at {line} in {scope}", instruction.name())));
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
                    let (name, owner) = (records.text(operands[0]), records.function_around(operands[5]));
                    say(format!("debug: variable {name} of {owner}, line {}", records.number(operands[3])));
                }
                _ => {}
            },
            _ => {}
        }
    }
    module.retain(|it| !is_debug(it) && !matches!(it.op(), Op::Line | Op::NoLine | Op::ModuleProcessed));
    said
}
