//! `--fail-on`: what may not get worse from one build to the next.

use std::str::FromStr;
use syclink_analysis::{ComparedKernel, KernelNames};
use syclink_formats::native::Resources;

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Resource(Resource),
    /// The most that a kernel's code, or all device code, may grow.
    Size {
        percent: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Spills,
    Registers,
    Simd,
    Private,
    Local,
}

impl Resource {
    pub const ALL: [Self; 5] = [
        Self::Spills,
        Self::Registers,
        Self::Simd,
        Self::Private,
        Self::Local,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Spills => "spills",
            Self::Registers => "registers",
            Self::Simd => "simd",
            Self::Private => "private",
            Self::Local => "local",
        }
    }

    fn amount(self, resources: Resources) -> u64 {
        match self {
            Self::Spills => resources.spills.amount,
            Self::Registers => resources.registers,
            Self::Simd => resources.simd_width,
            Self::Private => resources.private_bytes,
            Self::Local => resources.local_bytes,
        }
    }

    /// Such as `spills 0 -> 128 B`. A new kernel counts as one that did not spill before.
    pub fn change(self, kernel: &ComparedKernel<'_>) -> Option<String> {
        let (before, after) = self.amounts(kernel)?;
        let new = match self {
            Self::Spills => kernel.after.resources?.spills.to_string(),
            Self::Private | Self::Local => format!("{after} B"),
            Self::Registers | Self::Simd => after.to_string(),
        };
        (before != after).then(|| format!("{} {before} -> {new}", self.name()))
    }

    fn is_worse(self, kernel: &ComparedKernel<'_>) -> bool {
        match self.amounts(kernel) {
            Some((before, after)) if self == Self::Simd => after < before,
            Some((before, after)) => after > before,
            None => false,
        }
    }

    fn amounts(self, kernel: &ComparedKernel<'_>) -> Option<(u64, u64)> {
        let before = match kernel.before.resources {
            Some(resources) => self.amount(resources),
            None if self == Self::Spills => 0,
            None => return None,
        };
        Some((before, self.amount(kernel.after.resources?)))
    }
}

impl FromStr for Limit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if let Some(resource) = Resource::ALL
            .into_iter()
            .find(|resource| resource.name() == text)
        {
            return Ok(Self::Resource(resource));
        }
        let percent = text
            .strip_prefix("size=")
            .and_then(|rest| rest.strip_suffix('%'));
        match percent.map(str::parse::<f64>) {
            Some(Ok(percent)) if percent.is_finite() && percent >= 0.0 => {
                Ok(Self::Size { percent })
            }
            _ => {
                Err("expected spills, registers, simd, private, local, or a growth such as size=5%")
            }
        }
    }
}

/// One line for each thing that has got worse. `stored` is the size of all device code in each
/// file.
///
/// A limit that cannot be checked is an error, since it would never fail.
pub fn breaches(
    limits: &[Limit],
    kernels: &[ComparedKernel<'_>],
    stored: Option<[u64; 2]>,
    names: &KernelNames<'_>,
) -> Result<Vec<String>, String> {
    let has_resources = kernels
        .iter()
        .any(|kernel| kernel.after.resources.is_some());
    let mut lines = Vec::new();
    for &limit in limits {
        if let Limit::Resource(resource) = limit
            && !has_resources
        {
            return Err(format!(
                "--fail-on {} needs machine code for a GPU, and the file has none; \
                link ahead of time",
                resource.name()
            ));
        }
        if let (Limit::Size { percent }, Some([before, after])) = (limit, stored)
            && let Some(growth) = growth(before, after, percent)
        {
            lines.push(format!(
                "size {before} -> {after} B, {growth}: all device code"
            ));
        }
        for kernel in kernels {
            if let Some(change) = breach(limit, kernel) {
                lines.push(format!(
                    "{change} on {}: {}",
                    kernel.device, names[kernel.name].short
                ));
            }
        }
    }
    Ok(lines)
}

fn breach(limit: Limit, kernel: &ComparedKernel<'_>) -> Option<String> {
    match limit {
        Limit::Resource(resource) if resource.is_worse(kernel) => resource.change(kernel),
        Limit::Resource(_) => None,
        Limit::Size { percent } => {
            let (before, after) = kernel.before.size.zip(kernel.after.size)?;
            if before.is_bitcode != after.is_bitcode {
                return None;
            }
            let growth = growth(before.amount, after.amount, percent)?;
            Some(format!("size {} -> {after}, {growth}", before.amount))
        }
    }
}

/// The growth as text, if it is more than is allowed.
fn growth(before: u64, after: u64, allowed_percent: f64) -> Option<String> {
    let percent = 100.0 * (after as f64 - before as f64) / before.max(1) as f64;
    (percent > allowed_percent).then(|| format!("+{percent:.1}%"))
}
