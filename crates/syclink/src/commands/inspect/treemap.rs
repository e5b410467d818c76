//! One page, with no script and no outside resource, on which area is size.

use super::{size, text, title};
use html_escape::{encode_double_quoted_attribute as attribute, encode_text as escaped};
use std::collections::BTreeMap;
use streemap::Rect;
use syclink_analysis::Contents;
use syclink_link::demangled;

/// The units of the layout. The page scales them to its width.
const WIDTH: f64 = 1200.0;
const HEIGHT: f64 = 680.0;
const HEADING: f64 = 17.0;
/// Smaller boxes could not be seen, so their siblings of that size share one.
const MIN_AREA: f64 = 40.0;
const LISTED_KERNELS: usize = 50;

const STYLE: &str = "body{font:14px system-ui,sans-serif;margin:1.5em;color:#222}h1{font-size:1.3em}\
    #map{position:relative;aspect-ratio:1200/680;max-width:1400px;container-type:inline-size}\
    #map div{position:absolute;box-sizing:border-box;overflow:hidden;border:1px solid #fff;padding:0 2px;\
    font-size:1cqw;line-height:1.3cqw;overflow-wrap:anywhere}#map div:hover{outline:2px solid #222;outline-offset:-2px}\
    #map .group{white-space:nowrap;font-weight:600}pre{overflow:auto}\
    td{padding:1px 8px;vertical-align:top;overflow-wrap:anywhere}td:not(:last-child){white-space:nowrap}td:first-child{text-align:right}";

#[derive(Default)]
struct Node {
    name: String,
    bytes: usize,
    children: Vec<Node>,
    place: Option<Rect<f64>>,
}

impl Node {
    fn new(name: String, bytes: usize, children: Vec<Self>) -> Self {
        Self {
            name,
            bytes,
            children,
            place: None,
        }
    }
}

pub fn page(contents: &Contents<'_>, kernel_bytes: &[Vec<usize>]) -> String {
    let (mut targets, mut largest): (BTreeMap<_, Vec<Node>>, _) = (BTreeMap::new(), Vec::new());
    for ((number, item), shares) in contents.items.iter().enumerate().zip(kernel_bytes) {
        let kernels = || item.kernels.iter().zip(shares);
        largest.extend(kernels().map(|(kernel, &bytes)| (bytes, number, *kernel)));
        let children = kernels()
            .map(|(kernel, &bytes)| Node::new(demangled(kernel).into(), bytes, Vec::new()))
            .collect();
        targets.entry(item.device()).or_default().push(Node::new(
            title(number, item),
            item.image.code.len(),
            children,
        ));
    }
    let target = |(name, images): (_, Vec<Node>)| {
        Node::new(name, images.iter().map(|it| it.bytes).sum(), images)
    };
    let mut boxes = String::new();
    draw(
        targets.into_iter().map(target).collect(),
        Rect::from_size(WIDTH, HEIGHT),
        (0, None),
        "",
        &mut boxes,
    );

    largest.sort_by_key(|&(bytes, ..)| std::cmp::Reverse(bytes));
    let row = |&(bytes, number, kernel): &(usize, usize, &str)| {
        let image = title(number, &contents.items[number]);
        format!(
            "<tr><td>{}<td>{}<td>{}\n",
            size(bytes),
            escaped(&image),
            escaped(&demangled(kernel))
        )
    };
    let (name, rows) = (
        escaped(&contents.name),
        String::from_iter(largest.iter().take(LISTED_KERNELS).map(row)),
    );
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
        <title>{name}</title><style>{STYLE}</style>\n<h1>Device code in {name}</h1>\n\
        <p>Targets hold images, and images hold kernels. Area is size; point at a box for its name.\n\
        <div id=map>\n{boxes}</div>\n<pre>{}</pre>\n<h2>The largest kernels</h2>\n<table>\n{rows}</table>\n",
        escaped(&text::summary(contents))
    )
}

/// Each node of the top two levels gets a hue of its own, and hands it down.
fn draw(
    mut nodes: Vec<Node>,
    area: Rect<f64>,
    (depth, hue): (usize, Option<usize>),
    path: &str,
    out: &mut String,
) {
    nodes.retain(|node| node.bytes > 0);
    nodes.sort_by_key(|node| std::cmp::Reverse(node.bytes));
    let per_byte = area.w * area.h / nodes.iter().map(|node| node.bytes).sum::<usize>() as f64;
    let small =
        nodes.split_off(nodes.partition_point(|node| node.bytes as f64 * per_byte >= MIN_AREA));
    let rest = Node::new(
        format!("{} smaller ones", small.len()),
        small.iter().map(|node| node.bytes).sum(),
        Vec::new(),
    );
    nodes.extend(if small.len() > 1 { vec![rest] } else { small });
    streemap::squarify(
        area,
        &mut nodes,
        |node| node.bytes as f64,
        |node, place| node.place = Some(place),
    );

    for (
        number,
        Node {
            name,
            bytes,
            children,
            place,
        },
    ) in nodes.into_iter().enumerate()
    {
        let Some(Rect { x, y, w, h }) = place else {
            continue;
        };
        let (hue, label) = (
            hue.unwrap_or((210 + 47 * number) % 360),
            format!("{name}, {}", size(bytes)),
        );
        let has_room = w > 40.0
            && h > if children.is_empty() {
                HEADING
            } else {
                3.0 * HEADING
            };
        let [left, top, width, height] =
            [x / WIDTH, y / HEIGHT, w / WIDTH, h / HEIGHT].map(|part| 100.0 * part);
        let colour = if depth == 0 {
            "#d5d5d5".into()
        } else {
            format!("hsl({hue} 55% {}%)", 60 + 12 * depth)
        };
        *out += &format!(
            "<div{} style='left:{left:.3}%;top:{top:.3}%;width:{width:.3}%;height:{height:.3}%;background:{colour}' title=\"{}\">{}</div>\n",
            if children.is_empty() {
                ""
            } else {
                " class=group"
            },
            attribute(&format!("{path}{label}")),
            escaped(if has_room { label.as_str() } else { "" }),
        );
        let heading = if has_room { HEADING } else { 0.0 };
        if !children.is_empty() {
            let inner = Rect {
                x,
                y: y + heading,
                w,
                h: h - heading,
            };
            draw(
                children,
                inner,
                (depth + 1, (depth > 0).then_some(hue)),
                &format!("{path}{name}\n"),
                out,
            );
        }
    }
}
