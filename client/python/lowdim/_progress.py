"""Progress bars, which appear after a second and leave nothing behind."""

import sys
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 1


def progress_bar(wanted: bool | None, title: str, total: float | None, unit: str) -> "tqdm[Any]":
    """By default, only where a person is looking. With no `unit` it shows a share."""
    if wanted is None:
        wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        desc=title,
        total=total,
        unit=unit,
        unit_scale=True,
        bar_format=None if unit else "{l_bar}{bar}| {elapsed}{postfix}",
        disable=not wanted,
        delay=DELAY_SECONDS,
        miniters=0,
        leave=False,
    )
