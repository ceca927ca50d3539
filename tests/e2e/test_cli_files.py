"""Every input and output format, checked against what NumPy and the standard library make of it."""

import bz2
import csv
import gzip
import io
import json
import lzma
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

ROWS = np.random.default_rng(0).integers(0, 100, size=(40, 6))
LABELS = np.arange(40) % 3


def idx(array, code):
    return (
        bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">i4").tobytes() + array.tobytes()
    )


def vecs(rows, dtype=np.float32):
    return b"".join(np.int32(len(row)).tobytes() + dtype(row).tobytes() for row in rows)


def mtx(matrix, **options):
    scipy.io.mmwrite(buffer := io.BytesIO(), matrix, **options)
    return buffer.getvalue()


def jsonl(objects):
    return "".join(json.dumps(one) + "\n" for one in objects).encode()


def npy_bytes(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def write(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def test_every_format_gives_the_same_records(server, npy, tmp_path):
    # A repeated request ID is accepted only for the very same values, IDs and labels.
    def job_for(rows, labels):
        return server.run(
            "fit", "m", rows, "--labels", labels, "--request-id", "r", "--no-wait"
        ).stdout

    job = job_for(npy(ROWS), npy(LABELS))
    inputs = {
        f"{dtype[1:]}.npy": npy_bytes(ROWS.astype(dtype))
        for dtype in ["<f2", "<f4", ">f8", "|u1", ">i2", "<u8"]
    }
    inputs |= {
        "fortran.npy": npy_bytes(np.asfortranarray(ROWS)),
        "images.npy": npy_bytes(ROWS.reshape(40, 2, 3)),
        "bytes-idx3": idx(ROWS.astype("u1").reshape(40, 3, 2), 0x08),
        "floats-idx2.gz": gzip.compress(idx(ROWS.astype(">f4"), 0x0D)),
        "rows.FVECS": vecs(ROWS),
        "rows.ivecs": vecs(ROWS, np.int32),
        "rows.bvecs": vecs(ROWS, np.uint8),
        "rows.mtx": mtx(ROWS),
        "rows.jsonl": b"\xef\xbb\xbf\r\n" + jsonl({"Vector": row} for row in ROWS.tolist()),
        "rows.csv.gz": gzip.compress("\n".join(",".join(map(str, row)) for row in ROWS).encode()),
    }
    for name, content in inputs.items():
        assert job_for(write(tmp_path, name, content), npy(LABELS)) == job, name
    labels = {
        "floats.npy": npy_bytes(LABELS.astype(float)),
        "unicode.npy": npy_bytes(LABELS.astype(str)),
        "ascii.npy": npy_bytes(LABELS.astype("S4")[:, None]),
        "labels-idx1": idx(LABELS.astype("u1"), 0x08),
        "labels.txt": b"\xef\xbb\xbfLabel\r\n"
        + "".join(f'"{label}"\r\n\r\n' for label in LABELS).encode(),
    }
    for name, content in labels.items():
        assert job_for(npy(ROWS), write(tmp_path, name, content)) == job, name


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market_is_read_as_scipy_reads_it(server, npy, tmp_path, symmetry):
    def job_for(request, path):
        return server.run("fit", request, path, "--request-id", request, "--no-wait").stdout

    square = np.where(ROWS[:6] > 50, ROWS[:6] / 4, 0)
    matrix = square[:5] if symmetry == "general" else square + square.T
    matrix = square - square.T if symmetry == "skew-symmetric" else matrix
    dense = write(tmp_path, "dense.mtx", mtx(matrix, symmetry=symmetry))
    assert job_for("dense", dense) == job_for("dense", npy(matrix))
    for field in ["real", "pattern"]:
        text = mtx(sparse.csc_array(matrix), symmetry=symmetry, field=field, comment="A note")
        rows = [
            {"sparse": {"indices": row.nonzero()[0].tolist(), "values": row[row != 0].tolist()}}
            for row in scipy.io.mmread(io.BytesIO(text)).toarray()
        ]
        job = job_for(field, write(tmp_path, "rows.jsonl", jsonl(rows)))
        for content in [text, gzip.compress(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n"))]:
            assert job_for(field, write(tmp_path, "matrix", content)) == job


BANNER = b"%%MatrixMarket matrix coordinate real general\n"
FAULTS = {
    "short.mtx": (BANNER + b"4 5 2\n1 1 7\n", "after 1 of its 2 entries"),
    "long.mtx": (BANNER + b"4 5 1\n1 1 7\n2 2 7\n", "line 4: there are more entries"),
    "zero.mtx": (BANNER + b"4 5 1\n0 1 7\n", 'line 3: "0" is not a whole number from 1 to 4'),
    "nan.mtx": (BANNER + b"4 5 1\n1 1 nan\n", 'line 3: "nan" is not a finite number'),
    "vast.mtx": (BANNER + b"4000000000 5 1\n1 1 7\n", "of the rows are empty"),
    "complex.mtx": (mtx(ROWS * 1j), 'kind "complex"'),
    "rows.parquet": (pd.DataFrame(ROWS, columns=list("abcdef")).to_parquet()[:-9], "damaged"),
    "rows.dta": (b"<stata_dta><header>", "a Stata file"),
    "rows.xls": (b"\xd0\xcf\x11\xe0\xa1\xb1", "such as .xls"),
    "rows.h5": (b"\x89HDF\r\n\x1a\n" + bytes(99), "damaged"),
    "rows.pkl": (pickle.dumps(ROWS), "a Python pickle"),
    "rows.csv.bz2": (bz2.compress(b"1,2\n"), "bzip2"),
    "rows.csv.xz": (lzma.compress(b"1,2\n"), "compressed with xz"),
    "short.npy": (npy_bytes(ROWS)[:-5], "promises 40 rows, and it holds 39"),
    "twice.npy": (npy_bytes(ROWS) * 2, "more data follows"),
    "nan.npy": (
        npy_bytes(np.where(np.arange(12) == 7, np.nan, 1).reshape(4, 3)),
        "row 2, column 1",
    ),
    "huge.npy": (npy_bytes(np.full((4, 3), 1e300)), "finite 32-bit"),
    "objects.npy": (npy_bytes(np.array([[1, None]])), "dtype"),
    "complex.npy": (npy_bytes(ROWS * 1j), "dtype"),
    "none.npy": (npy_bytes(np.empty((0, 3))), "no rows"),
    "short.gz": (gzip.compress(npy_bytes(ROWS))[:-9], "gzip data is damaged or cut short"),
    "arrays.npz": (b"PK\x03\x04", "zip archive is damaged"),
    "array.json": (b"[[1, 2], [3, 4]]", "JSON Lines"),
    "ragged.fvecs": (vecs([[1, 2], [3]]), "row 1 (counting from 0) has 1 values"),
    "ragged.jsonl": (jsonl([{"vector": [1, 2]}, {"vector": [3]}]), "line 2: vector has 1 values"),
    "nan.jsonl": (jsonl([{"vector": [float("nan")]}]), "line 1, column 13"),
    "word.jsonl": (jsonl([{"vector": [1, "a"]}]), "line 1: vector[1] is of type string"),
    "nested.jsonl": (jsonl([{"vector": [1], "metadata": {"a": {}}}]), 'metadata "a" must be'),
    "twice.jsonl": (jsonl([{"vector": [1], "id": "a"}] * 2), 'both have the ID "a"'),
}


def test_faulty_files_are_refused_with_the_cause(server, npy, tmp_path):
    for name, (content, message) in FAULTS.items():
        assert message in server.refusal("fit", "m", write(tmp_path, name, content)), name
    assert "No such file" in server.refusal("fit", "m", tmp_path / "missing")
    (tmp_path / "bare").mkdir()
    assert "the folder has no texts" in server.refusal("fit", "m", tmp_path / "bare")
    assert "only to tables" in server.refusal("fit", "m", npy(ROWS), "--header")
    assert "39 labels, and the input has more" in server.refusal(
        "fit", "m", npy(ROWS), "--labels", npy(LABELS[1:])
    )
    assert "40 labels for 39 rows" in server.refusal(
        "fit", "m", npy(ROWS[1:]), "--labels", npy(LABELS)
    )
    numbered = write(tmp_path, "numbered.csv", b"".join(b"%d,cat\n" % i for i in range(40)))
    assert "row numbers" in server.refusal("fit", "m", npy(ROWS), "--labels", numbered)
    assert server.jsonl("jobs") == []


def test_every_output_holds_the_same_coordinates(server, npy, embed, tmp_path):
    server.run("fit", "m", npy(ROWS), "--dim", 3)
    queries = np.random.default_rng(1).uniform(0, 100, size=(9000, 6))  # More than one batch.
    expected = embed("m", queries)
    assert (expected.shape, expected.dtype) == ((9000, 3), np.float32)

    server.run("embed", "m", npy(queries), "--output", tmp_path / "out.csv")
    table = np.loadtxt(tmp_path / "out.csv", delimiter=",", skiprows=1, dtype=np.float32)
    np.testing.assert_array_equal(table, np.c_[np.arange(9000), expected])
    lines = server.jsonl("embed", "m", npy(queries), "--novelty")
    np.testing.assert_array_equal(np.float32([line["coordinates"] for line in lines]), expected)
    assert lines[-1]["id"] == "8999"
    assert lines[-1]["novelty"] > 0
    printed = np.loadtxt(io.StringIO(server.run("embed", "m", npy(queries)).stdout), skiprows=1)
    np.testing.assert_allclose(printed[:, 1:], expected, atol=1e-5)


def test_a_query_table_may_order_its_columns_differently(server, tmp_path):
    def table(names, rows, fmt):
        np.savetxt(tmp_path / f"{names}.csv", rows, fmt, ",", header=names, comments="")
        return tmp_path / f"{names}.csv"

    server.run("fit", "m", table("a,b,c,label", np.c_[ROWS[:, :3], LABELS], "%d"))
    assert server.jsonl("show", "m")[0]["column_names"] == ["a", "b", "c"]
    shuffled = table("label,C,extra,a,b", np.c_[LABELS, ROWS[:, [2, 5, 0, 1]]], "%.1f")
    assert [row["nearest"]["distance"] for row in server.jsonl("classify", "m", shuffled)] == [
        0
    ] * 40
    assert "Accuracy 1.0000" in server.run("classify", "m", shuffled).stderr
    renamed = table("x,y,z", ROWS[:, :3], "%d")
    assert "none of the model's columns" in server.refusal("embed", "m", renamed)
    by_position = server.jsonl("classify", "m", renamed, "--by-position")
    assert by_position == server.jsonl("classify", "m", shuffled)


def test_a_failed_command_leaves_an_earlier_output_file_alone(server, npy, tmp_path):
    server.run("fit", "m", npy(ROWS))
    output = write(tmp_path, "out.csv", b"precious")
    assert "this model takes 6" in server.refusal(
        "embed", "m", npy(ROWS[:, 1:]), "--output", output
    )
    assert output.read_bytes() == b"precious"
    assert list(tmp_path.glob("out.csv*")) == [output]


def test_ids_labels_and_metadata_come_back_and_text_stays_text(server, tmp_path):
    metadata = {"s": "é", "i": -(2**63), "d": 0.1, "b": True, "l": ["x", "y"]}
    labels = ["=1+1", "-1", 'a,"b"\n', "\x1b[31mred"]
    records = [
        {"id": f"JNO{i}", "label": labels[i % 4], "metadata": metadata, "vector": row}
        for i, row in enumerate(ROWS.tolist())
    ]
    path = write(tmp_path, "records.jsonl", jsonl(records))
    server.run("fit", "line\nbreak", path)
    assert "\nbreak" not in server.log.read_text()

    found = server.jsonl("search", "line\nbreak", path, "--top", 2, "--mode", "input")[0]
    assert found["id"] == "JNO0"
    assert found["hits"][0] == {
        "id": "JNO0",
        "label": "=1+1",
        "distance": 0,
        "score": 1,
        "metadata": metadata,
    }
    second = np.sort(np.linalg.norm(ROWS - ROWS[0], axis=1))[1]
    assert found["hits"][1]["distance"] == pytest.approx(second)

    done = server.run("classify", "line\nbreak", path, "--format", "csv")
    assert [row["label"] for row in csv.DictReader(io.StringIO(done.stdout))][:4] == [
        "'=1+1",
        *labels[1:],
    ]
    assert "Accuracy 1.0000" in done.stderr
    assert "\x1b" not in server.run("classify", "line\nbreak", path).stdout


def test_standard_input_and_a_row_with_no_answer(server, npy):
    server.run("fit", "m", npy(ROWS), "--labels", npy(LABELS), "--metric", "cosine")
    text = "0 0 0 0 0 0\n" + " ".join(map(str, 2 * ROWS[4]))
    command = server.command("classify", "m", "-", "--format", "jsonl")
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    zero, doubled = map(json.loads, done.stdout.splitlines())
    assert (zero["label"], doubled["label"], doubled["nearest"]["id"]) == (None, "1", "4")
    assert "zero vector" in zero["error"]
    assert "1 row had no answer" in done.stderr
