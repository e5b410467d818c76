//! Which compiler it is, by the banner that it prints.

use crate::error::{Error, Result};
use crate::reason::Reason;
use std::fmt;

/// The oldest release whose pipelines are known.
const OLDEST: ReleaseVersion = ReleaseVersion {
    year: 2025,
    update: 0,
};

/// The releases of oneAPI that the link tests have been run with. Any other compiler must pass the
/// self-check.
const TESTED: [&str; 3] = ["2025.1.0", "2025.2.0", "2025.3.2"];

/// Who has built a compiler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    /// Intel's product: `Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2 (2025.3.2.20260112)`.
    OneApi,
    /// A build of intel/llvm: `DPC++ compiler 7.2.0 build based on:`, and then clang's own line.
    OpenSource,
    /// Any other banner. Such a compiler is judged by its jobs.
    #[default]
    Other,
}

/// A release in oneAPI's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct ReleaseVersion {
    pub year: u32,
    pub update: u32,
}

/// What a compiler says it is.
#[derive(Clone, Debug, Default)]
pub struct Release {
    /// Who has built it.
    pub family: Family,
    /// Its version as it states it, such as `2025.3.2` or `7.2.0`. A development build states none.
    pub number: Option<String>,
    /// The release of oneAPI that it is or corresponds to, if that is known.
    pub version: Option<ReleaseVersion>,
    /// The first line of its banner.
    pub banner: String,
}

impl Release {
    /// Reads the answer to `-###`.
    pub fn read(listing: &str) -> Self {
        let lines = Vec::from_iter(
            listing
                .lines()
                .take_while(|line| !line.starts_with("Target: ")),
        );
        let Some(&last) = lines.last() else {
            return Self::default();
        };
        let is_one_api = |line: &&&str| line.starts_with("Intel(R)") && line.contains(" Compiler ");
        if let Some(line) = lines.iter().find(is_one_api) {
            let number = number_after(" Compiler ", line);
            let version = number
                .and_then(major_and_minor)
                .map(|(year, update)| ReleaseVersion { year, update });
            return Self {
                family: Family::OneApi,
                number: number.map(Into::into),
                version,
                banner: (*line).into(),
            };
        }
        let heading = lines.iter().find(|line| is_open_source_heading(line));
        if heading.is_none() && !last.contains("github.com/intel/llvm") {
            return Self {
                banner: last.into(),
                ..Self::default()
            };
        }
        let number = heading.and_then(|line| number_after(" compiler ", line));
        let version = number
            .and_then(of_open_release)
            .or_else(|| of_clang(number_after("clang version ", last)?));
        let banner = heading.map_or(last.into(), |heading| format!("{heading} {last}"));
        Self {
            family: Family::OpenSource,
            number: number.map(Into::into),
            version,
            banner,
        }
    }

    /// Declines a release of oneAPI that is too old. Any other compiler is judged by its jobs and
    /// by the self-check.
    pub fn check_age(&self) -> Result<()> {
        if self.family == Family::OneApi && self.version.is_some_and(|version| version < OLDEST) {
            return Err(Error::unsupported(
                Reason::Release,
                format_args!("{self} is older than {}", OLDEST.year),
            ));
        }
        Ok(())
    }

    /// Whether it is known to be older than `version`.
    pub fn is_before(&self, version: ReleaseVersion) -> bool {
        self.version.is_some_and(|own| own < version)
    }

    /// Whether the link tests have been run with this very release.
    pub fn is_tested(&self) -> bool {
        self.family == Family::OneApi
            && self
                .number
                .as_deref()
                .is_some_and(|number| TESTED.contains(&number))
    }
}

impl ReleaseVersion {
    /// The first release that has every feature of the self-check's module.
    pub const V2025_2: Self = Self {
        year: 2025,
        update: 2,
    };
    /// The release with a new default split, and with device globals among the exports.
    pub const V2026_2: Self = Self {
        year: 2026,
        update: 2,
    };
}

