//! What the consumer of the SPIR-V accepts.

use crate::debug::level::DebugLevel;
use crate::error::{Result, unsupported};
use crate::feature::{Feature, Features, REQUIREMENTS, Requirement, Version};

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
            disabled: features(|requirement| requirement.extension.is_some()),
        }
    }
}

impl Options {
    /// Applies the option `-name=value` of `llvm-spirv`. `None` if it is not one that the emitter
    /// can honour.
    pub fn set(&mut self, name: &str, value: &str) -> Option<()> {
        match name {
            "spirv-max-version" => {
                let max = Version(value.strip_prefix("1.")?.parse().ok()?);
                if max > Version::NEWEST {
                    return None;
                }
                self.too_new = features(|requirement| requirement.version > max);
            }
            "spirv-ext" => {
                for change in value.split(',') {
                    self.change_extension(change)?;
                }
            }
            "spirv-debug-info-version" => {
                self.has_known_debug_form = value == "nonsemantic-shader-200"
            }
            // Images with unknown intrinsics go to the stock translator, which gets this option
            // too.
            "spirv-allow-unknown-intrinsics" => {}
            _ => return None,
        }
        Some(())
    }

    fn change_extension(&mut self, change: &str) -> Option<()> {
        let (sign, name) = change.split_at_checked(1)?;
        let is_named = |extension| name == extension || name == "all";
        let named = features(|requirement| requirement.extension.is_some_and(is_named));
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

    /// Fails for the first of the features that is not allowed.
    pub(crate) fn check(&self, needed: Features) -> Result<()> {
        for requirement in needed.requirements() {
            if self.allows(requirement.feature) {
                continue;
            }
            let what = match requirement.extension {
                Some(name) => name.to_owned(),
                None => format!("SPIR-V 1.{}", requirement.version.0),
            };
            return Err(unsupported(format!("{what}, which is not allowed")));
        }
        Ok(())
    }
}

fn features(is_wanted: impl Fn(&Requirement) -> bool) -> Features {
    let mut features = Features::default();
    for requirement in REQUIREMENTS {
        if is_wanted(requirement) {
            features.insert(requirement.feature);
        }
    }
    features
}
