"""A table gives the same model from any library, whatever its columns' names and order."""

import datetime

import lowdim
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from lowdim import InvalidArgumentError

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.integers(0, 100, (60, 4)).astype(float)
LABELS = RANDOM.choice(["a", "b"], len(ROWS))
COLUMNS = dict(zip("wxyz", ROWS.T, strict=True))
FRAME = pd.DataFrame(COLUMNS)
LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]


@pytest.fixture
def expected(client):
    return client.fit("array", ROWS, method="pca").embed(ROWS)


@pytest.mark.parametrize("make", LIBRARIES)
def test_any_librarys_table_is_matched_by_name(client, expected, make):
    extra = make({"day": [datetime.date(2024, 1, 31), None] * 30, "note": ["n"] * 60})
    table = make({"kind": LABELS, **COLUMNS})
    model = client.fit("m", table, labels="kind", metadata=extra, method="pca")
    first, second = model.get_documents([0, 1])
    assert (first.label, first.metadata) == (LABELS[0], {"day": "2024-01-31", "note": "n"})
    assert second.metadata == {"note": "n"}
    for other in LIBRARIES:
        np.testing.assert_array_equal(model.embed(other(dict(reversed(COLUMNS.items())))), expected)
    with pytest.raises(InvalidArgumentError, match="lacks the model's column 'w'"):
        model.embed(make({name.upper(): column for name, column in COLUMNS.items()}))


@pytest.mark.parametrize(
    "names", [range(4), [7, 3, 2020, 1], pd.MultiIndex.from_product([["a", "b"]] * 2)]
)
def test_numbers_and_levels_are_names_too(client, expected, names):
    frame = FRAME.set_axis(names, axis=1)
    model = client.fit("m", frame, method="pca")
    np.testing.assert_array_equal(model.embed(frame.iloc[:, ::-1]), expected)
    np.testing.assert_array_equal(model.embed(pd.DataFrame(ROWS)), expected)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("no", np.arange(1, 61)),
        ("no", np.arange(60.0)),
        ("Unnamed: 0", np.arange(60) % 25),
        *((name, RANDOM.permutation(200)[:60]) for name in ["index", "X", "...1", "rownames"]),
    ],
)
def test_a_row_counter_is_no_feature(client, expected, name, values):
    frame = pd.DataFrame({name: values, **COLUMNS})
    for inputs in [frame, iter([frame[:20], frame[20:]])]:
        with pytest.warns(lowdim.NoFeatureWarning, match=name):
            model = client.fit("m", inputs, method="pca", replace=True)
        np.testing.assert_array_equal(model.embed(frame), expected)
        assert model.get_documents(7)[0].metadata == {name: values[7]}


def test_what_only_resembles_a_row_counter_stays_a_feature(client):
    distinct = RANDOM.permutation(200)[:60]
    frame = pd.DataFrame(
        {"X": distinct, "Y": ROWS[:, 0], "index": distinct / 8, "year": np.arange(1960, 2020)}
    )
    assert client.fit("m", frame, method="pca").info().column_names == list(frame.columns)


def test_values_in_another_order_than_their_frame_are_refused(client):
    frame, labels = FRAME.sort_values("w"), pd.Series(LABELS)
    for given in [{"labels": labels}, {"ids": labels}, {"metadata": labels.to_frame("kind")}]:
        with pytest.raises(InvalidArgumentError, match="in another order"):
            client.fit("m", frame, **given)
    model = client.fit("m", frame, labels.loc[frame.index], method="pca")
    assert [document.label for document in model.get_documents(range(60))] == list(LABELS)


LARGE = 1234567890123456789


@pytest.mark.parametrize(
    ("make", "column"),
    [
        (pa.table, pa.array(["x", None, "y"] * 20).dictionary_encode()),
        (pa.table, pa.array([5, None, 7] * 20).dictionary_encode()),
        (pa.table, pa.array([LARGE, None, LARGE + 1] * 20)),
        (pl.DataFrame, pl.Series([LARGE, None, LARGE + 1] * 20)),
        (pl.DataFrame, pl.Series(["x", None, "y"] * 20, dtype=pl.Categorical)),
    ],
)
def test_a_null_stays_missing_and_leaves_its_column_exact(client, make, column):
    first, _, third = pa.array(column).to_pylist()[:3]
    table, alone = make({"kind": column, **COLUMNS}), make({"kind": column})
    for inputs, labels in [(table, "kind"), (ROWS, table["kind"]), (ROWS, alone)]:
        model = client.fit("m", inputs, labels, metadata=alone, method="pca", replace=True)
        documents = model.get_documents(range(3))
        assert [document.label or None for document in documents] == [str(first), None, str(third)]
        assert [document.metadata for document in documents] == [
            {"kind": first},
            {},
            {"kind": third},
        ]
    assert client.fit("gaps", table).info().report.columns[0].gaps == 20
