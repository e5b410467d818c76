//! The archive members that count as part of the program.

use super::files::Object;
use super::{Files, Inputs, selection};
use crate::error::{InFile, Result};
use rustc_hash::FxHashSet;
use syclink_formats::fat::DeviceSymbols;

/// For every member of every archive, whether the host linker takes it.
#[derive(Debug, PartialEq, Eq)]
pub struct Choice(Vec<bool>);

impl Choice {
    /// Foretells the host linker's choice, as far as members with device code are concerned.
    pub fn foretell(inputs: &Inputs<'_>) -> Result<Self> {
        let _phase = tracing::info_span!("choose members").entered();
        let forecast = selection::simulate(inputs)?;
        // A member too many only makes the output larger. One too few is found afterwards, if it lists its symbols.
        let will_be_checked = |member: &Object<'_>| inputs.linker.is_some() && entries(member).next().is_some();
        let doubtful =
            |member: &Object<'_>| !forecast.is_complete && !will_be_checked(member) && !member.parts.device.is_empty();
        let members = inputs.members().zip(forecast.taken.into_iter().flatten());
        Ok(Self(members.map(|(member, taken)| taken || doubtful(member)).collect()))
    }

    /// The choice that the host linker's output shows, if it is another than this one.
    ///
    /// The linker joins the `.tgtsym` sections of all that it takes.
    pub fn correct(&self, inputs: &Inputs<'_>, files: &Files<'_>) -> Result<Option<Self>> {
        let output = inputs.host_output().filter(|output| output.is_file());
        let any_listed = inputs.members().any(|member| entries(member).next().is_some());
        let Some(output) = output.filter(|_| any_listed) else { return Ok(None) };
        let _phase = tracing::info_span!("confirm members").entered();
        let linked = DeviceSymbols::read(files.store.map(output)?.bytes()).in_file(output.display())?;
        // Without the section there is no evidence: a linker script may have discarded it.
        let corrected = linked.map(|linked| self.according_to(&linked.entries().collect(), inputs));
        Ok(corrected.filter(|corrected| corrected != self))
    }

    fn according_to(&self, linked: &FxHashSet<&str>, inputs: &Inputs<'_>) -> Self {
        let is_linked = |member: &Object<'_>| entries(member).all(|entry| linked.contains(entry));
        let mut taken: Vec<bool> =
            inputs.members().zip(self.taken()).map(|(member, taken)| taken && is_linked(member)).collect();
        let confirmed = inputs.members().zip(&taken).filter(|&(_, &taken)| taken).map(|(member, _)| member);
        let mut explained: FxHashSet<&str> = inputs.objects().chain(confirmed).flat_map(entries).collect();
        for (member, taken) in inputs.members().zip(&mut taken) {
            // Members share the kernels of templates, so only an entry that nothing else explains is evidence.
            if !*taken && is_linked(member) && entries(member).any(|entry| !explained.contains(entry)) {
                *taken = true;
                explained.extend(entries(member));
            }
        }
        Self(taken)
    }

    pub(super) fn taken(&self) -> impl Iterator<Item = bool> {
        self.0.iter().copied()
    }
}

fn entries<'a>(object: &'a Object<'_>) -> impl Iterator<Item = &'a str> {
    object.parts.symbols.iter().flat_map(DeviceSymbols::entries)
}
