//! Makes the planned images. `images` drives this: the code comes from `spirv` or `bitcode` and the
//! property sets from `properties`, or both come from the `stock` tools.

pub(crate) mod bfloat16;
mod bitcode;
pub(crate) mod images;
mod order;
pub(crate) mod properties;
mod spirv;
pub(crate) mod stock;
