"""Search and Classify from raw texts and photographs. docs/quality.md gives the protocols."""

import io
import json
import warnings
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import lowdim
import numpy as np
from PIL import Image

from tests.experiments import cranfield
from tests.experiments.labelled_sets import banking, clinc
from tests.experiments.page import Table
from tests.support import encoders
from tests.support.data import unpacked
from tests.support.server import Server

SENTENCES = [
    "Der Zug nach München fährt heute ab Gleis zwölf.",
    "L'été dernier, nous sommes allés à la plage à côté de Sète.",
    "Поезд опоздал на двадцать минут из-за снегопада.",
    "Η θάλασσα ήταν ήρεμη το πρωί.",  # noqa: RUF001
    "وصل القطار إلى المحطة في الصباح الباكر.",
    "आज बाज़ार में आम बहुत सस्ते थे।",
    "駅の近くに新しいパン屋ができました。",
    "도서관은 일요일에 문을 닫습니다.",
    "วันนี้ฝนตกหนักตลอดทั้งวัน",
    "Tôi muốn đặt một bàn cho hai người 🙂",
]


class Collection(NamedTuple):
    documents: dict[str, str]
    queries: dict[str, str]
    judged: Mapping[str, set[str]]


def cranfield_collection() -> Collection:
    folder = unpacked("cranfield")
    documents, queries = (
        {entry["id"]: entry["text"] for entry in cranfield.entries(folder / name)}
        for name in ("cran.all.1400", "cran.qry")
    )
    return Collection(documents, queries, cranfield.judgements(folder))


def scifact_collection() -> Collection:
    folder = unpacked("scifact")
    judged = defaultdict(set)
    for line in (folder / "judgements.tsv").read_text().splitlines()[1:]:
        query, document, _ = line.split()
        judged[query].add(document)

    def read(name: str) -> dict[str, str]:
        rows = map(json.loads, (folder / name).read_bytes().splitlines())
        return {row["_id"]: f"{row.get('title', '')} {row['text']}" for row in rows}

    queries = {id: text for id, text in read("queries.jsonl").items() if id in judged}
    return Collection(read("corpus.jsonl"), queries, judged)


def ndcg(model: lowdim.Model, collection: Collection, part: slice, **options: Any) -> float:
    ids = list(collection.queries)[part]
    found = model.search([collection.queries[id] for id in ids], **options)
    rows = [
        {"id": id, "hits": [{"id": hit.id} for hit in hits]}
        for id, hits in zip(ids, found, strict=True)
    ]
    return cranfield.mean_ndcg(rows, collection.judged)


def by_upserts(client: lowdim.Client, collection: Collection, encoder: str | None) -> lowdim.Model:
    model = client.create("upserted", encoder=encoder, replace=True, discard_documents=True)
    ids = list(collection.documents)
    for first in range(0, len(ids), 100):
        some = ids[first : first + 100]
        model.upsert([collection.documents[id] for id in some], some)
    return model


def ranking(server: Server) -> Table:
    every, held_out = slice(None), slice(1, None, 2)
    table: list[list[object]] = [
        ["nDCG@10", "lowdim", "Built by upserts", "`--spread 0`", "`--mode input`"]
    ]
    table[0] += ["Held-out half", "The same with `--spread 0`"]
    collections = {"Cranfield": cranfield_collection(), "SciFact": scifact_collection()}
    with lowdim.Client(server.address) as client, warnings.catch_warnings(action="ignore"):
        for encoder in [None, encoders.fetch("minilm")]:
            for name, one in collections.items():
                texts, ids = list(one.documents.values()), list(one.documents)
                model = client.fit("fitted", texts, ids=ids, encoder=encoder, replace=True)
                row = [ndcg(model, one, every), ndcg(by_upserts(client, one, encoder), one, every)]
                row += [ndcg(model, one, every, spread=0), ndcg(model, one, every, mode="input")]
                row += [ndcg(model, one, held_out), ndcg(model, one, held_out, spread=0)]
                table.append([f"{name}, {'MiniLM' if encoder else 'no encoder'}", *row])
    return table


def intents(server: Server) -> Table:
    table: list[list[object]] = [["Accuracy", "Fitted", "Built by upserts"]]
    encoder = encoders.fetch("minilm")
    with lowdim.Client(server.address) as client, warnings.catch_warnings(action="ignore"):
        for name, read in {"Banking77": banking, "CLINC150": clinc}.items():
            train, test = read("train"), read("test")
            fitted = client.fit(name, *train, encoder=encoder)
            upserted = client.create(f"{name} upserted", encoder=encoder)
            upserted.upsert(train.inputs, range(len(train.labels)), labels=train.labels)
            answers = (model.classify(test.inputs) for model in (fitted, upserted))
            table.append(
                [name, *(np.mean(test.labels == [one.label for one in some]) for some in answers)]
            )
    return table


def vectors_of(client: lowdim.Client, encoder: str, inputs: list[Any]) -> Any:
    model = client.create(encoder, encoder=encoders.fetch(encoder), replace=True)
    model.upsert(inputs, range(len(inputs)))
    return np.array(
        [one.vector for one in model.get_documents(range(len(inputs)), with_vector=True)]
    )


def cropped(path: Path, random: np.random.Generator) -> bytes:
    """Keeps 70% of each side, at a random place."""
    image = Image.open(path).convert("RGB")
    size = np.array(image.size) * 7 // 10
    left, top = random.integers(0, np.array(image.size) - size + 1)
    file = io.BytesIO()
    image.crop((left, top, left + size[0], top + size[1])).save(file, "JPEG", quality=85)
    return file.getvalue()


def agreement(server: Server) -> Table:
    headlines = (unpacked("thucnews") / "dev.txt").read_text().splitlines()[::50]
    texts = [*banking("test").inputs[::10], *headlines, *SENTENCES]
    abstracts = [text for text in cranfield_collection().documents.values() if text.strip()]
    photographs = sorted(unpacked("photos").glob("*.jpg"))
    sets: dict[str, list[Any]] = {
        "minilm": texts + [text[:800] for text in abstracts[::10]],
        "multilingual": texts + [text[:350] for text in abstracts[::10]],
        "dinov2": photographs,
    }
    table: list[list[object]] = [["", "Inputs", "Least cosine with PyTorch", "Crops found first"]]
    with lowdim.Client(server.address) as client:
        for name, inputs in sets.items():
            ours = vectors_of(client, name, inputs)
            cosines = (ours * encoders.reference(name, inputs)[0]).sum(axis=1)
            table.append([encoders.REPOSITORIES[name], len(inputs), f"{cosines.min():.6f}", ""])
        random = np.random.default_rng(0)
        found = client.model("dinov2").search([cropped(path, random) for path in photographs])
        table[-1][-1] = np.mean([hits[0].id == str(row) for row, hits in enumerate(found)])
    return table
