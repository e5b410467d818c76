//! OpenCL. This file has the memory of a device; its modules have the rest.
//!
//! Each `unsafe` block in them and here is a call of the driver. Its handles are owned by the
//! structs here, which release each once. Its pointers come from slices that outlive it, since
//! every call blocks.

mod context;
mod devices;
mod program;

pub use context::OpenCl;
pub use devices::devices;

use crate::driver::interface::{Allocation, BuildUnit, Driver, DriverProgram};
use crate::error::Result;
use crate::options::BuildOptions;
use cl3::memory;
use context::{AllocateUsm, FreeUsm, failed, status};
use opencl3::event::Event;
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};
use std::rc::Rc;

impl Driver for OpenCl {
    fn allocate(&self, bytes: usize, is_addressed: bool) -> Result<Allocation> {
        let what = format!("allocate {bytes} bytes");
        if !is_addressed {
            let buffer = unsafe {
                memory::create_buffer(
                    self.context.get(),
                    memory::CL_MEM_READ_WRITE,
                    bytes,
                    null_mut(),
                )
            };
            return buffer.map(Allocation::Buffer).map_err(failed(&what));
        }
        let allocate: AllocateUsm = unsafe { self.extension(c"clDeviceMemAllocINTEL")? };
        let mut code = 0;
        let address = unsafe {
            allocate(
                self.context.get(),
                self.device.id(),
                null(),
                bytes,
                0,
                &raw mut code,
            )
        };
        status(code, &what)?;
        Ok(Allocation::Address(address as u64))
    }

    fn free(&self, memory: Allocation) {
        match memory {
            Allocation::Buffer(buffer) => _ = unsafe { memory::release_mem_object(buffer) },
            Allocation::Address(address) => unsafe {
                _ = self
                    .extension(c"clMemBlockingFreeINTEL")
                    .map(|free: FreeUsm| free(self.context.get(), address as _));
            },
        }
    }

    fn write(&self, memory: Allocation, content: &[u8]) -> Result<()> {
        let queue = self.queue.get();
        let from = content.as_ptr().cast();
        let bytes = content.len();
        match memory {
            Allocation::Address(address) => unsafe { self.copy(address as _, from, bytes) },
            Allocation::Buffer(buffer) => {
                let event = unsafe {
                    cl3::command_queue::enqueue_write_buffer(
                        queue,
                        buffer,
                        CL_BLOCKING,
                        0,
                        bytes,
                        from,
                        0,
                        null(),
                    )
                };
                event
                    .map(Event::new)
                    .map(drop)
                    .map_err(failed("write a buffer"))
            }
        }
    }

    fn read(&self, memory: Allocation, content: &mut [u8]) -> Result<()> {
        let queue = self.queue.get();
        let to = content.as_mut_ptr().cast();
        let bytes = content.len();
        match memory {
            Allocation::Address(address) => unsafe { self.copy(to, address as _, bytes) },
            Allocation::Buffer(buffer) => {
                let event = unsafe {
                    cl3::command_queue::enqueue_read_buffer(
                        queue,
                        buffer,
                        CL_BLOCKING,
                        0,
                        bytes,
                        to,
                        0,
                        null(),
                    )
                };
                event
                    .map(Event::new)
                    .map(drop)
                    .map_err(failed("read a buffer"))
            }
        }
    }

    fn build(
        self: Rc<Self>,
        units: &[BuildUnit<'_>],
        options: &BuildOptions,
    ) -> Result<Box<dyn DriverProgram>> {
        Ok(Box::new(program::build(&self, units, options)?))
    }
}
