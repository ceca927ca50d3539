"""Tables with words, dates and gaps: what becomes of each column, and how they are answered."""

import datetime
import io
import re

import grpc
import lowdim
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pytest
from lowdim import InvalidArgumentError
from lowdim.v1 import model_pb2, query_pb2, records_pb2

RANDOM = np.random.default_rng(0)
SIZES = RANDOM.normal(size=90)
TABLE = pd.DataFrame(
    {
        "size": SIZES.round(3),
        "mass": np.where(np.arange(90) % 9 == 4, np.nan, (50 + 9 * SIZES).round(1)),
        "color": RANDOM.choice(["red", "green", "dark blue"], 90),
        "tame": RANDOM.random(90) < 0.4,
        "born": pd.Timestamp("2020-01-13") + pd.to_timedelta(RANDOM.integers(0, 900, 90), "D"),
        "wakes": [datetime.time(5 + i % 4, i * 7 % 60) for i in range(90)],
        "name": [f"N{i}x" for i in range(90)],
        "kind": np.where(SIZES > 0, "large", "small"),
    }
)


@pytest.fixture
def csv(tmp_path):
    def save(frame, **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        frame.to_csv(path, index=False, **options)
        return path

    return save


def coordinates(server, *arguments):
    return np.array([row["coordinates"] for row in server.jsonl("embed", *arguments)], np.float32)


def accuracy(server, *arguments):
    return float(re.search(r"Accuracy (\S+):", server.run("classify", *arguments).stderr)[1])


def call(server, request):
    name = request.DESCRIPTOR.name.removesuffix("Request")
    with grpc.insecure_channel(server.address) as channel:
        reply = channel.unary_unary(f"/lowdim.v1.LowdimService/{name}")(request.SerializeToString())
    return getattr(query_pb2, f"{name}Response").FromString(reply)


def types_of(model):
    names = (model_pb2.ColumnType.Name(one.type) for one in model.info().report.columns)
    return [name.removeprefix("COLUMN_TYPE_").lower() for name in names]


def test_penguins_are_classified_with_no_settings(server, unpacked, csv):
    penguins = pd.read_csv(unpacked("tables") / "penguins.csv")
    server.run("fit", "m", csv(penguins[::2]), "--label-column", "species")
    assert accuracy(server, "m", csv(penguins[1::2]), "--label-column", "species") >= 0.975


@pytest.mark.quality
def test_adult_is_classified_though_its_test_labels_end_in_a_full_stop(server, unpacked):
    train, test = (unpacked("tables") / f"adult-{part}.csv" for part in ["train", "test"])
    # Classify does not use the map, so the quickest will do.
    server.run("fit", "m", train, "--label-column", "last", "--method", "pca")
    found = accuracy(server, "m", test, "--label-column", "last")
    assert found >= 0.85
    [job] = server.jsonl("evaluate", "m", test, "--label-column", "last")
    figures = {one["measure"]: one["estimate"]["value"] for one in job["evaluation"]["figures"]}
    assert figures["MEASURE_ACCURACY"] == pytest.approx(found, abs=1e-4)


def test_the_raw_penguins_fit_and_each_column_is_accounted_for(server, unpacked):
    path = unpacked("tables") / "penguins_raw.csv"
    report = server.run("fit", "m", path, "--label-column", "species").stdout
    for line in [
        '"Sample Number": counts the rows, so it is metadata',
        '"Individual ID": names, which seldom repeat, so it is metadata',
        '"Comments": remarks, so it is metadata',
        '"Region": constant, so it is left out',
        '"Date Egg": dates',
        '"Sex": 2 categories, 11 gaps',
        '"Body Mass (g)": numbers, 2 gaps',
    ]:
        assert line in report
    [document] = server.jsonl("documents", "m", "--filter", "'Sample Number' = 152")
    assert document["metadata"]["Individual ID"] == pd.read_csv(path)["Individual ID"][151]


@pytest.mark.parametrize("which", ["made up", "penguins.csv", "penguins_raw.csv"])
def test_one_table_gives_the_same_coordinates_from_every_source(
    server, client, unpacked, tmp_path, csv, which
):
    table = TABLE if which == "made up" else pd.read_csv(unpacked("tables") / which)
    label = next(name for name in table if name.lower() in ("kind", "species"))
    turned = table[table.columns[::-1]]
    table.to_parquet(tmp_path / "t.parquet")
    turned.to_excel(tmp_path / "t.xlsx", index=False)
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True, date_format="iso")
    pyarrow.feather.write_feather(table, tmp_path / "t.arrow")
    arrow = pa.Table.from_pandas(table)
    pl.from_arrow(arrow).write_parquet(tmp_path / "polars.parquet")
    pl.from_arrow(arrow).write_ipc_stream(tmp_path / "polars.arrows")
    files = [csv(table), csv(turned, sep=";", decimal=",", date_format="%d.%m.%Y", na_rep="NA")]
    files += [tmp_path / name for name in ["t.parquet", "t.xlsx", "t.arrow", "t.jsonl"]]
    files += sorted(tmp_path.glob("polars.*"))
    frames = [table, turned, arrow, pl.from_arrow(arrow), table.to_dict("records")]

    model = client.fit("m", table, label)
    expected = model.embed(table)
    for path in files:
        np.testing.assert_array_equal(coordinates(server, "m", path), expected, path.name)
        server.run("fit", "other", path, "--label-column", label, "--replace")
        np.testing.assert_array_equal(client.model("other").embed(table), expected, path.name)
    for frame in frames:
        np.testing.assert_array_equal(model.embed(frame), expected)
        other = client.fit("other", frame, label, replace=True)
        np.testing.assert_array_equal(other.embed(table), expected)


