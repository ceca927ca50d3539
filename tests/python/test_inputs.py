"""Every way to hold the same data gives the same model, or a message that names the cause."""

import datetime
import sqlite3
from pathlib import Path

import lowdim
import numpy as np
import pandas as pd
import pytest
from lowdim import InvalidArgumentError, Record
from PIL import Image
from scipy import sparse

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.integers(0, 100, (2500, 6)).astype(np.float32)  # More than two chunks.
LABELS = RANDOM.integers(0, 3, len(ROWS))
FRAME = pd.DataFrame(ROWS, columns=list("abcdef"))
TEXTS = [
    " ".join(RANDOM.choice(["red", "green", "blue", "cat", "dog", "fish"], 5)) for _ in range(60)
]


def one_buffer():
    buffer = np.empty(6, np.float32)
    for buffer[:] in ROWS:
        yield buffer


FORMS = {
    "float64": lambda: ROWS.astype(np.float64),
    "uint8": lambda: ROWS.astype(np.uint8),
    "big-endian": lambda: ROWS.astype(">f4"),
    "fortran": lambda: np.asfortranarray(ROWS),
    "strided": lambda: np.repeat(ROWS, 2, axis=1)[:, ::2],
    "three axes": lambda: ROWS.reshape(-1, 2, 3),
    "objects": lambda: ROWS.astype(object),
    "lists": ROWS.tolist,
    "list of arrays": lambda: list(ROWS),
    "generator of rows": lambda: (row for row in ROWS),
    "generator of batches": lambda: iter(np.array_split(ROWS, 7)),
    "generator of frames": lambda: (FRAME[i : i + 700] for i in range(0, len(ROWS), 700)),
    "one buffer": one_buffer,
    "records": lambda: map(Record, ROWS),
    "frame": lambda: FRAME,
    "nullable frame": lambda: FRAME.astype("Int64"),
    "series of arrays": lambda: pd.Series(list(ROWS)),
}


def test_every_form_of_a_matrix_agrees_with_the_cli(client, server, npy, embed):
    server.run("fit", "cli", npy(ROWS), "--labels", npy(LABELS), "--method", "lda")
    expected = embed("cli", ROWS)
    for name, form in FORMS.items():
        model = client.fit(name, form(), LABELS, method="lda")
        np.testing.assert_array_equal(model.embed(form()), expected, err_msg=name)
    for row in [ROWS[7], ROWS[7].tolist(), FRAME.iloc[7], Record(ROWS[7])]:
        np.testing.assert_array_equal(model.embed(row), expected[[7]])
    for nothing in [ROWS[:0], [], iter([]), FRAME[:0]]:
        assert model.embed(nothing).shape == (0, 2)
    assert model.classify([]) == model.search([]) == []


def test_every_sparse_format_agrees_with_the_cli(client, server):
    dense = np.where(ROWS > 50, ROWS, 0)
    lines = server.save_jsonl(
        {"sparse": {"indices": row.nonzero()[0].tolist(), "values": row[row != 0].tolist()}}
        for row in dense
    )
    server.run("fit", "cli", lines, "--method", "pca")
    expected = np.float32([row["coordinates"] for row in server.jsonl("embed", "cli", lines)])
    halves = sparse.csr_array(dense / 2)
    twice = sparse.csr_array((halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2))
    kinds = [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix]
    for matrix in [*(kind(dense) for kind in kinds), twice]:
        model = client.fit("m", matrix, method="pca", replace=True)
        np.testing.assert_array_equal(model.embed(matrix), expected)
    assert twice.nnz == 2 * halves.nnz
    np.testing.assert_array_equal(model.embed(iter([halves[:9] * 2, halves[9:] * 2])), expected)


def test_a_frame_gives_ids_labels_metadata_and_column_names(client):
    frame = FRAME[:50].assign(kind=LABELS[:50]).set_axis([f"doc{i}" for i in range(50)])
    extra = pd.DataFrame(
        {"n": range(50), "x": [0.5, np.nan] * 25, "day": pd.Timestamp("2020-01-02"), "ok": True}
    )
    model = client.fit("m", frame, labels="kind", metadata=extra, method="pca")
    first, second = model.get_documents(["doc0", "doc1"])
    assert first.label == str(LABELS[0])
    assert first.metadata == {"n": 0, "x": 0.5, "day": "2020-01-02T00:00:00", "ok": True}
    assert [type(second.metadata[key]) for key in second.metadata] == [str, int, bool]
    shuffled = frame[["f", "kind", "e", "d", "c", "b", "a"]].assign(note="text")
    np.testing.assert_array_equal(model.embed(shuffled), model.embed(ROWS[:50]))
    assert model.upsert(shuffled[:2], labels="note") == lowdim.Upserted(2, 2, 50)
    assert model.get_documents("doc1")[0].coordinates == second.coordinates
    with pytest.raises(InvalidArgumentError, match="lacks the model's column 'c'"):
        model.embed(frame.drop(columns="c"))
    with pytest.raises(InvalidArgumentError, match=r"(?i)\bid\b"):
        model.upsert(FRAME[:2])


