//! Resolves and splits SYCL device code into images.

mod options;

pub use options::{OptionError, Options, SpecConstants, Split};
use syclink_formats::image::Image;

/// One module of bitcode.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// The name in messages: `a.o`, or `libk.a(b.o)`.
    pub name: &'a str,
    /// The module.
    pub bitcode: &'a [u8],
}

/// A module in an archive.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// The module.
    pub input: Input<'a>,
    /// Whether the host linker takes the member. If not, it only provides what other modules lack.
    pub taken: bool,
    /// The non-local names that the module defines, if the object lists them. It saves opening the module.
    pub defined: Option<&'a [&'a str]>,
}

/// The device code for one target.
#[derive(Debug, Default)]
pub struct Inputs<'a> {
    /// The modules that are linked whole, in link order.
    pub objects: Vec<Input<'a>>,
    /// Every archive member with code for the target, in link order.
    pub members: Vec<Member<'a>>,
    /// The device libraries, in link order.
    pub libraries: Vec<Input<'a>>,
    /// The fallback and the native bfloat16 library, from [`Options::device_library_folder`].
    pub bfloat16: Option<[Input<'a>; 2]>,
}

/// Code that the stock tools must finish.
#[derive(Debug)]
pub struct Delegation {
    /// A short key for statistics, such as `esimd` or `debug-info`.
    pub reason: &'static str,
    /// What was met and where, for a message.
    pub detail: String,
    /// A module that holds all that the image needs, as input for `sycl-post-link`.
    pub bitcode: Vec<u8>,
}

/// Turns a [`Delegation`] into the images that the stock tools make of it. It is called from many threads.
pub type Delegate<'a> = dyn Fn(Delegation) -> Result<Vec<Image>, Box<dyn std::error::Error + Send + Sync>> + Sync + 'a;

/// The result of a device link.
#[derive(Debug)]
pub struct Linked {
    /// The images, in an order that depends on the inputs alone.
    pub images: Vec<Image>,
    /// Messages for the user, without a prefix.
    pub warnings: Vec<String>,
}

/// Why a device link stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The inputs are wrong.
    #[error("{0}")]
    Input(String),
    /// The inputs may be right, but only the stock tools can link them.
    #[error("{detail}")]
    Unsupported {
        /// A short key for statistics.
        reason: &'static str,
        /// What was met and where.
        detail: String,
    },
    /// The [`Delegate`] failed.
    #[error(transparent)]
    Delegate(Box<dyn std::error::Error + Send + Sync>),
}

/// Links the device code of one target, on the current rayon pool.
pub fn link(_inputs: &Inputs<'_>, _options: &Options, _delegate: &Delegate<'_>) -> Result<Linked, Error> {
    Err(Error::Unsupported { reason: "device-link", detail: "the device link is not built yet".into() })
}
