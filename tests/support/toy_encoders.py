"""Tiny ONNX encoders, laid out as real ones, whose right answers are easy to work out."""

import json
import string
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

SIZE = 16
LETTERS = string.ascii_lowercase + string.digits
PIECES = ["[UNK]", "[CLS]", "[SEP]", *LETTERS, *(f"##{one}" for one in LETTERS), "red", "sky"]
WORD_PIECE = {
    "normalizer": {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "strip_accents": None,
        "lowercase": True,
    },
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {piece: id for id, piece in enumerate(PIECES)},
    },
}


def _save(folder: Path, graph: onnx.GraphProto) -> None:
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "onnx/model.onnx")


def write_text_encoder(
    folder: Path, tokenizer: Any = WORD_PIECE, seed: int = 0, size: int = SIZE
) -> NDArray[np.float32]:
    """A token's vector is its row of the table that is returned."""
    rows = len(tokenizer["model"]["vocab"])
    table = np.random.default_rng(seed).standard_normal((rows, size), np.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "lookup",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["n", "t"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["n", "t", size])],
        [numpy_helper.from_array(table, "table")],
    )
    _save(folder, graph)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return table


def write_image_encoder(folder: Path) -> None:
    """An image's vector is its normalised pixels, 8 by 8, colour after colour."""
    graph = helper.make_graph(
        [helper.make_node("Flatten", ["pixel_values"], ["image_embeds"])],
        "pixels",
        [helper.make_tensor_value_info("pixel_values", TensorProto.FLOAT, [1, 3, 8, 8])],
        [helper.make_tensor_value_info("image_embeds", TensorProto.FLOAT, [1, 192])],
    )
    _save(folder, graph)
    settings: dict[str, Any] = {"size": {"shortest_edge": 12}, "crop_size": 8, "resample": 3}
    settings |= {"do_center_crop": True, "image_mean": [0.5] * 3, "image_std": [0.2, 0.3, 0.4]}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
