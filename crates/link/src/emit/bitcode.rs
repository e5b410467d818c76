//! Writes the symbols of an image as one module of bitcode.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use syclink_bitcode::{Anonymity, Contents, Item, ItemId, Selection, Source, SourceId};
use syclink_ir::{ConstantKind, Id, Linkage, SymbolId, Table, ValueId, Visibility};

use super::order::stable_order;
use crate::split::closure::{Closure, ImageSymbol};
use crate::split::splitter::Splitter;

use crate::options::Code;
use crate::resolve::program::{Program, UnitId};
use crate::rewrite::spec_constants::SpecConstants;

/// Who will read a module.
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
pub(super) fn code(
    splitter: &Splitter<'_>,
    closure: &Closure,
    constants: &SpecConstants<'_>,
) -> Vec<u8> {
    let reader = match splitter.marked.options.code {
        Code::BareBitcode => Reader::CodeGenerator,
        Code::Bitcode | Code::Spirv => Reader::User,
    };
    write(splitter, closure, constants, reader)
}

/// An input for `sycl-post-link`.
pub(super) fn for_stock_tools(splitter: &Splitter<'_>, closure: &Closure) -> Vec<u8> {
    let reader = match splitter.marked.options.code {
        Code::Bitcode => Reader::User,
        Code::BareBitcode | Code::Spirv => Reader::StockTools,
    };
    write(splitter, closure, &SpecConstants::default(), reader)
}

fn write(
    splitter: &Splitter<'_>,
    closure: &Closure,
    constants: &SpecConstants<'_>,
    reader: Reader,
) -> Vec<u8> {
    let program = splitter.marked.program;
    let (order, names) = order_and_names(splitter, closure, reader);
    let mut units = Vec::new();
    let mut sources: FxHashMap<UnitId, SourceId> = FxHashMap::default();
    for &position in &order {
        let unit = program.symbols[closure.symbols[position].symbol].unit;
        sources.entry(unit).or_insert_with(|| {
            units.push(unit);
            SourceId::from_index(units.len() - 1)
        });
    }
    if units.is_empty() && !program.units.is_empty() {
        units.push(UnitId(0));
    }

    let mut items: Table<ItemId, Item<'_>> = Table::default();
    let mut arrays: FxHashMap<&str, ItemId> = FxHashMap::default();
    let mut item_of = vec![None; closure.symbols.len()];
    for position in order {
        let included = closure.symbols[position];
        if constants.is_obsolete(splitter.marked, included.symbol) {
            continue;
        }
        let name = &names[position];
        let source = sources[&program.symbols[included.symbol].unit];
        let mut add = || {
            items.push(Item {
                spec_calls: constants.replacements_in(included.symbol),
                ..item(program, included, source, name)
            })
        };
        if included.linkage != Some(Linkage::Appending) {
            item_of[position] = Some(add());
            continue;
        }
        // The appending arrays of one name become one item, unless they are all empty.
        let elements = kept_elements(splitter, included.symbol);
        if elements.is_empty() {
            continue;
        }
        let array = *arrays.entry(name).or_insert_with(add);
        if let Contents::Appended(all) = &mut items[array].contents {
            all.extend(elements.into_iter().map(|element| (source, element)));
        }
        item_of[position] = Some(array);
    }

    let resolve = |source: SourceId, global| {
        let unit = &program.units[units[source.index()]];
        let symbol = unit.bindings[global]?;
        item_of[closure.position(symbol)?]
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

/// The positions of the symbols in the order in which they are written, and the name at each
/// position.
fn order_and_names<'a>(
    splitter: &Splitter<'a>,
    closure: &Closure,
    reader: Reader,
) -> (Vec<usize>, Vec<Cow<'a, str>>) {
    let marked = splitter.marked;
    let mut names = closure.unique_names(marked.program);
    // The stock tools give an unsplit image some properties of its first kernel.
    if reader == Reader::User || reader == Reader::StockTools && splitter.whole {
        return (Vec::from_iter(0..names.len()), names);
    }
    let order = stable_order(marked.program, closure);
    let mut hidden = 0;
    for &position in &order {
        let symbol = closure.symbols[position].symbol;
        // The stock tools know some private functions of ESIMD by their names.
        let may_be_known =
            reader == Reader::StockTools && marked.program.global(symbol).is_function();
        if marked.hides_name(symbol) && !may_be_known {
            names[position] = format!("__private_{hidden}").into();
            hidden += 1;
        }
    }
    (order, names)
}

fn item<'a>(
    program: &'a Program<'a>,
    included: ImageSymbol,
    source: SourceId,
    name: &'a str,
) -> Item<'a> {
    let symbol = &program.symbols[included.symbol];
    let global = program.global(included.symbol);
    let contents = match (included.linkage, &symbol.body) {
        (None, _) => Contents::Declaration,
        (Some(Linkage::Appending), _) => Contents::Appended(Vec::new()),
        (Some(_), Some(body)) => Contents::Body(body),
        (Some(_), None) => Contents::Initializer,
    };
    let linkage = match included.linkage {
        Some(linkage) => linkage,
        None if global.is_definition() => Linkage::External,
        None => global.linkage,
    };
    let visibility = if linkage.is_local() {
        Visibility::Default
    } else {
        global.visibility
    };
    // A local symbol needs no comdat, and one named after it could clash as its name can.
    let comdat = match global.comdat {
        Some(comdat) if included.linkage.is_some() && !linkage.is_local() => {
            Some(program.unit(included.symbol).module.comdats[comdat])
        }
        _ => None,
    };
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
fn kept_elements(splitter: &Splitter<'_>, array: SymbolId) -> Vec<ValueId> {
    let program = splitter.marked.program;
    let initializer = program.initializer(array);
    let constant = initializer.and_then(|value| program.scope(array).constant(value));
    let Some((ConstantKind::Aggregate(elements), table)) = constant else {
        return Vec::new();
    };
    let mut elements = table.operands[elements].to_vec();
    elements.retain(|&element| match program.symbol_at(array, element) {
        Some(used) => splitter.keeps(array, used),
        None => true,
    });
    elements
}
