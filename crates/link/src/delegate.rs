//! What a link asks of the stock tools.

use syclink_formats::image::Image;
use syclink_plan::Reason;

/// What a link asks of the stock tools, from many threads.
pub trait Delegate: Sync {
    /// The images that they make of a module.
    fn finish(&self, delegation: Delegation<'_>) -> Result<Vec<Image>, DelegateError>;
    /// The kernels of a module, in IR text, that they would keep for `device`.
    fn kernels_fit_for(&self, device: &str, module: &str) -> Result<Vec<String>, DelegateError>;
}

/// Why the [`Delegate`] gave no answer.
pub type DelegateError = Box<dyn std::error::Error + Send + Sync>;

/// Why an image needs the stock tools.
#[derive(Debug)]
pub struct Cause {
    /// A short key for statistics, such as `esimd`.
    pub reason: Reason,
    /// What was met and where, for a message.
    pub detail: String,
}

/// Code that the stock tools must finish.
#[derive(Debug)]
pub struct Delegation<'a> {
    /// Why they are asked.
    pub cause: &'a Cause,
    /// A module that holds all that the image needs, as input for `sycl-post-link`.
    pub bitcode: Vec<u8>,
    /// The one kind of device that the image is for.
    pub device: Option<&'a str>,
}
