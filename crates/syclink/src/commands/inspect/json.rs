//! What `inspect --json` prints. `docs/inspecting.md` has the schema, to which fields may only be
//! added.

use serde_json::{Map, Value, json};
use syclink_analysis::{Contents, FileKind, Item};
use syclink_formats::abi::Abi;
use syclink_formats::property::{Meaning, PropertySet};
use syclink_link::demangled;

pub fn document(contents: &Contents<'_>, kernel_bytes: &[Vec<usize>]) -> Value {
    let syclbin = match contents.kind {
        FileKind::Syclbin { version, state } => {
            json!({"version": version, "state": state.map(|state| state.to_string())})
        }
        _ => Value::Null,
    };
    json!({
        "schema": 1,
        "file": contents.name,
        "kind": contents.kind.name(),
        "bytes": contents.bytes.len(),
        "syclbin": syclbin,
        "images": Vec::from_iter(contents.items.iter().zip(kernel_bytes).map(|(item, shares)| image(item, shares))),
    })
}

fn image(item: &Item<'_>, shares: &[usize]) -> Value {
    let functions = |names: &[String]| {
        Vec::from_iter(
            names
                .iter()
                .map(|it| json!({"name": it, "demangled": demangled(it)})),
        )
    };
    let kernel = |(name, bytes): (&&str, _)| json!({"name": name, "demangled": demangled(name), "bytes": bytes});
    json!({
        "member": item.member,
        "linked": item.is_linked,
        "runtime": item.is_linked.then(|| item.image.abi.to_string()),
        "target": item.image.target,
        "format": item.format().name(),
        "bytes": item.image.code.len(),
        "compressed": item.image.compressed,
        "uncompressed_bytes": item.image.plain_size(),
        "compile_options": item.image.compile_options,
        "link_options": item.image.link_options,
        "kernels": Vec::from_iter(item.kernels.iter().zip(shares).map(kernel)),
        "exports": functions(&item.exports),
        "imports": functions(&item.imports),
        "properties": Map::from_iter(item.image.properties.iter().map(|set| (set.name.to_string(), properties(set, item.image.abi)))),
    })
}

fn properties(set: &PropertySet, abi: Abi) -> Value {
    let value = |meaning| match meaning {
        Meaning::Number(number) => json!(number),
        Meaning::Numbers(numbers) => json!(numbers),
        Meaning::Text(text) => json!(text),
        Meaning::Aspects(names) => json!(names),
        Meaning::Arguments { count, removed } => json!({"arguments": count, "removed": removed}),
        Meaning::Constant(parts) => parts
            .iter()
            .map(|(id, offset, size)| json!({"id": id, "offset": offset, "size": size}))
            .collect(),
        Meaning::DeviceGlobal { size, image_scope } => {
            json!({"size": size, "image_scope": image_scope})
        }
        Meaning::Bytes(bytes) => json!({"bytes": bytes}),
    };
    set.properties
        .iter()
        .map(|(key, it)| (key.to_string(), value(Meaning::of(&set.name, key, it, abi))))
        .collect()
}
