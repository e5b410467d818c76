//! Memory on a device.

use crate::driver::interface::{Allocation, Driver};
use crate::error::{Error, Result};
use bytemuck::Pod;
use std::rc::Rc;

/// Memory that kernels read and write. It is freed when this is dropped.
pub struct Memory {
    pub(crate) driver: Rc<dyn Driver>,
    pub(crate) allocation: Allocation,
    bytes: usize,
}

impl Memory {
    pub(crate) fn new(driver: &Rc<dyn Driver>, content: &[u8], is_addressed: bool) -> Result<Self> {
        // Drivers refuse a size of zero.
        let allocation = driver.allocate(content.len().max(1), is_addressed)?;
        let memory = Self {
            driver: driver.clone(),
            allocation,
            bytes: content.len(),
        };
        memory.write(content)?;
        Ok(memory)
    }

    /// The address that kernels know it by, to be put in a struct or in other memory. An OpenCL
    /// buffer has none.
    pub fn address(&self) -> Option<u64> {
        if let Allocation::Address(address) = self.allocation {
            Some(address)
        } else {
            None
        }
    }

    /// Replaces the content, from its start.
    pub fn write<T: Pod>(&self, values: &[T]) -> Result<()> {
        match bytemuck::cast_slice(values) {
            [] => Ok(()),
            content if content.len() <= self.bytes => self.driver.write(self.allocation, content),
            content => Err(Error::Argument(format!(
                "{} bytes do not fit into {}",
                content.len(),
                self.bytes
            ))),
        }
    }

    /// The content, as many whole values as it holds.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.bytes.checked_div(size_of::<T>()).unwrap_or(0)];
        if !values.is_empty() {
            self.driver
                .read(self.allocation, bytemuck::cast_slice_mut(&mut values))?;
        }
        Ok(values)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.driver.free(self.allocation);
    }
}
