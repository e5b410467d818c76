//! What `inspect --json` prints. `docs/inspecting.md` has the schema, to which fields may only be
//! added.

use serde_json::{Map, Value, json};
use std::collections::HashMap;
use syclink_analysis::{DeviceItem, FileContents, FileKind, Share};
use syclink_formats::abi::Abi;
use syclink_formats::kernel_sources::KernelHash;
use syclink_formats::property::{Meaning, PropertySet};
use syclink_link::demangled;

pub fn document(contents: &FileContents<'_>, shares: &[Share<'_>]) -> Value {
    let syclbin = match contents.kind {
        FileKind::Syclbin { version, state } => {
            json!({"version": version, "state": state.map(|state| state.to_string())})
        }
        _ => Value::Null,
    };
    let mut images = Vec::new();
    let sources = contents.kernel_sources();
    let source = |kernel: &str| sources.get(&KernelHash::of(kernel)).copied();
    // Each item has at least one share.
    for shares in shares.chunk_by(|one, next| one.item == next.item) {
        images.push(image(&contents.items[shares[0].item], shares, &source));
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

fn image<'s>(
    item: &DeviceItem<'_>,
    shares: &[Share<'_>],
    source: &dyn Fn(&str) -> Option<&'s str>,
) -> Value {
    let mut by_kernel: HashMap<_, Vec<_>> = HashMap::new();
    for share in shares {
        by_kernel.entry(share.kernel).or_default().push(share);
    }
    let mut kernels = Vec::new();
    for &name in &item.kernels {
        let own = by_kernel.remove(&Some(name)).unwrap_or_default();
        kernels.push(json!({
            "name": name,
            "demangled": demangled(name),
            "bytes": own.iter().map(|share| share.bytes).sum::<usize>(),
            "source": source(name),
            "resources": Vec::from_iter(own.iter().filter_map(|share| resources(share))),
        }));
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

fn resources(share: &Share<'_>) -> Option<Value> {
    let native = share.native.as_ref()?;
    let resources = native.resources;
    Some(json!({
        "device": share.device,
        "code_bytes": native.code_bytes,
        "simd_width": resources.map(|resources| resources.simd_width),
        "registers": resources.map(|resources| resources.registers),
        "spills": resources.map(|resources| resources.spills.amount),
        "spill_unit": resources.map(|resources| resources.spills.unit.name()),
        "private_bytes": resources.map(|resources| resources.private_bytes),
        "local_bytes": resources.map(|resources| resources.local_bytes),
    }))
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