def test_a_table_without_a_header_is_matched_by_position(server, client, csv):
    features = TABLE.drop(columns="kind")
    server.run("fit", "m", csv(TABLE, header=False), "--label-column", "last")
    expected = client.model("m").embed(features.set_axis(range(7), axis=1))
    for path in [csv(features), csv(features.drop(columns="name"), header=False)]:
        np.testing.assert_array_equal(coordinates(server, "m", path), expected)
    assert "this model takes 6" in server.refusal("embed", "m", csv(TABLE, header=False))


def test_an_unseen_category_or_a_new_gap_gets_an_answer(server, client, csv):
    model = client.fit("m", TABLE, "kind")
    clear = TABLE[TABLE["size"].abs() > 0.8].dropna()
    for changed in [clear.assign(color="pink"), clear.assign(size=None, born=None, tame=None)]:
        assert [one.label for one in model.classify(changed)] == list(clear["kind"])
        assert accuracy(server, "m", csv(changed), "--label-column", "kind") == 1
    np.testing.assert_array_equal(
        model.embed(clear.assign(color=clear["color"].str.upper())), model.embed(clear)
    )
    assert "but not" in server.refusal("embed", "m", csv(TABLE.drop(columns="color")))


def test_a_model_of_plain_numbers_takes_vectors_rows_and_gaps(server, client, csv):
    numbers = TABLE[["size", "mass", "tame"]].dropna()
    server.run("fit", "m", csv(numbers), "--method", "pca")
    model = client.model("m")
    assert model.info().input_kind == model_pb2.INPUT_KIND_VECTOR
    expected = model.embed(numbers.to_numpy(float))
    request = query_pb2.EmbedRequest(
        model_id="m", records=[{"row": row} for row in numbers.to_dict("records")]
    )
    np.testing.assert_array_equal(
        [one.values for one in call(server, request).coordinates], expected
    )
    # The mass tells the size, so the filled rows hardly move.
    filled = model.embed(numbers.assign(size=np.nan))
    np.testing.assert_allclose(filled, expected, atol=0.15)
    np.testing.assert_array_equal(coordinates(server, "m", csv(numbers.assign(size=None))), filled)
    model.upsert(numbers[:3].assign(size=np.nan), ["a", "b", "c"])
    model.refit()
    assert model.search(numbers[:1].assign(size=np.nan))[0][0].id == "a"


