//! What `inspect --json` prints. `docs/inspecting.md` has the schema, to which fields may only be
//! added.

use serde_json::{Map, Value, json};
use syclink_analysis::{DeviceItem, FileContents, FileKind};
use syclink_formats::abi::Abi;
use syclink_formats::property::{Meaning, PropertySet};
use syclink_link::demangled;

pub fn document(contents: &FileContents<'_>, kernel_bytes: &[Vec<usize>]) -> Value {
    let syclbin = match contents.kind {
        FileKind::Syclbin { version, state } => {
            json!({"version": version, "state": state.map(|state| state.to_string())})
        }
        _ => Value::Null,
    };
    let mut images = Vec::new();
    for (item, shares) in contents.items.iter().zip(kernel_bytes) {
        images.push(image(item, shares));
    }
    json!({
        "schema": 1,
        "file": contents.name,
        "kind": contents.kind.name(),
        "bytes": contents.bytes.len(),
        "syclbin": syclbin,
        "images": images,
    })
}

fn image(item: &DeviceItem<'_>, shares: &[usize]) -> Value {
    let mut kernels = Vec::new();
    for (name, bytes) in item.kernels.iter().zip(shares) {
        kernels.push(json!({"name": name, "demangled": demangled(name), "bytes": bytes}));
    }
    let mut sets = Map::new();
    for set in &item.image.properties {
        sets.insert(set.name.to_string(), properties(set, item.image.abi));
    }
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
        "kernels": kernels,
        "exports": functions(&item.exports),
        "imports": functions(&item.imports),
        "properties": sets,
    })
}

fn functions(names: &[String]) -> Value {
    let function = |name: &String| json!({"name": name, "demangled": demangled(name)});
    names.iter().map(function).collect()
}

fn properties(set: &PropertySet, abi: Abi) -> Value {
    let mut properties = Map::new();
    for (key, value) in &set.properties {
        let meaning = Meaning::of(&set.name, key, value, abi);
        properties.insert(key.to_string(), property(meaning));
    }
    properties.into()
}

fn property(meaning: Meaning) -> Value {
    match meaning {
        Meaning::Number(number) => json!(number),
        Meaning::Numbers(numbers) => json!(numbers),
        Meaning::Text(text) => json!(text),
        Meaning::Aspects(names) => json!(names),
        Meaning::Arguments { count, removed } => json!({"arguments": count, "removed": removed}),
        Meaning::Constant(parts) => parts
            .iter()
            .map(|part| json!({"id": part.id, "offset": part.offset, "size": part.size}))
            .collect(),
        Meaning::DeviceGlobal { size, image_scope } => {
            json!({"size": size, "image_scope": image_scope})
        }
        Meaning::Bytes(bytes) => json!({"bytes": bytes}),
    }
}
