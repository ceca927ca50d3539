"""Matrices in .npz, HDF5 and Matrix Market files, and the counts that they often hold."""

import gzip

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from lowdim import InvalidArgumentError
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(RANDOM.gamma(0.7, 3, (40, 12))).astype(np.float32)
COUNTS[:, -1] = 0
CELLS = [f"cell{i}" for i in range(40)]
GENES = [f"gène{i}" for i in range(12)]
TYPES = np.array(["B", "T"] * 20)


def coordinates(server, *arguments):
    return np.array([row["coordinates"] for row in server.jsonl("embed", *arguments)], np.float32)


def write_matrix(group, name, matrix):
    if not scipy.sparse.issparse(matrix):
        group.create_dataset(name, data=matrix, chunks=(7, 5), compression="gzip")
        return
    parts = group.create_group(name)
    parts.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
    for part in ["data", "indices", "indptr"]:
        parts[part] = getattr(matrix, part)


def write_h5ad(path, matrix, genes=GENES):
    """As AnnData 0.8 and later lay it out."""
    with h5py.File(path, "w") as file:
        write_matrix(file, "X", matrix)
        write_matrix(file, "obsm/X_pca", COUNTS[:, :5] / 3)
        file.create_group("var").attrs["_index"] = "symbol"
        file["var/symbol"] = genes
        obs = file.create_group("obs")
        obs.attrs.update({"_index": "_index", "column-order": ["type", "depth", "ok", "age", "id"]})
        obs["_index"], obs["depth"], obs["ok"] = CELLS, np.arange(40) / 4, np.arange(40) < 9
        obs["type/categories"], obs["type/codes"] = ["B", "T"], np.int8([0, 1] * 19 + [0, -1])
        obs["id"] = np.arange(40)
        obs["age/values"], obs["age/mask"] = np.arange(40), np.arange(40) == 39
    return path


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, scipy.sparse.csc_array])
def test_an_h5ad_file_gives_counts_with_their_cells_and_genes(server, client, tmp_path, form):
    expected = client.fit("array", form(COUNTS), counts=True).embed(COUNTS)
    path = write_h5ad(tmp_path / "cells.h5ad", form(COUNTS))
    assert "taken as counts" in server.run("fit", "m", path, "--label-column", "type").stderr
    model = client.model("m")
    assert model.info().column_names == GENES
    third, last = model.get_documents(["cell3", "cell39"])
    assert (third.label, third.metadata) == ("T", {"depth": 0.75, "ok": True, "age": 3, "id": 3})
    assert (last.label or None, last.metadata) == (None, {"depth": 9.75, "ok": False, "id": 39})
    np.testing.assert_array_equal(coordinates(server, "m", path), expected)

    # Another file has its genes in another order, and one more.
    wider = np.column_stack([COUNTS[:, ::-1], np.ones(40)])
    write_h5ad(path, form(wider), [*GENES[::-1], "other"])
    np.testing.assert_array_equal(coordinates(server, "m", path), expected)
    write_h5ad(path, form(COUNTS), [gene.upper() for gene in GENES])
    assert "lacks 12 of the model's 12 columns" in server.refusal("embed", "m", path)
    np.testing.assert_array_equal(coordinates(server, "m", path, "--by-position"), expected)


def test_another_matrix_of_the_file_is_chosen_by_name(server, client, tmp_path):
    path = write_h5ad(tmp_path / "cells.h5ad", COUNTS)
    assert '"X", "obsm/X_pca"' in server.refusal("fit", "m", path, "--array", "pca")
    for flags, size in [(["--array", "obsm/X_pca"], 5), (["--no-counts"], 12)]:
        server.run("fit", "m", path, "--replace", *flags)
        info = client.model("m").info()
        assert (info.input_size, info.spec.counts) == (size, False)


def test_the_h5ad_file_of_an_old_scanpy_fits_as_it_is(server, client, unpacked):
    path = unpacked("pbmc") / "pbmc68k_reduced.h5ad"
    server.run("fit", "m", path, "--method", "pca")
    with h5py.File(path) as file:
        cell, matrix = file["obs"][5], file["X"][:]
        kind = file["uns/bulk_labels_categories"][cell["bulk_labels"]].decode()
    [document] = client.model("m").get_documents(cell["index"].decode())
    assert (document.metadata["bulk_labels"], document.metadata["n_genes"]) == (kind, cell[2])
    np.testing.assert_array_equal(client.model("m").embed(matrix[5])[0], document.coordinates)
    assert len(server.jsonl("embed", "m", path, "--array", "raw.X")) == 700