def test_frames_are_matched_by_name_however_they_arrive(client, tmp_path):
    table = FRAME.assign(id=[f"doc{i}" for i in range(len(ROWS))], kind=LABELS)
    table.to_csv(tmp_path / "table.csv", index=False)
    with pd.read_csv(tmp_path / "table.csv", chunksize=700) as frames:
        model = client.fit("m", frames, ids="id", labels="kind", method="pca")
    assert model.info().column_names == list("abcdef")
    assert model.get_documents("doc2499")[0].label == str(LABELS[2499])
    backwards = FRAME[:4][list("fedcba")]
    rows = [row for _, row in backwards.iterrows()]
    for form in [iter([backwards[:0], backwards[:1], backwards[1:]]), rows, map(Record, rows)]:
        np.testing.assert_array_equal(model.embed(form), model.embed(ROWS[:4]))
    np.testing.assert_array_equal(model.embed(Record(rows[0])), model.embed(ROWS[0]))
    np.testing.assert_array_equal(model.embed(pd.DataFrame(ROWS)), model.embed(ROWS))
    with pytest.raises(InvalidArgumentError, match="lacks the model's column 'a'"):
        model.embed(backwards.rename(columns=str.upper))


def test_what_only_resembles_ids_changes_no_document(client):
    model = client.fit("m", FRAME[:50].drop(7), method="pca")
    assert [document.id for document in model.get_documents([6, 7, 8])] == ["6", "8"]
    with pytest.raises(InvalidArgumentError, match=r"(?i)\bid\b"):
        model.upsert(FRAME[1:5])
    for ids in [pd.DataFrame(ROWS[:2]), {"1": 0}, [True], LABELS > 0, model.search(ROWS[0])[0]]:
        with pytest.raises(InvalidArgumentError, match="ID"):
            model.delete_documents(ids)
    assert model.delete_documents(b"\x01\x02") == model.delete_documents(Path("a")) == 0
    assert model.upsert(FRAME[1:5].rename_axis("id")) == lowdim.Upserted(4, 4, 49)


def test_times_in_different_zones_are_ordered(client):
    times = ["2024-01-01T12:00+09:00", "2024-01-01T05:00Z", "2024-01-01T01:00-06:00"]
    model = client.fit("m", ROWS[:3], metadata=[{"t": pd.Timestamp(t)} for t in times], dim=1)
    before = {"t": {"$lt": datetime.datetime(2024, 1, 1, 6, tzinfo=datetime.UTC)}}
    assert [document.id for document in model.documents(filter=before)] == ["0", "1"]


def test_labels_become_strings_and_missing_ones_none(client):
    labels = [1, 1.0, np.int8(1), "1", 2.5, True, None, np.nan, pd.NA, ""]
    model = client.fit("m", ROWS[:10], labels, ids=np.arange(10.0), method="pca")
    found = [document.label for document in model.get_documents(range(10))]
    assert found == ["1"] * 4 + ["2.5", "True"] + [None] * 4


def test_metadata_keeps_its_types(client):
    given = {"a": np.int64(2**40), "b": np.float32(0.5), "c": np.True_, "d": ("x", "y"), "e": []}
    days = {"f": datetime.date(2020, 1, 2), "g": np.datetime64("2020-01-02", "ns"), "h": None}
    model = client.fit("m", ROWS[:3], metadata=[given, days, None], method="pca")
    assert repr([document.metadata for document in model.documents()]) == repr(
        [
            {"a": 2**40, "b": 0.5, "c": True, "d": ["x", "y"], "e": []},
            {"f": "2020-01-02", "g": "2020-01-02T00:00:00"},
            {},
        ]
    )


