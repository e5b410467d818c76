//! Reads the directives of a test source.

use crate::support::release::Release;
use crate::support::target_flags;
use crate::{CASES, Result, ensure, objects};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use syclink_formats::property::RETIRED_SETS;

const DIRECTIVE_PREFIX: &str = "//#";

const DIFFERENCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/differences.md");

#[derive(Clone, Debug, Default)]
pub struct Variant {
    pub name: String,
    pub source: PathBuf,
    pub steps: Vec<Step>,
    pub compile_flags: Vec<String>,
    pub link_flags: Vec<String>,
    pub syclink_options: Vec<String>,
    pub run: Run,
    pub expected: Expected,
    /// The release whose front end and runtime take the place of the installed ones.
    pub release: Option<Release>,
    /// The releases with which every run of the tests tries the variant too.
    pub sampled_releases: Vec<Release>,
    is_for_installed_release: bool,
    differs: bool,
}

#[derive(Clone, Debug)]
pub enum Step {
    Object(Object),
    Source(PathBuf),
    Shell(String),
    Link(Link),
}

#[derive(Clone, Debug)]
pub struct Object {
    pub name: String,
    pub source: PathBuf,
    pub flags: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub arguments: Vec<String>,
    pub stock_arguments: Vec<String>,
    pub output: String,
}

/// What `./app` does.
#[derive(Clone, Debug, Default, Hash)]
pub enum Run {
    #[default]
    PrintsOk,
    Prints(String),
    Fails(String),
    Skipped,
}

#[derive(Clone, Debug, Default)]
pub struct Expected {
    /// Parts of the message with which the last link fails.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    pub delegations: BTreeSet<String>,
    pub handed_over: Option<String>,
    pub same_bytes: bool,
    pub same_code: bool,
    /// The number of entries whose flow `same_code` cannot compare.
    pub excused: usize,
    /// Texts in the stock images' code, and whether ours have them too.
    pub texts_in_code: Vec<(String, bool)>,
    pub images: ExpectedImages,
}

/// Facts about the last link's output.
#[derive(Clone, Debug, Default, Hash)]
pub struct ExpectedImages {
    pub count: Option<usize>,
    pub compressed: bool,
    pub present: Vec<String>,
    pub absent: Vec<String>,
}

pub fn variants(source: &Path) -> Result<Vec<Variant>> {
    let name = source.file_stem().unwrap_or_default().to_string_lossy();
    let mut common = Variant {
        source: source.into(),
        ..Variant::default()
    };
    let mut variants = Vec::new();
    for (line, number) in fs::read_to_string(source)?.lines().zip(1..) {
        let Some(directive) = line.strip_prefix(DIRECTIVE_PREFIX) else {
            continue;
        };
        let (key, value) = directive.split_once(':').unwrap_or((directive, ""));
        if key == "Variant" {
            variants.push(Variant {
                name: format!("{name}/"),
                ..common.clone()
            });
        }
        let variant = variants.last_mut().unwrap_or(&mut common);
        variant
            .apply(key, value.trim())
            .map_err(|error| format!("line {number}: {error}"))?;
    }
    ensure!(!variants.is_empty(), "no Variant");
    for variant in &variants {
        variant.validate()?;
    }
    Ok(variants)
}

impl Variant {
    fn apply(&mut self, key: &str, value: &str) -> Result {
        ensure!(
            value.is_empty() == matches!(key, "Compressed" | "SameBytes" | "SameCode"),
            "wrong value for {key}"
        );
        let words = || shlex::split(value).ok_or("unbalanced quotes");
        let expected = &mut self.expected;
        match key {
            "Variant" => {
                let mut words = words()?.into_iter();
                self.name.extend(words.next());
                self.link_flags.extend(words);
            }
            "Object" => self
                .steps
                .push(Step::Object(Object::parse(words()?, &self.source))),
            "Source" => self.steps.push(Step::Source(Path::new(CASES).join(value))),
            "Shell" => self.steps.push(Step::Shell(value.into())),
            "Link" => self.steps.push(Step::Link(Link::parse(words()?))),
            "StockLink" => match self.steps.last_mut() {
                Some(Step::Link(link)) => link.stock_arguments = Link::parse(words()?).arguments,
                _ => return Err("StockLink must follow a Link".into()),
            },
            "Differs" => {
                let listed = fs::read_to_string(DIFFERENCES)?.contains(&format!("\n| `{value}` |"));
                ensure!(listed, "docs/differences.md does not list `{value}`");
                self.differs = true;
            }
            "AlsoWith" => {
                for name in words()? {
                    let release = Release::ALL.into_iter().find(|release| release.0 == name);
                    self.sampled_releases
                        .push(release.ok_or("unknown release")?);
                }
            }
            "NotWith2026" => self.is_for_installed_release = true,
            "CompileFlags" => self.compile_flags.extend(words()?),
            "Targets" => {
                let flags = target_flags(value)?;
                self.compile_flags.extend(flags.clone());
                self.link_flags.extend(flags);
            }
            "Options" => self.syclink_options.extend(words()?),
            "Prints" => match &mut self.run {
                Run::Prints(text) => *text += &format!("{value}\n"),
                run => *run = Run::Prints(format!("{value}\n")),
            },
            "RunFails" => self.run = Run::Fails(value.into()),
            "NoRun" => self.run = Run::Skipped,
            "Error" => expected.errors.push(value.into()),
            "Warning" => expected.warnings.push(value.into()),
            "Delegates" => expected.delegations.extend(words()?),
            "HandsOver" => expected.handed_over = Some(value.into()),
            "SameBytes" => expected.same_bytes = true,
            "SameCode" => expected.same_code = true,
            "Excused" => expected.excused = value.parse()?,
            "Holds" | "Drops" => expected.texts_in_code.push((value.into(), key == "Holds")),
            "Images" => expected.images.count = Some(value.parse()?),
            "Compressed" => expected.images.compressed = true,
            "Has" => expected.images.present.push(value.into()),
            "Lacks" => expected.images.absent.push(value.into()),
            _ => return Err(format!("unknown directive {key}").into()),
        }
        Ok(())
    }

