//! `syclink cache`: looks at the cache folder, or makes room in it. A shared cache is left to its
//! server.

use crate::printer;
use crate::settings::CacheSettings;
use bytesize::ByteSize;
use clap::Subcommand;
use syclink_cache::Usage;
use syclink_plan::{Error, InFile, Result};

#[derive(Clone, Copy, Debug, Subcommand)]
pub enum CacheAction {
    /// Show where the cache folder is and what it holds
    Stats,
    /// Remove every entry
    Clear,
    /// Remove entries, the one used longest ago first, until the folder is within --cache-size
    Prune,
}

pub fn run(action: CacheAction, settings: &CacheSettings) -> Result<()> {
    let folder = settings
        .folder()
        .ok_or_else(|| Error::message("there is no cache folder: the cache is off"))?;
    let root = folder.root().display();
    let size = |bytes| ByteSize(bytes).display().si();
    let bytes_to_keep = match action {
        CacheAction::Clear => 0,
        CacheAction::Prune => settings.cache_size.0,
        CacheAction::Stats => {
            let Usage { entries, bytes } = folder.usage().in_file(&root)?;
            let limit = size(settings.cache_size.0);
            return printer::print(&format!(
                "folder   {root}\nentries  {entries}\nsize     {}\nlimit    {limit}\n",
                size(bytes)
            ));
        }
    };
    let Usage { entries, bytes } = folder.shrink_to(bytes_to_keep).in_file(&root)?;
    printer::print(&format!("removed {entries} entries, {}\n", size(bytes)))
}
