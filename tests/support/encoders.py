"""Real encoders, fetched once into build/encoders."""

import fcntl
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

from tests.support.data import MissingDataError
from tests.support.server import ROOT

FOLDER = ROOT / "build/encoders"
REPOSITORIES = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "dinov2": "facebook/dinov2-small",
}
_REFERENCE = [ROOT / "build/torch/bin/python", ROOT / "tests/experiments/reference_encoders.py"]


def download(repository: str, file: str, folder: Path) -> Path:
    if not (folder / file).exists():
        try:
            hf_hub_download(repository, file, local_dir=folder)
        except OSError as error:
            raise MissingDataError(f"{repository} could not be fetched: {error}") from None
    return folder / file


def _run_reference(*arguments: str | Path) -> str:
    if not _REFERENCE[0].exists():
        raise MissingDataError("PyTorch is installed only with micromamba")
    return subprocess.check_output([*_REFERENCE, *arguments], stderr=subprocess.DEVNULL, text=True)


def fetch(name: str) -> str:
    """Returns the name, once it is in FOLDER. All but MiniLM are exported from PyTorch."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run in several processes.
        if name == "minilm":
            for file in ["config.json", "tokenizer.json", "onnx/model.onnx"]:
                download("Xenova/all-MiniLM-L6-v2", file, FOLDER / name)
        elif not (FOLDER / name / "onnx/model.onnx").exists():
            _run_reference("export", REPOSITORIES[name], FOLDER / name)
    return name


def reference(name: str, inputs: Sequence[str | Path]) -> tuple[NDArray[np.float32], float]:
    """Returns PyTorch's vectors at length 1, and the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder:
        given, made = Path(folder, "inputs.json"), Path(folder, "vectors.npy")
        given.write_text(json.dumps(list(map(str, inputs))))
        seconds = float(_run_reference("encode", REPOSITORIES[name], given, made))
        vectors = np.load(made)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), seconds
