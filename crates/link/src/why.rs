//! Explains why a function, a file or an aspect is part of a program.

use syclink_formats::abi::Abi;
use syclink_formats::property::aspect_name;
use syclink_ir::{FloatKind, InstructionId, Op, Scope, SymbolId, Type, TypeId, ValueId};

use crate::marks::Marked;
use crate::names::demangled;
use crate::route::{self, Routes};
use crate::{Error, Modules, Options, group, resolve};

/// The most symbols or kernels that one answer goes into.
const MAX_ANSWERS: usize = 5;

/// One paragraph for each thing that `subject` names. It is a symbol, mangled or not, an input, or
/// an aspect.
pub fn explain(
    inputs: &Modules<'_>,
    options: &Options,
    subject: &str,
) -> Result<Vec<String>, Error> {
    let (program, _) = resolve::resolve(inputs)?;
    let marked = Marked::new(&program, options);
    let entries = group::groups(&marked).concat();
    let routes = Routes::new(&marked, &entries);

    let has_aspect = |kernel: &SymbolId| {
        marked
            .aspects(*kernel)
            .any(|(name, number)| is_aspect(name, number, subject, options.rules.abi()))
    };
    let kernels: Vec<_> = entries.iter().copied().filter(has_aspect).collect();
    if !kernels.is_empty() {
        return Ok(some_of(&kernels, "entry points that need it", |kernel| {
            aspect(&marked, kernel, subject)
        }));
    }

    let symbols: Vec<_> = program
        .symbols
        .ids()
        .filter(|&symbol| is_named(program.name(symbol), subject))
        .collect();
    if !symbols.is_empty() {
        return Ok(some_of(
            &symbols,
            "symbols of that name",
            |symbol| match &routes.to(symbol)[..] {
                [] => format!(
                    "{} is in no image: no entry point reaches it",
                    marked.place(symbol)
                ),
                [_] if entries.contains(&symbol) => {
                    format!("{} is an entry point", marked.place(symbol))
                }
                [_] => format!(
                    "{} is a variable that every image holds",
                    marked.place(symbol)
                ),
                way => format!(
                    "{} is needed:{}",
                    marked.place(symbol),
                    describe(&marked, way)
                ),
            },
        ));
    }

    let members = inputs
        .members
        .iter()
        .map(|member| (member.input.name, Some(member.taken)));
    let files = inputs
        .objects
        .iter()
        .chain(&inputs.libraries)
        .map(|input| (input.name, None))
        .chain(members);
    let endings = [format!("/{subject}"), format!("({subject})")];
    let is_meant =
        |name: &str| name == subject || endings.iter().any(|ending| name.ends_with(ending));
    let files: Vec<_> = files.filter(|(name, _)| is_meant(name)).collect();
    Ok(some_of(&files, "inputs of that name", |(name, taken)| {
        let is_its_own = |symbol: SymbolId| {
            program.unit(symbol).name == name && program.global(symbol).is_definition()
        };
        let by_others = |way: &Vec<SymbolId>| !is_its_own(way[0]);
        let mut ways = routes
            .order
            .iter()
            .filter(|&&symbol| is_its_own(symbol))
            .map(|&symbol| routes.to(symbol));
        let kernels = entries.iter().filter(|&&entry| is_its_own(entry)).count();
        let own = match taken {
            Some(true) => {
                format!("the host linker takes {name}, which gives {kernels} entry points")
            }
            Some(false) => format!("the host linker does not take {name}"),
            None => format!("{name} gives {kernels} entry points"),
        };
        match ways.find(by_others) {
            Some(way) => format!(
                "{own}; other device code needs it:{}",
                describe(&marked, &way)
            ),
            None => format!("{own}; no other device code needs it"),
        }
    }))
}

fn is_aspect(name: &[u8], number: i32, subject: &str, abi: Abi) -> bool {
    name == subject.as_bytes() || aspect_name(number.cast_unsigned(), abi) == subject
}

fn some_of<T: Copy>(all: &[T], what: &str, answer: impl Fn(T) -> String) -> Vec<String> {
    let more =
        (all.len() > MAX_ANSWERS).then(|| format!("and {} more {what}", all.len() - MAX_ANSWERS));
    all.iter()
        .copied()
        .take(MAX_ANSWERS)
        .map(answer)
        .chain(more)
        .collect()
}

/// A function may be named without its parameters, its template arguments and its scopes.
fn is_named(symbol: &str, subject: &str) -> bool {
    let text = demangled(symbol);
    let is_name = |(start, _): (usize, &str)| {
        let (before, after) = (&text[..start], &text[start + subject.len()..]);
        let is_outermost = before.matches(['<', '(']).count() == before.matches(['>', ')']).count();
        let is_last = after.is_empty() || after.starts_with(['(', '<']) && !after.contains(")::");
        is_outermost && is_last && (before.is_empty() || before.ends_with([':', ' ']))
    };
    symbol == subject || !subject.is_empty() && text.match_indices(subject).any(is_name)
}

