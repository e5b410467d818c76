//! Writing one module from the globals of many.
//!
//! The items are walked once. Each type, attribute, constant and node is added to a table of the
//! output when it is first met, so nothing else of the sources is touched.

mod attributes;
mod bits;
mod body;
mod constants;
mod draft;
mod globals;
mod instruction;
mod interner;
mod named;
mod nodes;
mod selection;
mod spec_calls;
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
    let bodies = selection
        .items
        .entries()
        .filter_map(|(id, item)| match item.contents {
            Contents::Body(body) => Some(BodyDraft::new(
                Origin::of_item(selection, id),
                body,
                item.spec_calls,
                &mut tables,
            )),
            _ => None,
        });
    let bodies: Vec<_> = bodies.collect();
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
            [&named, &globals.attachments]
                .iter()
                .for_each(|draft| draft.write(stream, 0..draft.len(), &numbering));
        });
        bodies
            .iter()
            .for_each(|body| body.write(stream, &numbering));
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
    let anonymous = selection.anonymity.map(|_| &b"image"[..]);
    stream.text(
        module::SOURCE_FILE_NAME,
        anonymous.unwrap_or(first.module.source_file_name.as_ref()),
    );
    // LLVM ends each module's assembly with a newline.
    let assembly: Vec<u8> = selection
        .sources
        .iter()
        .flat_map(|source| &source.module.assembly)
        .copied()
        .collect();
    stream.text(module::ASSEMBLY, assembly);
}

fn write_names(stream: &mut StreamWriter, tables: &Tables<'_>) {
    stream.block_of(
        block::METADATA_KINDS,
        &tables.kinds.keys(),
        |stream, index, name| {
            let fields = std::iter::once(index).chain(name.bytes().map(u64::from));
            stream.record_from(record::METADATA_KIND, name.len() + 1, fields);
        },
    );
    stream.block_of(
        block::BUNDLE_TAGS,
        &tables.bundle_tags.keys(),
        |stream, _, it| stream.text(record::BUNDLE_TAG, it),
    );
    stream.block_of(
        block::SYNC_SCOPES,
        &tables.sync_scopes.keys(),
        |stream, _, it| stream.text(record::SYNC_SCOPE, it),
    );
}
