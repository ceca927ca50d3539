"""Chooses the columns of a frame that make up a model's inputs."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from lowdim._frames import Frame
from lowdim._tables import as_numbers, is_categorical
from lowdim.errors import InvalidArgumentError, NoFeatureWarning, _warn
from lowdim.v1 import model_pb2
from lowdim.v1.service_pb2 import FitHeader


@dataclass(frozen=True)
class Columns:
    """What a model takes. A new one takes every column, and the server judges each."""

    features: Sequence[str] = ()
    # A model that was fitted on a table has these, of which some may be metadata.
    table: Sequence[str] = ()
    takes_rows: bool = True
    # The fit took its labels and IDs from columns of these names, if they are not empty.
    label: str = ""
    id: str = ""
    is_blank: bool = False  # Its first documents will decide what it takes.

    @classmethod
    def of(cls, model: model_pb2.Model) -> Self:
        table = model.report.columns
        features = [one.name for one in table if one.type <= model_pb2.COLUMN_TYPE_CATEGORIES]
        names = [one.name for one in table]
        is_blank = model.input_kind == model_pb2.INPUT_KIND_UNSPECIFIED
        return cls(
            features or model.column_names,
            names,
            bool(table) or is_blank,
            model.label_column,
            model.id_column,
            is_blank,
        )

    def choose(self, frame: Frame, taken: Sequence[str], *, with_metadata: bool) -> Frame:
        """Returns the model's columns under its names, or all but the `taken` if it has none."""
        frame = frame.take(i for i, name in enumerate(frame.names) if name not in taken)
        counts = Counter(frame.names)
        by_name = bool(self.features) and not _goes_by_position(frame.names, self.features)
        wanted = list(self.features if by_name else frame.names)
        if by_name and with_metadata:
            wanted += sorted(set(self.table).intersection(counts).difference(wanted))
        for name in wanted:
            if counts[name] == 0:
                raise InvalidArgumentError(
                    f"the frame lacks the model's column {name!r}; to match columns by position, "
                    "number them from 0, or pass frame.to_numpy()"
                )
            if counts[name] > 1:
                raise InvalidArgumentError(f"the frame has two columns named {name!r}")
        places = {name: place for place, name in enumerate(frame.names)}
        frame = frame.take(places[name] for name in wanted)
        return frame if by_name or not self.table else self._renamed(frame)

    def _renamed(self, frame: Frame) -> Frame:
        for names in (self.features, self.table):
            if len(names) == len(frame.names):
                return Frame(list(names), frame.columns, frame.rows)
        raise InvalidArgumentError(
            f"the frame has {len(frame.names)} columns; this model takes {len(self.features)}"
        )


def describe_columns(
    frame: Frame, features: list[str], categories: list[str], header: FitHeader
) -> None:
    """Tells a fit the order of the columns, and what the caller and pandas know of them."""
    header.column_names[:] = frame.names
    header.feature_columns[:] = features
    header.category_columns[:] = categories
    for name, column in zip(frame.names, frame.columns, strict=True):
        if is_categorical(column) and _are_numerals(column.dtype.categories):
            header.category_columns.append(name)
    refuse_column_of_texts(frame, features)


def refuse_column_of_texts(frame: Frame, features: Sequence[str] = ()) -> None:
    """It would become metadata, where the caller likely meant to search it."""
    for name, column in zip(frame.names, frame.columns, strict=True):
        if name.lower() == "text" and name not in features and as_numbers(column) is None:
            raise InvalidArgumentError(
                f"the frame has a column {name!r}; for a model of texts pass frame[{name!r}], or "
                "else name it in metadata_columns or feature_columns"
            )


def _are_numerals(categories: Iterable[object]) -> bool:
    return all(re.fullmatch(r"[-+.\deE]+", str(one)) for one in categories)


def warn_of_columns(report: model_pb2.FitReport) -> None:
    reasons = {
        model_pb2.COLUMN_TYPE_COUNTER: "counts the rows",
        model_pb2.COLUMN_TYPE_NAMES: "holds names",
        model_pb2.COLUMN_TYPE_REMARKS: "holds remarks",
        model_pb2.COLUMN_TYPE_EMPTY: "is empty in the first rows",
    }
    found = [f"{one.name!r} {reasons[one.type]}" for one in report.columns if one.type in reasons]
    if found:
        _warn(
            NoFeatureWarning(
                f"some columns became metadata: {', '.join(found)}; name them in metadata_columns "
                "to confirm that, or in feature_columns to fit on them"
            )
        )


def _goes_by_position(names: Sequence[str], wanted: Sequence[str]) -> bool:
    """Numbers are names if both sides use the same ones. Otherwise they only count the columns."""

    def is_a_count(some: Sequence[str]) -> bool:
        return list(some) == [str(place) for place in range(len(some))]

    def is_numbered(some: Sequence[str]) -> bool:
        return all(re.fullmatch(r"(column )?\d+", name) for name in some)

    if is_a_count(wanted):
        return set(names) != set(wanted)
    if set(wanted) <= set(names):
        return False
    are_numbered = is_numbered(names) or is_numbered(wanted)
    return is_a_count(names) or (are_numbered and set(names).isdisjoint(wanted))