fn describe(marked: &Marked<'_>, way: &[SymbolId]) -> String {
    let program = marked.program;
    let step = |(index, &symbol): (usize, &SymbolId)| {
        let (name, file) = (demangled(program.name(symbol)), program.unit(symbol).name);
        let place = if program.global(symbol).is_definition() {
            file
        } else {
            "undefined"
        };
        let Some(&user) = index.checked_sub(1).map(|before| &way[before]) else {
            let kind = if program.global(symbol).is_kernel() {
                "kernel "
            } else {
                ""
            };
            return format!("\n  {kind}'{name}' ({place})");
        };
        let verb = if program
            .calls(user)
            .any(|(_, _, callee)| callee == Some(symbol))
        {
            "calls"
        } else {
            "uses"
        };
        let site = route::call_site(program, user, symbol)
            .map(|site| format!(" at {site}"))
            .unwrap_or_default();
        format!("\n  {verb} '{name}' ({place}){site}")
    };
    way.iter().enumerate().map(step).collect()
}

fn aspect(marked: &Marked<'_>, kernel: SymbolId, aspect: &str) -> String {
    let (program, routes) = (marked.program, Routes::from(marked, kernel));
    let abi = marked.options.rules.abi();
    let heading = format!("{} needs {aspect}:", marked.place(kernel));
    let functions = || {
        routes
            .order
            .iter()
            .copied()
            .filter(|&symbol| program.symbols[symbol].body.is_some())
    };
    let cause = |function| Some((function, first_use(program.scope(function), aspect, abi)?));
    if let Some((function, (instruction, what))) = functions().find_map(cause) {
        let site =
            route::position(program.scope(function), instruction).map(|site| format!(" at {site}"));
        return format!(
            "{heading}{}\n  has {what}{}",
            describe(marked, &routes.to(function)),
            site.unwrap_or_default()
        );
    }
    let is_marked = |&function: &SymbolId| {
        marked
            .aspects(function)
            .any(|(name, number)| is_aspect(name, number, aspect, abi))
    };
    let deepest = routes
        .order
        .iter()
        .copied()
        .rfind(is_marked)
        .unwrap_or(kernel);
    let way = describe(marked, &routes.to(deepest));
    format!(
        "{heading}{way}\n  is marked with it, for something that the compiler has since inlined or removed; -O0 -g shows what"
    )
}

/// The first instruction that computes with a type of the aspect, or else any that names one.
fn first_use(scope: Scope<'_>, aspect: &str, abi: Abi) -> Option<(InstructionId, String)> {
    let body = scope.body?;
    let describe = |(id, instruction): (InstructionId, &syclink_ir::Instruction)| {
        let mut types = Vec::from_iter(instruction.result.map(|result| scope.type_of(result)));
        scope.for_each_operand(instruction.op, |operand: ValueId| {
            types.push(scope.type_of(operand))
        });
        if let Op::Alloca { allocated: ty, .. } | Op::GetElementPtr { source: ty, .. } =
            instruction.op
        {
            types.push(ty);
        }
        let name = types
            .into_iter()
            .find_map(|ty| type_with(scope, ty, aspect, abi, 0))?;
        let (rank, operation) = match instruction.op {
            Op::Binary { op, .. } => (0, format!("{op:?}").to_lowercase()),
            Op::Call(_) => (1, "call".into()),
            Op::Cast { .. } => (2, "conversion".into()),
            Op::Compare { .. } => (2, "comparison".into()),
            Op::Load { .. } => (3, "load".into()),
            Op::Store { .. } => (3, "store".into()),
            Op::Alloca { .. } => (4, "variable".into()),
            _ => (5, "operation".into()),
        };
        Some((rank, id, format!("the {operation} of a {name}")))
    };
    body.instructions
        .entries()
        .filter_map(describe)
        .min()
        .map(|(_, id, what)| (id, what))
}

/// The name of the part of a type that needs the aspect.
fn type_with(scope: Scope<'_>, ty: TypeId, aspect: &str, abi: Abi, depth: usize) -> Option<String> {
    const MAX_DEPTH: usize = 4;
    let types = &scope.module.types;
    let inner = |ty| (depth < MAX_DEPTH).then(|| type_with(scope, ty, aspect, abi, depth + 1))?;
    match types[ty] {
        Type::Float(FloatKind::Double) if aspect == "fp64" => Some("double".into()),
        Type::Float(FloatKind::Half) if aspect == "fp16" => Some("half".into()),
        Type::Vector { element, .. } | Type::Array { element, .. } => inner(element),
        Type::Struct { name, fields, .. } => {
            let name = name.map_or(&[][..], |name| &types.names[name]);
            let own = is_listed(scope, name, aspect, abi)
                .then(|| String::from_utf8_lossy(name).replacen('.', " ", 1));
            own.or_else(|| types.lists[fields].iter().find_map(|&field| inner(field)))
        }
        _ => None,
    }
}

/// The front end lists the aspects of classes such as `atomic_ref`, by number.
fn is_listed(scope: Scope<'_>, class: &[u8], aspect: &str, abi: Abi) -> bool {
    let rows = scope
        .metadata
        .named("sycl_types_that_use_aspects")
        .iter()
        .filter_map(|&row| scope.tuple(row).split_first());
    let numbers = rows
        .filter(|(name, _)| scope.node_text(**name) == Some(class))
        .flat_map(|(_, numbers)| numbers);
    numbers
        .filter_map(|&number| scope.node_integer(number))
        .any(|number| aspect_name(number as u32, abi) == aspect)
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
