//! What the consumer of the SPIR-V accepts.

/// A version of SPIR-V, as its minor number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u8);

macro_rules! extensions {
    ($($variant:ident = $name:literal,)*) => {
        /// An extension that the emitter can use.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Extension { $($variant,)* }

        impl Extension {
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $name),)*];
        }
    };
}

extensions! {
    OptNone = "SPV_INTEL_optnone",
}

/// A set of extensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extensions(pub u64);

/// The versions and extensions that the emitter may use.
#[derive(Clone, Debug)]
pub struct Options {
    pub(crate) max_version: Version,
    pub(crate) extensions: Extensions,
}

impl Default for Options {
    fn default() -> Self {
        Self { max_version: Version(6), extensions: Extensions::default() }
    }
}

impl Options {
    /// Applies the option `-name=value` of `llvm-spirv`. `None` if it is not one that the emitter can honour.
    pub fn set(&mut self, name: &str, value: &str) -> Option<()> {
        match name {
            "spirv-max-version" => {
                self.max_version = Version(value.strip_prefix("1.")?.parse().ok().filter(|&minor| minor <= 6)?);
            }
            "spirv-ext" => value.split(',').try_for_each(|change| self.change_extension(change))?,
            // Images with debug information or unknown intrinsics go to the stock translator, which gets these.
            "spirv-debug-info-version" | "spirv-allow-unknown-intrinsics" => {}
            _ => return None,
        }
        Some(())
    }

    fn change_extension(&mut self, change: &str) -> Option<()> {
        let (sign, name) = change.split_at_checked(1)?;
        let named = Extension::ALL.iter().filter(|&&(_, known)| name == known || name == "all");
        let bits = named.fold(0, |bits, &(extension, _)| bits | 1 << extension as u8);
        match sign {
            "+" => self.extensions.0 |= bits,
            "-" => self.extensions.0 &= !bits,
            _ => return None,
        }
        Some(())
    }
}
