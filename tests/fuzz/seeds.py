"""Valid inputs for the fuzzers to start from."""

import io
import struct
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
from google.protobuf.json_format import MessageToJson
from google.protobuf.message_factory import GetMessageClass
from lowdim.v1.service_pb2 import DESCRIPTOR
from PIL import Image

from tests.compatibility import samples

EXPORTS = [
    path
    for name in ["1", "2-tables", "2-texts"]
    for path in samples.FORMATS.glob(f"{name}/exports/*")
]
MARKUP = [
    "<title>a</title><script>b</script><p c='d'>&eacute; &#233;<br><pre> e </pre><!-- f -->",
    "# A\n\n[b][c] ![d](e) `f` <i>g</i> &amp;\n\n[c]: h\n\n> - i\n\n|j|k|\n|-|-|\n|1|2|\n```\nl",
    "---\ntitle: 'a'\n---\n&check; &#146; <![if b]>",
]

TABLES = [
    "id,x,y,label\na,1.5,-2,cat\nb,3e1,4,dog\n",
    'A title\n\nx;y\n"1.000,5";2\n3;4\nTotal;1.003,5;6\n',
    "\ufeffsep=\t\r\n1\t2\r\n3\t4\r\n",
    'id,text,year\n1,"two\nlines, ""quoted""",2020\n2,plain,\n',
    '{"id": "a", "vector": [1, 2], "label": "x", "metadata": {"n": 1, "l": ["a"]}}\n',
    "query,document,grade\nq1,d7,2\n",
    "# 1 2\n  1   2 a\n3 4 b\n",
    'text;day;price\n"a ";31/01/2024 10:00;$1,200.5\nb;1 Feb 2024;-$2\n',
    "x,day,y,ok\n1.5,2024-01-31,red,true\n,2024-02-01T10:00Z,,false\n12%,NA,red,\n",
    '{"x": 1.5, "day": "2024-01-31", "y": "red"}\n{"x": null, "y": true}\n',
    "k,c\na,u\nb,u\na,u\na,v\nb,u\na,u\n",
]
MATRICES = [
    b"coordinate real general\n% A note\n2 3 3\n1 1 1.5\n2 3 -2e1\n1 1 4\n",
    b"coordinate pattern symmetric\n3 3 1\n3 1\n",
    b"array integer skew-symmetric\n3 3\n1\n2\n3\n",
]
FILTERS = [
    "a = 1 and not (b != 'x' or \"c d\" >= -2.5e3)",
    "label not in (a, 'b', true, 7)",
    "t < '31 Jan 2024 10:00'",
]
NETPBM = [
    b"P2 # c\n2 2 9\n0 1 2 9\n",
    b"P3 1 1 255 1 2 3",
    b"P5 2 1 255\nab",
    b"P6 1 1 65535\nabcdef",
]
SHEET = """xl/workbook.xml
<workbook><workbookPr date1904="0"/><sheet name="A" r:id="1"/></workbook>
--
xl/_rels/workbook.xml.rels
<R><R Id="1" Type="/worksheet" Target="a"/><R Type="/styles" Target="b"/>
<R Type="/sharedStrings" Target="/xl/c"/></R>
--
xl/a
<w><row r="1"><c r="A1" t="s"><v>0</v></c><c t="inlineStr"><is><t>text</t></is></c></row>
<row r="3"><c r="A3" s="1"><f>1</f><v>45000.5</v></c><c r="B3" t="b"><v>1</v></c></row>
<row><c s="1"><v>45001</v></c><c><v>1.234</v></c></row><mergeCell ref="A1:B1"/></w>
--
xl/b
<s><numFmt numFmtId="170" formatCode="[a]d\\-&quot;x&quot;"/><cellXfs><xf/><xf numFmtId="170"/>
</cellXfs></s>
--
xl/c
<sst><si><r><t>day</t></r><rPh><t>x</t></rPh></si></sst>"""


