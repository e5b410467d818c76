//! What an image needs of a device, and how its kernels are to be compiled and launched.

use syclink_formats::property::Value;
use syclink_ir::NodeId;
use syclink_plan::{IdRange, Split};

use super::sets::{Property, key, number, words};
use super::view::ImageView;
use crate::split::library_mask::Libraries;
use crate::split::marked::Marked;
use crate::split::marks::Marks;

pub(super) const OPT_LEVEL: &str = "optLevel";

/// Picks one attachment of a function.
type Attachment = fn(&Marks<'_>) -> Option<NodeId>;

impl ImageView<'_> {
    /// The fallback libraries that define what the image only declares.
    pub fn libraries(&self) -> Libraries {
        let mut libraries = Libraries::empty();
        if self.marked.program.is_spir() {
            for symbol in self.closure.declarations() {
                libraries |= self.marked.marks[symbol].library;
            }
        }
        libraries
    }

    pub fn requirements(&self) -> Vec<Property> {
        let mut properties = Vec::new();
        let mut add = |name: &'static str, value| properties.push((name.into(), value));

        let mut aspects = self.all_numbers(|marks| marks.aspects);
        // Negative aspects are the compiler's own.
        aspects.retain(|aspect| aspect.cast_signed() >= 0);
        add("aspects", words(aspects));
        let targets = self.all_numbers(|marks| marks.fixed_targets);
        if !targets.is_empty() {
            add("fixed_target", words(targets));
        }
        if let Some(text) = self.last_text(|marks| marks.joint_matrix) {
            add("joint_matrix", Value::bytes(text));
        }
        if let Some(text) = self.last_text(|marks| marks.joint_matrix_mad) {
            add("joint_matrix_mad", Value::bytes(text));
        }
        if let Some(size) = self.marked.sub_group_size(&self.closure.entries) {
            add("reqd_sub_group_size", Value::Integer(size));
        }
        let (size, dimensions) = self.work_group_size_and_dimensions();
        // The kernels of an unsplit image may each require another size.
        if let Some(size) = size
            && self.marked.options.split() != Split::Off
        {
            add("reqd_work_group_size_uint64_t", size);
        }
        if let Some(dimensions) = dimensions {
            add("work_group_num_dim", dimensions);
        }
        properties
    }

    /// The numbers in one attachment of all functions: sorted, each once.
    fn all_numbers(&self, attachment: Attachment) -> Vec<u32> {
        let mut all = Vec::new();
        for function in self.functions() {
            let node = attachment(&self.marked.marks[function]);
            for number in self.marked.numbers(function, node) {
                all.push(number as u32);
            }
        }
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The text in one attachment of the last function that has any.
    fn last_text(&self, attachment: Attachment) -> Option<&[u8]> {
        let mut last = None;
        for function in self.functions() {
            let node = attachment(&self.marked.marks[function]);
            if let Some(text) = self.marked.texts(function, node).next()
                && !text.is_empty()
            {
                last = Some(text);
            }
        }
        last
    }

    /// The size that the first function to require one requires, and the last number of dimensions
    /// up to that function.
    fn work_group_size_and_dimensions(&self) -> (Option<Value>, Option<Value>) {
        let mut dimensions = None;
        for function in self.functions() {
            let marks = &self.marked.marks[function];
            if let Some(count) = self.first_number(function, marks.work_group_dimensions) {
                dimensions = Some(count);
            }
            if marks.work_group_size.is_some() {
                let sizes = self.marked.numbers(function, marks.work_group_size);
                let bytes: Vec<u8> = sizes.flat_map(u64::to_le_bytes).collect();
                return (Some(Value::bytes(bytes)), dimensions);
            }
        }
        (None, dimensions)
    }

    /// The options for the device's compiler. Each is that of the first entry point to have it.
    pub fn compile_options(&self) -> Vec<Property> {
        let Marked { marks, options, .. } = self.marked;
        let mut properties = Vec::new();
        let mut add = |name: &'static str, text: Option<&[u8]>| {
            if let Some(value) = text.and_then(number) {
                properties.push((name.into(), Value::Integer(value)));
            }
        };
        let entries = || self.entries().map(|entry| &marks[entry]);
        let register_alloc_mode = entries().find_map(|marks| marks.register_alloc_mode);
        add("sycl-register-alloc-mode", register_alloc_mode);
        add("sycl-grf-size", entries().find_map(|marks| marks.grf_size));
        add(OPT_LEVEL, entries().find_map(|marks| marks.opt_level));
        if let Some(range @ (IdRange::Unsigned | IdRange::Size)) = options.post_link.id_range {
            properties.push(("idQueriesRange".into(), Value::Integer(range as u32)));
        }
        properties
    }

    pub fn program_metadata(&self) -> Vec<Property> {
        let Marked { program, marks, .. } = self.marked;
        let names = self.closure.unique_names(program);
        let name_of = |symbol| match self.closure.position(symbol) {
            Some(position) => &*names[position],
            None => "",
        };
        let mut properties = Vec::new();
        for function in self.functions() {
            let name = name_of(function);
            let marks = &marks[function];
            let mut add = |key: &str, value: Option<Value>| {
                if let Some(value) = value {
                    properties.push((format!("{name}@{key}").into(), value));
                }
            };
            let first = |node| self.first_number(function, node);
            let list = |node: Option<NodeId>| {
                let numbers = self.marked.numbers(function, Some(node?));
                Some(words(numbers.map(|number| number as u32)))
            };
            add("reqd_work_group_size", list(marks.work_group_size));
            add("reqd_sub_group_size", first(marks.sub_group_size));
            add("work_group_num_dim", first(marks.work_group_dimensions));
            add("max_work_group_size", list(marks.max_work_group_size));
            add(
                "max_linear_work_group_size",
                first(marks.max_linear_work_group_size),
            );
        }
        for symbol in self.closure.ids() {
            if let Some(id) = marks[symbol].unique_id
                && marks[symbol].device_global_size.is_some()
            {
                let key = format!("{}@global_id_mapping", key(id));
                properties.push((key.into(), Value::bytes(name_of(symbol))));
            }
        }
        properties
    }
}
