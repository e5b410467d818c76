//! Writes the symbols of an image as one module of bitcode.

use rustc_hash::FxHashMap;
use syclink_bitcode::{Anonymity, Contents, Item, ItemId, Selection, Source, SourceId};
use syclink_ir::{ConstantKind, Id, Linkage, SymbolId, Table, ValueId, Visibility};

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
    let mut units: Vec<_> = closure
        .symbols
        .iter()
        .map(|included| program.symbols[included.symbol].unit)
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
    let mut item_of = vec![None; closure.symbols.len()];
    let mut order = Vec::from_iter(0..closure.symbols.len());
    if reader == Reader::CodeGenerator {
        // In link order a function follows its first user, which may be in another image.
        order.sort_by_key(|&position| &names[position]);
    }
    for position in order {
        let included = closure.symbols[position];
        if constants.is_obsolete(splitter.marked, included.symbol) {
            continue;
        }
        let name = &names[position];
        let source = source_of(included.symbol);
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
