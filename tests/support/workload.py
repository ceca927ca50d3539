"""Random writes to a model, with a record of what the server must therefore hold.

A state maps each document's ID to its label, which is new with each write and seeds its vector.
None stands for no model.
"""

import contextlib
import itertools
import random
import time
import warnings
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import lowdim
import numpy as np
from lowdim.v1.job_pb2 import JOB_STATE_SUCCEEDED, Job
from numpy.typing import NDArray

State: TypeAlias = dict[str, str] | None
IDS = [f"d{number}" for number in range(60)]


def vectors(labels: list[str]) -> NDArray[np.float64]:
    return np.array([np.random.default_rng(zlib.crc32(one.encode())).random(8) for one in labels])


def read_state(client: lowdim.Client, model_id: str) -> State:
    """Once its jobs have ended. Checks that the documents, their places and the versions agree."""
    while not all(job.HasField("end_time") for job in client.jobs(model_id)):
        time.sleep(0.02)
    published = sorted(j.version for j in client.jobs(model_id) if j.state == JOB_STATE_SUCCEEDED)
    if published != list(range(1, len(published) + 1)):
        raise AssertionError(f"the jobs of {model_id} made the versions {published}")
    model = client.model(model_id)
    try:
        info, documents = model.info(), list(model.documents())
    except lowdim.NotFoundError:
        return None
    if (info.version, info.documents) != (published[-1], len(documents)):
        raise AssertionError(f"{len(documents)} documents and versions {published}, but {info}")
    placed = model.embed(vectors([str(one.label) for one in documents]))
    np.testing.assert_allclose([one.coordinates for one in documents], placed, atol=1e-4)
    return {one.id: str(one.label) for one in documents}


@dataclass
class Step:
    state: State
    began: float
    acknowledged: float = float("inf")


@dataclass
class Writer:
    """The only one to write to its model. `clock` dates its steps."""

    model_id: str
    seed: int
    clock: Callable[[], float] = time.monotonic
    steps: list[Step] = field(default_factory=lambda: [Step(None, -1, -1)])
    state: State = None
    unfinished_job: str | None = None  # Acknowledged, and not yet seen to end.
    _doubt: list[State] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._random = random.Random(self.seed)
        self._labels = (f"{self.model_id}-{number}" for number in itertools.count())

    def write(self, client: lowdim.Client) -> None:
        """After an error, `settle` must come next."""
        after, send = self._choose(client)
        step = Step(after, self.clock())
        self.steps.append(step)
        self._doubt = [after]
        outcome = send()
        acknowledged = self.clock()
        if isinstance(outcome, Job):
            self.unfinished_job = outcome.id
            client.wait(outcome.id)
        step.acknowledged, self.state, self._doubt = acknowledged, after, []
        self.unfinished_job = None

    def settle(self, client: lowdim.Client, jobs_may_fail: bool = False) -> None:
        """Checks what the server holds, and learns whether the step in doubt took effect."""
        found = self._read(client)
        allowed = [self.state, *self._doubt]
        if self.unfinished_job is not None:
            job = client.job(self.unfinished_job)
            if job.state != JOB_STATE_SUCCEEDED and not jobs_may_fail:
                raise AssertionError(f"an acknowledged job was lost: {job.error}")
            allowed = self._doubt if job.state == JOB_STATE_SUCCEEDED else [self.state]
        if found not in allowed:
            raise AssertionError(f"{self.model_id} has {found}, and not one of {allowed}")
        self.state, self._doubt, self.unfinished_job = found, [], None

    def allowed(self, since: float, until: float) -> list[State]:
        """For a store that has all that was acknowledged by one time, and nothing begun after."""
        last = max(i for i, step in enumerate(self.steps) if step.acknowledged <= since)
        return [step.state for step in self.steps[last:] if step.began <= until]

    def count_acknowledged(self) -> int:
        return sum(step.acknowledged < float("inf") for step in self.steps[1:])

    def _read(self, client: lowdim.Client) -> State:
        return read_state(client, self.model_id)

    def _choose(self, client: lowdim.Client) -> tuple[State, Callable[[], object]]:
        model, state, draw = client.model(self.model_id), self.state, self._random.random()
        method = self._random.choice(["lle", "pca"])
        fits = state is None or draw < 0.06
        ids = self._random.sample(IDS, 40 if fits else self._random.randint(1, 8))
        new = dict(zip(ids, self._labels, strict=False))
        labels = list(new.values())
        if fits or state is None:
            return new, lambda: client.start_fit(
                self.model_id,
                vectors(labels),
                labels,
                ids=ids,
                method=method,
                replace=True,
                discard_documents=True,
            )
        if draw < 0.09:
            return None, lambda: client.delete_model(self.model_id)
        if draw < 0.22:
            return state, lambda: model.start_refit(purge=draw < 0.14)
        if draw < 0.5 and len(state) > 30:
            kept = {id: label for id, label in state.items() if id not in new}
            return kept, lambda: model.delete_documents(ids)
        return state | new, lambda: model.upsert(vectors(labels), ids, labels=labels)


