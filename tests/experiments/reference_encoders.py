"""Runs under PyTorch: exports encoders to ONNX, and gives their reference vectors.

export REPOSITORY FOLDER    writes the folder that lowdim takes as an encoder
encode REPOSITORY IN OUT    encodes a JSON list of texts or of image paths to a .npy file, and
                            prints the seconds that it took
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from PIL import Image
from sentence_transformers import SentenceTransformer
from transformers import AutoImageProcessor, AutoModel


class HiddenStates(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, *inputs: Any) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True))).last_hidden_state


def takes_images(repository: str) -> bool:
    folder = snapshot_download(repository, allow_patterns="*.json")
    return Path(folder, "preprocessor_config.json").exists()


def export(repository: str, folder: Path) -> None:
    snapshot_download(repository, local_dir=folder, allow_patterns="*.json")
    if takes_images(repository):
        example, axes = {"pixel_values": torch.zeros(1, 3, 224, 224)}, {}
    else:
        tokens = torch.arange(5, 15)[None]
        example = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        axes = {name: {0: "batch", 1: "tokens"} for name in example}
    model = AutoModel.from_pretrained(repository, attn_implementation="eager")
    (folder / "onnx").mkdir(exist_ok=True)
    torch.onnx.export(
        HiddenStates(model, list(example)).eval(),
        tuple(example.values()),
        folder / "onnx/model.onnx",
        input_names=list(example),
        output_names=["last_hidden_state"],
        dynamic_axes=axes,
        dynamo=False,
    )


def encode(repository: str, inputs: list[str]) -> tuple[Any, float]:
    if takes_images(repository):
        prepare = AutoImageProcessor.from_pretrained(repository)
        model = AutoModel.from_pretrained(repository)

        def run(paths: list[str]) -> Any:
            pixels = (prepare(Image.open(path), return_tensors="pt") for path in paths)
            return torch.cat([model(**one).pooler_output for one in pixels]).numpy()
    else:
        run = SentenceTransformer(repository, device="cpu").encode
    with torch.no_grad():
        run(inputs[:8])
        start = time.perf_counter()
        return run(inputs), time.perf_counter() - start


if __name__ == "__main__":
    if sys.argv[1] == "export":
        export(sys.argv[2], Path(sys.argv[3]))
    else:
        vectors, seconds = encode(sys.argv[2], json.loads(Path(sys.argv[3]).read_text()))
        np.save(sys.argv[4], vectors)
        print(seconds)
