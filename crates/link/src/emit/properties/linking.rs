//! The properties by which the runtime connects an image to other images and to the host.

use rustc_hash::FxHashSet;
use syclink_formats::property::Value;
use syclink_ir::{CallingConvention, Linkage, SymbolId};

use super::sets::{Property, key, number, words};
use super::view::ImageView;
use crate::options::Rules;
use crate::split::marked::Marked;
use crate::split::marks::Marks;

const DEVICE_GLOBAL_CLASS: &[u8] = b"class.sycl::_V1::ext::oneapi::experimental::device_global";

impl ImageView<'_> {
    /// What other images may name. Virtual functions are found by their sets instead, and a
    /// variable with `device_image_scope` is private to its image.
    pub fn exports(&self) -> Vec<SymbolId> {
        let Marked { marks, options, .. } = self.marked;
        let mut exports = Vec::new();
        for entry in self.entries() {
            let is_callable = self.has_convention(entry, CallingConvention::SPIR_FUNC);
            if is_callable && marks[entry].virtual_set.is_none() {
                exports.push(entry);
            }
        }
        if options.rules >= Rules::Dpcpp2026_2 {
            for included in &self.closure.symbols {
                let marks = &marks[included.symbol];
                let is_shared_variable = marks.device_global_size.is_some() && !marks.image_scope;
                if is_shared_variable && included.linkage == Some(Linkage::External) {
                    exports.push(included.symbol);
                }
            }
        }
        exports
    }

    /// What the runtime must find in other images.
    pub fn imports(&self) -> Vec<SymbolId> {
        let Marked {
            program,
            marks,
            options,
            ..
        } = self.marked;
        let mut imports = Vec::new();
        for symbol in self.closure.declarations() {
            if marks[symbol].importable && marks[symbol].virtual_set.is_none() {
                imports.push(symbol);
            }
        }
        if options.rules >= Rules::Dpcpp2026_2 && options.post_link.image_dependencies {
            // The front end gives the declaration of a device global no attributes, so it is
            // recognised by its type.
            for symbol in self.closure.declarations() {
                let types = &program.unit(symbol).module.types;
                let class = types.struct_name(program.global(symbol).value_type);
                if class.starts_with(DEVICE_GLOBAL_CLASS) {
                    imports.push(symbol);
                }
            }
        }
        imports
    }

    pub fn device_globals(&self) -> Vec<Property> {
        self.by_unique_id(|marks| {
            let size = number(marks.device_global_size?)?;
            Some(words([size, marks.image_scope.into()]))
        })
    }

    pub fn host_pipes(&self) -> Vec<Property> {
        self.by_unique_id(|marks| {
            if !marks.is_host_pipe {
                return None;
            }
            Some(words([marks.host_pipe_size.and_then(number).unwrap_or(0)]))
        })
    }

    /// A property for each symbol that has an id for the host, and that `describe` gives a value.
    fn by_unique_id(&self, describe: impl Fn(&Marks<'_>) -> Option<Value>) -> Vec<Property> {
        let mut seen = FxHashSet::default();
        let mut properties = Vec::new();
        for symbol in self.closure.ids() {
            let marks = &self.marked.marks[symbol];
            if let Some(id) = marks.unique_id
                && let Some(value) = describe(marks)
                && seen.insert(id)
            {
                properties.push((key(id), value));
            }
        }
        properties
    }

    pub fn virtual_functions(&self) -> Vec<Property> {
        let mut properties = Vec::new();
        let mut used = Vec::new();
        let Marked {
            program,
            marks,
            options,
            ..
        } = self.marked;
        // `llvm-link` puts an inline function after the kernels that need it.
        let comes_late =
            |&symbol: &SymbolId| !program.merged && program.global(symbol).linkage.is_discardable();
        let early = self
            .closure
            .definitions()
            .filter(|symbol| !comes_late(symbol));
        let late = self.closure.definitions().filter(comes_late);
        for symbol in early.chain(late) {
            if let Some(set) = marks[symbol].virtual_set {
                properties.push(("virtual-functions-set".into(), Value::bytes(set)));
                // The runtime of 2026.2 crashes at exit if an image names a set twice. It treats
                // both keys alike.
                if options.rules >= Rules::Dpcpp2026_0 {
                    used.retain(|&name| name != set);
                }
                break;
            }
            if let Some(sets) = marks[symbol].used_virtual_sets {
                used.extend(sets.split(|&byte| byte == b','));
            }
        }
        used.sort_unstable();
        used.dedup();
        if !used.is_empty() {
            let sets = Value::bytes(used.join(&b','));
            properties.push(("uses-virtual-functions-set".into(), sets));
        }
        properties
    }
}
