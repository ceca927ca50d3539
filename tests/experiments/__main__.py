"""Measures quality on real images and texts. docs/quality.md gives the protocols."""

import argparse
import tempfile
from pathlib import Path

from tests.experiments import cranfield, faces, headlines, newsgroups
from tests.support.data import MissingDataError, unpacked
from tests.support.server import ROOT, Server

EXPERIMENTS = {
    "faces": ("accuracy", "orl", faces.run),
    "newsgroups": ("precision@100", "20news", newsgroups.run),
    "cranfield": ("nDCG@10", "cranfield", cranfield.run),
    "headlines": ("accuracy", "thucnews", headlines.run),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run experiments", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    for name in parser.parse_args().only:
        measure, archive, run = EXPERIMENTS[name]
        try:
            data = unpacked(archive)
        except MissingDataError as error:
            print(f"Skipped {name}: {error}")
            continue
        with (
            tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
            Server(Path(folder)) as server,
        ):
            print(f"{name}, {measure}")
            for what, figure in run(server, data).items():
                print(f"  {figure:8.4f}  {what}", flush=True)


main()
