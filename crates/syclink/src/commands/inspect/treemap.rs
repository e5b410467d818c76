//! One page, with no script and no outside resource, on which area is size.

use super::labels::{size, title};
use super::text;
use html_escape::{encode_double_quoted_attribute as attribute, encode_text as escaped};
use std::collections::BTreeMap;
use streemap::Rect;
use syclink_analysis::FileContents;
use syclink_link::demangled;

/// The units of the layout. The page scales them to its width.
const WIDTH: f64 = 1200.0;
const HEIGHT: f64 = 680.0;
const HEADING: f64 = 17.0;
/// Smaller boxes could not be seen, so their siblings of that size share one.
const MIN_AREA: f64 = 40.0;
const LISTED_KERNELS: usize = 50;

const STYLE: &str = "\
    body{font:14px system-ui,sans-serif;margin:1.5em;color:#222}\
    h1{font-size:1.3em}\
    #map{position:relative;aspect-ratio:1200/680;max-width:1400px;container-type:inline-size}\
    #map div{position:absolute;box-sizing:border-box;overflow:hidden;border:1px solid #fff;\
        padding:0 2px;font-size:1cqw;line-height:1.3cqw;overflow-wrap:anywhere}\
    #map div:hover{outline:2px solid #222;outline-offset:-2px}\
    #map .group{white-space:nowrap;font-weight:600}\
    pre{overflow:auto}\
    td{padding:1px 8px;vertical-align:top;overflow-wrap:anywhere}\
    td:not(:last-child){white-space:nowrap}\
    td:first-child{text-align:right}";

/// A target, an image or a kernel.
struct Tile {
    name: String,
    bytes: usize,
    children: Vec<Tile>,
    place: Option<Rect<f64>>,
}

impl Tile {
    fn new(name: String, bytes: usize, children: Vec<Self>) -> Self {
        Self {
            name,
            bytes,
            children,
            place: None,
        }
    }
}

/// What a tile takes over from those around it.
#[derive(Default)]
struct Nesting {
    /// 0 for a target, 1 for an image and 2 for a kernel.
    depth: usize,
    /// Each image gets a hue of its own, and its kernels share it.
    hue: Option<usize>,
    /// The names of the outer tiles, each on a line.
    path: String,
}

pub fn page(contents: &FileContents<'_>, kernel_bytes: &[Vec<usize>]) -> String {
    let mut targets: BTreeMap<_, Vec<Tile>> = BTreeMap::new();
    let mut largest = Vec::new();
    for ((number, item), shares) in contents.items.iter().enumerate().zip(kernel_bytes) {
        let mut kernels = Vec::new();
        for (&kernel, &bytes) in item.kernels.iter().zip(shares) {
            largest.push((bytes, number, kernel));
            kernels.push(Tile::new(demangled(kernel).into(), bytes, Vec::new()));
        }
        let image = Tile::new(title(number, item), item.image.code.len(), kernels);
        targets.entry(item.device()).or_default().push(image);
    }
    let mut tiles = Vec::new();
    for (name, images) in targets {
        tiles.push(Tile::new(name, total_bytes(&images), images));
    }
    let mut boxes = String::new();
    draw(
        tiles,
        Rect::from_size(WIDTH, HEIGHT),
        &Nesting::default(),
        &mut boxes,
    );

    largest.sort_by_key(|&(bytes, ..)| std::cmp::Reverse(bytes));
    let mut rows = String::new();
    for &(bytes, number, kernel) in largest.iter().take(LISTED_KERNELS) {
        let image = title(number, &contents.items[number]);
        rows += &format!(
            "<tr><td>{}<td>{}<td>{}\n",
            size(bytes),
            escaped(&image),
            escaped(&demangled(kernel))
        );
    }
    let name = escaped(&contents.name);
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport \
        content='width=device-width'><title>{name}</title><style>{STYLE}</style>\n\
        <h1>Device code in {name}</h1>\n<p>Targets hold images, and images hold kernels. Area is \
        size; point at a box for its name.\n<div id=map>\n{boxes}</div>\n<pre>{}</pre>\n\
        <h2>The largest kernels</h2>\n<table>\n{rows}</table>\n",
        escaped(&text::summary(contents))
    )
}

/// Sorts the tiles, joins those that are too small, and gives each its place in `area`.
fn lay_out(tiles: &mut Vec<Tile>, area: Rect<f64>) {
    tiles.retain(|tile| tile.bytes > 0);
    tiles.sort_by_key(|tile| std::cmp::Reverse(tile.bytes));
    let area_per_byte = area.w * area.h / total_bytes(tiles) as f64;
    let visible = tiles.partition_point(|tile| tile.bytes as f64 * area_per_byte >= MIN_AREA);
    if tiles.len() - visible > 1 {
        let small = tiles.split_off(visible);
        let name = format!("{} smaller ones", small.len());
        tiles.push(Tile::new(name, total_bytes(&small), Vec::new()));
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
        let hue = nesting.hue.unwrap_or((210 + 47 * number) % 360);
        let colour = match depth {
            0 => "#d5d5d5".into(),
            _ => format!("hsl({hue} 55% {}%)", 60 + 12 * depth),
        };
        let least_height = if is_group { 3.0 * HEADING } else { HEADING };
        let has_room = w > 40.0 && h > least_height;
        let label = format!("{}, {}", tile.name, size(tile.bytes));
        let [left, top, width, height] =
            [x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT].map(|part| 100.0 * part);
        *out += &format!(
            "<div{} style='left:{left:.3}%;top:{top:.3}%;width:{width:.3}%;height:{height:.3}%;\
            background:{colour}' title=\"{}\">{}</div>\n",
            if is_group { " class=group" } else { "" },
            attribute(&format!("{path}{label}")),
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
                hue: (*depth > 0).then_some(hue),
                path: format!("{path}{}\n", tile.name),
            };
            draw(tile.children, inside, &nesting, out);
        }
    }
}

fn total_bytes(tiles: &[Tile]) -> usize {
    tiles.iter().map(|tile| tile.bytes).sum()
}