def test_texts_come_from_any_iterable_on_the_callers_thread(client):
    database = sqlite3.connect(":memory:")  # It refuses to be read from another thread.
    database.execute("CREATE TABLE t (text)")
    database.executemany("INSERT INTO t VALUES (?)", [(text,) for text in TEXTS])
    expected = client.fit("list", TEXTS, method="pca").embed(TEXTS)
    cursor = (text for (text,) in database.execute("SELECT text FROM t"))
    for form in [np.array(TEXTS), pd.Series(TEXTS), cursor]:
        model = client.fit("m", form, method="pca", replace=True)
        np.testing.assert_array_equal(model.embed(TEXTS), expected)
    np.testing.assert_array_equal(model.embed(TEXTS[3]), expected[[3]])
    with pytest.warns(lowdim.NoAnswerWarning, match="1 of 1501 rows.*row 1500") as caught:
        assert np.isnan(model.embed([*TEXTS * 25, "unknown"])).any(axis=1).nonzero() == (1500,)
    assert caught[0].filename == __file__
    details = model.embed_with_details(["unknown"])
    assert (details.coordinates.shape, list(details.errors)) == ((1, 2), [0])


def test_a_path_is_an_image_and_a_string_never_is(client, tmp_path):
    paths = [tmp_path / f"{i}.png" for i in range(12)]
    for path in paths:
        Image.fromarray(RANDOM.integers(0, 255, (8, 6), np.uint8)).save(path)
    model = client.fit("m", paths, labels=range(12), image_size=(3, 4))
    assert model.info().input_size == 12
    for query in [paths[5], paths[5].read_bytes()]:
        (result,) = model.classify(query)
        assert (result.label, result.nearest.id) == ("5", str(paths[5]))
    with pytest.raises(InvalidArgumentError, match="takes image inputs"):
        model.embed(str(paths[5]))
    with pytest.raises(InvalidArgumentError, match=r"pathlib\.Path"):
        client.fit("names", list(map(str, paths)))
    with pytest.raises(InvalidArgumentError, match="is a folder"):
        model.embed(tmp_path)


def with_value(row, value):
    rows = ROWS.astype(np.float64)
    rows[row, 4] = value
    return rows


FAULTS = [
    ({"inputs": with_value(2100, np.nan)}, "row 2100, column 4"),
    ({"inputs": with_value(2100, 1e300)}, "row 2100, column 4"),
    ({"inputs": np.ma.masked_equal(ROWS, 7)}, "masked"),
    ({"inputs": ROWS * 1j}, "real numbers"),
    ({"inputs": ROWS[:, :0]}, "no columns"),
    ({"inputs": [[1, 2], [3, 4], [5]]}, "row 2 is a vector of 1"),
    ({"inputs": ["a", None, "b"]}, "row 1 is None"),
    ({"inputs": pd.Series(["a", None, "b"])}, "row 1 is"),
    ({"inputs": ["a", "\ud800", "b"]}, "row 1 is not valid Unicode"),
    ({"inputs": [ROWS[:5], ROWS[5:10]]}, "np.stack or np.concatenate"),
    ({"inputs": iter(np.ones((9, 8, 8, 3)))}, "flatten each input"),
    ({"inputs": iter([np.array(["1", "2"], object)] * 3)}, "real numbers"),
    ({"inputs": pd.Series([None, "a", "b"])}, "row 0 is"),
    ({"inputs": {"a": ROWS}}, "is a dict"),
    ({"inputs": FRAME.assign(name=[[1, 2]] * 2500)}, "column 'name'"),
    ({"inputs": pd.concat([FRAME, FRAME])}, "has 0 twice"),
    ({"inputs": iter([FRAME[:9], FRAME[9:][list("fedcb")]])}, "other columns"),
    ({"inputs": FRAME, "labels": "absent"}, "'absent'"),
    ({"labels": "abc"}, "a value for each row"),
    ({"labels": LABELS[1:]}, "2499 values for 2500 rows"),
    ({"labels": iter(LABELS[1:])}, "only 2499 values"),
    ({"labels": iter([*LABELS, 1])}, "more values than the 2500 rows"),
    ({"labels": np.eye(3)[LABELS]}, "one axis"),
    ({"metadata": [{"k": {"nested": 1}}] * 2500}, "metadata 'k' of row 0"),
    ({"metadata": {"k": LABELS}}, "a value for each row"),
]


def test_a_faulty_input_is_named_and_leaves_nothing(client, server, wait_until):
    for arguments, reason in FAULTS:
        with pytest.raises(InvalidArgumentError, match=reason):
            client.fit("m", **{"inputs": ROWS} | arguments)

    def broken():
        yield from ROWS
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        client.fit("m", broken())
    assert client.jobs() == []
    wait_until(lambda: server.blobs() == [])
    model = client.fit("m", ROWS, method="pca")
    with pytest.raises(InvalidArgumentError, match="row 2100, column 4"):
        model.embed(with_value(2100, np.inf))
    with pytest.raises(InvalidArgumentError, match=r"records\[2048\] and records\[2499\]"):
        model.upsert(ROWS, [*range(2499), 2048])
