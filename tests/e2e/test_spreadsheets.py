"""Sheets of .xlsx files give what the same table gives as text."""

import datetime
import gzip
import subprocess

import numpy as np
import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import CALENDAR_MAC_1904

RANDOM = np.random.default_rng(0)
HEADER = ["id", "seen", "size", "ok", "color"]
ROWS = [
    [
        1.125 if i == 3 else f"r{i}",
        datetime.datetime(2023, 1, 5, 9, 30) + datetime.timedelta(hours=77 * i),
        None if i == 7 else round(RANDOM.uniform(1, 9), 3),
        i % 3 == 0,
        None if i in (0, 5) else ['a "b"', "c,\nd", "é"][i % 4 % 3],
    ]
    for i in range(20)
]


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def titled(book):
    book.active.insert_rows(1, 3)
    book.active.insert_cols(1)
    book.active["B1"] = "Sightings, by day"
    book.active.merge_cells("B1:F1")
    book.active["Z99"].number_format = "0.00"


def behind_other_sheets(book):
    book.create_sheet("Empty", 0)
    book.create_sheet("Hidden", 0).append([1, 2, 3])
    book["Hidden"].sheet_state = "hidden"


def with_mac_dates(book):
    book.epoch = CALENDAR_MAC_1904


def with_iso_dates(book):
    book.iso_dates = True


def styled(book):
    book.active["A2"] = CellRichText("r", TextBlock(InlineFont(b=True), "0"))
    book.active["C9"] = "#DIV/0!"
    for row in book.active.iter_rows(min_row=2):
        row[1].number_format = "[$-407]d\\. mmmm yyyy"
        row[2].number_format = '[Red]0.0 "days"'


@pytest.mark.parametrize(
    "change", [lambda _: None, titled, behind_other_sheets, with_mac_dates, with_iso_dates, styled]
)
def test_a_sheet_gives_its_table_however_it_was_saved(server, client, tmp_path, change):
    rows = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    expected = client.fit("rows", rows, ids="id").embed(rows)
    change(book := book_of([HEADER, *ROWS]))
    book.save(path := tmp_path / "t.xlsx")
    server.run("fit", "m", path)
    found = [one.coordinates for one in client.model("m").get_documents([row[0] for row in ROWS])]
    np.testing.assert_array_equal(found, expected)


def test_a_sheet_is_chosen_by_name_and_may_come_gzipped_through_a_pipe(server, tmp_path):
    book = book_of([[1, 2], [3, 4]])
    sheet = book.create_sheet("Texts")
    for row in [
        ["text", "day"],
        *([f"word{i} x", datetime.date(1900, 2, 20 + i)] for i in range(5)),
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert '"Sheet" or "Texts"' in server.refusal("fit", "m", path, "--sheet", "other")
    command = server.command("fit", "m", "-", "--sheet", "texts", "--text-column", "text")
    subprocess.run(command, input=gzip.compress(path.read_bytes()), check=True)
    assert server.jsonl("documents", "m", "2")[0]["metadata"] == {"day": "1900-02-22"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda sheet: sheet.merge_cells("E3:E5"), '"E3:E5" are merged'),
        (lambda sheet: sheet.cell(4, 3, "=1+1"), "line 4, column 3: the formula has no saved"),
        (lambda sheet: sheet.cell(14, 3, "ten"), 'line 14, column 3 ("size"): "ten" is not'),
        (lambda sheet: sheet.cell(14, 3, "1,5"), 'line 14, column 3 ("size"): "1,5" does not fit'),
        (lambda sheet: sheet.append(["Total", None, 99]), "line 22 holds the totals"),
    ],
)
def test_what_would_be_misread_is_refused_with_its_place(server, tmp_path, change, cause):
    change((book := book_of([HEADER, *ROWS])).active)
    book.save(path := tmp_path / "t.xlsx")
    assert cause in server.refusal("fit", "m", path)
