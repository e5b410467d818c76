//! The property sets of an image: what the runtime needs to know before it builds the code.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};
use syclink_formats::property::{
    ASSERT_USED, CONSTANT_DEFAULTS, CONSTANTS, DEVICE_GLOBALS, EXPORTS, HOST_PIPES, IMPORTS,
    KERNEL_NAMES, LIBRARY_MASK, MISC, OMITTED_ARGUMENTS, PropertySet, PropertySets, REQUIREMENTS,
    Value,
};
use syclink_ir::{CallingConvention, GlobalKind, Linkage, NodeId, Place, SymbolId, Type};
use syclink_plan::{IdRange, Split};

use crate::closure::Closure;
use crate::marks::{Marked, Marks, Special};
use crate::options::Rules;
use crate::spec_constant::SpecConstants;

const DEVICE_GLOBAL_CLASS: &[u8] = b"class.sycl::_V1::ext::oneapi::experimental::device_global";

pub(crate) type Property = (Cow<'static, str>, Value);

/// Appends properties to a set, which starts to exist with its first property.
pub(crate) fn add(
    sets: &mut PropertySets,
    name: &'static str,
    properties: impl IntoIterator<Item = Property>,
) {
    let mut properties = properties.into_iter().peekable();
    if properties.peek().is_some() {
        match sets.iter_mut().find(|set| set.name == name) {
            Some(set) => set.properties.extend(properties),
            None => sets.push(PropertySet {
                name: name.into(),
                properties: properties.collect(),
            }),
        }
    }
}

/// Makes an image state another optimisation level than its code was built at.
pub(crate) fn override_opt_level(image: &mut syclink_formats::image::Image, level: u32) {
    let misc = image
        .properties
        .iter_mut()
        .filter(|set| set.name == MISC)
        .flat_map(|set| &mut set.properties);
    match misc.into_iter().find(|(key, _)| key == "optLevel") {
        Some((_, value)) => *value = Value::Integer(level),
        None if image.entries.is_empty() => {}
        None => add(
            &mut image.properties,
            MISC,
            [("optLevel".into(), Value::Integer(level))],
        ),
    }
}

/// Computes the sets in the stock tool's order.
pub(crate) fn properties(
    marked: &Marked<'_>,
    closure: &Closure,
    constants: &SpecConstants<'_>,
) -> PropertySets {
    let image = Image { marked, closure };
    let Marked {
        program,
        marks,
        options,
        ..
    } = marked;
    let entries = || closure.entries.iter().copied();
    let listed = |symbol| (program.name(symbol).to_owned().into(), Value::Integer(1));
    let mut sets = Vec::with_capacity(5);
    let has_retired_sets = options.rules == Rules::Dpcpp2025;
    let links_variables = options.rules >= Rules::Dpcpp2026_2;

    if has_retired_sets {
        let mask = closure
            .declarations()
            .fold(0, |mask, symbol| mask | marks[symbol].library_bit);
        let mask = if program.is_spir() { mask } else { 0 };
        add(
            &mut sets,
            LIBRARY_MASK,
            [("DeviceLibReqMask".into(), Value::Integer(mask))],
        );
    }
    add(&mut sets, REQUIREMENTS, image.requirements());

    let descriptors = constants.constants.iter().map(|it| {
        (
            key(it.name),
            words(it.descriptors.iter().flatten().copied()),
        )
    });
    add(&mut sets, CONSTANTS, descriptors);
    let defaults = (!constants.constants.is_empty())
        .then(|| ("all".into(), Value::bytes(&*constants.defaults)));
    add(&mut sets, CONSTANT_DEFAULTS, defaults);

    if options.post_link.parameter_info {
        sets.push(PropertySet {
            name: OMITTED_ARGUMENTS.into(),
            properties: image.omitted_arguments(),
        });
    }
    let is_ordinary = |&function: &SymbolId| marks[function].virtual_set.is_none();
    if options.post_link.exported_symbols {
        let is_callable =
            |&entry: &SymbolId| image.has_convention(entry, CallingConvention::SPIR_FUNC);
        add(
            &mut sets,
            EXPORTS,
            entries()
                .filter(is_callable)
                .filter(is_ordinary)
                .map(listed),
        );
        if links_variables {
            add(&mut sets, EXPORTS, image.exported_variables().map(listed));
        }
    }
    if options.post_link.kernel_names {
        add(
            &mut sets,
            KERNEL_NAMES,
            entries()
                .filter(|&entry| program.global(entry).is_kernel())
                .map(listed),
        );
    }
    if options.post_link.imported_symbols {
        let imports = closure
            .declarations()
            .filter(|&symbol| marks[symbol].importable);
        add(&mut sets, IMPORTS, imports.filter(is_ordinary).map(listed));
        if links_variables && options.post_link.image_dependencies {
            add(&mut sets, IMPORTS, image.imported_variables().map(listed));
        }
    }
    if options.post_link.program_metadata {
        add(&mut sets, "SYCL/program metadata", image.program_metadata());
    }
    let misc = [
        (
            "sycl-register-alloc-mode",
            entries().find_map(|entry| marks[entry].register_alloc_mode),
        ),
        (
            "sycl-grf-size",
            entries().find_map(|entry| marks[entry].grf_size),
        ),
        (
            "optLevel",
            entries().find_map(|entry| marks[entry].opt_level),
        ),
    ];
    add(
        &mut sets,
        MISC,
        misc.into_iter()
            .filter_map(|(name, text)| Some((name.into(), Value::Integer(number(text?)?)))),
    );
    if let Some(range @ (IdRange::Unsigned | IdRange::Size)) = options.post_link.id_range {
        add(
            &mut sets,
            MISC,
            [("idQueriesRange".into(), Value::Integer(range as u32))],
        );
    }
    if has_retired_sets {
        add(
            &mut sets,
            ASSERT_USED,
            image.kernels_that_assert().into_iter().map(listed),
        );
    }
    add(
        &mut sets,
        "SYCL/implicit local arg",
        image
            .kernels()
            .filter_map(|kernel| image.local_argument(kernel)),
    );
    let with_scratch = image
        .kernels()
        .filter(|&kernel| marks[kernel].needs_scratch_size);
    add(
        &mut sets,
        "SYCL/work group dynamic local mem",
        with_scratch.map(listed),
    );
    if options.post_link.device_globals {
        let describe = |it: &Marks<'_>| {
            Some(words([
                number(it.device_global_size?)?,
                it.image_scope.into(),
            ]))
        };
        add(&mut sets, DEVICE_GLOBALS, image.by_unique_id(describe));
    }
    if has_retired_sets {
        let size = |it: &Marks<'_>| {
            it.is_host_pipe
                .then(|| words([it.host_pipe_size.and_then(number).unwrap_or(0)]))
        };
        add(&mut sets, HOST_PIPES, image.by_unique_id(size));
    }
    add(
        &mut sets,
        "SYCL/virtual functions",
        image.virtual_functions(),
    );
    add(
        &mut sets,
        "SYCL/registered kernels",
        image.registered_kernels(),
    );
    sets
}

