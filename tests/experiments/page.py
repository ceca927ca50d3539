"""Puts measured tables and plots into the page of the docs that describes them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tests.support.server import ROOT

PAGE = ROOT / "docs/quality.md"

# The first row is the header.
Table = Sequence[Sequence[object]]


def markdown(table: Table) -> str:
    rows = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in table
    ]
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|---|" + "--:|" * (len(rows[0]) - 1), *lines[1:]])


def with_table(page: str, name: str, table: Table) -> str:
    """Replaces the table that follows the comment <!-- NAME -->."""
    marker = f"<!-- {name} -->\n"
    page, count = re.subn(
        re.escape(marker) + r"(\|.*\n)*", lambda _: f"{marker}{markdown(table)}\n", page
    )
    if count != 1:
        raise ValueError(f"the page must have {marker} once")
    return page


def scatter(
    name: str, maps: Mapping[str, NDArray[np.float64]], colors: NDArray[np.float64], legend: str
) -> None:
    """Draws two-dimensional maps of the same points side by side."""
    figure = Figure(figsize=(2.7 * len(maps) + 0.8, 2.8), layout="constrained")
    palette = "tab10" if len(np.unique(colors)) == 10 else "viridis"
    for place, (title, points) in enumerate(maps.items(), start=1):
        axes = figure.add_subplot(1, len(maps), place, title=title, xticks=[], yticks=[])
        dots = axes.scatter(points[:, 0], points[:, 1], c=colors, s=5, cmap=palette)
    if palette == "tab10":
        dots.set_clim(-0.5, 9.5)
    figure.colorbar(dots, label=legend)
    (PAGE.parent / "images").mkdir(exist_ok=True)
    figure.savefig(PAGE.parent / f"images/{name}.png", dpi=90, metadata={"Software": None})
