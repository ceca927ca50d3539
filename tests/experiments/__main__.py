"""Measures quality on real images and texts, and writes the figures into the docs."""

import argparse
import tempfile
from pathlib import Path

from tests.experiments import (
    cranfield,
    faces,
    gallery,
    headlines,
    mnist,
    newsgroups,
    no_settings,
    page,
    pgvector,
    pictures,
    retrieval,
    separation,
    tables,
    topics,
    tuning,
)
from tests.support import encoders
from tests.support.data import MissingDataError
from tests.support.server import ROOT, Server

EXPERIMENTS = {
    "no-settings": no_settings.standard,
    "other-kinds": no_settings.other_kinds,
    "tables": tables.classes,
    "counts": tables.counts,
    "coverage": no_settings.coverage,
    "search": no_settings.search,
    "ranking": retrieval.ranking,
    "intents": retrieval.intents,
    "encoders": retrieval.agreement,
    "swiss-roll": pictures.swiss_roll,
    "hand": pictures.hand,
    "digits": pictures.digits,
    "gallery": gallery.run,
    "faces": faces.run,
    "separation": separation.run,
    "newsgroups": newsgroups.run,
    "topics": topics.run,
    "cranfield": cranfield.run,
    "pgvector": pgvector.run,
    "headlines": headlines.run,
    "mnist": mnist.run,
    "rbm": mnist.pretraining,
    "automatic-shapes": tuning.shapes,
    "automatic-k": tuning.labelled,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run experiments", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    encoders.FOLDER.mkdir(exist_ok=True)
    for name in parser.parse_args().only:
        with (
            tempfile.TemporaryDirectory(dir=ROOT / "build") as folder,
            Server(Path(folder), "--encoder-dir", encoders.FOLDER) as server,
        ):
            try:
                table = EXPERIMENTS[name](server)
            except MissingDataError as error:
                print(f"Skipped {name}: {error}")
                continue
        print(f"{name}\n{page.markdown(table)}\n", flush=True)
        path = page.PAGE.with_stem("gallery") if name == "gallery" else page.PAGE
        path.write_text(page.with_table(path.read_text(), name, table))


main()
