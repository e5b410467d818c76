//! Writing one module from the globals of many.
//!
//! The items are walked once. Each type, attribute, constant and node is added to a table of the
//! output when it is first met, so nothing else of the sources is touched.

mod attributes;
mod bits;
mod body;
mod constants;
mod draft;
mod families;
mod globals;
mod instruction;
mod interner;
mod named;
mod nodes;
mod replacement;
mod selection;
mod spec_builtins;
mod tables;
mod types;

pub use selection::{Anonymity, Contents, Item, ItemId, Selection, Source, SourceId};

use self::bits::StreamWriter;
use self::body::BodyDraft;
use self::globals::Globals;
use self::tables::{Origin, Tables};
use crate::codes::{EPOCH, MODULE_VERSION, block, module, record};

/// The bitcode of a module that holds the selected globals, and the metadata that they reach.
///
/// Types, attributes and constants are merged across sources. Named metadata is concatenated, less
/// repeated module flags, the execution modes and annotations of absent globals, and compile units
/// that describe nothing in the output. The same selection always gives the same bytes.
pub fn write(selection: &Selection<'_>) -> Vec<u8> {
    let mut tables = Tables::new(selection);
    let globals = Globals::draft(selection, &mut tables);
    let mut bodies = Vec::new();
    for (id, item) in selection.items.entries() {
        if let Contents::Body(body) = item.contents {
            let origin = Origin::of_item(selection, id);
            bodies.push(BodyDraft::new(origin, body, item.spec_calls, &mut tables));
        }
    }
    let named = named::draft(selection, &mut tables);
    let numbering = tables.nodes.numbering(tables.constants.value_count());

    let mut stream = StreamWriter::new();
    stream.block(block::IDENTIFICATION, |stream| {
        stream.text(record::PRODUCER, "syclink");
        stream.record(record::EPOCH, &[EPOCH]);
    });
    stream.block(block::MODULE, |stream| {
        stream.record(module::VERSION, &[MODULE_VERSION]);
        tables.types.write(stream);
        tables.attributes.write(stream);
        write_description(stream, selection);
        globals.write(stream);
        tables.constants.write(stream);
        write_names(stream, &tables);
        stream.block(block::METADATA, |stream| {
            tables.nodes.write(stream, &numbering);
            named.write_all(stream, &numbering);
            globals.attachments.write_all(stream, &numbering);
        });
        for body in &bodies {
            body.write(stream, &numbering);
        }
    });
    stream.block(block::STRING_TABLE, |stream| {
        stream.blob(record::STRING_TABLE, &[], &globals.strings)
    });
    stream.finish()
}

fn write_description(stream: &mut StreamWriter, selection: &Selection<'_>) {
    let Some(first) = selection.sources.first() else {
        return;
    };
    stream.text(module::TRIPLE, &first.module.triple);
    stream.text(module::DATA_LAYOUT, &first.module.data_layout);
    if selection.anonymity.is_some() {
        stream.text(module::SOURCE_FILE_NAME, "image");
    } else {
        stream.text(module::SOURCE_FILE_NAME, &first.module.source_file_name);
    }
    // LLVM ends each module's assembly with a newline, so no separator is needed.
    let mut assembly = Vec::new();
    for source in selection.sources.iter() {
        assembly.extend_from_slice(&source.module.assembly);
    }
    stream.text(module::ASSEMBLY, assembly);
}

fn write_names(stream: &mut StreamWriter, tables: &Tables<'_>) {
    let kinds = tables.kinds.keys();
    stream.block_of(block::METADATA_KINDS, &kinds, |stream, index, name| {
        let fields = std::iter::once(index).chain(name.bytes().map(u64::from));
        stream.record_from(record::METADATA_KIND, name.len() + 1, fields);
    });
    let tags = tables.bundle_tags.keys();
    stream.block_of(block::BUNDLE_TAGS, &tags, |stream, _, tag| {
        stream.text(record::BUNDLE_TAG, tag);
    });
    let scopes = tables.sync_scopes.keys();
    stream.block_of(block::SYNC_SCOPES, &scopes, |stream, _, scope| {
        stream.text(record::SYNC_SCOPE, scope);
    });
}
