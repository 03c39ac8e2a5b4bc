"""python -m benchmarks.chart: draws docs/speed.svg from the first table of docs/benchmarks.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
LEFT, ROW, TOP, DOUBLING = 400, 20, 50, 62
LEAST = 0.5


def place(ratio):
    return LEFT + DOUBLING * math.log2(max(ratio, LEAST) / LEAST)


def main():
    table = re.search(r"(^\|.*\n)+", (DOCS / "benchmarks.md").read_text("utf-8"), re.MULTILINE)[0]
    rows = [[cell.strip(" *") for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]
    height, width = TOP + ROW * len(rows) + 16, place(64) + 30
    shapes = [
        f'<rect width="{width:.0f}" height="{height}" fill="white"/>',
        f'<text x="{LEFT}" y="16">Speed against the peer. A black mark is the target.</text>',
    ]
    for ratio in (1, 2, 4, 8, 16, 32):
        x = place(ratio)
        shapes.append(f'<path d="M{x:.0f} {TOP - 6}V{height - 12}" stroke="#ddd"/>')
        shapes.append(f'<text x="{x:.0f}" y="{TOP - 12}" text-anchor="middle">{ratio}x</text>')
    for number, (work, *_, reached, wanted) in enumerate(rows):
        ratio, target, y = float(reached[:-1]), float(wanted[:-1]), TOP + ROW * number
        start, end = sorted((place(1), place(ratio)))
        colour = "#0f6b6b" if ratio >= target else "#d9922e"
        shapes += [
            f'<text x="{LEFT - 8}" y="{y + 11}" text-anchor="end">{escape(work)}</text>',
            f'<path d="M{start:.0f} {y}H{end:.0f}v13H{start:.0f}z" fill="{colour}"/>',
            f'<path d="M{place(target):.0f} {y - 2}v17" stroke="black" stroke-width="2"/>',
            f'<text x="{max(end, place(target)) + 6:.0f}" y="{y + 11}">{reached}</text>',
        ]
    size = f'viewBox="0 0 {width:.0f} {height}" font-family="sans-serif" font-size="12"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"]
    (DOCS / "speed.svg").write_text("\n".join(lines), "utf-8")


main()
