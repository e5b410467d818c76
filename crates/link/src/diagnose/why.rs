//! Explains why a function, a file or an aspect is part of a program.

use syclink_ir::SymbolId;

use super::call_graph::{CallPaths, describe};
use super::why_aspect;
use crate::error::Error;
use crate::input::Modules;
use crate::names::demangled;
use crate::options::Options;
use crate::resolve::search::resolve;
use crate::split::group;
use crate::split::marked::Marked;

/// The most symbols or kernels that one answer goes into.
const MAX_ANSWERS: usize = 5;

/// One paragraph for each thing that `subject` names. It is a symbol, mangled or not, an input, or
/// an aspect.
pub fn explain(
    inputs: &Modules<'_>,
    options: &Options,
    subject: &str,
) -> Result<Vec<String>, Error> {
    let (program, _) = resolve(inputs)?;
    let marked = Marked::new(&program, options);
    let entries = group::groups(&marked).concat();

    let mut kernels = entries.clone();
    kernels.retain(|&entry| why_aspect::is_marked(&marked, entry, subject));
    if !kernels.is_empty() {
        let answer = |kernel| why_aspect::explain(&marked, kernel, subject);
        return Ok(some_of(&kernels, "entry points that need it", answer));
    }

    let paths = CallPaths::new(&marked, &entries);
    let mut symbols = Vec::from_iter(program.symbols.ids());
    symbols.retain(|&symbol| is_named(program.name(symbol), subject));
    if !symbols.is_empty() {
        let answer = |symbol| explain_symbol(&marked, &entries, &paths, symbol);
        return Ok(some_of(&symbols, "symbols of that name", answer));
    }

    let files = inputs_named(inputs, subject);
    let answer = |file| explain_input(&marked, &entries, &paths, file);
    Ok(some_of(&files, "inputs of that name", answer))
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

/// The answers for the first few of `all`, and a line that counts the others.
fn some_of<T: Copy>(all: &[T], what: &str, answer: impl Fn(T) -> String) -> Vec<String> {
    let mut answers = Vec::from_iter(all.iter().copied().take(MAX_ANSWERS).map(answer));
    if all.len() > MAX_ANSWERS {
        answers.push(format!("and {} more {what}", all.len() - MAX_ANSWERS));
    }
    answers
}

/// A function may be named without its parameters, its template arguments and its scopes.
fn is_named(symbol: &str, subject: &str) -> bool {
    let text = demangled(symbol);
    let is_name = |(start, _): (usize, &str)| {
        let before = &text[..start];
        let after = &text[start + subject.len()..];
        let is_outermost = before.matches(['<', '(']).count() == before.matches(['>', ')']).count();
        let is_last = after.is_empty() || after.starts_with(['(', '<']) && !after.contains(")::");
        is_outermost && is_last && (before.is_empty() || before.ends_with([':', ' ']))
    };
    symbol == subject || !subject.is_empty() && text.match_indices(subject).any(is_name)
}

#[cfg(test)]
mod tests {
    use super::is_named;

    #[test]
    fn a_function_is_found_by_any_part_of_its_name_that_a_user_would_type() {
        for subject in [
            "_ZN2ns4stepILi3EEEff",
            "step",
            "ns::step",
            "step<3>",
            "float ns::step<3>(float)",
        ] {
            assert!(is_named("_ZN2ns4stepILi3EEEff", subject), "{subject}");
        }
        assert!(is_named("_ZTSZ4mainE1K", "K") && is_named("_ZTSZ4mainE1K", "main::K"));
        for (symbol, subject) in [
            ("_Z4stepf", "ste"),
            ("_Z4stepf", "float"),
            ("_ZTSZ3runiE1K", "run"),
            ("f", ""),
        ] {
            assert!(!is_named(symbol, subject), "{subject}");
        }
    }
}
