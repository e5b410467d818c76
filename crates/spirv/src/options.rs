//! What the consumer of the SPIR-V accepts.

use crate::debug::level::DebugLevel;
use crate::error::{Result, unsupported};
use crate::feature::{Feature, Features, REQUIREMENTS, Requirement, Version};

const NEWEST: Version = Version(6);

/// The versions and extensions that the emitter may use. By default: any version, and no extension.
#[derive(Clone, Debug)]
pub struct Options {
    /// How much debug information to keep.
    pub debug: DebugLevel,
    /// Whether debug information is wanted in the one form that the emitter writes.
    pub(crate) has_known_debug_form: bool,
    too_new: Features,
    disabled: Features,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            debug: DebugLevel::Full,
            has_known_debug_form: false,
            too_new: Features::default(),
            disabled: features(|it| it.extension.is_some()),
        }
    }
}

impl Options {
    /// Applies the option `-name=value` of `llvm-spirv`. `None` if it is not one that the emitter
    /// can honour.
    pub fn set(&mut self, name: &str, value: &str) -> Option<()> {
        match name {
            "spirv-max-version" => {
                let max = value
                    .strip_prefix("1.")?
                    .parse()
                    .ok()
                    .map(Version)
                    .filter(|&max| max <= NEWEST)?;
                self.too_new = features(|it| it.version > max);
            }
            "spirv-ext" => value
                .split(',')
                .try_for_each(|change| self.change_extension(change))?,
            "spirv-debug-info-version" => {
                self.has_known_debug_form = value == "nonsemantic-shader-200"
            }
            // Images with unknown intrinsics go to the stock translator, which gets this.
            "spirv-allow-unknown-intrinsics" => {}
            _ => return None,
        }
        Some(())
    }

    fn change_extension(&mut self, change: &str) -> Option<()> {
        let (sign, name) = change.split_at_checked(1)?;
        let named = features(|it| {
            it.extension
                .is_some_and(|extension| name == extension || name == "all")
        });
        self.disabled = match sign {
            "+" => self.disabled.without(named),
            "-" => self.disabled.union(named),
            _ => return None,
        };
        Some(())
    }

    pub(crate) fn allows(&self, feature: Feature) -> bool {
        !self.too_new.union(self.disabled).contains(feature)
    }

    pub(crate) fn check(&self, needed: Features) -> Result<()> {
        match needed.requirements().find(|it| !self.allows(it.feature)) {
            None => Ok(()),
            Some(Requirement {
                extension: Some(name),
                ..
            }) => Err(unsupported(format!("{name}, which is not allowed"))),
            Some(Requirement { version, .. }) => Err(unsupported(format!(
                "SPIR-V 1.{}, which is not allowed",
                version.0
            ))),
        }
    }
}

fn features(wanted: impl Fn(&Requirement) -> bool) -> Features {
    REQUIREMENTS
        .iter()
        .filter(|it| wanted(it))
        .map(|it| it.feature)
        .collect()
}
