//! Writes the symbols of an image as one module of bitcode.

use rustc_hash::FxHashMap;
use syclink_bitcode::{Anonymity, Contents, Item, ItemId, Selection, Source, SourceId};
use syclink_ir::{Comdat, ConstantKind, Id, Linkage, SymbolId, Table, Value, ValueId, Visibility};

use crate::closure::{Closure, Member, Splitter};
use crate::marks::{Marked, Special};
use crate::options::Code;
use crate::program::{Program, UnitId};
use crate::spec_constant::SpecConstants;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reader {
    User,
    StockTools,
    CodeGenerator,
}

impl Reader {
    /// What would change a module's bytes, and so its cache key, after a move or an edit elsewhere
    /// in its source.
    fn anonymity(self) -> Option<Anonymity<'static>> {
        match self {
            Self::User => None,
            Self::StockTools => Some(Anonymity {
                omitted: &["srcloc"],
                numbered: &["sycl-module-id"],
            }),
            Self::CodeGenerator => Some(Anonymity {
                omitted: &[
                    "srcloc",
                    "llvm.ident",
                    "sycl_aspects",
                    "sycl_types_that_use_aspects",
                    "sycl_registered_kernels",
                ],
                numbered: &["sycl-module-id", "sycl-unique-id"],
            }),
        }
    }
}

/// The code of an image.
pub(crate) fn bitcode(
    splitter: &Splitter<'_>,
    closure: &Closure,
    constants: &SpecConstants<'_>,
) -> Vec<u8> {
    let is_bare = splitter.marked.options.code == Code::BareBitcode;
    write(
        splitter,
        closure,
        constants,
        if is_bare {
            Reader::CodeGenerator
        } else {
            Reader::User
        },
    )
}

/// An input for `sycl-post-link`.
pub(crate) fn for_stock_tools(splitter: &Splitter<'_>, closure: &Closure) -> Vec<u8> {
    let is_for_user = splitter.marked.options.code == Code::Bitcode;
    write(
        splitter,
        closure,
        &SpecConstants::default(),
        if is_for_user {
            Reader::User
        } else {
            Reader::StockTools
        },
    )
}

fn write(
    splitter: &Splitter<'_>,
    closure: &Closure,
    constants: &SpecConstants<'_>,
    reader: Reader,
) -> Vec<u8> {
    let spec_calls = &constants.calls;
    let Marked { program, marks, .. } = splitter.marked;
    let mut units: Vec<_> = closure
        .members
        .iter()
        .map(|member| program.symbols[member.symbol].unit)
        .collect();
    units.dedup();
    if units.is_empty() && !program.units.is_empty() {
        units.push(UnitId(0));
    }
    let source_of = |symbol: SymbolId| {
        SourceId::from_index(units.partition_point(|&unit| unit < program.symbols[symbol].unit))
    };

    let names = closure.unique_names(program);
    let mut items: Table<ItemId, Item<'_>> = Table::default();
    let mut arrays: FxHashMap<&str, ItemId> = FxHashMap::default();
    let mut item_of = vec![None; closure.members.len()];
    let mut order = Vec::from_iter(0..closure.members.len());
    if reader == Reader::CodeGenerator {
        // In link order a function follows its first user, which may be in another image.
        order.sort_by_key(|&position| &names[position]);
    }
    for position in order {
        let (member, name) = (closure.members[position], &names[position]);
        let source = source_of(member.symbol);
        let replaced = spec_calls.binary_search_by_key(&member.symbol, |&(function, _)| function);
        let replaced = replaced.map_or(&[][..], |index| &spec_calls[index].1);
        let mut add = || {
            items.push(Item {
                spec_calls: replaced,
                ..item(program, member, source, name)
            })
        };
        let is_reader = marks[member.symbol].special == Special::SpecConstantReader;
        if is_reader && !spec_calls.is_empty()
            || constants.names.binary_search(&member.symbol).is_ok()
        {
            continue;
        }
        if member.linkage != Some(Linkage::Appending) {
            item_of[position] = Some(add());
            continue;
        }
        let elements: Vec<_> = kept_elements(program, splitter, member.symbol)
            .map(|element| (source, element))
            .collect();
        let array = (!elements.is_empty()).then(|| *arrays.entry(name).or_insert_with(add));
        if let Some(array) = array
            && let Contents::Appended(all) = &mut items[array].contents
        {
            all.extend(elements);
        }
        item_of[position] = array;
    }

    let resolve = |source: SourceId, global| {
        item_of[closure.position(program.units[units[source.index()]].bindings[global]?)?]
    };
    let sources = units.iter().map(|&unit| Source {
        module: &program.units[unit].module,
        metadata: &program.units[unit].metadata,
    });
    syclink_bitcode::write(&Selection {
        sources: sources.collect(),
        items,
        resolve: &resolve,
        anonymity: reader.anonymity(),
    })
}

fn item<'a>(program: &'a Program<'a>, member: Member, source: SourceId, name: &'a str) -> Item<'a> {
    let (symbol, global) = (
        &program.symbols[member.symbol],
        program.global(member.symbol),
    );
    let contents = match (member.linkage, &symbol.body) {
        (None, _) => Contents::Declaration,
        (Some(Linkage::Appending), _) => Contents::Appended(Vec::new()),
        (Some(_), Some(body)) => Contents::Body(body),
        (Some(_), None) => Contents::Initializer,
    };
    let linkage = member.linkage.unwrap_or(if global.is_definition() {
        Linkage::External
    } else {
        global.linkage
    });
    let visibility = if linkage.is_local() {
        Visibility::Default
    } else {
        global.visibility
    };
    // A local symbol needs no comdat, and one named after it could clash as its name can.
    let comdat: Option<Comdat<'_>> = global
        .comdat
        .filter(|_| member.linkage.is_some_and(|linkage| !linkage.is_local()))
        .map(|comdat| program.unit(member.symbol).module.comdats[comdat]);
    Item {
        source,
        global: symbol.global,
        name,
        linkage,
        visibility,
        comdat,
        contents,
        spec_calls: &[],
    }
}

/// The elements of an appending array that stay in images.
fn kept_elements(
    program: &Program<'_>,
    splitter: &Splitter<'_>,
    array: SymbolId,
) -> impl Iterator<Item = ValueId> {
    let elements = match program
        .initializer(array)
        .map(|value| program.scope(array).value(value))
    {
        Some(Value::Constant(constant, table)) => match constant.kind {
            ConstantKind::Aggregate(elements) => &table.operands[elements],
            _ => &[],
        },
        _ => &[],
    };
    let is_kept = move |&element: &ValueId| {
        program
            .symbol_at(array, element)
            .is_none_or(|used| splitter.keeps(array, used))
    };
    elements.iter().copied().filter(is_kept)
}