def long_text(label: str) -> str:
    """Only its last passage has the label's word."""
    return "The sky is red. " * (zlib.crc32(label.encode()) % 400) + f"Here is {word_of(label)}."


def word_of(label: str) -> str:
    return f"w{zlib.crc32(label.encode())}"


class TextWriter(Writer):
    """Its model starts empty, and has long texts and the server's encoder named toy."""

    def _read(self, client: lowdim.Client) -> State:
        while not all(job.HasField("end_time") for job in client.jobs(self.model_id)):
            time.sleep(0.02)
        model = client.model(self.model_id)
        try:
            documents = list(model.documents(with_text=True, with_vector=True))
        except lowdim.NotFoundError:
            return None
        for one in documents:
            word = word_of(str(one.label))
            ((hit,),) = model.search(word, top=1, vector_weight=0, with_snippet=True)
            if one.text != long_text(str(one.label)) or one.vector is None or hit.id != one.id:
                raise AssertionError(f"document {one.id} is not whole")
            if hit.snippet is None or word not in hit.snippet.text:
                raise AssertionError(f"document {one.id} has lost its passages")
        return {one.id: str(one.label) for one in documents}

    def _choose(self, client: lowdim.Client) -> tuple[State, Callable[[], object]]:
        model, state, draw = client.model(self.model_id), self.state, self._random.random()
        ids = self._random.sample(IDS[:20], self._random.randint(4, 8))
        new = dict(zip(ids, self._labels, strict=False))
        labels, texts = list(new.values()), [long_text(label) for label in new.values()]
        anew: dict[str, Any] = {"encoder": "toy", "replace": True, "discard_documents": True}
        if state is None or draw < 0.1:
            return {}, lambda: client.create(self.model_id, **anew)
        if draw < 0.2:
            return new, lambda: client.start_fit(self.model_id, texts, labels, ids=ids, **anew)
        if draw < 0.35:
            return state, lambda: model.start_refit(purge=True)
        if draw < 0.55:
            kept = {id: label for id, label in state.items() if id not in new}
            return kept, lambda: model.delete_documents(ids)
        return state | new, lambda: model.upsert(texts, ids, labels=labels)


class Load:
    """Writers on threads of their own, who check the server after each failure and at the end."""

    def __init__(self, address: str, writers: int) -> None:
        self.writers = [Writer(f"m{number}", number) for number in range(writers)]
        self.client = lowdim.Client(address, retry_for=60)
        self._hasty = lowdim.Client(address, retry_for=0)
        self._is_over = False
        self._pool = ThreadPoolExecutor(writers)

    def __enter__(self) -> Self:
        warnings.simplefilter("error", lowdim.StaleWarning)
        warnings.filterwarnings("ignore", ".*not all erased yet", lowdim.StaleWarning)
        self._running = [self._pool.submit(self._run, writer) for writer in self.writers]
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over = True
        for one in self._running:
            one.result()

    def wait_for_more(self, writes: int = 10) -> None:
        for writer, running in zip(self.writers, self._running, strict=True):
            goal = writer.count_acknowledged() + writes
            while writer.count_acknowledged() < goal and not running.done():
                time.sleep(0.02)

    def _run(self, writer: Writer) -> None:
        while not self._is_over:
            try:
                writer.write(self._hasty)
            except lowdim.UnavailableError:
                self._settle(writer)
        self._settle(writer)

    def _settle(self, writer: Writer) -> None:
        # This takes the catalog's lock, and so waits for a commit that is still on its way.
        with contextlib.suppress(lowdim.NotFoundError):
            self.client.cancel("0" * 16)
        while True:
            with contextlib.suppress(lowdim.StaleWarning):
                return writer.settle(self.client)