def test_a_gap_far_below_the_first_rows_is_filled_alike_by_every_client(server, client, csv):
    numbers = pd.DataFrame(RANDOM.normal(size=(10_100, 3)).round(4), columns=list("abc"))
    numbers.loc[10_050, "b"] = np.nan
    assert "1 gap" in server.run("fit", "m", csv(numbers), "--method", "pca").stderr
    expected = client.model("m").embed(numbers[-60:])
    assert np.isfinite(expected).all()
    other = client.fit("other", numbers, method="pca")
    np.testing.assert_array_equal(other.embed(numbers[-60:]), expected)


@pytest.mark.parametrize("strays", [1, 40])
def test_a_stray_word_is_refused_and_makes_no_categories(server, client, csv, tmp_path, strays):
    table = TABLE.astype({"size": str})
    table.loc[30 : 30 + strays, "size"] = "oops"
    message = server.refusal("fit", "m", csv(table))
    assert 'line 32, column 1 ("size"): "oops" is not a number' in message
    table.to_parquet(tmp_path / "t.parquet")
    assert 'row 30 (counting from 0), column 1 ("size")' in server.refusal(
        "fit", "m", tmp_path / "t.parquet"
    )
    model = client.fit("m", TABLE)
    for attempt in [model.embed, lambda rows: client.fit("other", rows)]:
        with pytest.raises(InvalidArgumentError, match=r'records\[30\].* "size" has "oops"'):
            attempt(table)


@pytest.mark.parametrize(
    ("column", "spell", "cause"),
    [
        ("born", lambda days: days.dt.strftime("%d/%m/%Y"), "ISO 8601"),
        ("size", lambda sizes: sizes.astype(str).str.replace(".", ","), "decimal comma"),
        ("size", lambda _: ["15%", "15"] * 45, "another unit"),
        ("size", lambda _: ["€1", "$4"] * 45, "another unit"),
    ],
)
def test_a_frames_text_that_only_a_whole_file_could_settle_is_refused(client, column, spell, cause):
    with pytest.raises(InvalidArgumentError, match=cause):
        client.fit("m", TABLE.assign(**{column: spell(TABLE[column])}))


def test_flags_and_keywords_overrule_what_a_column_looks_like(server, client, csv):
    table = TABLE.drop(columns="kind").assign(n=range(90), grade=np.arange(90) % 3)
    flags = ["--feature-columns", "n", "--category-columns", "grade", "--metadata-columns", "color"]
    server.run("fit", "m", csv(table), *flags)
    expected = client.model("m").embed(table)
    assert types_of(client.model("m"))[-3:] == ["names", "numbers", "categories"]
    keywords = {"feature_columns": ["n"], "metadata_columns": ["color"], "replace": True}
    for model in [
        client.fit("m", table, category_columns=["grade"], **keywords),
        client.fit("m", table.astype({"grade": "category"}), **keywords),
    ]:
        np.testing.assert_array_equal(model.embed(table), expected)
        assert model.get_documents(0)[0].metadata == {"color": table["color"][0], "name": "N0x"}


def test_a_counter_stays_metadata_through_writes_refits_folds_and_exports(server, client, csv):
    table = TABLE.assign(kind=np.repeat(["a", "b"], 45), n=range(1, 91), note=None)
    with pytest.warns(lowdim.NoFeatureWarning, match="'n' counts the rows"):
        model = client.fit("m", table, "kind")
    types = types_of(model)
    assert types[-3:] == ["names", "counter", "empty"]
    model.delete_documents(range(0, 90, 3))
    model.upsert(table[:1].assign(n=500, note="late", extra=1), ["x"], labels="kind")
    server.run("upsert", "m", csv(table[:1].assign(n=500, note="late", id="y")))
    model.refit(reset_spec=True)
    model.export(file := io.BytesIO())
    copy = client.import_model("copy", io.BytesIO(file.getvalue()))
    assert types_of(copy) == types
    for document in copy.get_documents(["x", "y"]):
        assert document.metadata == {"n": 500, "name": "N0x", "note": "late"}
    assert copy.evaluate().figures["accuracy"].value < 0.75
    assert len(copy.compare(method=["pca", "lle"], queries=table, labels="kind").trials) == 2


