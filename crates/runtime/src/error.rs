//! Why something could not be loaded, built or launched.

/// The result of a call of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why something could not be loaded, built or launched. Each holds a whole message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, is damaged, or has no images.
    #[error("{0}")]
    File(String),
    /// No kernel, constant or variable has the name, or several have.
    #[error("{0}")]
    Name(String),
    /// No image of the kernel fits the device.
    #[error("{0}")]
    NoImage(String),
    /// The device's compiler refused an image. The message has its log.
    #[error("{0}")]
    Build(String),
    /// An argument, a range or a value is not what the kernel takes.
    #[error("{0}")]
    Argument(String),
    /// There is no driver, or it reported an error.
    #[error("{0}")]
    Driver(String),
}
