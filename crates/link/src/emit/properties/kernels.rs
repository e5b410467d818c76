//! The properties of single kernels.

use rustc_hash::{FxHashMap, FxHashSet};
use syclink_formats::property::Value;
use syclink_ir::{Place, SymbolId};

use super::sets::{Property, key};
use super::view::ImageView;
use crate::split::marked::Marked;
use crate::split::marks::Special;

/// The index of the implicit argument of a kernel that turns out to have none.
const NO_ARGUMENT: u32 = u32::MAX;

impl ImageView<'_> {
    /// A local function is listed under its name in the image, so that it never takes the key of a
    /// kernel.
    pub fn omitted_arguments(&self) -> Vec<Property> {
        let program = self.marked.program;
        // These are seldom needed, and take long to compute.
        let mut unique_names = None;
        let mut properties = Vec::new();
        for function in self.functions() {
            let Some(mask) = self.argument_mask(function) else {
                continue;
            };
            let mut name = program.name(function);
            if program.global(function).linkage.is_local()
                && let Some(position) = self.closure.position(function)
            {
                let names = unique_names.get_or_insert_with(|| self.closure.unique_names(program));
                name = &names[position];
            }
            properties.push((name.to_owned().into(), mask));
        }
        properties
    }

    /// A bit for each argument, which is set if the compiler has removed it.
    fn argument_mask(&self, function: SymbolId) -> Option<Value> {
        let node = self.marked.marks[function].omitted_arguments;
        let mut bits = 0;
        let mut data = Vec::new();
        for omitted in self.marked.numbers(function, node) {
            data.resize(bits / 8 + 1, 0);
            if omitted != 0 {
                data[bits / 8] |= 1 << (bits % 8);
            }
            bits += 1;
        }
        if bits == 0 {
            return None;
        }
        let bits = bits as u64;
        Some(Value::Bytes { bits, data })
    }

    /// The kernels that may reach a failing `assert`.
    pub fn kernels_that_assert(&self) -> Vec<SymbolId> {
        let Marked { program, marks, .. } = self.marked;
        let is_failure = |&symbol: &SymbolId| marks[symbol].special == Special::AssertFail;
        let mut pending: Vec<_> = self.closure.ids().filter(is_failure).collect();
        if pending.is_empty() {
            return Vec::new();
        }
        let mut users: FxHashMap<SymbolId, Vec<SymbolId>> = FxHashMap::default();
        for user in self.closure.definitions() {
            for &used in program.references(user) {
                users.entry(used).or_default().push(user);
            }
        }
        let mut callers = FxHashSet::default();
        while let Some(callee) = pending.pop() {
            for user in users.remove(&callee).unwrap_or_default() {
                if !callers.contains(&user) && program.has_call(user, callee) {
                    callers.insert(user);
                    pending.push(user);
                }
            }
        }
        // Any kernel might reach a function through a pointer.
        let from_anywhere = callers
            .iter()
            .any(|&caller| marks[caller].referenced_indirectly);
        self.kernels()
            .filter(|kernel| from_anywhere || callers.contains(kernel))
            .collect()
    }

    /// For each kernel that gets its local memory through an argument, the index of that.
    pub fn local_arguments(&self) -> Vec<Property> {
        let Marked { program, marks, .. } = self.marked;
        let mut properties = Vec::new();
        for kernel in self.kernels() {
            if !marks[kernel].has_implicit_local_argument {
                continue;
            }
            let global = program.global(kernel);
            let types = &program.unit(kernel).module.types;
            let is_implicit = |&index: &u32| {
                let attributes = program.attributes(kernel, Place::Parameter(index));
                attributes.text("sycl-implicit-local-arg").is_some()
            };
            let mut indices = 0..types.parameters(global.value_type).len() as u32;
            let index = indices.find(is_implicit).unwrap_or(NO_ARGUMENT);
            properties.push((global.name.to_owned().into(), Value::Integer(index)));
        }
        properties
    }

    pub fn registered_kernels(&self) -> Vec<Property> {
        let mut seen = FxHashSet::default();
        let mut properties = Vec::new();
        for &(name, kernel) in &self.marked.registered_kernels {
            if self.closure.position(kernel).is_some() && seen.insert(name) {
                properties.push((key(name), Value::bytes(self.marked.program.name(kernel))));
            }
        }
        properties
    }
}