impl fmt::Display for ReleaseVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.year, self.update)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.family, &self.number) {
            (Family::OneApi, Some(number)) => write!(f, "DPC++ {number}"),
            (Family::OpenSource, Some(number)) => write!(f, "open-source DPC++ {number}"),
            (Family::OpenSource, None) => write!(f, "a development build of DPC++"),
            _ => write!(f, "a compiler of an unknown release"),
        }
    }
}

/// Whether this is the line that an open-source build prints before clang's own.
pub fn is_open_source_heading(line: &str) -> bool {
    line.trim_end().ends_with(" build based on:")
}

fn number_after<'a>(label: &str, line: &'a str) -> Option<&'a str> {
    let word = line.split_once(label)?.1.split(' ').next()?;
    word.starts_with(|letter: char| letter.is_ascii_digit())
        .then_some(word)
}

fn major_and_minor(number: &str) -> Option<(u32, u32)> {
    let mut parts = number.split('.');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

/// The release notes of intel/llvm pair 6.x with oneAPI 2025.x, and 7.x with 2026.x.
fn of_open_release(number: &str) -> Option<ReleaseVersion> {
    match major_and_minor(number)? {
        (6, update) => Some(ReleaseVersion { year: 2025, update }),
        (7, update) => Some(ReleaseVersion { year: 2026, update }),
        _ => None,
    }
}

/// The first release on a version of LLVM, for a build that states no release of its own.
fn of_clang(number: &str) -> Option<ReleaseVersion> {
    match major_and_minor(number)?.0 {
        21 => Some(ReleaseVersion::V2025_2),
        22 => Some(ReleaseVersion {
            year: 2026,
            update: 0,
        }),
        23 => Some(ReleaseVersion::V2026_2),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(banner: &str) -> Release {
        Release::read(&format!(
            "icpx: warning: unused\n{banner}\nTarget: x86_64\nIntel(R) is no Compiler 1.0\n"
        ))
    }

    fn one_api(number: &str) -> Release {
        read(&format!(
            "Intel(R) oneAPI DPC++/C++ Compiler {number} ({number}.20260112)"
        ))
    }

    #[test]
    fn declines_releases_before_2025() {
        assert_eq!(
            one_api("2024.2.1").check_age().unwrap_err().to_string(),
            "DPC++ 2024.2.1 is older than 2025"
        );
        for release in [
            one_api("2025.0.0"),
            one_api("2026.1.0"),
            read("clang version 19.0.0"),
        ] {
            assert!(release.check_age().is_ok(), "{release:?}");
        }
    }

    #[test]
    fn trusts_only_the_very_releases_that_were_tested() {
        assert!(one_api("2025.3.2").is_tested());
        assert!(!one_api("2025.3.3").is_tested() && !one_api("2026.2.0").is_tested());
        assert!(!read("DPC++ compiler 2025.3.2 build based on:\nclang version 21.0.0").is_tested());
    }

    #[test]
    fn knows_the_banners_of_open_source_builds() {
        let banners = [
            (
                "DPC++ compiler 7.2.0 (pre-release) build based on:\nclang version 23.0.0git",
                "7.2.0",
                "2026.2",
            ),
            (
                "Intel SYCL compiler 6.3.0 release build based on:\nclang version 21.0.0git",
                "6.3.0",
                "2025.3",
            ),
            (
                "Intel SYCL compiler development build based on:\nclang version 22.0.0git",
                "",
                "2026.0",
            ),
            (
                "clang version 21.0.0git (https://github.com/intel/llvm 0123abc)",
                "",
                "2025.2",
            ),
        ];
        for (banner, number, version) in banners {
            let release = read(banner);
            assert_eq!(release.family, Family::OpenSource, "{banner}");
            assert_eq!(release.number.unwrap_or_default(), number);
            assert_eq!(release.version.unwrap().to_string(), version);
        }
        assert_eq!(
            read("clang version 23.1.3 (https://github.com/llvm/llvm-project)").family,
            Family::Other
        );
    }
}
