//! The options that choose a cache.

use bytesize::ByteSize;
use clap::Args;
use clap::builder::{FalseyValueParser, TypedValueParser};
use clap::error::ErrorKind;
use etcetera::base_strategy::{BaseStrategy, Xdg};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use syclink_cache::{Cache, CacheFolder, FolderAccess, is_url};
#[cfg(feature = "remote-cache")]
use syclink_remote_cache::{RemoteCache, Server, ServerAddress};

#[derive(Debug, Args)]
pub struct CacheSettings {
    /// A folder, an s3://, http:// or https:// URL, or off [default: syclink in the user's cache
    /// folder]
    #[arg(
        long,
        env = "SYCLINK_CACHE",
        value_name = "WHERE",
        hide_env_values = true
    )]
    #[arg(value_parser = PlaceParser)]
    cache: Option<CachePlace>,
    /// The most that the cache folder may hold
    #[arg(
        long,
        env = "SYCLINK_CACHE_SIZE",
        value_name = "SIZE",
        default_value = "5GB",
        hide_env_values = true
    )]
    pub cache_size: ByteSize,
    /// Fetch from the folder or the server that --cache names, and change nothing there
    #[arg(long, env = "SYCLINK_CACHE_READ_ONLY", hide_env_values = true)]
    #[arg(value_parser = FalseyValueParser::new())]
    cache_read_only: bool,
}

#[derive(Clone, Debug)]
enum CachePlace {
    Off,
    Folder(PathBuf),
    #[cfg(feature = "remote-cache")]
    Server(ServerAddress),
}

#[derive(Clone)]
struct PlaceParser;

impl TypedValueParser for PlaceParser {
    type Value = CachePlace;

    /// The usual message of clap would repeat the value, with any password in it.
    fn parse_ref(
        &self,
        _: &clap::Command,
        _: Option<&clap::Arg>,
        word: &OsStr,
    ) -> Result<CachePlace, clap::Error> {
        let invalid = |cause| {
            clap::Error::raw(
                ErrorKind::InvalidValue,
                format!("invalid value for '--cache': {cause}\n"),
            )
        };
        match word.to_str() {
            Some("off") => Ok(CachePlace::Off),
            #[cfg(feature = "remote-cache")]
            Some(text) if is_url(text) => text.parse().map(CachePlace::Server).map_err(invalid),
            #[cfg(not(feature = "remote-cache"))]
            Some(text) if is_url(text) => Err(invalid(
                "this syclink was built without the feature remote-cache",
            )),
            _ => Ok(CachePlace::Folder(word.into())),
        }
    }
}

impl CacheSettings {
    /// Once `interrupted` is set, nothing waits for a server.
    #[cfg_attr(not(feature = "remote-cache"), expect(unused_variables))]
    pub fn open(&self, interrupted: Arc<AtomicBool>) -> Cache {
        #[cfg(feature = "remote-cache")]
        if let Some(CachePlace::Server(address)) = &self.cache {
            let server = Server {
                address: address.clone(),
                is_read_only: self.cache_read_only,
                interrupted,
            };
            return Cache::new(self.folder(), Some(Box::new(RemoteCache::new(server))));
        }
        Cache::new(self.folder(), None)
    }

    /// `None` if the cache is off.
    pub fn folder(&self) -> Option<CacheFolder> {
        let default = || Some(Xdg::new().ok()?.cache_dir().join("syclink"));
        let (root, access) = match &self.cache {
            Some(CachePlace::Off) => return None,
            Some(CachePlace::Folder(folder)) if self.cache_read_only => {
                (folder.clone(), FolderAccess::ReadOnly)
            }
            Some(CachePlace::Folder(folder)) => (folder.clone(), FolderAccess::AsFolder),
            // This folder only stands in front of the cache that the user has named.
            #[cfg(feature = "remote-cache")]
            Some(CachePlace::Server(_)) => (default()?, FolderAccess::Private),
            None if self.cache_read_only => (default()?, FolderAccess::ReadOnly),
            None => (default()?, FolderAccess::Private),
        };
        Some(CacheFolder::new(root, self.cache_size.0, access))
    }

    /// For a bug report, and so without anything that could be a secret.
    pub fn describe(&self) -> String {
        let Some(folder) = self.folder() else {
            return "off".into();
        };
        let local = format!(
            "{}, at most {}",
            folder.root().display(),
            self.cache_size.display().si()
        );
        #[cfg(feature = "remote-cache")]
        if let Some(CachePlace::Server(address)) = &self.cache {
            let access = if self.cache_read_only {
                "read-only"
            } else {
                "shared"
            };
            return format!("{local}; {access} on {address}");
        }
        local
    }
}