/// The functions that have their attachments: a definition that became a declaration loses them.
pub(crate) fn described_functions(
    marked: &Marked<'_>,
    closure: &Closure,
) -> impl Iterator<Item = SymbolId> {
    closure.members.iter().filter_map(|member| {
        let global = marked.program.global(member.symbol);
        (global.is_function() && global.is_definition() == member.linkage.is_some())
            .then_some(member.symbol)
    })
}

struct Image<'a> {
    marked: &'a Marked<'a>,
    closure: &'a Closure,
}

impl<'a> Image<'a> {
    fn functions(&self) -> impl Iterator<Item = SymbolId> {
        described_functions(self.marked, self.closure)
    }

    fn kernels(&self) -> impl Iterator<Item = SymbolId> {
        self.closure
            .definitions()
            .filter(|&symbol| self.has_convention(symbol, CallingConvention::SPIR_KERNEL))
    }

    fn has_convention(&self, symbol: SymbolId, wanted: CallingConvention) -> bool {
        matches!(self.marked.program.global(symbol).kind, GlobalKind::Function { convention, .. } if convention == wanted)
    }

    fn first_number(&self, symbol: SymbolId, node: Option<NodeId>) -> Option<Value> {
        self.marked
            .numbers(symbol, node)
            .next()
            .map(|number| Value::Integer(number as u32))
    }