def test_ids_in_a_column_of_metadata_stay_exact(server, client, csv):
    table = TABLE.assign(
        zip_id=[f"{7 * i:06}" for i in range(90)], order_id=1234567890123456789 + 3 * np.arange(90)
    )
    server.run("fit", "file", csv(table))
    for model in [client.model("file"), client.fit("frame", table)]:
        found = model.get_documents(1)[0].metadata
        assert (found["zip_id"], found["order_id"]) == ("000007", 1234567890123456792)


def test_an_upsert_finds_the_labels_and_ids_where_the_fit_did(server, client, csv, tmp_path):
    table = TABLE.assign(kind=SIZES > 0)
    table.to_parquet(path := tmp_path / "t.parquet")
    server.run("fit", "file", path, "--label-column", "kind", "--id-column", "name")
    for model in [client.model("file"), client.fit("frame", table, table["kind"], ids="name")]:
        assert "kind" not in [column.name for column in model.info().report.columns]
        assert "replaced 9" in server.run("upsert", model.id, csv(table[:9])).stderr
        assert model.upsert(table[9:20]).replaced == 11
        assert len({document.label for document in model.documents()}) == 2
        assert model.evaluate(table).figures["accuracy"].value == 1


def test_row_numbers_are_not_taken_for_the_ids_of_new_documents(server, tmp_path):
    TABLE.to_csv(path := tmp_path / "t.csv")
    server.run("fit", "m", path)
    assert "would replace the first documents" in server.refusal("upsert", "m", path)
    server.run("upsert", "m", path, "--id-column", "first")


def test_what_pandas_notes_in_parquet_holds_as_in_the_frame(server, client, tmp_path):
    grades = pd.Categorical(np.float32([0.1, 0.2, 0.7] * 30))
    table = TABLE.assign(grade=grades, group=pd.Categorical(["1", "20"] * 45)).set_index("name")
    table.to_parquet(path := tmp_path / "t.parquet")
    model = client.fit("m", table)
    assert types_of(model)[-2:] == ["categories", "categories"]
    np.testing.assert_array_equal(coordinates(server, "m", path), model.embed(table))
    server.run("fit", "other", path)
    assert client.model("other").get_documents("N3x")[0].coordinates == pytest.approx(
        model.embed(table)[3]
    )


