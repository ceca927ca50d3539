"""What `evaluate`, `compare` and `plot` return. Each shows itself in a notebook."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lowdim._channel import FilePath
from lowdim.v1 import findings_pb2, measures_pb2
from lowdim.v1.job_pb2 import Job
from lowdim.v1.spec_pb2 import Spec


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean, and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def _of(cls, estimate: measures_pb2.Estimate) -> Self:
        return cls(estimate.value, estimate.low, estimate.high)

    def __str__(self) -> str:
        return f"{self.value:.4f} ({self.low:.4f} to {self.high:.4f})"


@dataclass(frozen=True, slots=True)
class Evaluation:
    """`evaluation["accuracy"]` is that figure. `confusion` counts by true and by given label."""

    version: int
    figures: dict[str, Estimate]
    confusion: dict[tuple[str, str | None], int]
    job: Job = field(repr=False)

    @classmethod
    def _of(cls, job: Job) -> Self:
        found = job.evaluation
        figures = {_measure(one.measure): Estimate._of(one.estimate) for one in found.figures}
        cells = {(cell.label, cell.given_label or None): cell.count for cell in found.confusion}
        return cls(found.version, figures, cells, job)

    def __getitem__(self, measure: str) -> Estimate:
        return self.figures[measure]

    def __str__(self) -> str:
        return _text_table(self._rows())

    def _repr_html_(self) -> str:
        return _html_table(self._rows())

    def _rows(self) -> list[Sequence[str]]:
        figures = [(name, str(estimate)) for name, estimate in self.figures.items()]
        return [("measure", "value (95% interval)"), *figures]


@dataclass(frozen=True, slots=True)
class Trial:
    """`outcome` is finished, dropped, out_of_time or failed. Without a `score`, the rest is 0."""

    name: str
    outcome: str
    error: str | None
    score: Estimate | None
    rounds: int
    dim: int
    fit_seconds: float
    query_seconds: float
    document_bytes: int
    spec: Spec = field(repr=False)

    @classmethod
    def _of(cls, trial: findings_pb2.Trial) -> Self:
        outcome = findings_pb2.TrialOutcome.Name(trial.outcome).removeprefix("TRIAL_OUTCOME_")
        return cls(
            name=trial.name,
            outcome=outcome.lower(),
            error=trial.error or None,
            score=Estimate._of(trial.score) if trial.rounds else None,
            rounds=trial.rounds,
            dim=trial.dim,
            fit_seconds=trial.fit_seconds,
            query_seconds=trial.query_seconds,
            document_bytes=trial.document_bytes,
            spec=trial.spec,
        )

    def _cells(self) -> Sequence[str]:
        if self.score is None:
            return self.name, "", "", "", "", self.error or self.outcome
        costs = f"{self.fit_seconds:.2f}", f"{1000 * self.query_seconds:.3f}"
        return self.name, str(self.score), *costs, str(self.document_bytes), self.outcome


@dataclass(frozen=True, slots=True)
class Comparison:
    """`trials` has the best first. `version` is that of the winner, if it was stored."""

    measure: str
    trials: list[Trial]
    winner: Trial
    verdict: str
    version: int | None
    job: Job = field(repr=False)

    @classmethod
    def _of(cls, job: Job) -> Self:
        found = job.comparison
        trials = [Trial._of(trial) for trial in found.trials]
        measure, winner = _measure(found.measure), trials[found.winner]
        return cls(measure, trials, winner, found.verdict, job.version or None, job)

    def __str__(self) -> str:
        return f"{_text_table(self._rows())}\n\n{self.verdict}"

    def _repr_html_(self) -> str:
        return f"{_html_table(self._rows())}<p>{html.escape(self.verdict)}</p>"

    def _rows(self) -> list[Sequence[str]]:
        header = "candidate", self.measure, "fit s", "query ms", "bytes", "outcome"
        return [header, *(trial._cells() for trial in self.trials)]


@dataclass(frozen=True, slots=True)
class Picture:
    """The bytes of a file. `format` is svg, png or html."""

    format: str
    data: bytes = field(repr=False)

    def save(self, path: FilePath) -> None:
        Path(path).write_bytes(self.data)

    def _repr_png_(self) -> bytes | None:
        return self.data if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.data.decode() if self.format == "svg" else None

    def _repr_html_(self) -> str | None:
        if self.format != "html":
            return None
        # The frame keeps the page's styles and script apart from the notebook's.
        page, style = html.escape(self.data.decode()), "width: 100%; height: 560px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _measure(number: int) -> str:
    return measures_pb2.Measure.Name(number).removeprefix("MEASURE_").lower()


def _text_table(rows: list[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _html_table(rows: list[Sequence[str]]) -> str:
    def line(row: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"

    return f"<table>{line(rows[0], 'th')}{''.join(line(row, 'td') for row in rows[1:])}</table>"
