//! Writes version 1, laid out as the stock tools do it.

use super::file::Syclbin;
use crate::layout::span::Span;
use crate::layout::syclbin::{
    BinaryIndexes, BodyHeader, CodeHeader, ModuleHeader, TABLE_ALIGNMENT,
};
use crate::magic::SYCLBIN_BODY;
use crate::offload_binary;
use object::{LittleEndian as LE, U32, U64, pod};
use std::io::{self, Write};

/// The table of metadata or that of code. Its parts lie back to back, without alignment.
#[derive(Default)]
struct ByteTable<'a> {
    parts: Vec<&'a [u8]>,
    size: u64,
}

impl<'a> ByteTable<'a> {
    fn add(&mut self, part: &'a [u8]) -> Span {
        let span = Span::new(self.size, part.len() as u64);
        self.parts.push(part);
        self.size += part.len() as u64;
        span
    }

    fn padded_size(&self) -> u64 {
        self.size.next_multiple_of(TABLE_ALIGNMENT)
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for part in &self.parts {
            out.write_all(part)?;
        }
        let padding = (self.padded_size() - self.size) as usize;
        out.write_all(&[0; TABLE_ALIGNMENT as usize][..padding])
    }
}

impl Syclbin<'_> {
    /// Writes the file. It buffers its writes.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut metadata = ByteTable::default();
        let global_metadata = metadata.add(self.metadata.as_bytes());

        let mut module_headers = Vec::new();
        let mut ir_count = 0;
        let mut native_count = 0;
        for module in &self.modules {
            module_headers.push(ModuleHeader {
                metadata: metadata.add(module.metadata.as_bytes()),
                ir: indexes(ir_count, module.ir.len())?,
                native: indexes(native_count, module.native.len())?,
            });
            ir_count += module.ir.len();
            native_count += module.native.len();
        }

        // The table of native images directly follows that of IR modules.
        let mut code = ByteTable::default();
        let mut code_headers = Vec::new();
        let all_ir = self.modules.iter().flat_map(|module| &module.ir);
        let all_native = self.modules.iter().flat_map(|module| &module.native);
        for binary in all_ir.chain(all_native) {
            code_headers.push(CodeHeader {
                metadata: metadata.add(binary.metadata.as_bytes()),
                code: code.add(binary.code),
            });
        }

        let header = BodyHeader {
            magic: SYCLBIN_BODY,
            version: U32::new(LE, 1),
            module_count: narrow(self.modules.len())?,
            ir_count: narrow(ir_count)?,
            native_count: narrow(native_count)?,
            padding: [0; 4],
            metadata_table_size: U64::new(LE, metadata.size),
            code_table_size: U64::new(LE, code.size),
            global_metadata,
        };
        let headers = [
            pod::bytes_of(&header),
            pod::bytes_of_slice(&module_headers),
            pod::bytes_of_slice(&code_headers),
        ]
        .concat();
        let body_size = headers.len() as u64 + metadata.padded_size() + code.padded_size();

        let mut out = io::BufWriter::new(out);
        out.write_all(&offload_binary::syclbin_header(body_size, self.abi))?;
        out.write_all(&headers)?;
        metadata.write(&mut out)?;
        code.write(&mut out)?;
        out.flush()
    }
}

fn indexes(first: usize, count: usize) -> io::Result<BinaryIndexes> {
    Ok(BinaryIndexes {
        count: narrow(count)?,
        first: narrow(first)?,
    })
}

fn narrow(count: usize) -> io::Result<U32<LE>> {
    let count = u32::try_from(count).map_err(io::Error::other)?;
    Ok(U32::new(LE, count))
}
