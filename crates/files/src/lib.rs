//! How syclink reads and writes files: mapped inputs, outputs that appear only when they are whole,
//! and private folders.

mod error;
mod identity;
mod new_file;
mod outputs;
mod store;
mod temporary;

pub use error::Error;
pub use identity::FileIdentity;
pub use new_file::NewFile;
pub use outputs::Outputs;
pub use store::{Mapping, Store};
pub use temporary::{private_folder, temporary_folder};
