//! OpenCL and CUDA behind one interface. Only their two modules call foreign functions.

#[allow(unsafe_code)]
pub mod cuda;
pub mod interface;
#[allow(unsafe_code)]
pub mod opencl;
