"""Writes made-up counts of genes in cells of three types, as Matrix Market files."""

import random
import sys
from collections import Counter
from pathlib import Path

GENES = 2000
TYPES = ["B", "T", "NK"]


def write(path: Path, cells: list[Counter[int]]) -> None:
    entries = [
        f"{row} {gene + 1} {count}"
        for row, cell in enumerate(cells, start=1)
        for gene, count in cell.items()
    ]
    banner = "%%MatrixMarket matrix coordinate integer general"
    path.write_text("\n".join([banner, f"{len(cells)} {GENES} {len(entries)}", *entries, ""]))


def main() -> None:
    random.seed(0)
    usual = [random.lognormvariate(0, 1.5) for _ in range(GENES)]
    rates = [[rate * random.lognormvariate(0, 0.4) for rate in usual] for _ in TYPES]
    cells = [
        Counter(random.choices(range(GENES), rates[i % 3], k=random.randint(300, 3000)))
        for i in range(903)
    ]
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "counts.mtx", cells[:900])
    write(folder / "new.mtx", cells[900:])
    (folder / "types.txt").write_text("\n".join(TYPES * 300))


main()
