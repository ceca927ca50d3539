"""What is not a feature is kept out, and metadata and labels mean what people meant by them."""

import json

import numpy as np
import pandas as pd
import pytest


def ids_that_pass(server, condition):
    return [document["id"] for document in server.jsonl("documents", "m", "--filter", condition)]


def test_the_counter_of_glass_does_not_give_away_its_sorted_labels(server, unpacked, npy):
    path = unpacked("tables") / "glass.data"
    table = np.loadtxt(path, delimiter=",")
    # A repeated request ID is accepted only for the very same values, IDs and labels.
    fit = ["fit", "m", "--request-id", "same"]
    server.run(*fit, npy(table[:, 1:-1]), "--labels", npy(table[:, -1]))
    notes = server.run(*fit, path, "--label-column", "last").stderr
    assert "214 rows of 9 columns" in notes
    assert "a row counter, which is no feature, in column 1" in notes
    answers = server.jsonl("classify", "m", path, "--label-column", "last")
    assert answers == server.jsonl("classify", "m", npy(table[:, 1:-1]))


def test_a_named_counter_and_the_chosen_columns_are_metadata(server, unpacked, tmp_path):
    penguins = pd.read_csv(unpacked("tables") / "penguins.csv").dropna().reset_index()
    penguins.to_csv(path := tmp_path / "penguins.csv", index=False)
    server.run(
        "fit", "m", path, "--label-column", "species", "--metadata-columns", "island,sex,year"
    )
    assert server.jsonl("show", "m")[0]["column_names"] == list(penguins.columns[3:7])
    [document] = server.jsonl("documents", "m", "3")
    assert document["metadata"] == {
        "index": 4,
        "island": "Torgersen",
        "sex": "female",
        "year": 2007,
    }


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M:%S", "%d %b %Y %H:%M", "%F %T"],
)
def test_a_range_of_times_is_right_however_they_were_saved(server, tmp_path, spelling):
    times = pd.date_range("2023-12-20 10:00", periods=40, freq="50h")
    table = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=list("abc"))
    table.assign(t=times.strftime(spelling)).to_csv(path := tmp_path / "t.csv", index=False)
    server.run("fit", "m", path, "--metadata-columns", "t")
    for bound in [f"{times[15]:%FT%H:%M}", f"'{times[15].strftime(spelling)}'"]:
        assert sorted(map(int, ids_that_pass(server, f"t >= {bound}"))) == list(range(15, 40))
        assert ids_that_pass(server, f"t = {bound}") == ["15"]


def test_a_delete_is_refused_if_two_spellings_of_a_time_make_it_always_true(server):
    documents = [{"vector": [i, i % 3, 1], "t": f"2024-03-0{i}"} for i in range(1, 10)]
    server.run("fit", "m", server.save_jsonl(documents))
    always = "t != '2024-03-01 00:00' or t = 2024-03-01"
    assert "true whatever" in server.refusal("documents", "m", "--delete", "--filter", always)


def test_a_query_is_not_refused_for_dates_that_it_does_not_use(server, tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text("id,text,day\n" + "".join(f"{i},word{i % 3} x,01/02/2024\n" for i in range(9)))
    assert "--dates" in server.refusal("fit", "m", path, "--text-column", "text")
    server.run("fit", "m", path, "--text-column", "text", "--dates", "day-first")
    assert len(server.jsonl("search", "m", path)) == 9
    assert "--dates" in server.refusal("upsert", "m", path)


def test_gaps_in_a_file_of_labels_and_labels_that_look_alike_are_named(server, npy, tmp_path):
    rows = npy(np.random.default_rng(0).random((30, 3)) + np.arange(30)[:, None] % 2 * 9)
    (labels := tmp_path / "labels.txt").write_text("low\nhigh\n" * 14 + "NA\n?\n")
    notes = server.run("fit", "m", rows, "--labels", labels).stderr
    assert '28 labelled, as "?" means no label' in notes
    labels.write_text("low.\nhigh.\n" * 15)
    notes = server.run("classify", "m", rows, "--labels", labels).stderr
    assert 'label "low." and the model\'s "low" differ only' in notes
    assert "Accuracy 1.0000" in notes


def test_a_beir_corpus_is_read_as_it_is(server, unpacked, tmp_path):
    lines = (unpacked("scifact") / "corpus.jsonl").read_bytes().splitlines()[:50]
    (path := tmp_path / "corpus.jsonl").write_bytes(b"\n".join(lines))
    server.run("fit", "m", path)
    given = json.loads(lines[7])
    [document] = server.jsonl("documents", "m", given["_id"], "--with-text")
    assert document["text"] == f"{given['title']}\n{given['text']}"
    assert document["metadata"] == {"title": given["title"]}
