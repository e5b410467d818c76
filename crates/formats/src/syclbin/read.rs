//! Reads both versions.

use super::file::{AbstractModule, Binary, Syclbin};
use crate::abi::Abi;
use crate::error::Malformed;
use crate::layout::offload_binary::BinaryHeader;
use crate::layout::syclbin::{
    BinaryIndexes, BodyHeader, CodeHeader, CodePrefix, ModuleHeader, TABLE_ALIGNMENT,
};
use crate::magic::{Magic, SYCLBIN_BODY};
use crate::offload_binary::{self, OffloadEntry};
use crate::property;
use crate::region::{FileRegion, Located, array_size};

/// A module has one binary for each kind of device, at most.
const MAX_BINARIES_OF_MODULE: usize = 256;

/// Whether a file is a SYCLBIN, rather than another offload binary. The kind of its image differs
/// between releases.
pub fn is_syclbin(bytes: &[u8]) -> bool {
    let is_part = |entry: &OffloadEntry<'_>| {
        entry.image.starts_with(&SYCLBIN_BODY) || entry.string("role").is_some()
    };
    match Magic::of(bytes) {
        Some(Magic::SyclbinBody) => true,
        Some(Magic::OffloadBinary) => match offload_binary::entries(bytes) {
            Ok((entries, _)) => entries
                .first()
                .is_some_and(|entry| is_part(entry) || abi_of(entry).is_some()),
            // Reading it as a SYCLBIN file then reports what is wrong with it.
            Err(_) => true,
        },
        _ => false,
    }
}

fn abi_of(entry: &OffloadEntry<'_>) -> Option<Abi> {
    Abi::ALL
        .into_iter()
        .find(|abi| abi.syclbin_kind() == entry.image_kind)
}

impl<'a> Syclbin<'a> {
    /// Reads a file, or the body of one of version 1.
    pub fn read(file: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = SyclbinReader {
            file,
            allowance: file.len(),
        };
        if file.starts_with(&SYCLBIN_BODY) {
            return reader.version_1(file, Abi::V8);
        }
        let (entries, _) = offload_binary::entries(file)?;
        match &entries[..] {
            [only] if only.string("role").is_none() => {
                reader.version_1(only.image, abi_of(only).unwrap_or(Abi::V9))
            }
            entries => reader.version_2(entries),
        }
    }
}

struct SyclbinReader<'a> {
    file: &'a [u8],
    /// The bytes of metadata that may yet be read. Parts that overlap could otherwise take time
    /// without bound.
    allowance: usize,
}

/// The tables of a body of version 1.
struct BodyTables<'a> {
    module_count: u64,
    modules: FileRegion<'a>,
    ir: FileRegion<'a>,
    native: FileRegion<'a>,
    metadata: FileRegion<'a>,
    code: FileRegion<'a>,
}