def images() -> Iterator[bytes]:
    yield from NETPBM
    picture = Image.fromarray(np.arange(24, dtype=np.uint8).reshape(2, 3, 4))
    for kind, modes in {"BMP": "RGBA RGB P 1", "TIFF": "RGBA L P I;16", "WEBP": "RGBA"}.items():
        for mode in modes.split():
            picture.convert(mode).save(file := io.BytesIO(), kind)
            yield file.getvalue()


def archives() -> Iterator[bytes]:
    files = [io.BytesIO() for _ in range(4)]
    np.savez(files[0], X=np.eye(2, 3), y=np.array(["a", "b"]), n=np.arange(2))
    for file, kind in zip(files[1:], ["csr", "csc", "coo"], strict=True):
        scipy.sparse.save_npz(file, scipy.sparse.eye_array(2, 3, format=kind))
    for archive in map(zipfile.ZipFile, files):
        entries = (f"{name}\n".encode() + archive.read(name) for name in archive.namelist())
        yield b"\n--\n".join(entries)


def arrays() -> Iterator[bytes]:
    for kind in ["<f4", ">f8", "<f2", "u1", "<i8", "?", "<U2", "S2"]:
        for array in (np.eye(2, 3), np.ones(2), np.asfortranarray(np.ones((2, 2, 2)))):
            np.save(file := io.BytesIO(), array.astype(kind))
            yield file.getvalue().removeprefix(b"\x93NUMPY")


def idx_files() -> Iterator[bytes]:
    for kind, size in {0x08: 1, 0x09: 1, 0x0B: 2, 0x0C: 4, 0x0D: 4, 0x0E: 8}.items():
        yield struct.pack(">BBI", kind, 1, 2) + bytes(2 * size)
        yield struct.pack(">BBIII", kind, 3, 2, 1, 2) + bytes(4 * size)


def requests() -> Iterator[bytes]:
    for model, (kind, _) in samples.MODELS.items():
        records = [{"id": "q", "label": "a", **samples.record(kind, 0)}]
        everything: dict[str, Any] = {
            "model_id": model,
            "records": records,
            "ids": ["1"],
            "coordinates": [{"values": [0, 1]}],
            "specs": [{"method": "METHOD_PCA"}],
            "queries": {"records": records},
        }
        parts: list[dict[str, Any]] = [
            {"header": {"model_id": "new"}},
            {"batch": {"records": [samples.record(kind, r) for r in range(5)]}},
        ]
        for number, method in enumerate(DESCRIPTOR.services_by_name["LowdimService"].methods):
            known = method.input_type.fields_by_name
            plain = {name: value for name, value in everything.items() if name in known}
            for fields in parts if method.name == "Fit" else [plain]:
                yield (
                    bytes([number])
                    + GetMessageClass(method.input_type)(**fields).SerializeToString()
                )


def json_requests() -> Iterator[bytes]:
    methods = DESCRIPTOR.services_by_name["LowdimService"].methods
    for request in requests():
        message = GetMessageClass(methods[request[0]].input_type).FromString(request[1:])
        yield request[:1] + b"\n" + MessageToJson(message, indent=None).encode()
    search = bytes([[method.name for method in methods].index("Search")])
    yield search + b'top=2&filter.equals.field=id\n{"top": 2, "filter": {"equals": {"value": 1}}}'
    yield search + b'\n{"records": [{"metadata": {"a": ["b"], "c": null}, "row": {"d": [[1.5]]}}]}'


def all_seeds() -> dict[str, list[bytes]]:
    return {
        "model": [path.read_bytes() for path in sorted(EXPORTS)],
        "table": [text.encode() for text in TABLES],
        "npy": list(arrays()),
        "idx": list(idx_files()),
        "mtx": MATRICES,
        "image": list(images()),
        "xlsx": [SHEET.encode()],
        "npz": list(archives()),
        "markup": [text.encode() for text in MARKUP],
        "filter": [text.encode() for text in FILTERS],
        "json": list(json_requests()),
        "request": list(requests()),
    }
