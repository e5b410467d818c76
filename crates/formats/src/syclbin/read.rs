//! Reads both versions.

use super::{BODY_MAGIC, Binary, FILE_HEADER_SIZE, HEADER_SIZE, Module, Syclbin};
use crate::abi::Abi;
use crate::field::Fields;
use crate::magic::Magic;
use crate::offload_binary::{self, Entry};
use crate::{Malformed, property};

/// A module has one binary for each kind of device, at most.
const MAX_BINARIES_OF_MODULE: usize = 256;

/// Whether a file is a SYCLBIN, rather than another offload binary. The kind of its image differs
/// between releases.
pub fn is_syclbin(bytes: &[u8]) -> bool {
    let is_part =
        |entry: &Entry<'_>| entry.image.starts_with(BODY_MAGIC) || entry.string("role").is_some();
    match Magic::of(bytes) {
        Some(Magic::SyclbinBody) => true,
        Some(Magic::OffloadBinary) => match offload_binary::entries(bytes) {
            Ok((entries, _)) => entries
                .first()
                .is_some_and(|entry| is_part(entry) || abi_of(entry).is_some()),
            // What is wrong with it is told when it is read as one.
            Err(_) => true,
        },
        _ => false,
    }
}

fn abi_of(entry: &Entry<'_>) -> Option<Abi> {
    Abi::ALL
        .into_iter()
        .find(|abi| abi.syclbin_kind() == entry.image_kind)
}

impl<'a> Syclbin<'a> {
    /// Reads a file, or the body of one of version 1.
    pub fn read(file: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = Reader {
            file,
            allowance: file.len(),
        };
        if file.starts_with(BODY_MAGIC) {
            return reader.version_1(file, Abi::V8);
        }
        match &offload_binary::entries(file)?.0[..] {
            [only] if only.string("role").is_none() => {
                reader.version_1(only.image, abi_of(only).unwrap_or(Abi::V9))
            }
            entries => reader.version_2(entries),
        }
    }
}

struct Reader<'a> {
    file: &'a [u8],
    /// The bytes of metadata that may yet be read. Parts that overlap could otherwise take time
    /// without bound.
    allowance: usize,
}

