//! Boxes whose areas are sizes, nested by groups.

use super::kernels::{Grouping, Kernels};
use super::labels::size;
use html_escape::{encode_double_quoted_attribute as attribute, encode_text as escaped};
use streemap::Rect;
use syclink_analysis::Share;

/// The units of the layout. The page scales them to its width.
const WIDTH: f64 = 1200.0;
const HEIGHT: f64 = 680.0;
const HEADING: f64 = 17.0;
/// Smaller boxes could not be seen, so their siblings of that size share one.
const MIN_AREA: f64 = 40.0;
/// A tooltip gives at most this many spills.
const MAX_SPILLS: usize = 6;
/// The hues from yellow to violet. Red is kept for spills.
const HUES: std::ops::Range<usize> = 50..290;

/// A group, or a kernel.
#[derive(Default)]
struct Tile {
    name: String,
    bytes: usize,
    /// Such as `128 B on pvc`, for each device on which one of its kernels spills.
    spills: Vec<String>,
    children: Vec<Tile>,
    place: Option<Rect<f64>>,
}

/// What a tile takes over from those around it.
#[derive(Default)]
struct Nesting {
    depth: usize,
    /// Each outermost group gets a hue of its own, and the tiles within share it.
    hue: Option<usize>,
    /// The names of the outer tiles, each on a line.
    path: String,
}

/// The elements of one treemap, whose tiles nest in the order of `groupings`.
pub fn boxes(kernels: &Kernels<'_>, groupings: &[Grouping]) -> String {
    let tiles = tiles(kernels, Vec::from_iter(&kernels.shares), groupings);
    let mut boxes = String::new();
    draw(
        tiles,
        Rect::from_size(WIDTH, HEIGHT),
        &Nesting::default(),
        &mut boxes,
    );
    boxes
}

fn tiles(kernels: &Kernels<'_>, shares: Vec<&Share<'_>>, groupings: &[Grouping]) -> Vec<Tile> {
    let Some((&grouping, inner)) = groupings.split_first() else {
        return Vec::new();
    };
    let describe = |share: &&Share<'_>| {
        Some(format!(
            "{} on {}",
            share.native.as_ref()?.spills()?,
            share.device
        ))
    };
    let mut all = Vec::new();
    for group in kernels.groups(shares, grouping) {
        all.push(Tile {
            name: group.name,
            bytes: group.bytes,
            spills: group
                .shares
                .iter()
                .filter_map(describe)
                .take(MAX_SPILLS)
                .collect(),
            children: tiles(kernels, group.shares, inner),
            place: None,
        });
    }
    all
}

/// Sorts the tiles, joins those that are too small, and gives each its place in `area`.
fn lay_out(tiles: &mut Vec<Tile>, area: Rect<f64>) {
    tiles.retain(|tile| tile.bytes > 0);
    tiles.sort_by_key(|tile| std::cmp::Reverse(tile.bytes));
    let area_per_byte = area.w * area.h / total_bytes(tiles) as f64;
    let visible = tiles.partition_point(|tile| tile.bytes as f64 * area_per_byte >= MIN_AREA);
    if tiles.len() - visible > 1 {
        let small = tiles.split_off(visible);
        tiles.push(Tile {
            name: format!("{} smaller ones", small.len()),
            bytes: total_bytes(&small),
            spills: small
                .into_iter()
                .flat_map(|tile| tile.spills)
                .take(MAX_SPILLS)
                .collect(),
            ..Tile::default()
        });
    }
    streemap::squarify(
        area,
        tiles,
        |tile| tile.bytes as f64,
        |tile, place| tile.place = Some(place),
    );
}

fn draw(mut tiles: Vec<Tile>, area: Rect<f64>, nesting: &Nesting, out: &mut String) {
    lay_out(&mut tiles, area);
    let Nesting { depth, path, .. } = nesting;
    for (number, tile) in tiles.into_iter().enumerate() {
        let Some(Rect { x, y, w, h }) = tile.place else {
            continue;
        };
        let is_group = !tile.children.is_empty();
        let hue = nesting
            .hue
            .unwrap_or(HUES.start + (160 + 67 * number) % HUES.len());
        let colour = format!("hsl({hue} 45% {}%)", 64 + 11 * depth);
        let least_height = if is_group { 3.0 * HEADING } else { HEADING };
        let has_room = w > 40.0 && h > least_height;
        let label = format!("{}, {}", tile.name, size(tile.bytes));
        let mut tooltip = format!("{path}{label}");
        let mut class = if is_group { " class=group" } else { "" };
        if !is_group && !tile.spills.is_empty() {
            tooltip += &format!("\nspills {}", tile.spills.join(", "));
            class = " class=spills";
        }
        let [left, top, width, height] =
            [x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT].map(|part| 100.0 * part);
        *out += &format!(
            "<div{class} style='left:{left:.3}%;top:{top:.3}%;width:{width:.3}%;\
            height:{height:.3}%;background:{colour}' title=\"{}\">{}</div>\n",
            attribute(&tooltip),
            escaped(if has_room { label.as_str() } else { "" }),
        );

        if is_group {
            let heading = if has_room { HEADING } else { 0.0 };
            let inside = Rect {
                x,
                y: y + heading,
                w,
                h: h - heading,
            };
            let nesting = Nesting {
                depth: depth + 1,
                hue: Some(hue),
                path: format!("{path}{}\n", tile.name),
            };
            draw(tile.children, inside, &nesting, out);
        }
    }
}

fn total_bytes(tiles: &[Tile]) -> usize {
    tiles.iter().map(|tile| tile.bytes).sum()
}
