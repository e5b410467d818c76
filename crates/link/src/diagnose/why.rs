//! Explains why a function, a file or an aspect is part of a program.

use rustc_hash::{FxHashMap, FxHashSet};
use syclink_formats::names::is_named;
use syclink_ir::SymbolId;

use super::call_graph::{CallPaths, describe};
use super::why_aspect;
use crate::error::Error;
use crate::input::Modules;
use crate::options::Options;
use crate::resolve::search::resolve;
use crate::split::group;
use crate::split::marked::Marked;

/// The most symbols or kernels that one answer goes into.
const MAX_ANSWERS: usize = 5;

/// What a user wants to know of a link.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// A symbol, mangled or not, an input, or an aspect.
    pub subject: &'a str,
    /// Otherwise the answer goes into the first few kernels or symbols.
    pub lists_all: bool,
}

/// One paragraph for each thing that the subject names.
pub fn explain(
    inputs: &Modules<'_>,
    options: &Options,
    question: Question<'_>,
) -> Result<Vec<String>, Error> {
    let subject = question.subject;
    let (program, _) = resolve(inputs)?;
    let marked = Marked::new(&program, options);
    let entries = group::groups(&marked).concat();

    let mut kernels = entries.clone();
    kernels.retain(|&entry| why_aspect::is_marked(&marked, entry, subject));
    if !kernels.is_empty() {
        let answer = |kernel| why_aspect::explain(&marked, kernel, subject);
        return Ok(question.some_of(&kernels, "entry points that need it", answer));
    }

    let paths = CallPaths::new(&marked, &entries);
    let mut symbols = Vec::from_iter(program.symbols.ids());
    symbols.retain(|&symbol| is_named(program.name(symbol), subject));
    if !symbols.is_empty() {
        let answer = |symbol| {
            let mut answer = explain_symbol(&marked, &entries, &paths, symbol);
            if question.lists_all {
                answer += &entries_reaching(&marked, &entries, symbol);
            }
            answer
        };
        return Ok(question.some_of(&symbols, "symbols of that name", answer));
    }

    let files = inputs_named(inputs, subject);
    let answer = |file| explain_input(&marked, &entries, &paths, file);
    Ok(question.some_of(&files, "inputs of that name", answer))
}

fn explain_symbol(
    marked: &Marked<'_>,
    entries: &[SymbolId],
    paths: &CallPaths,
    symbol: SymbolId,
) -> String {
    let place = marked.place(symbol);
    match &paths.to(symbol)[..] {
        [] => format!("{place} is in no image: no entry point reaches it"),
        [_] if entries.contains(&symbol) => format!("{place} is an entry point"),
        [_] => format!("{place} is a variable that every image holds"),
        path => format!("{place} is needed:{}", describe(marked, path)),
    }
}

/// One line for each entry point that needs a symbol.
fn entries_reaching(marked: &Marked<'_>, entries: &[SymbolId], symbol: SymbolId) -> String {
    let mut users: FxHashMap<SymbolId, Vec<SymbolId>> = FxHashMap::default();
    for user in marked.program.symbols.ids() {
        let used = marked.program.references(user).iter();
        for &used in used.chain(&marked.marks[user].indirect_callees) {
            users.entry(used).or_default().push(user);
        }
    }
    let mut reaching = FxHashSet::default();
    let mut pending = vec![symbol];
    while let Some(used) = pending.pop() {
        for user in users.remove(&used).unwrap_or_default() {
            reaching.insert(user);
            pending.push(user);
        }
    }
    let entries = entries.iter().filter(|entry| reaching.contains(entry));
    entries
        .map(|&entry| format!("\n  needed by {}", marked.place(entry)))
        .collect()
}

/// The name of an input and, for an archive member, whether the host linker takes it.
type InputFile<'a> = (&'a str, Option<bool>);

/// An input may be named without its folder or its archive.
fn inputs_named<'a>(inputs: &Modules<'a>, subject: &str) -> Vec<InputFile<'a>> {
    let mut files = Vec::new();
    for input in inputs.objects.iter().chain(&inputs.libraries) {
        files.push((input.name, None));
    }
    for member in &inputs.members {
        files.push((member.input.name, Some(member.taken)));
    }
    let in_folder = format!("/{subject}");
    let in_archive = format!("({subject})");
    files.retain(|&(name, _)| {
        name == subject || name.ends_with(&in_folder) || name.ends_with(&in_archive)
    });
    files
}

fn explain_input(
    marked: &Marked<'_>,
    entries: &[SymbolId],
    paths: &CallPaths,
    (name, taken): InputFile<'_>,
) -> String {
    let program = marked.program;
    let defines = |symbol: SymbolId| {
        program.unit(symbol).name == name && program.global(symbol).is_definition()
    };
    let entry_count = entries.iter().filter(|&&entry| defines(entry)).count();
    let own = match taken {
        Some(true) => {
            format!("the host linker takes {name}, which gives {entry_count} entry points")
        }
        Some(false) => format!("the host linker does not take {name}"),
        None => format!("{name} gives {entry_count} entry points"),
    };
    for &symbol in paths.order.iter().filter(|&&symbol| defines(symbol)) {
        let path = paths.to(symbol);
        if !defines(path[0]) {
            let path = describe(marked, &path);
            return format!("{own}; other device code needs it:{path}");
        }
    }
    format!("{own}; no other device code needs it")
}

impl Question<'_> {
    /// The answers for the first few of `all`, and a line that counts the others.
    fn some_of<T: Copy>(self, all: &[T], what: &str, answer: impl Fn(T) -> String) -> Vec<String> {
        let shown = if self.lists_all {
            all.len()
        } else {
            MAX_ANSWERS
        };
        let mut answers = Vec::from_iter(all.iter().copied().take(shown).map(answer));
        if all.len() > shown {
            answers.push(format!(
                "and {} more {what}; --all lists them",
                all.len() - shown
            ));
        }
        answers
    }
}