def test_cell_rangers_folder_and_file_have_a_column_for_each_cell(server, client, tmp_path):
    expected = client.fit("array", scipy.sparse.csr_array(COUNTS), counts=True).embed(COUNTS)
    by_gene = scipy.sparse.csc_array(COUNTS.T.astype(np.int32))
    (folder := tmp_path / "filtered").mkdir()
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, by_gene)
    (folder / "barcodes.tsv").write_text("\n".join(CELLS))
    (folder / "features.tsv").write_text("".join(f"{gene}\tX\tGene Expression\n" for gene in GENES))
    with h5py.File(tmp_path / "filtered.h5", "w") as file:
        write_matrix(file, "matrix", by_gene)
        file["matrix/shape"], file["matrix/barcodes"] = by_gene.shape, np.array(CELLS, "S")
        file["matrix/features/id"] = GENES
    for path in [folder, tmp_path / "filtered.h5"]:
        server.run("fit", "m", path, "--replace")
        found = [one.coordinates for one in client.model("m").get_documents(CELLS)]
        np.testing.assert_array_equal(found, expected)
    found = coordinates(server, "m", folder / "matrix.mtx.gz", "--transpose")
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_a_sparse_npz_file_gives_its_rows(server, client, tmp_path, form):
    matrix = scipy.sparse.csr_array(COUNTS)
    scipy.sparse.save_npz(path := tmp_path / "m.npz", matrix.asformat(form))
    server.run("fit", "m", path)
    assert client.model("m").info().input_size == 12
    expected = client.fit("array", matrix).embed(matrix)
    np.testing.assert_array_equal(coordinates(server, "m", path), expected)


def test_the_lists_beside_a_matrix_are_its_labels_and_metadata(server, client, tmp_path):
    expected = client.fit("array", COUNTS).embed(COUNTS)
    arrays = {"rows": COUNTS, "y": TYPES.astype("S"), "n": np.arange(40) * 2, "other": np.ones(3)}
    np.savez_compressed(tmp_path / "m.npz", **arrays)
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file.update(arrays)
    for path in [tmp_path / "m.npz", tmp_path / "m.h5"]:
        server.run("fit", "m", path, "--replace")
        [document] = client.model("m").get_documents(3)
        assert (document.label, document.metadata) == ("T", {"n": 6})
        np.testing.assert_array_equal(document.coordinates, expected[3])
    np.savez(path := tmp_path / "two.npz", train=COUNTS, test=COUNTS[:5])
    assert 'pass --array with one of "train", "test"' in server.refusal("embed", "m", path)
    np.testing.assert_array_equal(coordinates(server, "m", path, "--array", "test"), expected[:5])


def test_a_changed_byte_in_an_npz_file_is_noticed(server, tmp_path):
    np.savez(path := tmp_path / "m.npz", X=COUNTS)
    content = bytearray(path.read_bytes())
    content[600] ^= 1
    path.write_bytes(content)
    assert "damaged" in server.refusal("fit", "m", path)


def test_dense_and_sparse_queries_serve_either_model_but_only_at_its_width(server, client, npy):
    matrix = scipy.sparse.csr_array(COUNTS)
    for inputs in [COUNTS, matrix]:
        model = client.fit("m", inputs, TYPES, replace=True)
        np.testing.assert_array_equal(model.embed(COUNTS), model.embed(matrix))
        np.testing.assert_array_equal(coordinates(server, "m", npy(COUNTS)), model.embed(matrix))
        model.refit()
        for narrow in [COUNTS[:, :11], matrix[:, :11], scipy.sparse.hstack([matrix, matrix])]:
            with pytest.raises(InvalidArgumentError, match="this model takes 12"):
                model.embed(narrow)


def test_counts_do_not_depend_on_a_rows_total_and_come_back_as_counts(client):
    model = client.fit("m", scipy.sparse.csr_array(COUNTS), counts=True, method="pca", dim=11)
    points = model.embed(COUNTS)
    np.testing.assert_allclose(model.embed(7 * COUNTS), points, atol=1e-5)
    totals = COUNTS.sum(axis=1, keepdims=True)
    shares = COUNTS / totals * np.sort(totals[:, 0])[20]
    np.testing.assert_allclose(model.reconstruct(points), shares, atol=1e-2)
    model.refit(counts=False)
    assert not model.info().spec.HasField("count_components")


@pytest.mark.quality
def test_the_cell_types_of_blood_stand_apart_in_a_umap_of_its_counts(server, unpacked):
    path = unpacked("pbmc") / "counts.mtx"
    assert "look like counts" in server.run("fit", "raw", path, "--method", "pca").stderr
    server.run("fit", "m", path, "--counts", "--method", "umap")
    types = (unpacked("pbmc") / "types.txt").read_text().splitlines()
    scores = cross_val_score(KNeighborsClassifier(10), coordinates(server, "m", path), types)
    assert scores.mean() > 0.82