    fn requirements(&self) -> Vec<Property> {
        let Marked { marks, options, .. } = self.marked;
        let union = |node: fn(&Marks<'_>) -> Option<NodeId>| {
            let numbers = self
                .functions()
                .flat_map(|function| self.marked.numbers(function, node(&marks[function])));
            let mut numbers: Vec<_> = numbers.map(|number| number as u32).collect();
            numbers.sort_unstable();
            numbers.dedup();
            numbers
        };
        let last_text = |node: fn(&Marks<'_>) -> Option<NodeId>| {
            let texts = self
                .functions()
                .filter_map(|function| self.marked.texts(function, node(&marks[function])).next());
            texts
                .filter(|text| !text.is_empty())
                .last()
                .map(Value::bytes)
        };
        // Negative aspects are the compiler's own.
        let aspects = union(|marks| marks.aspects)
            .into_iter()
            .filter(|aspect| aspect.cast_signed() >= 0);
        let targets = union(|marks| marks.fixed_targets);
        let sub_group_size = self
            .closure
            .entries
            .iter()
            .find_map(|&it| self.first_number(it, marks[it].sub_group_size));

        let (mut work_group_size, mut dimensions) = (None, None);
        for function in self.functions() {
            dimensions = self
                .first_number(function, marks[function].work_group_dimensions)
                .or(dimensions);
            if let node @ Some(_) = marks[function].work_group_size {
                let sizes = self
                    .marked
                    .numbers(function, node)
                    .flat_map(u64::to_le_bytes);
                work_group_size = Some(Value::bytes(sizes.collect::<Vec<_>>()));
                break;
            }
        }
        let all = [
            ("aspects", Some(words(aspects))),
            (
                "fixed_target",
                (!targets.is_empty()).then(|| words(targets)),
            ),
            ("joint_matrix", last_text(|marks| marks.joint_matrix)),
            (
                "joint_matrix_mad",
                last_text(|marks| marks.joint_matrix_mad),
            ),
            ("reqd_sub_group_size", sub_group_size),
            // The kernels of an unsplit image may each require another size.
            (
                "reqd_work_group_size_uint64_t",
                work_group_size.filter(|_| options.split() != Split::Off),
            ),
            ("work_group_num_dim", dimensions),
        ];
        all.into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect()
    }

    /// A local function is listed under its name in the image, so that it never takes the key of a
    /// kernel.
    fn omitted_arguments(&self) -> Vec<Property> {
        let (program, mut unique_names) = (self.marked.program, None);
        let property = |function| {
            let mask = self.argument_mask(function)?;
            let name = match program.global(function) {
                global if !global.linkage.is_local() => global.name,
                _ => &unique_names.get_or_insert_with(|| self.closure.unique_names(program))
                    [self.closure.position(function)?],
            };
            Some((name.to_owned().into(), mask))
        };
        self.functions().filter_map(property).collect()
    }

    fn argument_mask(&self, function: SymbolId) -> Option<Value> {
        let (mut bits, mut data) = (0, Vec::new());
        for omitted in self
            .marked
            .numbers(function, self.marked.marks[function].omitted_arguments)
        {
            data.resize(bits / 8 + 1, 0);
            data[bits / 8] |= u8::from(omitted != 0) << (bits % 8);
            bits += 1;
        }
        (bits > 0).then_some(Value::Bytes {
            bits: bits as u64,
            data,
        })
    }

    fn program_metadata(&self) -> Vec<Property> {
        let Marked { program, marks, .. } = self.marked;
        let (mut properties, names) = (Vec::new(), self.closure.unique_names(program));
        let name_of = |symbol| {
            self.closure
                .position(symbol)
                .map_or("", |position| &names[position])
        };
        for function in self.functions() {
            let (name, marks) = (name_of(function), &marks[function]);
            let list = |node: Option<_>| {
                node.map(|_| words(self.marked.numbers(function, node).map(|it| it as u32)))
            };
            let all = [
                ("reqd_work_group_size", list(marks.work_group_size)),
                (
                    "reqd_sub_group_size",
                    self.first_number(function, marks.sub_group_size),
                ),
                (
                    "work_group_num_dim",
                    self.first_number(function, marks.work_group_dimensions),
                ),
                ("max_work_group_size", list(marks.max_work_group_size)),
                (
                    "max_linear_work_group_size",
                    self.first_number(function, marks.max_linear_work_group_size),
                ),
            ];
            properties.extend(
                all.into_iter()
                    .filter_map(|(key, value)| Some((format!("{name}@{key}").into(), value?))),
            );
        }
        for symbol in self.closure.members.iter().map(|member| member.symbol) {
            if let (Some(id), Some(_)) = (marks[symbol].unique_id, marks[symbol].device_global_size)
            {
                properties.push((
                    format!("{}@global_id_mapping", key(id)).into(),
                    Value::bytes(name_of(symbol)),
                ));
            }
        }
        properties
    }

    /// The kernels that may reach a failing `assert`.
    fn kernels_that_assert(&self) -> Vec<SymbolId> {
        let Marked { program, marks, .. } = self.marked;
        let symbols = self.closure.members.iter().map(|member| member.symbol);
        let mut pending: Vec<_> = symbols
            .filter(|&symbol| marks[symbol].special == Special::AssertFail)
            .collect();
        if pending.is_empty() {
            return pending;
        }
        let mut users: FxHashMap<SymbolId, Vec<SymbolId>> = FxHashMap::default();
        for user in self.closure.definitions() {
            program
                .references(user)
                .iter()
                .for_each(|&used| users.entry(used).or_default().push(user));
        }
        let mut callers = FxHashSet::default();
        while let Some(callee) = pending.pop() {
            for user in users.remove(&callee).unwrap_or_default() {
                if !callers.contains(&user)
                    && program
                        .calls(user)
                        .any(|(_, _, called)| called == Some(callee))
                {
                    callers.insert(user);
                    pending.push(user);
                }
            }
        }
        let from_anywhere = callers
            .iter()
            .any(|&caller| marks[caller].referenced_indirectly);
        self.kernels()
            .filter(|kernel| from_anywhere || callers.contains(kernel))
            .collect()
    }

