"""Prints the medians of a run's figures as Markdown, and draws the comparisons as a chart.

Usage: summary.py FIGURES.tsv [CHART.svg]
"""

import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path

Figures = dict[str, list[float]]


@dataclass(frozen=True)
class Job:
    title: str
    graft: str
    peers: dict[str, list[str]]  # each with the figures that add up to its time


JOBS = [
    Job("Publish, no check", "graft.unchecked", {"uv, pigz, crane": ["crane.append"], "curl's upload alone": ["curl"]}),
    Job("Publish the wheel alone, no check", "graft.wheel", {"curl's upload alone": ["curl.wheel"]}),
    Job(
        "Publish and check, empty store",
        "graft.empty",
        {
            "BuildKit": ["docker.pull", "buildkit.warm"],
            "buildah": ["podman.pull", "buildah.first"],
            "BuildKit, zstd 1": ["docker.pull", "buildkit.zstd.warm"],
        },
    ),
    Job(
        "Publish and check, base unpacked",
        "graft.warm",
        {"BuildKit": ["buildkit.warm"], "buildah": ["buildah.warm"], "BuildKit, zstd 1": ["buildkit.zstd.warm"]},
    ),
    Job(
        "Publish and check from a bundle, empty store",
        "graft.bundle",
        {"BuildKit": ["docker.pull", "buildkit.bundle.warm"], "buildah": ["podman.pull", "buildah.bundle.warm"]},
    ),
    Job("Pull and unpack", "graft.pull", {"Docker": ["docker.pull"], "podman": ["podman.pull"]}),
    Job("Pull and unpack as one layer", "graft.flat", {"containerd, igzip": ["containerd.flat"]}),
    Job("Copy the base", "graft.copy", {"crane": ["crane.copy"]}),
    Job("Copy and index the base", "graft.copy.indexing", {"crane": ["crane.copy"]}),
]


def times_of(job: Job, figures: Figures) -> dict[str, list[float]]:
    """Each tool's time in each round, graft first. Empty unless both sides ran."""
    tools = {"graft": [job.graft], **job.peers}
    times = {
        tool: [sum(parts) for parts in zip(*(figures[name] for name in names), strict=False)]
        for tool, names in tools.items()
        if all(name in figures for name in names)
    }
    return times if "graft" in times and len(times) > 1 else {}


def spread(values: list[float], digits: int = 1) -> str:
    low, middle, high = (f"{pick(values):.{digits}f}" for pick in (min, statistics.median, max))
    return f"{middle} ({low} to {high})" if len(values) > 1 else middle


def print_tables(figures: Figures) -> None:
    print("| Figure | Median (range) |\n|---|---|")
    for name, values in figures.items():
        print(f"| {name} | {spread(values, 2)} |")
    print("\n| Job | graft, s | Peer | Peer, s | Times faster |\n|---|---|---|---|---|")
    for job in JOBS:
        times = times_of(job, figures)
        for peer in list(times)[1:]:
            ratio = statistics.median(times[peer]) / statistics.median(times["graft"])
            print(f"| {job.title} | {spread(times['graft'])} | {peer} | {spread(times[peer])} | {ratio:.2f} |")


def chart(figures: Figures) -> str:
    groups = {job.title: times for job in JOBS if (times := times_of(job, figures))}
    longest = max((statistics.median(each) for times in groups.values() for each in times.values()), default=1)
    shapes, y = [], 0
    for title, times in groups.items():
        y += 28
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{escape(title)}</text>')
        for tool, values in times.items():
            y += 18
            seconds = statistics.median(values)
            width, colour = 480 * seconds / longest, "#1a66c2" if tool == "graft" else "#a8adb5"
            shapes += [
                f'<text x="160" y="{y}" text-anchor="end">{escape(tool)}</text>',
                f'<rect x="168" y="{y - 11}" width="{width:.1f}" height="13" fill="{colour}"/>',
                f'<text x="{174 + width:.1f}" y="{y}">{seconds:.1f} s</text>',
            ]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{y + 16}" '
        'font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])


def main(table: str, picture: str = "") -> None:
    figures: Figures = defaultdict(list)
    for line in Path(table).read_text().splitlines():
        name, value = line.split("\t")
        figures[name].append(float(value))
    print_tables(figures)
    if picture:
        Path(picture).write_text(chart(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