impl<'a> Reader<'a> {
    fn fields(&self, format: &'static str, bytes: &'a [u8]) -> Fields<'a> {
        Fields {
            format,
            bytes,
            start: bytes
                .as_ptr()
                .addr()
                .saturating_sub(self.file.as_ptr().addr()),
        }
    }

    fn metadata(&mut self, bytes: &'a [u8]) -> Result<&'a str, Malformed> {
        let at = self.fields("SYCLBIN", bytes);
        self.allowance = self
            .allowance
            .checked_sub(bytes.len())
            .ok_or_else(|| at.expected(0, "metadata of one part"))?;
        let text = str::from_utf8(bytes)
            .map_err(|error| at.expected(error.valid_up_to() as u64, "text"))?;
        property::parse(text)
            .map_err(|error| at.expected(0, format_args!("property sets, but found {error}")))?;
        Ok(text)
    }

    fn version_1(&mut self, body: &'a [u8], abi: Abi) -> Result<Syclbin<'a>, Malformed> {
        let body = self.fields("SYCLBIN", body);
        if body.range(0, 4)? != BODY_MAGIC {
            return Err(body.expected(0, "the magic number 0x53594249"));
        }
        if body.number(4, 4)? != 1 {
            return Err(body.expected(
                4,
                format_args!("version 1, but found {}", body.number(4, 4)?),
            ));
        }
        let counts = [body.number(8, 4)?, body.number(12, 4)?, body.number(16, 4)?];
        let mut end = FILE_HEADER_SIZE;
        let mut table = |format, size: u64| {
            let bytes = body.range(end, size)?;
            end = (end + size).next_multiple_of(8);
            Ok::<_, Malformed>(self.fields(format, bytes))
        };
        let modules = table("table of SYCLBIN modules", counts[0] * HEADER_SIZE)?;
        let ir = table("table of SYCLBIN IR modules", counts[1] * HEADER_SIZE)?;
        let native = table("table of SYCLBIN native images", counts[2] * HEADER_SIZE)?;
        let texts = table("table of SYCLBIN metadata", body.number(24, 8)?)?;
        let code = table("table of SYCLBIN code", body.number(32, 8)?)?;

        let metadata = self.metadata(texts.range_at(body, 40)?)?;
        let mut unread = counts[1] + counts[2];
        let mut module = |start: u64| {
            let metadata = self.metadata(texts.range_at(modules, start)?)?;
            let mut binaries = |headers: Fields<'a>, field: u64| {
                let (count, first) = (modules.number(field, 4)?, modules.number(field + 4, 4)?);
                let fits = count <= unread.min(MAX_BINARIES_OF_MODULE as u64);
                if !fits || count > 0 && (first + count) * HEADER_SIZE > headers.bytes.len() as u64
                {
                    return Err(modules
                        .expected(field, "a count and an index of binaries that the file has"));
                }
                unread -= count;
                let binary = |start: u64| {
                    let metadata = self.metadata(texts.range_at(headers, start)?)?;
                    Ok(Binary {
                        metadata,
                        code: code.range_at(headers, start + 16)?,
                    })
                };
                (first..first + count)
                    .map(|index| index * HEADER_SIZE)
                    .map(binary)
                    .collect()
            };
            Ok(Module {
                metadata,
                ir: binaries(ir, start + 16)?,
                native: binaries(native, start + 24)?,
            })
        };
        let modules = (0..counts[0])
            .map(|index| module(index * HEADER_SIZE))
            .collect::<Result<_, Malformed>>()?;
        Ok(Syclbin {
            version: 1,
            abi,
            metadata,
            modules,
        })
    }

    fn version_2(&mut self, entries: &[Entry<'a>]) -> Result<Syclbin<'a>, Malformed> {
        let file = self.fields("SYCLBIN", self.file);
        let count = entries
            .iter()
            .filter(|entry| entry.string("role") == Some("am_metadata"))
            .count();
        let (mut global, mut modules) = (None, vec![(false, Module::default()); count]);
        for entry in entries {
            let wrong = |what: &str| file.expected(entry.offset, what);
            let role = entry.string("role").unwrap_or_default();
            if role == "global_metadata" {
                if global.replace(self.metadata(entry.image)?).is_some() {
                    return Err(wrong("only one entry of global metadata"));
                }
                continue;
            }
            let index = entry
                .string("am_index")
                .and_then(|index| index.parse::<usize>().ok());
            let module = index.and_then(|index| modules.get_mut(index));
            let (is_described, module) =
                module.ok_or_else(|| wrong("an entry with the am_index of a module"))?;
            let binaries = match role {
                "am_metadata" if !*is_described => {
                    (*is_described, module.metadata) = (true, self.metadata(entry.image)?);
                    continue;
                }
                "ir" if module.ir.len() < MAX_BINARIES_OF_MODULE => &mut module.ir,
                "native" if module.native.len() < MAX_BINARIES_OF_MODULE => &mut module.native,
                _ => return Err(wrong("an entry with a role that its module has room for")),
            };
            let image = self.fields("SYCLBIN binary", entry.image);
            let metadata = image.range(8, image.number(0, 8)?)?;
            binaries.push(Binary {
                metadata: self.metadata(metadata)?,
                code: &entry.image[8 + metadata.len()..],
            });
        }
        let metadata = global
            .ok_or_else(|| file.expected(16, "entries among which one has the global metadata"))?;
        Ok(Syclbin {
            version: 2,
            abi: Abi::V9,
            metadata,
            modules: modules.into_iter().map(|(_, module)| module).collect(),
        })
    }
}
