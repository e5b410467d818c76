//! The options that choose a cache, and `syclink cache`.

use crate::failure::Failure;
use bytesize::ByteSize;
use clap::builder::{FalseyValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, Subcommand};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use syclink_cache::{Access, Address, Cache, Folder, Server, Usage};

#[derive(Debug, Args)]
pub struct CacheSettings {
    /// A folder, an s3://, http:// or https:// URL, or off [default: syclink in the user's cache folder]
    #[arg(long, env = "SYCLINK_CACHE", value_name = "WHERE", hide_env_values = true)]
    #[arg(value_parser = PlaceParser)]
    cache: Option<Place>,
    /// The most that the cache folder may hold
    #[arg(long, env = "SYCLINK_CACHE_SIZE", value_name = "SIZE", default_value = "5GB", hide_env_values = true)]
    cache_size: ByteSize,
    /// Fetch from the folder or the server that --cache names, and change nothing there
    #[arg(long, env = "SYCLINK_CACHE_READ_ONLY", value_parser = FalseyValueParser::new(), hide_env_values = true)]
    cache_read_only: bool,
}

#[derive(Clone, Debug)]
enum Place {
    Off,
    Folder(PathBuf),
    Server(Address),
}

#[derive(Clone, Copy, Debug, Subcommand)]
pub enum CacheAction {
    /// Show where the cache folder is and what it holds
    Stats,
    /// Remove every entry
    Clear,
    /// Remove entries, the one used longest ago first, until the folder is within --cache-size
    Prune,
}

#[derive(Clone)]
struct PlaceParser;

impl TypedValueParser for PlaceParser {
    type Value = Place;

    /// The usual message of clap would repeat the value, with any password in it.
    fn parse_ref(&self, _: &clap::Command, _: Option<&clap::Arg>, word: &OsStr) -> Result<Place, clap::Error> {
        let invalid =
            |cause| clap::Error::raw(ErrorKind::InvalidValue, format!("invalid value for '--cache': {cause}\n"));
        match word.to_str() {
            Some("off") => Ok(Place::Off),
            Some(text) if Address::is_meant(text) => text.parse().map(Place::Server).map_err(invalid),
            _ => Ok(Place::Folder(word.into())),
        }
    }
}

impl CacheSettings {
    pub fn open(&self, interrupted: Arc<AtomicBool>) -> Cache {
        let Some(Place::Server(address)) = &self.cache else { return Cache::new(self.folder(), None) };
        Cache::new(
            self.folder(),
            Some(Server { address: address.clone(), is_read_only: self.cache_read_only, interrupted }),
        )
    }

    fn folder(&self) -> Option<Folder> {
        let root = match &self.cache {
            Some(Place::Off) => return None,
            Some(Place::Folder(folder)) => folder.clone(),
            Some(Place::Server(_)) | None => dirs::cache_dir()?.join("syclink"),
        };
        let access = match &self.cache {
            // This folder only stands in front of the cache that the user has named.
            Some(Place::Server(_)) => Access::Private,
            _ if self.cache_read_only => Access::ReadOnly,
            Some(_) => Access::AsFolder,
            None => Access::Private,
        };
        Some(Folder::new(root, self.cache_size.0, access))
    }

    /// For a bug report, and so without anything that could be a secret.
    pub fn describe(&self) -> String {
        let Some(folder) = self.folder() else { return "off".into() };
        let mut text = format!("{}, at most {}", folder.root().display(), self.cache_size.display().si());
        if let Some(Place::Server(address)) = &self.cache {
            let access = if self.cache_read_only { "read-only" } else { "shared" };
            text += &format!("; {access} on {address}");
        }
        text
    }

    /// Carries out `syclink cache`. A shared cache is left to its server.
    pub fn manage(&self, action: CacheAction) -> Result<String, Failure> {
        let folder =
            self.folder().ok_or_else(|| Failure::Other("there is no cache folder: the cache is off".into()))?;
        let size = |bytes| ByteSize(bytes).display().si();
        let removed = |Usage { entries, bytes }| format!("removed {entries} entries, {}\n", size(bytes));
        let described = |Usage { entries, bytes }| {
            let (root, limit) = (folder.root().display(), size(self.cache_size.0));
            format!("folder   {root}\nentries  {entries}\nsize     {}\nlimit    {limit}\n", size(bytes))
        };
        let text = match action {
            CacheAction::Stats => folder.usage().map(described),
            CacheAction::Clear => folder.shrink_to(0).map(removed),
            CacheAction::Prune => folder.shrink_to(self.cache_size.0).map(removed),
        };
        text.map_err(|cause| Failure::file(folder.root().display(), cause))
    }
}