    fn local_argument(&self, kernel: SymbolId) -> Option<Property> {
        let Marked { program, marks, .. } = self.marked;
        let global = marks[kernel]
            .has_implicit_local_argument
            .then(|| program.global(kernel))?;
        let Type::Function { parameters, .. } =
            program.unit(kernel).module.types[global.value_type]
        else {
            return None;
        };
        let is_implicit = |&index: &u32| {
            program
                .attributes(kernel, Place::Parameter(index))
                .text("sycl-implicit-local-arg")
                .is_some()
        };
        let index = (0..)
            .take(parameters.len())
            .find(is_implicit)
            .unwrap_or(u32::MAX);
        Some((global.name.to_owned().into(), Value::Integer(index)))
    }

    /// The device globals that another image may name. One with `device_image_scope` is private to
    /// its image.
    fn exported_variables(&self) -> impl Iterator<Item = SymbolId> {
        let external = self
            .closure
            .members
            .iter()
            .filter(|member| member.linkage == Some(Linkage::External));
        external.map(|member| member.symbol).filter(|&symbol| {
            let marks = &self.marked.marks[symbol];
            marks.device_global_size.is_some() && !marks.image_scope
        })
    }

    /// The front end gives the declaration of a device global no attributes, so only its type tells
    /// what it is.
    fn imported_variables(&self) -> impl Iterator<Item = SymbolId> {
        let program = self.marked.program;
        self.closure.declarations().filter(move |&symbol| {
            let types = &program.unit(symbol).module.types;
            match types[program.global(symbol).value_type] {
                Type::Struct {
                    name: Some(name), ..
                } => types.names[name].starts_with(DEVICE_GLOBAL_CLASS),
                _ => false,
            }
        })
    }

    fn by_unique_id(&self, describe: impl Fn(&Marks<'_>) -> Option<Value>) -> Vec<Property> {
        let mut seen = FxHashSet::default();
        let marks = self
            .closure
            .members
            .iter()
            .map(|member| &self.marked.marks[member.symbol]);
        let described = marks.filter_map(|marks| Some((marks.unique_id?, describe(marks)?)));
        described
            .filter(|&(id, _)| seen.insert(id))
            .map(|(id, value)| (key(id), value))
            .collect()
    }

    fn virtual_functions(&self) -> Vec<Property> {
        let (mut properties, mut used) = (Vec::new(), Vec::new());
        let Marked {
            program,
            marks,
            options,
            ..
        } = self.marked;
        // `llvm-link` puts an inline function after the kernels that need it.
        let comes_late =
            |&symbol: &SymbolId| !program.merged && program.global(symbol).linkage.is_discardable();
        let definitions = || self.closure.definitions();
        for symbol in definitions()
            .filter(|it| !comes_late(it))
            .chain(definitions().filter(comes_late))
        {
            if let Some(set) = marks[symbol].virtual_set {
                properties.push(("virtual-functions-set".into(), Value::bytes(set)));
                // The runtime of 2026.2 crashes at exit if an image names a set twice. It treats
                // both keys alike.
                if options.rules >= Rules::Dpcpp2026_0 {
                    used.retain(|&name| name != set);
                }
                break;
            }
            used.extend(
                marks[symbol]
                    .used_virtual_sets
                    .into_iter()
                    .flat_map(|sets| sets.split(|&byte| byte == b',')),
            );
        }
        used.sort_unstable();
        used.dedup();
        properties.extend((!used.is_empty()).then(|| {
            (
                "uses-virtual-functions-set".into(),
                Value::bytes(used.join(&b',')),
            )
        }));
        properties
    }

    fn registered_kernels(&self) -> Vec<Property> {
        let Marked {
            program,
            registered_kernels,
            ..
        } = self.marked;
        let mut seen = FxHashSet::default();
        let in_image = registered_kernels.iter().filter(|&&(name, kernel)| {
            self.closure.position(kernel).is_some() && seen.insert(name)
        });
        in_image
            .map(|&(name, kernel)| (key(name), Value::bytes(program.name(kernel))))
            .collect()
    }
}

fn key(text: &[u8]) -> Cow<'static, str> {
    String::from_utf8_lossy(text).into_owned().into()
}

fn number(text: &[u8]) -> Option<u32> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn words(words: impl IntoIterator<Item = u32>) -> Value {
    Value::bytes(
        words
            .into_iter()
            .flat_map(u32::to_le_bytes)
            .collect::<Vec<_>>(),
    )
}