impl<'a> SyclbinReader<'a> {
    /// `bytes` are a part of the file.
    fn region(&self, format: &'static str, bytes: &'a [u8]) -> FileRegion<'a> {
        let start = bytes
            .as_ptr()
            .addr()
            .saturating_sub(self.file.as_ptr().addr());
        FileRegion {
            format,
            bytes,
            start,
        }
    }

    fn metadata(&mut self, bytes: &'a [u8]) -> Result<&'a str, Malformed> {
        let at = self.region("SYCLBIN", bytes);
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
        let body = self.region("SYCLBIN", body);
        let header = body.record::<BodyHeader>(0);
        if *header.field(|header| &header.magic).read()? != SYCLBIN_BODY {
            return Err(header.expected("the magic number 0x53594249"));
        }
        let version = header.number(|header| &header.version)?;
        if version != 1 {
            let field = header.field(|header| &header.version);
            return Err(field.expected(format_args!("version 1, but found {version}")));
        }
        let tables = self.tables(body)?;
        let global_metadata = tables
            .metadata
            .span(header.field(|header| &header.global_metadata))?;
        let metadata = self.metadata(global_metadata)?;

        // Modules that shared their binaries could otherwise name far more than the file has.
        let header_bytes = tables.ir.bytes.len() + tables.native.bytes.len();
        let mut unread = (header_bytes / size_of::<CodeHeader>()) as u64;
        let mut modules = Vec::new();
        let headers = tables
            .modules
            .records::<ModuleHeader>(0, tables.module_count);
        for module in headers {
            let metadata = tables
                .metadata
                .span(module.field(|module| &module.metadata))?;
            let ir = module.field(|module| &module.ir);
            let native = module.field(|module| &module.native);
            modules.push(AbstractModule {
                metadata: self.metadata(metadata)?,
                ir: self.binaries(ir, tables.ir, &tables, &mut unread)?,
                native: self.binaries(native, tables.native, &tables, &mut unread)?,
            });
        }
        Ok(Syclbin {
            version: 1,
            abi,
            metadata,
            modules,
        })
    }

    fn tables(&self, body: FileRegion<'a>) -> Result<BodyTables<'a>, Malformed> {
        let header = body.record::<BodyHeader>(0);
        let module_count = header.number(|header| &header.module_count)?;
        let ir_count = header.number(|header| &header.ir_count)?;
        let native_count = header.number(|header| &header.native_count)?;
        let mut position = header.end();
        let mut next_table = |format, size: u64| -> Result<_, Malformed> {
            let bytes = body.range(position, size)?;
            position = (position + size).next_multiple_of(TABLE_ALIGNMENT);
            Ok(self.region(format, bytes))
        };
        Ok(BodyTables {
            module_count,
            modules: next_table(
                "table of SYCLBIN modules",
                array_size::<ModuleHeader>(module_count),
            )?,
            ir: next_table(
                "table of SYCLBIN IR modules",
                array_size::<CodeHeader>(ir_count),
            )?,
            native: next_table(
                "table of SYCLBIN native images",
                array_size::<CodeHeader>(native_count),
            )?,
            metadata: next_table(
                "table of SYCLBIN metadata",
                header.number(|header| &header.metadata_table_size)?,
            )?,
            code: next_table(
                "table of SYCLBIN code",
                header.number(|header| &header.code_table_size)?,
            )?,
        })
    }

    /// The binaries that `indexes` picks from the table `headers`.
    fn binaries(
        &mut self,
        indexes: Located<'a, BinaryIndexes>,
        headers: FileRegion<'a>,
        tables: &BodyTables<'a>,
        unread: &mut u64,
    ) -> Result<Vec<Binary<'a>>, Malformed> {
        let count = indexes.number(|indexes| &indexes.count)?;
        let first = indexes.number(|indexes| &indexes.first)?;
        let is_past_end =
            count > 0 && array_size::<CodeHeader>(first + count) > headers.bytes.len() as u64;
        if is_past_end || count > *unread || count > MAX_BINARIES_OF_MODULE as u64 {
            return Err(indexes.expected("a count and an index of binaries that the file has"));
        }
        *unread -= count;

        let mut binaries = Vec::new();
        for header in headers.records::<CodeHeader>(array_size::<CodeHeader>(first), count) {
            let metadata = tables
                .metadata
                .span(header.field(|header| &header.metadata))?;
            binaries.push(Binary {
                metadata: self.metadata(metadata)?,
                code: tables.code.span(header.field(|header| &header.code))?,
            });
        }
        Ok(binaries)
    }

    fn version_2(&mut self, entries: &[OffloadEntry<'a>]) -> Result<Syclbin<'a>, Malformed> {
        let file = self.region("SYCLBIN", self.file);
        let count = entries
            .iter()
            .filter(|entry| entry.string("role") == Some("am_metadata"))
            .count();
        let mut global = None;
        let mut modules = vec![AbstractModule::default(); count];
        let mut has_metadata = vec![false; count];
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
                .and_then(|index| index.parse::<usize>().ok())
                .filter(|&index| index < count)
                .ok_or_else(|| wrong("an entry with the am_index of a module"))?;
            let module = &mut modules[index];
            let binaries = match role {
                "am_metadata" if !has_metadata[index] => {
                    has_metadata[index] = true;
                    module.metadata = self.metadata(entry.image)?;
                    continue;
                }
                "ir" if module.ir.len() < MAX_BINARIES_OF_MODULE => &mut module.ir,
                "native" if module.native.len() < MAX_BINARIES_OF_MODULE => &mut module.native,
                _ => return Err(wrong("an entry with a role that its module has room for")),
            };
            binaries.push(self.prefixed_binary(entry.image)?);
        }
        let Some(metadata) = global else {
            let header = file.record::<BinaryHeader>(0);
            let field = header.field(|header| &header.entries_offset);
            return Err(field.expected("entries among which one has the global metadata"));
        };
        Ok(Syclbin {
            version: 2,
            abi: Abi::V9,
            metadata,
            modules,
        })
    }

    /// The image of an entry of version 2 whose role is `ir` or `native`.
    fn prefixed_binary(&mut self, image: &'a [u8]) -> Result<Binary<'a>, Malformed> {
        let region = self.region("SYCLBIN binary", image);
        let prefix = region.record::<CodePrefix>(0);
        let metadata =
            region.range(prefix.end(), prefix.number(|prefix| &prefix.metadata_size)?)?;
        Ok(Binary {
            metadata: self.metadata(metadata)?,
            code: &image[size_of::<CodePrefix>() + metadata.len()..],
        })
    }
}