def test_an_id_that_repeats_is_metadata(server, client, csv):
    server.run("fit", "m", csv(TABLE.assign(ID=np.arange(90) // 3)))
    assert client.model("m").get_documents(7)[0].metadata["ID"] == 2


def test_a_query_of_one_row_is_known_by_the_models_names(server, client, csv):
    words = pd.DataFrame({"city": ["new york", "oslo", "rome"] * 9, "a": [*"uv"] * 13 + ["u"]})
    model = client.fit("m", words.assign(b=words["a"], c=words["city"]))
    row = pd.DataFrame({"city": ["new york"], "a": None, "b": None, "c": None})
    np.testing.assert_array_equal(coordinates(server, "m", csv(row)), model.embed(row))


def test_numbers_with_gaps_are_rebuilt_in_the_tables_order(server, client, tmp_path):
    numbers = pd.DataFrame({"weight": TABLE["mass"], "one": 1.0, "age": SIZES**2})
    numbers.to_json(path := tmp_path / "t.jsonl", orient="records", lines=True)
    server.run("fit", "m", path, "--method", "pca", "--dim", 3)
    model, rows = client.model("m"), numbers.dropna().to_numpy()
    assert model.info().column_names == list(numbers.columns)
    np.testing.assert_allclose(model.reconstruct(model.embed(rows)), rows, atol=1e-3)
    assert "weight" in model.plot(format="svg").data.decode()


def test_the_only_word_of_a_column_is_erased_though_a_row_has_a_gap_there(client):
    words = ["zqsecret"] * 5 + [f"w{i}" for i in range(84)] + [None]
    model = client.fit("m", TABLE.assign(k=words), category_columns=["k"])
    model.delete_documents(range(5))
    model.export(file := io.BytesIO())
    assert b"zqsecret" not in file.getvalue()


def test_a_word_that_only_deleted_rows_had_is_erased(server, client):
    table = TABLE.copy()
    table.loc[:4, "color"] = "zqsecret"
    table.loc[5, "color"] = None
    model = client.fit("m", table, "kind")
    assert "color=zqsecret" in model.info().column_names
    model.delete_documents(range(5))
    model.export(file := io.BytesIO())
    assert b"zqsecret" not in file.getvalue()
    assert b"color=dark blue" in file.getvalue()
    copy = client.import_model("copy", io.BytesIO(file.getvalue()))
    assert copy.search(table[9:10])[0][0].id == "9"
    model.refit(purge=True)
    assert not any(b"zqsecret" in path.read_bytes() for path in server.data_dir.rglob("*.*"))


def test_a_raw_row_may_leave_out_a_gap_but_not_misspell_a_column(server, client):
    model = client.fit("m", TABLE, "kind")
    row = {
        "size": 1,
        "wakes": "6:30",
        "color": "red",
        "tame": True,
        "born": "2021-03-01T01:00+01:00",
        "name": "?",
    }
    [found] = call(server, query_pb2.EmbedRequest(model_id="m", records=[{"row": row}])).coordinates
    np.testing.assert_array_equal(
        found.values, model.embed(row | {"mass": None, "born": "2021-03-01"})[0]
    )
    packed = records_pb2.PackedMatrix(columns=1, names=["size"], data=bytes(4))
    for fields, cause in [
        ({"records": [{"row": row | {"Mass": 3}}]}, 'lacks the column "mass", and has "Mass"'),
        ({"records": [{"row": row | {"size": [1]}}]}, "a list or an object"),
        ({"records": [{"row": row | {"size": 1e300}}]}, "beyond the range"),
        ({"records": [{"row": row | {"born": 2021}}]}, "not a date"),
        ({"records": [{"row": row}], "packed": packed}, "in packed too"),
        ({"records": [{"row": row}, {"text": "a"}]}, "records[1] must have a row"),
        ({"records": [{"vector": [1, 2, 3, 4, 5, 6]}]}, "rows of a table"),
    ]:
        with pytest.raises(grpc.RpcError) as caught:
            call(server, query_pb2.EmbedRequest(model_id="m", **fields))
        assert cause in caught.value.details()


def test_results_are_written_as_parquet(server, client, csv, tmp_path):
    model = client.fit("m", TABLE, "kind", method="pca")
    queries = TABLE[:9].assign(id=["=1", *"bcdefghi"]).astype({"tame": object})
    queries.loc[8, ["size", "mass", "color", "tame", "born", "wakes"]] = None
    path, out = csv(queries), tmp_path / "out.parquet"

    def written(*command):
        server.run(*command, "--output", out)
        return pd.read_parquet(out)

    found = written("embed", "m", path)
    assert list(found["id"]) == list(queries["id"])
    assert found["y1"].dtype == np.float32
    with pytest.warns(lowdim.NoAnswerWarning):
        np.testing.assert_array_equal(found[["y1", "y2"]], model.embed(queries))
    found[:8].to_parquet(tmp_path / "points.parquet")
    rebuilt = written("reconstruct", "m", tmp_path / "points.parquet")
    assert list(rebuilt.columns[1:]) == model.info().column_names
    assert list(written("classify", "m", path)["label"][:8]) == list(TABLE["kind"][:8])
    assert list(written("search", "m", path, "--top", 2)["rank"]) == [1, 2] * 8
    assert len(written("documents", "m")) == 90


def test_a_column_of_lists_in_parquet_holds_the_vectors(server, client, npy, tmp_path):
    vectors = RANDOM.normal(size=(30, 5)).astype(np.float32)
    expected = client.fit("m", vectors).embed(vectors)
    beside = {"id": range(30), "text": ["a b"] * 30, "tags": [["x", "y"]] * 30}
    for kind in [pa.list_(pa.float32(), 5), pa.large_list(pa.float64())]:
        table = pa.table(beside | {"embedding": pa.array(vectors.tolist(), kind)})
        table.to_pandas().to_parquet(path := tmp_path / "v.parquet", schema=table.schema)
        server.run("fit", "m", path, "--replace")
        np.testing.assert_array_equal(coordinates(server, "m", npy(vectors)), expected)
        assert client.model("m").get_documents(3)[0].metadata == {"text": "a b", "tags": ["x", "y"]}
