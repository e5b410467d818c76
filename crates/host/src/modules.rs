//! The device code in the inputs.

use crate::choice::MemberChoice;
use crate::inputs::Inputs;
use crate::object_file::InputObject;
use std::collections::BTreeSet;
use std::time::SystemTime;
use syclink_formats::fat::DeviceCode;
use syclink_formats::magic::Magic;
use syclink_formats::target::TargetId;
use syclink_plan::{Error, Plan, Result};

/// Where a module comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleOrigin {
    /// An object or a source.
    Object,
    /// An archive.
    Member {
        /// Whether the host linker takes the member.
        taken: bool,
    },
}

/// The device code of one object for one target.
#[derive(Debug)]
pub struct DeviceModule<'a> {
    /// The name in messages: `a.o`, or `libk.a(b.o)`.
    pub name: &'a str,
    /// Its target.
    pub id: &'a TargetId,
    /// When its object was written, if that is a file of its own.
    pub modified: Option<SystemTime>,
    /// Bitcode or SPIR-V.
    pub bytes: &'a [u8],
    /// Whether `bytes` is SPIR-V.
    pub is_spirv: bool,
    /// Where it comes from.
    pub origin: ModuleOrigin,
    /// For a member, the non-local names that it defines, if it lists them.
    pub defined: Option<Vec<&'a str>>,
}

impl<'a> DeviceModule<'a> {
    fn new(
        object: &'a InputObject<'_>,
        code: &'a DeviceCode<'_>,
        origin: ModuleOrigin,
    ) -> Result<Self> {
        if !matches!(code.magic, Some(Magic::Bitcode | Magic::SpirV)) {
            let cause = format_args!("its code for {} is neither bitcode nor SPIR-V", code.id);
            return Err(Error::file(&object.name, cause));
        }
        let is_spirv = code.magic == Some(Magic::SpirV);
        // What `ld -r` joined from objects of both models has a list for only the old model's code.
        let defined = match &object.parts.symbols {
            Some(symbols)
                if origin != ModuleOrigin::Object && !code.is_new_model() && !is_spirv =>
            {
                Some(symbols.names(&code.id).collect())
            }
            _ => None,
        };
        let modified = object.file.map(|(_, modified)| modified);
        Ok(Self {
            name: &object.name,
            id: &code.id,
            modified,
            bytes: code.bytes,
            is_spirv,
            origin,
            defined,
        })
    }

    /// Whether its host code is part of the output.
    pub fn is_taken(&self) -> bool {
        self.origin != ModuleOrigin::Member { taken: false }
    }
}

impl Inputs<'_> {
    /// The modules for a target: those of objects, then those of members, each in link order.
    pub fn modules(&self, id: &TargetId, choice: &MemberChoice) -> Result<Vec<DeviceModule<'_>>> {
        self.modules_where(choice, |_, code| code.id == *id)
    }

    /// The modules for all targets.
    pub fn all_modules(&self, choice: &MemberChoice) -> Result<Vec<DeviceModule<'_>>> {
        self.modules_where(choice, |_, code| code.is_module())
    }

    /// The modules of the objects and members that have code for no target of the plan.
    pub fn unlinked_modules(
        &self,
        plan: &Plan,
        choice: &MemberChoice,
    ) -> Result<Vec<DeviceModule<'_>>> {
        let is_linked =
            |code: &DeviceCode<'_>| plan.targets.iter().any(|target| target.id == code.id);
        self.modules_where(choice, |object, code| {
            code.is_module() && !object.parts.device.iter().any(is_linked)
        })
    }

    fn modules_where(
        &self,
        choice: &MemberChoice,
        is_wanted: impl Fn(&InputObject<'_>, &DeviceCode<'_>) -> bool,
    ) -> Result<Vec<DeviceModule<'_>>> {
        let objects = self.objects().map(|object| (object, ModuleOrigin::Object));
        let members = self
            .members()
            .zip(choice.taken())
            .map(|(member, taken)| (member, ModuleOrigin::Member { taken }));
        let mut modules = Vec::new();
        for (object, origin) in objects.chain(members) {
            for code in &object.parts.device {
                if is_wanted(object, code) {
                    modules.push(DeviceModule::new(object, code, origin)?);
                }
            }
        }
        Ok(modules)
    }

    /// The targets that the program itself was compiled for: those of its objects, or else of its
    /// first fat archive.
    ///
    /// Libraries such as oneMKL carry code for more targets than a link wants. So another member
    /// adds a target only if it is taken and has code for none of these.
    pub fn own_targets(&self) -> Result<BTreeSet<&TargetId>> {
        let whole = self
            .whole_archives()
            .flat_map(|archive| &self.archives[archive].members);
        let mut own = targets_of(self.objects().chain(whole));
        for archive in &self.archives {
            if own.is_empty() {
                own = targets_of(&archive.members);
            }
        }
        let is_foreign =
            |member: &InputObject<'_>| member.is_fat() && targets_of([member]).is_disjoint(&own);
        if !self.members().any(is_foreign) {
            return Ok(own);
        }
        for object in MemberChoice::predict(self)?.linked(self) {
            let compiled = targets_of([object]);
            if !compiled.is_disjoint(&own) {
                continue;
            }
            // SPIR-V serves every device, so it is enough.
            match compiled.iter().find(|id| id.is_default()) {
                Some(&default) => _ = own.insert(default),
                None => own.extend(compiled),
            }
        }
        Ok(own)
    }
}

fn targets_of<'o>(
    objects: impl IntoIterator<Item = &'o InputObject<'o>>,
) -> BTreeSet<&'o TargetId> {
    objects
        .into_iter()
        .flat_map(|object| &object.parts.device)
        .map(|code| &code.id)
        .collect()
}
