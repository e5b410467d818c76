//! `inspect --sizes`: where the bytes of the device code are.

use super::kernels::{Group, Grouping, Kernels, UNKNOWN_SOURCE, count_kernels};
use super::labels::size;
use crate::table::{RowOptions, SCREEN_ROWS, counted, table};

/// What is shown if no grouping is asked for. With so many rows each, the tables fit a screen.
const OVERVIEW: [Grouping; 3] = [Grouping::Device, Grouping::Source, Grouping::Template];
const OVERVIEW_ROWS: usize = 4;

const SOURCES_HINT: &str =
    "Only syclink records sources, and strip removes them; --objects FILE... finds them again.";

pub fn report(kernels: &Kernels<'_>, by: Option<Grouping>, options: &RowOptions) -> String {
    let total: usize = kernels.shares.iter().map(|share| share.bytes).sum();
    let count = counted(count_kernels(&kernels.shares), "kernel");
    let mut lines = vec![format!("{} of device code, in {count}", size(total))];
    let (groupings, limit) = match &by {
        Some(grouping) => (std::slice::from_ref(grouping), options.limit(SCREEN_ROWS)),
        None => (&OVERVIEW[..], options.limit(OVERVIEW_ROWS)),
    };
    let mut lacks_sources = false;
    for &grouping in groupings {
        let mut groups = kernels.groups(&kernels.shares, grouping);
        lacks_sources |= groups
            .first()
            .is_some_and(|group| group.name == UNKNOWN_SOURCE);
        // One more row takes no more room than their sum would.
        if groups.len() - 1 > limit {
            let others = groups.split_off(limit);
            groups.push(Group {
                name: format!("({} others)", others.len()),
                bytes: others.iter().map(|group| group.bytes).sum(),
                shares: others.into_iter().flat_map(|group| group.shares).collect(),
            });
        }
        let mut rows = Vec::new();
        for group in groups {
            rows.push([
                size(group.bytes),
                format!("{:.1}%", 100.0 * group.bytes as f64 / total.max(1) as f64),
                count_kernels(group.shares).to_string(),
                group.name,
            ]);
        }
        lines.push(String::new());
        lines.extend(table(
            ["    size", " share", "kernels", grouping.name()],
            &rows,
        ));
    }
    if lacks_sources {
        lines.push(SOURCES_HINT.into());
    }
    lines.join("\n") + "\n"
}
