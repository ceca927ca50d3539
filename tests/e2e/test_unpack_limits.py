"""A small file that stands for a vast one is refused, within a cap on memory and on CPU time."""

import gzip
import io
import struct
import subprocess
import zipfile

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

pytestmark = pytest.mark.quality  # The sanitizers need far more than the caps allow.
ZEROS = np.zeros((10_000, 10_000), np.uint8)


def workbook(path, **entries):
    openpyxl.Workbook().save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, entries.get(name.split("/")[-1].split(".")[0], old.read(name)))


def long_sheet(path):
    workbook(path, sheet1=b"<w>" + b"<row/>" * 20_000_000 + b"</w>")


def wide_sheet(path):
    rows = b'<row><c r="ZZZ"><v>1</v></c></row>' * 100_000
    workbook(path, sheet1=b"<w>" + rows + b"</w>")


def entities(path):
    workbook(path, sheet1=b'<!DOCTYPE w [<!ENTITY a "aaaa">]><w>&a;</w>')


def npz(path):
    with path.open("wb") as file:
        np.savez_compressed(file, X=ZEROS)


def npz_that_lies(path):
    npz(path)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, 1000)
    path.write_bytes(content)


def gzipped_lines(path):
    path.write_bytes(gzip.compress(b"a" * 100_000_000, 6))


def parquet_rows(path):
    pyarrow.parquet.write_table(pa.table({"x": ZEROS.ravel()}), path, compression="zstd")


def parquet_words(path):
    words = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), ["w" * 60_000])
    pyarrow.parquet.write_table(pa.table({"x": words}), path, store_schema=False)


def arrow(path):
    table = pa.table({"x": np.zeros(50_000_000)})
    pyarrow.feather.write_feather(table, path, "zstd", chunksize=len(table))


def hdf5(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", (10**9, 10**6), "f4", chunks=(1, 1000))


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        *(
            (write, "--max-unpacked-bytes")
            for write in [long_sheet, wide_sheet, npz, gzipped_lines, hdf5]
        ),
        *((write, "--max-unpacked-bytes") for write in [parquet_rows, parquet_words, arrow]),
        (entities, "declares a document type"),
        (npz_that_lies, "damaged"),
    ],
)
def test_a_file_that_unpacks_past_the_limit_is_refused(server, tmp_path, write, cause):
    write(path := tmp_path / "small")
    assert path.stat().st_size < 500_000
    caps = ["prlimit", f"--data={512 << 20}", "--cpu=10"]
    done = subprocess.run(
        [*caps, *server.command("fit", "m", path)], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert cause in done.stderr


def test_the_limit_can_be_moved(server, tmp_path):
    np.savez_compressed(path := tmp_path / "m.npz", X=np.eye(30))
    assert "1024 bytes" in server.refusal("fit", "m", path, "--max-unpacked-bytes", "1KiB")
    server.run("fit", "m", path, "--max-unpacked-bytes", "1MiB")
