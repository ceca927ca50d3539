"""Random histories in which every text carries a mark, and a search for the marks that are gone."""

import contextlib
import io
import random
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import lowdim

MARK = re.compile(rb"zq\d{6}qz")
METHODS: list[dict[str, Any]] = [
    {},
    {"method": "pca"},
    {"method": "lda"},
    {"method": "autoencoder", "layers": [4], "epochs": 2, "supervised": True},
]


@dataclass
class Document:
    id: str
    label: str
    text: str
    metadata: dict[str, Any]

    def marks(self) -> set[bytes]:
        return set(MARK.findall(repr(self).encode()))


@dataclass
class Subject:
    model: lowdim.Model
    documents: dict[str, Document] = field(default_factory=dict)
    written: set[bytes] = field(default_factory=set)  # Since it was last purged.

    def live(self) -> set[bytes]:
        return set().union(*(one.marks() for one in self.documents.values()))


class History:
    """`stored` gives the bytes of everything that the server keeps.

    Some models start empty, and some of those have the `encoder`.
    """

    def __init__(
        self,
        client: lowdim.Client,
        seed: int,
        stored: Callable[[], Iterable[bytes]],
        encoder: str | None = None,
    ) -> None:
        self._encoder = encoder
        self._client, self._random, self._stored = client, random.Random(seed), stored
        self._subjects = [Subject(client.model(name)) for name in "ab"]
        self._marks = 0
        self.erased = 0

    def run(self, steps: int) -> None:
        moves = [self._upsert] * 3 + [self._delete] * 3 + [self._export] * 2
        moves += [self._purge, self._purge, self._refit, self._study, self._fail, self._drop]
        with warnings.catch_warnings(action="ignore"):
            for _ in range(steps):
                subject = self._random.choice(self._subjects)
                (self._random.choice(moves) if subject.written else self._fit)(subject)
            for subject in self._subjects:
                self._drop(subject)

    def _mark(self) -> str:
        self._marks += 1
        return f"zq{self._marks:06}qz"

    def _new(self, subject: Subject, count: int) -> dict[str, Any]:
        """Some have no word or a class of their own, so that the fit's warnings quote them."""
        rare, made = self._mark(), []
        old = self._random.sample(sorted(subject.documents), min(2, len(subject.documents)))
        for i, id in enumerate([*old, *(self._mark() for _ in range(count))]):
            words = [*self._random.choices(["red", "green", "blue", "sky"], k=4), self._mark()]
            if i == 3:  # It has several passages.
                words += [f"The sky is {self._mark()}." + " It is red." * 90 for _ in range(5)]
            label = self._random.choice(["x", "y", "x", "y", rare, rare + "A", rare + "a"])
            metadata = {
                self._mark(): [self._mark()],
                "note": self._mark() * self._random.choice([1, 40, 900]),
            }
            made.append(Document(id, label, "?" if i == 2 else " ".join(words), metadata))
        subject.documents |= {one.id: one for one in made}
        subject.written |= subject.live()
        columns = {"inputs": "text", "ids": "id", "labels": "label", "metadata": "metadata"}
        return {name: [getattr(one, column) for one in made] for name, column in columns.items()}

    def _fit(self, subject: Subject) -> None:
        documents, settings = self._new(subject, 24), self._random.choice(METHODS)
        if self._random.random() < 0.5:
            self._client.fit(subject.model.id, **documents, **settings)
        else:
            encoder = self._random.choice([None, self._encoder])
            self._client.create(subject.model.id, encoder=encoder, **settings).upsert(**documents)

    def _upsert(self, subject: Subject) -> None:
        subject.model.upsert(**self._new(subject, 6))

    def _delete(self, subject: Subject) -> None:
        ids = self._random.sample(sorted(subject.documents), len(subject.documents) // 3)
        if len(subject.documents) > 16:
            subject.model.delete_documents(filter={"id": {"$in": ids}})
            subject.documents = {id: one for id, one in subject.documents.items() if id not in ids}

    def _refit(self, subject: Subject) -> None:
        subject.model.refit(keep_inactive=self._random.random() < 0.5)

    def _study(self, subject: Subject) -> None:
        subject.model.evaluate(
            [one.text for one in subject.documents.values()],
            [one.label for one in subject.documents.values()],
        )
        subject.model.compare(method="pca", dim=[1, 2])

    def _fail(self, subject: Subject) -> None:
        """Its error quotes an ID."""
        subject.written.add((id := self._mark()).encode())
        with contextlib.suppress(lowdim.InvalidArgumentError):
            self._client.fit(
                subject.model.id,
                ["a b", "b c", "c d"],
                [id] * 3,
                method="lda",
                replace=True,
                discard_documents=True,
            )

    def _export(self, subject: Subject) -> None:
        subject.model.export(file := io.BytesIO())
        _expect(set(MARK.findall(file.getvalue())), subject.live(), "the export")
        file.seek(0)
        copy = self._client.import_model("copy", file)
        texts = [one.text for one in subject.documents.values() if one.text != "?"]
        found = [
            [hit.id for hits in model.search(texts) for hit in hits]
            for model in (copy, subject.model)
        ]
        placed = texts if copy.info().lacks_map else copy.embed(texts)
        if found[0] != found[1] or len(copy.classify(texts)) != len(placed):
            raise AssertionError("the import answers otherwise")
        self._client.delete_model("copy")

    def _purge(self, subject: Subject) -> None:
        subject.model.refit(purge=True)
        self._check_erased(subject)

    def _drop(self, subject: Subject) -> None:
        with contextlib.suppress(lowdim.NotFoundError):
            self._client.delete_model(subject.model.id)
        subject.documents = {}
        self._check_erased(subject)

    def _check_erased(self, subject: Subject) -> None:
        self.erased += len(subject.written - subject.live())
        subject.written = subject.live()
        replies = [self._client.job(job.id).SerializeToString() for job in self._client.jobs()]
        replies += [
            self._client.model(one.id).info().SerializeToString() for one in self._client.models()
        ]
        found = {mark for blob in (*self._stored(), *replies) for mark in MARK.findall(blob)}
        unpurged = set().union(*(one.written - one.live() for one in self._subjects))
        _expect(found - unpurged, set().union(*(one.live() for one in self._subjects)), "the store")


def _expect(found: set[bytes], live: set[bytes], place: str) -> None:
    """The live marks must be found too, or the search would prove nothing."""
    if found != live:
        raise AssertionError(
            f"{place} holds {sorted(found - live)} and lacks {sorted(live - found)}"
        )
