"""Prints the benchmarks' results as Markdown tables, and draws them."""

import math
import os
import platform
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import measure
from measure import Cost

MEGABYTE = 1e6


def median_seconds(costs: Sequence[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def seconds_cell(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds):.3g} s ({min(seconds):.3g} to {max(seconds):.3g})"


def time_cell(costs: Sequence[Cost]) -> str:
    return seconds_cell([cost.seconds for cost in costs])


def peak_cell(*sides: Sequence[Cost]) -> str:
    return " / ".join(f"{max(cost.peak_bytes for cost in costs) / MEGABYTE:,.0f}" for costs in sides)


def print_machine(runs: int, stock_runs: int | None = None) -> None:
    compiler, linker = (measure.output_of([tool, "--version"]).splitlines()[0] for tool in ["icpx", "ld"])
    models = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    processor = next(models, platform.machine()).split(":")[-1].strip()
    print(f"{processor}, {measure.CORES} cores, load {os.getloadavg()[0]:.1f} at the start; {compiler}; {linker}.")
    of_stock = f" ({min(runs, stock_runs)} of the stock link)" if stock_runs else ""
    print(f"Medians of {runs} interleaved runs{of_stock}, with their range.")


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(titles: Sequence[str]) -> None:
    print()
    print_row(titles)
    print_row(["---"] * len(titles))


def write_plot(path: Path, links: Mapping[str, tuple[float, float]]) -> None:
    """Draws the seconds of the stock link and of syclink as two dots for each link, on a logarithmic axis."""
    left, decade, row, stock_colour, our_colour = 220, 130, 24, "#888", "#0a6ebd"
    bottom = row * (len(links) + 1)

    def x(seconds: float) -> float:
        return round(left + decade * (math.log10(seconds) + 2), 1)

    def text(x: float, y: float, words: str, anchor: str, colour: str = "black") -> str:
        return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    shapes = [text(left, 12, "● syclink", "start", our_colour), text(left + 80, 12, "● stock", "start", stock_colour)]
    for seconds in [0.01, 0.1, 1, 10, 100]:
        shapes.append(f'<path d="M{x(seconds)} {row}V{bottom}" stroke="#ddd"/>')
        shapes.append(text(x(seconds), bottom + 12, f"{seconds} s", "middle"))
    for number, (name, (stock, ours)) in enumerate(links.items()):
        y = row * (number + 1.5)
        shapes.append(text(left - 10, y, name, "end") + f'<path d="M{x(ours)} {y}H{x(stock)}" stroke="#bbb"/>')
        for seconds, colour in [(stock, stock_colour), (ours, our_colour)]:
            shapes.append(f'<circle cx="{x(seconds)}" cy="{y}" r="5" fill="{colour}"/>')
        shapes.append(text(x(stock) + 10, y, f"{stock / ours:.1f}x", "start"))
    size = f'width="{x(500)}" height="{bottom + row}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    path.write_text("\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"]))
