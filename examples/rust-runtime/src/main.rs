//! Runs a SYCL kernel that is built into this program.

use syclink_runtime::{Device, Result, Runtime};

const KERNELS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.syclbin"));

fn main() -> Result<()> {
    let mut runtime = Runtime::new(&Device::all()?[0])?;
    // SAFETY: the build script has linked these images.
    unsafe { runtime.load_bytes("kernels", KERNELS)? };
    let saxpy = runtime.kernel("saxpy")?;
    let (x, y) = (
        runtime.buffer(&[1f32, 2., 3., 4.])?,
        runtime.buffer(&[10f32, 20., 30., 40.])?,
    );
    // SAFETY: each of the four work-items touches one of the four values of each buffer.
    unsafe { runtime.launch(&saxpy, &[4], None, &[2f32.into(), (&x).into(), (&y).into()])? };
    println!("{:?}", y.read::<f32>()?);
    Ok(())
}
