"""Tables as people really saved them, and as other people would have."""

import csv
import io
import json
import re
from dataclasses import dataclass

import numpy as np
import pytest


@dataclass
class Table:
    path: str
    flags: str
    rows: int
    values: slice
    label: int
    has_header: bool = False


FIRST, LAST = "--label-column first", "--label-column last"
VOWEL = "--label-column y --id-column row.names"
TABLES = [
    Table("iris/iris.csv", LAST, 150, slice(4), 4),
    Table("wine/wine.data", FIRST, 178, slice(1, 14), 0),
    Table("letter/letter-recognition.data", FIRST, 20000, slice(1, 17), 0),
    Table(
        "letter/as-saved/letter-recognition.data", f"{FIRST} --header", 20000, slice(1, 17), 0, True
    ),
    Table("optdigits/optdigits.tra", LAST, 3823, slice(64), 64),
    Table("optdigits/optdigits.tes", LAST, 1797, slice(64), 64),
    Table("optdigits/as-saved/optdigits.tra", LAST, 3823, slice(64), 64, True),
    Table("optdigits/as-saved/optdigits.tes", LAST, 1797, slice(64), 64, True),
    Table("segment/segmentation.data", "", 210, slice(1, 20), 0, True),
    Table("segment/segmentation.test", "", 2100, slice(1, 20), 0, True),
    Table("vowel/vowel.train", VOWEL, 528, slice(2, 12), 1, True),
    Table("vowel/vowel.test", VOWEL, 462, slice(2, 12), 1, True),
    Table("vowel/vowel-context.data", f"{LAST} --ignore-columns 1,2,3", 990, slice(3, 13), 13),
]


def cells_of(path):
    lines = [line.strip() for line in path.read_text().splitlines()]
    return [
        re.split("[, ] *", line) if "," not in line else line.split(",")
        for line in lines
        if line and not line.startswith(";;;")
    ]


def saved(cells, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(cells)
    return text.getvalue()


def variants(cells):
    commas = [[re.sub(r"^(-?\d*)\.", r"\1,", cell) for cell in row] for row in cells]
    title = ["Table 2: measurements"]
    padded = title + [""] * (len(cells[-1]) - 1)
    return {
        "semicolons and decimal commas": saved(commas, delimiter=";"),
        "tabs": saved(cells, delimiter="\t"),
        "tabs and decimal commas": saved(commas, delimiter="\t"),
        "byte-order mark": "\ufeff" + saved(cells),
        "CRLF": saved(cells, lineterminator="\r\n"),
        "quotes": saved(cells, quoting=csv.QUOTE_ALL),
        "empty rows": saved([[], cells[0], [], *cells[1:9], [""] * len(cells[-1]), *cells[9:], []]),
        "title": saved([title, *cells]),
        "all at once": "\ufeff"
        + saved([padded, [], *commas], delimiter=";", lineterminator="\r\n"),
    }


def test_the_list_has_every_table(unpacked):
    folder = unpacked("uci")
    files = {str(path.relative_to(folder)) for path in folder.rglob("*.*")}
    assert {name for name in files if not name.endswith((".names", ".txt"))} == {
        t.path for t in TABLES
    }


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.path)
def test_rows_columns_and_labels_are_right_in_every_variant(server, unpacked, npy, tmp_path, table):
    original = unpacked("uci") / table.path
    cells = cells_of(original)
    body = cells[table.has_header :]
    assert len(body) == table.rows
    values = np.array([row[table.values] for row in body], dtype=float)

    # A repeated request ID is accepted only for the very same values, IDs and labels.
    fit = ["fit", "m", "--request-id", "same", "--max-training-rows", 200, "--no-wait"]
    if "--id-column" in table.flags:
        reference = tmp_path / "reference.jsonl"
        records = [
            {"id": row[0], "label": row[table.label], "vector": vector.tolist()}
            for row, vector in zip(body, values, strict=True)
        ]
        reference.write_text("\n".join(map(json.dumps, records)))
        job = server.run(*fit, reference).stdout
    else:
        job = server.run(
            *fit, npy(values), "--labels", npy([row[table.label] for row in body])
        ).stdout
    assert "other records" in server.refusal(*fit, npy(values))

    done = server.run(*fit, original, *table.flags.split())
    assert done.stdout == job
    assert f"Read {table.rows} rows of {values.shape[1]} columns" in done.stderr
    assert ("header on line" if table.has_header else "no header") in done.stderr
    for name, text in variants(cells).items():
        path = tmp_path / f"{name}.csv"
        path.write_bytes(text.encode())
        assert server.run(*fit, path, *table.flags.split()).stdout == job, name
    assert server.jsonl("jobs", "--watch", job.strip())[0]["state"] == "JOB_STATE_SUCCEEDED"


def test_a_header_of_numbers_is_not_taken_for_a_sample(server, unpacked):
    table = unpacked("uci") / "letter/as-saved/letter-recognition.data"
    assert "--header" in server.refusal("fit", "m", table, *FIRST.split())
    done = server.run("fit", "m", table, "--label-column", "letter", "--no-wait")
    assert "Read 20000 rows of 16 columns" in done.stderr


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("A,1,2", "line 19000, column 4: the row has 3 columns"),
        ("A,1,2,three" + ",0" * 13, 'line 19000, column 4: "three" is not a number'),
        ("A,1,2,inf" + ",0" * 13, 'line 19000, column 4: "inf" is not a finite number'),
    ],
)
def test_a_fault_late_in_the_upload_leaves_nothing(
    server, unpacked, tmp_path, wait_until, fault, message
):
    lines = (unpacked("uci") / "letter/letter-recognition.data").read_text().splitlines()
    lines[18999] = fault
    (tmp_path / "faulty.csv").write_text("\n".join(lines))
    assert message in server.refusal("fit", "m", tmp_path / "faulty.csv", *FIRST.split())
    assert server.jsonl("models") == server.jsonl("jobs") == []
    wait_until(lambda: server.blobs() == [])
