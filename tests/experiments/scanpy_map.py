"""Scanpy's UMAP of counts. It runs in an environment of its own, as it needs an older pandas."""

import sys

import anndata
import numpy as np
import scanpy as sc
import scipy.io

path, output, seed, *steps = sys.argv[1:]
cells = anndata.AnnData(scipy.io.mmread(path).tocsr().astype(np.float32))
sc.pp.normalize_total(cells)
sc.pp.log1p(cells)
if "variable" in steps:
    sc.pp.highly_variable_genes(cells, n_top_genes=2000, subset=True)
if "scaled" in steps:
    sc.pp.scale(cells, max_value=10)
sc.pp.pca(cells, random_state=int(seed))
sc.pp.neighbors(cells, random_state=int(seed))
sc.tl.umap(cells, random_state=int(seed))
np.save(output, cells.obsm["X_umap"])
