//! `inspect --html`: one page, with no script and no outside resource.

use super::kernels::{Grouping, Kernels, spills};
use super::labels::size;
use super::{resources, text, treemap};
use crate::table::RowOptions;
use html_escape::{encode_double_quoted_attribute as attribute, encode_text as escaped};

const LISTED_KERNELS: usize = 50;

/// Each view is a treemap whose tiles nest in this order.
const VIEWS: [&[Grouping]; 4] = {
    use Grouping::*;
    [
        &[Source, Template, Kernel],
        &[Template, Kernel],
        &[Namespace, Template, Kernel],
        &[Device, Image, Kernel],
    ]
};

/// Radio buttons choose the view, so that the page needs no script.
const STYLE: &str = "\
    body{font:14px system-ui,sans-serif;margin:1.5em;color:#222}\
    h1{font-size:1.3em}\
    h2{font-size:1.1em}\
    #views{display:flex;flex-wrap:wrap;align-items:center;gap:8px 4px}\
    label{margin-right:1.2em;cursor:pointer}\
    .map{display:none;order:1;width:100%;position:relative;aspect-ratio:1200/680;max-width:1400px;\
        container-type:inline-size}\
    input:checked+label+.map{display:block}\
    .map div{position:absolute;box-sizing:border-box;overflow:hidden;border:1px solid #fff;\
        padding:0 2px;font-size:1cqw;line-height:1.3cqw;overflow-wrap:anywhere}\
    .map div:hover{outline:2px solid #222;outline-offset:-2px}\
    .map .group{white-space:nowrap;font-weight:600}\
    .spills{background:#b3261e!important;color:#fff}\
    span.spills{padding:0 4px}\
    pre{overflow:auto}\
    td,th{padding:1px 8px;vertical-align:top;text-align:left;overflow-wrap:anywhere}\
    td:not(:last-child),th:not(:last-child){white-space:nowrap;text-align:right}";

pub fn page(kernels: &Kernels<'_>, options: &RowOptions) -> String {
    let mut views = String::new();
    for (number, groupings) in VIEWS.into_iter().enumerate() {
        let name = groupings[0].name();
        let checked = if number == 0 { " checked" } else { "" };
        views += &format!(
            "<input type=radio name=view id={name}{checked}><label for={name}>by {name}</label>\
            <div class=map>\n{}</div>\n",
            treemap::boxes(kernels, groupings)
        );
    }
    let limit = options.limit(LISTED_KERNELS);
    let mut legend = "";
    let mut spilling = String::new();
    if kernels.shares.iter().any(spills) {
        legend = " <span class=spills>Red</span> boxes hold kernels that spill registers.";
        spilling = spilling_kernels(kernels, limit);
    }
    let name = escaped(&kernels.contents.name);
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport \
        content='width=device-width'><title>{name}</title><style>{STYLE}</style>\n\
        <h1>Device code in {name}</h1>\n<p>Area is size; point at a box for its name.{legend}\n\
        <div id=views>\n{views}</div>\n<pre>{}</pre>\n{spilling}{}",
        escaped(&text::summary(kernels.contents)),
        largest_kernels(kernels, limit)
    )
}

fn spilling_kernels(kernels: &Kernels<'_>, limit: usize) -> String {
    let mut rows = Vec::new();
    for (share, native) in resources::worst_first(kernels).into_iter().take(limit) {
        if spills(share) {
            rows.push((share.kernel, resources::row(kernels, share, native)));
        }
    }
    table(
        kernels,
        "The kernels that spill most",
        resources::HEADINGS,
        &rows,
    )
}

fn largest_kernels(kernels: &Kernels<'_>, limit: usize) -> String {
    let mut rows = Vec::new();
    for group in kernels
        .groups(&kernels.shares, Grouping::Kernel)
        .into_iter()
        .take(limit)
    {
        let share = group.shares[0];
        let source = kernels.group_name(share, Grouping::Source);
        rows.push((share.kernel, [size(group.bytes), source, group.name]));
    }
    table(
        kernels,
        "The largest kernels",
        ["size", "source", "kernel"],
        &rows,
    )
}

/// Each row has the full name of its kernel as its tooltip.
fn table<const COLUMNS: usize>(
    kernels: &Kernels<'_>,
    title: &str,
    headings: [&str; COLUMNS],
    rows: &[(Option<&str>, [String; COLUMNS])],
) -> String {
    let mut html = format!(
        "<h2>{title}</h2>\n<table>\n<tr><th>{}\n",
        headings.join("<th>")
    );
    for (symbol, cells) in rows {
        let full_name = symbol.map_or("", |symbol| &kernels.names[symbol].full);
        html += &format!("<tr title=\"{}\">", attribute(full_name));
        for cell in cells {
            html += &format!("<td>{}", escaped(cell));
        }
        html += "\n";
    }
    html + "</table>\n"
}
