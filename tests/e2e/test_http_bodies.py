"""JSON, JSON Lines and files as bodies: each is read as it is meant, or refused by name."""

import gzip
import io
import json
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.support.server import Server
from tests.support.web import HTTP, answer, details, web_client

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(40, 3)).astype(np.float32)
NPY, CSV, LINES, ANY = (
    {"Content-Type": name}
    for name in [
        "application/x-npy",
        "text/csv",
        "application/x-ndjson",
        "application/octet-stream",
    ]
)


def npy_bytes(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def coordinates(web, model):
    documents = answer(web.get(f"models/{model}/documents?pageSize=1000"))["documents"]
    return {one["id"]: one["coordinates"] for one in documents}


@pytest.fixture
def fitted(web):
    job = answer(web.post("models/m:fit", content=npy_bytes(ROWS), headers=NPY))["job"]
    assert job["state"] == "JOB_STATE_SUCCEEDED"


REFUSALS = [
    ('{"records": [{"vector": [[1, 2], [3]]}]}', "records[0].vector[0]", "must be a number"),
    ('{"records": [{"vector": [1, null, 3]}]}', "records[0].vector[1]", "must be a number"),
    ('{"records": [{"vector": [1, true, 3]}]}', "records[0].vector[1]", "must be a number"),
    ('{"records": [{}, {"vector": [1e39]}]}', "records[1].vector[0]", "32-bit float"),
    ('{"records": [{"vector": 3}]}', "records[0].vector", "must be a list"),
    ('{"records": {"vector": [1, 2, 3]}}', "records", "must be a list"),
    ('{"records": [[1, 2, 3]]}', "records[0]", "must be an object"),
    ('{"records": [{"vectors": [1]}]}', "records[0]", 'no field "vectors"; its fields are id'),
    ('{"records": [{"id": 7}]}', "records[0].id", "must be a string"),
    ('{"records": [{"text": "a", "row": {}}]}', "records[0].row", "beside text"),
    ('{"records": [{"image": "!"}]}', "records[0].image", "base64"),
    ('{"records": [{"row": {"a": 1, "a": 2}}]}', "records[0].row", "twice"),
    ('{"records": [{"row": {"a": {"b": 1}}}]}', "records[0].row", "is an object"),
    ('{"records": [{"metadata": {"a": 18446744073709551615}}]}', "records[0].metadata", "64 bits"),
    ('{"records": [{"metadata": {"a": 123456789012345678901}}]}', "records[0].metadata", "64 bits"),
    ('{"records": [{"metadata": {"a": {"b": 1}}}]}', "records[0].metadata", "cannot be nested"),
    ('{"top": 1, "top": 2}', "top", "twice"),
    ('{"withText": true, "with_text": false}', "with_text", "twice"),
    ('{"top": 1.5}', "top", "whole number"),
    ('{"top": -1}', "top", "whole number"),
    ('{"top": 4294967297}', "top", "whole number"),
    ('{"mode": "nearest"}', "mode", "one of embedding, input"),
    ('{"mode": 77}', "mode", "one of embedding, input"),
    ('{"withText": "false"}', "with_text", "true or false"),
    ('{"modelId": "other"}', "model_id", "differs between the URL and the body"),
    ('{"vector": [1, 2, 3]}', None, 'no field "vector"'),
    ("[1, 2, 3]", None, "must be an object"),
    ('{"top": 1,\n }', None, "not JSON in UTF-8 at line 2, byte 2"),
    ('{"top": 1} {"top": 2}', None, "Content-Type"),
    ('{"top": 1}\0x', None, "zero byte"),
    ('{"records": [', None, "ends before"),
    (b'{"records": [{"text": "\xe9"}]}', None, "UTF-8"),
    ('{"records": [{"text": "\\ud800"}]}', None, "UTF-8"),
]


@pytest.mark.usefixtures("fitted")
def test_json_that_could_be_misread_is_refused_with_its_path(web):
    for body, field, words in REFUSALS:
        reply = web.post("models/m:search", content=body)
        assert reply.status_code == 400, body
        assert words in reply.json()["message"], body
        violations = details(reply).get("BadRequest", {"fieldViolations": [{}]})
        assert violations["fieldViolations"][0].get("field") == field, body


@pytest.mark.usefixtures("fitted")
def test_a_url_sets_fields_and_refuses_what_it_cannot(web):
    query = {"records": [{"vector": [0, 0, 0]}], "modelId": "m", "offset": None}
    hits = answer(web.post("models/m:search?top=2&mode=embedding", json=query))["results"][0][
        "hits"
    ]
    assert len(hits) == 2
    for url, words in [
        ("search?topp=2", "unknown parameter"),
        ("search?top=2&top=3", "twice"),
        ("search?modelId=other", "twice"),
        ("search?records.id=a", "no fields"),
        ("search?filter=a", "is an object"),
        ("search?withText=1", "true or false"),
        ("search?documentIds=%FF", "UTF-8"),
    ]:
        assert words in web.post(f"models/m:{url}", json=query).json()["message"]
    url = "models/m:search?filter.equals.field=id&filter.equals.value.stringValue=1"
    for value, status in [("1", 200), ("2", 400), (1, 400), (["1"], 400)]:
        assert (
            web.post(url, json=query | {"filter": {"equals": {"value": value}}}).status_code
            == status
        )
    rows = {"records": [{"row": {"x": row, "kind": "ab"[row % 2]}} for row in range(9)]}
    assert "label or id" in web.post("models/t:fit?labelColumn=kind", json=rows).json()["message"]
    assert web.post("models/m:serach", json=query).status_code == 404
    assert web.get("models/m:search").headers["Allow"] == "POST"
    # A body that was meant for documents must not delete the model.
    assert web.request("DELETE", "models/m", json={"ids": ["1"]}).status_code == 400
    assert web.delete("models/m?ids=1").status_code == 400
    assert web.post("models/m:upsert", files={"file": b"1,2,3"}).status_code == 400
    assert answer(web.get("models/m"))["model"]["documents"] == "40"


def test_bare_values_are_typed(web):
    answer(web.post("models/m:create"))
    given = {"year": 1999, "share": 2.0, "new": True, "name": "7", "tags": ["a"], "none": None}
    answer(
        web.post("models/m:upsert", json={"records": [{"id": "a", "text": "x", "metadata": given}]})
    )
    since = {"range": {"field": "metadata.year", "gte": 1999}}
    (document,) = answer(web.post("models/m/documents:list", json={"filter": since}))["documents"]
    assert document["metadata"] == {
        "year": {"intValue": "1999"},
        "share": {"doubleValue": 2},
        "new": {"boolValue": True},
        "name": {"stringValue": "7"},
        "tags": {"stringList": {"values": ["a"]}},
    }


def test_every_form_of_the_same_rows_gives_the_same_model(web):
    records = [{"vector": row.tolist()} for row in ROWS]
    text = lines_of(records)
    bodies = {
        "json": ({}, json.dumps({"records": records})),
        "lines": (LINES, text),
        "windows": (LINES, b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n").rstrip()),
        "chunks": (LINES, (text[start : start + 7] for start in range(0, len(text), 7))),
        "npy": (NPY, npy_bytes(ROWS)),
        "fortran": (ANY, npy_bytes(np.asfortranarray(ROWS.astype(">f4")))),
    }
    for name, (headers, content) in bodies.items():
        answer(web.post(f"models/{name}:fit?spec.method=pca", headers=headers, content=content))
        assert coordinates(web, name) == coordinates(web, "json"), name
    expected = np.array([coordinates(web, "json")[str(row)] for row in range(40)], np.float32)
    as_npy = NPY | {"Accept": "application/x-npy"}
    embedded = web.post("models/json:embed", headers=as_npy, content=npy_bytes(ROWS)).content
    np.testing.assert_allclose(np.load(io.BytesIO(embedded)), expected, atol=1e-6)
    plain = answer(web.post("models/json:embed", headers=NPY, content=npy_bytes(ROWS)))
    np.testing.assert_allclose([one["values"] for one in plain["coordinates"]], expected, atol=1e-6)
    rebuilt = web.post("models/json:reconstruct", headers=as_npy, content=embedded).content
    assert np.load(io.BytesIO(rebuilt)).shape == ROWS.shape
    found = answer(web.post("models/json:search?top=1", headers=LINES, content=text))["results"]
    assert [one["hits"][0]["id"] for one in found] == list(map(str, range(40)))


def test_an_upload_far_past_the_size_of_a_message_streams(tmp_path):
    rows = RANDOM.normal(size=(9000, 20)).astype(np.float32)
    text = lines_of({"vector": row.tolist()} for row in rows)
    with Server(tmp_path, *HTTP, "--max-message-bytes=100000") as server, web_client(server) as web:
        for name, headers, content in [("npy", NPY, npy_bytes(rows)), ("lines", LINES, text)]:
            reply = web.post(f"models/{name}:fit?spec.method=pca", headers=headers, content=content)
            assert answer(reply)["job"]["report"]["rows"] == "9000"
            assert (
                web.post(f"models/{name}:embed", headers=headers, content=content).status_code
                == 413
            )
        assert coordinates(web, "npy") == coordinates(web, "lines")
        late = web.post("models/bad:fit", headers=LINES, content=text + b'{"vector": [1, "x"]}')
        assert details(late)["ErrorInfo"]["metadata"] == {"row": "9000"}
        cut = web.post("models/bad:fit", headers=NPY, content=npy_bytes(rows)[:-4])
        assert cut.status_code == 400
        assert answer(web.get("jobs?modelId=bad"))["jobs"] == []


def test_a_table_is_read_as_the_command_line_reads_it(http_server, web, unpacked, tmp_path):
    path = unpacked("tables") / "penguins.csv"
    http_server.run("fit", "cli", path, "--label-column", "species")
    table = pd.read_csv(path)
    german = "Pinguine\n\n" + table.to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    for name, content, more in [
        ("plain", path.read_bytes(), ""),
        ("german", german.encode("utf-8-sig"), ""),
        ("wide", table.to_csv(sep="\t", index=False).encode("utf-16"), "&encoding=utf-16"),
        ("lines", table.to_json(orient="records", lines=True), "&fileName=p.jsonl"),
    ]:
        reply = web.post(
            f"models/{name}:fit?labelColumn=species{more}", headers=ANY, content=content
        )
        answer(reply)
        assert unquote(reply.headers["Lowdim-Read-As"]).startswith("Read 344 rows")
        assert coordinates(web, name) == coordinates(web, "cli"), name
    ansi = table.assign(island=table.island + "ö").to_csv(index=False).encode("cp1252")
    windows = {"Content-Type": 'application/vnd.ms-excel; charset="Windows-1252"'}
    answer(web.post("models/ansi:fit?labelColumn=species", headers=windows, content=ansi))
    assert "island=dreamö" in answer(web.get("models/ansi"))["model"]["columnNames"]
    relabelled = {"records": [{"id": "0", "row": json.loads(table.iloc[0].to_json())}]}
    assert "record's label" in web.post("models/cli:upsert", json=relabelled).json()["message"]
    shuffled = table[table.columns[::-1]].to_csv(index=False)
    (tmp_path / "queries.csv").write_text(shuffled)
    expected = http_server.jsonl("classify", "cli", tmp_path / "queries.csv")
    results = answer(web.post("models/cli:classify", headers=CSV, content=shuffled))["results"]
    assert [one["label"] for one in results] == [one["label"] for one in expected]


def test_texts_and_images_come_as_files(web):
    answer(web.post("models/texts:create"))
    answer(
        web.post(
            "models/texts:upsert?textColumn=text", headers=CSV, content="id,text\na,red apples\n"
        )
    )
    for media_type in ["text/markdown", "text/html", "application/octet-stream"]:
        nameless = web.post(
            "models/texts:upsert", headers={"Content-Type": media_type}, content="x"
        )
        assert "fileName" in nameless.json()["message"]
    table = answer(web.post("models/texts:search", headers=ANY, content="id,text\n1,red\n2,blue\n"))
    assert len(table["results"]) == 2
    page = "<h1>Pears</h1><script>apples</script>"
    answer(web.post("models/texts:upsert?fileName=b.html", headers=ANY, content=page))
    for word, expected in [("apples", "a"), ("pears", "b.html")]:
        reply = answer(web.post("models/texts:search", json={"records": [{"text": word}]}))
        assert [hit["id"] for hit in reply["results"][0]["hits"]] == [expected]
    answer(web.post("models/images:create"))
    for shade in range(3):
        Image.fromarray(RANDOM.integers(0, 255, (8, 8), np.uint8)).save(file := io.BytesIO(), "png")
        image = {"headers": {"Content-Type": "image/png"}, "content": file.getvalue()}
        answer(web.post(f"models/images:upsert?fileName={shade}.png", **image))
    assert (
        answer(web.post("models/images:search", **image))["results"][0]["hits"][0]["id"] == "2.png"
    )


def test_a_file_that_cannot_be_read_is_named_and_stays_out_of_the_log(http_server, web, tmp_path):
    table = pd.DataFrame(ROWS, columns=list("abc"))
    table.to_excel(workbook := io.BytesIO())
    numbers = table.to_csv(index=False)
    for content, words in [
        (workbook.getvalue(), "workbook"),
        (table.to_parquet(), "Parquet"),
        (gzip.compress(numbers.encode()), "gzip"),
        (" %%MatrixMarket matrix coordinate real general\n9999999999 9 0\n", "Matrix Market"),
        (numbers.encode("utf-16"), "pass encoding utf-16"),
        (numbers + '1,2,"say ""secret"" twice"\n', "secret"),
        ("", "no rows"),
    ]:
        reply = web.post("models/m:fit", headers=ANY, content=content)
        assert reply.status_code == 400
        assert words in reply.json()["message"]
    assert "secret" not in http_server.log.read_text()
    # A name is never opened as a path.
    (tmp_path / "there.csv").write_text(numbers)
    for name in [tmp_path / "there.csv", tmp_path, "-"]:
        reply = web.post("models/m:fit", params={"fileName": str(name)}, headers=ANY)
        assert "no rows" in reply.json()["message"]