    fn validate(&self) -> Result {
        ensure!(self.links().next().is_some(), "{} has no Link", self.name);
        let same_commands = self
            .links()
            .all(|link| link.arguments == link.stock_arguments);
        ensure!(
            same_commands || self.differs,
            "{} has a StockLink but no Differs to give the reason",
            self.name
        );
        let ends_in_link = matches!(self.steps.last(), Some(Step::Link(_)));
        ensure!(
            self.expected.errors.is_empty() || ends_in_link,
            "{} expects an Error but ends in no Link",
            self.name
        );
        Ok(())
    }

    /// The variant with the tools of a release of 2026, unless it needs those of the installed
    /// compiler.
    pub fn with_release(&self, release: Release) -> Result<Option<Self>> {
        let needs_stock_tools =
            !self.expected.delegations.is_empty() || self.expected.handed_over.is_some();
        if self.is_for_installed_release
            || needs_stock_tools
            || self.names_targets()
            || self.links_source()
        {
            ensure!(
                !self.sampled_releases.contains(&release),
                "{} cannot run with {}",
                self.name,
                release.0
            );
            return Ok(None);
        }
        let mut variant = Self {
            name: format!("{}@{}", self.name, release.0),
            release: Some(release),
            ..self.clone()
        };
        variant.link_flags.extend(release.link_flags()?);
        variant
            .expected
            .images
            .present
            .retain(|text| !RETIRED_SETS.iter().any(|set| text.contains(set)));
        Ok(Some(variant))
    }

    /// The variant for the CPU ahead of time, in parts that are as small as they can be. `None` if
    /// it has no program to run, or chooses targets itself.
    pub fn in_parts(&self) -> Option<Self> {
        let runs = self.expected.errors.is_empty() && !matches!(self.run, Run::Skipped);
        if !runs || self.names_targets() || self.expected.handed_over.is_some() {
            return None;
        }
        let mut variant = Self {
            name: format!("{}@parts", self.name),
            ..self.clone()
        };
        for flags in [&mut variant.compile_flags, &mut variant.link_flags] {
            flags.push("-fsycl-targets=spir64_x86_64".into());
        }
        variant.syclink_options.push("--part-size=0".into());
        Some(variant)
    }

    pub fn names_targets(&self) -> bool {
        let mut flags = self.compile_flags.iter();
        flags.any(|flag| flag.starts_with("-fsycl-targets="))
    }

    fn links_source(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Step::Source(_)))
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.steps.iter().filter_map(|step| {
            if let Step::Link(link) = step {
                Some(link)
            } else {
                None
            }
        })
    }
}

impl Object {
    pub fn compiled(&self, variant: &Variant) -> Result<PathBuf> {
        let flags = [&self.flags[..], &variant.compile_flags].concat();
        match variant.release {
            Some(release) => release.compiled(&self.name, &self.source, &flags),
            None => objects::compiled(&self.name, &self.source, &flags),
        }
    }

    fn parse(mut words: Vec<String>, own_source: &Path) -> Self {
        let name = words.remove(0);
        let names_source = words.first().is_some_and(|word| word.ends_with(".cpp"));
        let source = if names_source {
            Path::new(CASES).join(words.remove(0))
        } else {
            own_source.into()
        };
        Self {
            name,
            source,
            flags: words,
        }
    }
}

impl Link {
    fn parse(mut arguments: Vec<String>) -> Self {
        let named = arguments
            .iter()
            .skip_while(|&word| word != "-o")
            .nth(1)
            .cloned();
        let output = named.unwrap_or_else(|| {
            arguments.extend(["-o".into(), "app".into()]);
            "app".into()
        });
        Self {
            stock_arguments: arguments.clone(),
            arguments,
            output,
        }
    }
}
