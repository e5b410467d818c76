//! Writes version 1, laid out as the stock tools do it.

use super::{BODY_MAGIC, FILE_HEADER_SIZE, Syclbin};
use crate::offload_binary;
use std::io::{self, Write};

/// The parts of a table of bytes.
#[derive(Default)]
struct Table<'a> {
    parts: Vec<&'a [u8]>,
    size: u64,
}

impl<'a> Table<'a> {
    /// Gives the offset and the size, as a header holds them.
    fn add(&mut self, part: &'a [u8]) -> [[u8; 8]; 2] {
        let place = [self.size, part.len() as u64];
        self.parts.push(part);
        self.size += part.len() as u64;
        place.map(u64::to_le_bytes)
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        self.parts.iter().try_for_each(|part| out.write_all(part))?;
        out.write_all(&[0; 8][..(self.size.wrapping_neg() % 8) as usize])
    }
}

impl Syclbin<'_> {
    /// Writes the file. It buffers its writes.
    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let count = |count: usize| {
            u32::try_from(count)
                .map(u32::to_le_bytes)
                .map_err(io::Error::other)
        };
        let (mut texts, mut code, mut headers) = (Table::default(), Table::default(), Vec::new());
        let global = texts.add(self.metadata.as_bytes());
        let (mut ir, mut native) = (0, 0);
        for module in &self.modules {
            headers.extend(texts.add(module.metadata.as_bytes()).as_flattened());
            for number in [module.ir.len(), ir, module.native.len(), native] {
                headers.extend(count(number)?);
            }
            (ir, native) = (ir + module.ir.len(), native + module.native.len());
        }
        let all_ir = self.modules.iter().flat_map(|module| &module.ir);
        for binary in all_ir.chain(self.modules.iter().flat_map(|module| &module.native)) {
            headers.extend(
                [texts.add(binary.metadata.as_bytes()), code.add(binary.code)]
                    .as_flattened()
                    .as_flattened(),
            );
        }

        let mut out = io::BufWriter::new(out);
        let tables = texts.size.next_multiple_of(8) + code.size.next_multiple_of(8);
        out.write_all(&offload_binary::syclbin_header(
            FILE_HEADER_SIZE + headers.len() as u64 + tables,
            self.abi,
        ))?;
        out.write_all(
            [
                *BODY_MAGIC,
                count(1)?,
                count(self.modules.len())?,
                count(ir)?,
                count(native)?,
                [0; 4],
            ]
            .as_flattened(),
        )?;
        out.write_all(
            [[texts.size, code.size].map(u64::to_le_bytes), global]
                .as_flattened()
                .as_flattened(),
        )?;
        out.write_all(&headers)?;
        texts.write(&mut out)?;
        code.write(&mut out)?;
        out.flush()
    }
}
