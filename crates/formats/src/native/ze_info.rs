//! The YAML in which a zebin describes its kernels.
//!
//! The keys are those of `IGC/ZEBinWriter/zebin/spec/zeinfo.md` in intel/intel-graphics-compiler.
//! Most of the text is about arguments, so it is read as events, and no tree is built.

use super::{Resources, SpillUnit, Spills};
use crate::error::Malformed;
use crate::region::FileRegion;
use saphyr_parser::{Event, Parser, StrInput};
use std::borrow::Cow;

pub(super) const SPILL_SIZE: &str = "spill_size";
/// Older descriptions do not tell spills from private memory.
const FIRST_VERSION_WITH_SPILLS: (u32, u32) = (1, 39);

struct Reader<'a> {
    region: FileRegion<'a>,
    events: Parser<'a, StrInput<'a>>,
    /// Of the last event.
    offset: usize,
}

/// The name and the resources of each kernel.
pub(super) fn kernels(
    region: FileRegion<'_>,
) -> Result<Vec<(String, Option<Resources>)>, Malformed> {
    let text = str::from_utf8(region.bytes)
        .map_err(|error| region.expected(error.valid_up_to() as u64, "text"))?;
    let mut reader = Reader {
        region,
        events: Parser::new_from_str(text),
        offset: 0,
    };
    let mut first = reader.next()?;
    while matches!(first, Event::StreamStart | Event::DocumentStart(_)) {
        first = reader.next()?;
    }
    reader.expect_mapping(&first)?;

    let mut version = None;
    let mut kernels = None;
    while version.is_none() || kernels.is_none() {
        match reader.key()?.as_deref() {
            Some("version") => version = Some(reader.version()?),
            Some("kernels") => kernels = Some(reader.kernels()?),
            Some(_) => reader.skip_value()?,
            None => break,
        }
    }
    let has_spills = version.is_some_and(|version| version >= FIRST_VERSION_WITH_SPILLS);
    let mut described = Vec::new();
    for (name, resources) in kernels.unwrap_or_default() {
        described.push((name, has_spills.then_some(resources)));
    }
    Ok(described)
}

impl<'a> Reader<'a> {
    fn kernels(&mut self) -> Result<Vec<(String, Resources)>, Malformed> {
        if !matches!(self.next()?, Event::SequenceStart(..)) {
            return Err(self.expected("a list of kernels"));
        }
        let mut kernels = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(kernels),
                event => self.expect_mapping(&event)?,
            }
            let mut name = None;
            let mut resources = None;
            while let Some(key) = self.key()? {
                match &*key {
                    "name" => name = Some(self.text()?.into_owned()),
                    "execution_env" => resources = Some(self.resources()?),
                    _ => self.skip_value()?,
                }
            }
            let kernel = name.zip(resources);
            kernels.push(kernel.ok_or_else(|| self.expected("a name and an execution_env"))?);
        }
    }

    fn resources(&mut self) -> Result<Resources, Malformed> {
        let start = self.next()?;
        self.expect_mapping(&start)?;
        let mut resources = Resources {
            simd_width: 0,
            registers: 0,
            spills: Spills {
                amount: 0,
                unit: SpillUnit::Bytes,
            },
            private_bytes: 0,
            local_bytes: 0,
        };
        while let Some(key) = self.key()? {
            match &*key {
                "simd_size" => resources.simd_width = self.number()?,
                "grf_count" => resources.registers = self.number()?,
                SPILL_SIZE => resources.spills.amount = self.number()?,
                "private_size" => resources.private_bytes = self.number()?,
                "slm_size" => resources.local_bytes = self.number()?,
                _ => self.skip_value()?,
            }
        }
        if resources.simd_width == 0 {
            return Err(self.expected("a simd_size"));
        }
        Ok(resources)
    }

    fn version(&mut self) -> Result<(u32, u32), Malformed> {
        let text = self.text()?;
        if let Some((major, minor)) = text.split_once('.')
            && let (Ok(major), Ok(minor)) = (major.parse(), minor.parse())
        {
            return Ok((major, minor));
        }
        Err(self.expected("a version such as 1.39"))
    }

    /// `None` at the end of a mapping.
    fn key(&mut self) -> Result<Option<Cow<'a, str>>, Malformed> {
        match self.next()? {
            Event::Scalar(key, ..) => Ok(Some(key)),
            Event::MappingEnd => Ok(None),
            _ => Err(self.expected("a key")),
        }
    }

    fn text(&mut self) -> Result<Cow<'a, str>, Malformed> {
        match self.next()? {
            Event::Scalar(text, ..) => Ok(text),
            _ => Err(self.expected("a single value")),
        }
    }

    fn number(&mut self) -> Result<u64, Malformed> {
        self.text()?.parse().map_err(|_| self.expected("a number"))
    }

    fn skip_value(&mut self) -> Result<(), Malformed> {
        let mut depth = 0;
        loop {
            match self.next()? {
                Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
                Event::MappingEnd | Event::SequenceEnd => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    fn expect_mapping(&self, event: &Event<'_>) -> Result<(), Malformed> {
        match event {
            Event::MappingStart(..) => Ok(()),
            _ => Err(self.expected("keys and values")),
        }
    }

    fn next(&mut self) -> Result<Event<'a>, Malformed> {
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.offset = span.start.index();
                Ok(event)
            }
            Some(Err(error)) => {
                self.offset = error.marker().index();
                Err(self.expected(&format!("YAML ({})", error.info())))
            }
            None => Err(self.expected("more YAML")),
        }
    }

    fn expected(&self, what: &str) -> Malformed {
        self.region.expected(self.offset as u64, what)
    }
}
