//! The parts of a module that depend on all its fragments, and the order of its sections.

use spirv::{AddressingModel, ExecutionMode, ExecutionModel, MemoryModel, Op};

use super::layout::{self, Stretch};
use super::module::Module;
use super::part::{Result, blame};
use crate::feature::{Feature, Features, Version};
use crate::fragment::{Kind, Section};
use crate::words::{Words, string_words};

/// Room for the header and the capabilities of most modules.
const PREAMBLE_WORDS: usize = 96;

impl Module<'_> {
    pub fn finish(mut self) -> Result<Vec<u8>> {
        let mut features = self.declarations.features;
        let versions = features.requirements().map(|needed| needed.version);
        let version = versions.max().unwrap_or_default();
        let entry_points = self.entry_points(version)?;
        // A module needs an entry point or the capability `Linkage` (section 2.16.1).
        if entry_points.0.is_empty() {
            features.insert(Feature::Linkage);
        }
        // From this version on, these decorations need no extension.
        if version >= Version::V1_4 {
            features.remove(Feature::NoWrap);
        }
        let preamble = self.preamble(version, features);

        let mut source = Words::default();
        let fragments = self.parts.iter().filter_map(|part| part.fragment.ok());
        if let Some(language) = fragments
            .filter_map(|fragment| fragment.summary.source)
            .max()
        {
            source.short(Op::Source, language);
        }
        let (debug_strings, debug_records) = match self.debug {
            Some(debug) => (debug.strings, debug.records),
            None => Default::default(),
        };
        // The order is that of section 2.4, "Logical Layout of a Module".
        Ok(layout::bytes(&[
            Stretch::Words(&preamble),
            Stretch::Words(&entry_points),
            Stretch::Fragments(&self.defined, Section::ExecutionModes),
            Stretch::Words(&self.execution_modes),
            Stretch::Words(&debug_strings),
            Stretch::Words(&source),
            Stretch::Words(&self.names),
            Stretch::Fragments(&self.defined, Section::Aliasing),
            Stretch::Words(&self.decorations),
            Stretch::Fragments(&self.imported, Section::Decorations),
            Stretch::Fragments(&self.defined, Section::Decorations),
            Stretch::Words(&self.declarations.words),
            Stretch::Words(&debug_records),
            Stretch::Fragments(&self.imported, Section::Code),
            Stretch::Fragments(&self.defined, Section::Code),
        ]))
    }

    /// The header, and all instructions up to the memory model.
    fn preamble(&self, version: Version, features: Features) -> Words {
        const GENERATOR: u32 = 0;
        const RESERVED: u32 = 0;
        let mut words = Words::with_capacity(PREAMBLE_WORDS);
        let bound = self.declarations.bound;
        let header = [
            spirv::MAGIC_NUMBER,
            version.word(),
            GENERATOR,
            bound,
            RESERVED,
        ];
        words.0.extend(header);
        for requirement in features.requirements() {
            if let Some(capability) = requirement.capability {
                words.short(Op::Capability, [capability]);
            }
        }
        // The features of one extension are neighbours in their table.
        let mut previous = None;
        for requirement in features.requirements() {
            if let Some(extension) = requirement.extension
                && previous != Some(extension)
            {
                words.write(Op::Extension, string_words(extension.as_bytes()));
                previous = Some(extension);
            }
        }
        if let Some(set) = self.open_cl {
            words.write_named(Op::ExtInstImport, set, b"OpenCL.std");
        }
        if let Some(debug) = &self.debug {
            let name = b"NonSemantic.Shader.DebugInfo.200";
            words.write_named(Op::ExtInstImport, debug.set, name);
        }
        let addressing = AddressingModel::Physical64 as u32;
        words.short(Op::MemoryModel, [addressing, MemoryModel::OpenCL as u32]);
        words
    }

    /// Writes an entry point for each kernel, from all that it reaches.
    fn entry_points(&mut self, version: Version) -> Result<Words> {
        let mut entry_points = Words::default();
        let mut visited_by = vec![usize::MAX; self.parts.len()];
        let mut pending = Vec::new();
        let mut interface = Vec::new();
        for &kernel in &self.functions {
            if self.placed[kernel].summary.kind != Kind::Kernel {
                continue;
            }
            let mut forbids_contraction = false;
            pending.push(kernel);
            while let Some(index) = pending.pop() {
                let placed = &self.placed[index];
                forbids_contraction |= placed.summary.forbids_contraction;
                interface.extend_from_slice(&placed.variables);
                if placed.summary.kind == Kind::Variable {
                    interface.push(placed.id);
                }
                for &used in &placed.uses {
                    let used = used as usize;
                    if visited_by[used] != kernel {
                        visited_by[used] = kernel;
                        pending.push(used);
                    }
                }
            }
            // Before 1.4 the interface lists only input and output variables, which kernels do not
            // have.
            if version < Version::V1_4 {
                interface.clear();
            }
            interface.sort_unstable();
            interface.dedup();

            let part = self.parts[kernel];
            let id = self.placed[kernel].id;
            let operands = [ExecutionModel::Kernel as u32, id]
                .into_iter()
                .chain(string_words(part.name.as_bytes()))
                .chain(interface.drain(..));
            let written = entry_points.write(Op::EntryPoint, operands);
            written.ok_or_else(|| blame(part, "more variables than an entry point can list"))?;
            if forbids_contraction {
                let mode = ExecutionMode::ContractionOff as u32;
                self.execution_modes.short(Op::ExecutionMode, [id, mode]);
            }
        }
        Ok(entry_points)
    }
}
