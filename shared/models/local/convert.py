"""Turns the makers' weights into the engine's format, at 8 bits: python convert.py FOLDER OUT.gguf

It runs in a process of its own, with libraries that the course does not otherwise need.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (it teaches NumPy the weights' type, bfloat16)
import numpy as np
from safetensors import safe_open

ARCHITECTURE = gguf.MODEL_ARCH.GRANITE
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0
ROWS_AT_ONCE = 4096


def describe(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_add_bos_token(False)


def _lenient(template: str) -> str:
    """The engine learns from the template how a call begins. The model does not always break the line there."""
    return template.replace("'<tool_call>\\n{", "'<tool_call>{")


def _interleaved(weight: np.ndarray, heads: int) -> np.ndarray:
    """The engine rotates neighbouring rows of a head, where the makers' code pairs its two halves."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def rearranged(name: str, weight: np.ndarray, config: dict[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    if "shared_mlp.input_linear" in name:
        for part, half in zip(("gate_proj", "up_proj"), np.split(weight, 2), strict=True):
            yield name.replace("shared_mlp.input_linear", f"mlp.{part}"), half
    elif "q_proj" in name:
        yield name, _interleaved(weight, config["num_attention_heads"])
    elif "k_proj" in name:
        yield name, _interleaved(weight, config["num_key_value_heads"])
    else:
        yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weight


def _in_eight_bits(weight: np.ndarray) -> np.ndarray:
    pieces = (weight[row : row + ROWS_AT_ONCE] for row in range(0, len(weight), ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(piece.astype(np.float32), EIGHT_BITS) for piece in pieces])


def convert(folder: Path, out: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(out, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    describe(writer, config)
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()))
    writer.add_chat_template(_lenient((folder / "chat_template.jinja").read_text(encoding="utf-8")))
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", framework="numpy") as weights:
        for key in weights.offset_keys():
            for name, weight in rearranged(key, weights.get_tensor(key), config):
                new_name = f"{names[name.removesuffix('.weight')]}.weight"
                if weight.ndim == 1:
                    writer.add_tensor(new_name, weight.astype(np.float32))
                else:
                    writer.add_tensor(new_name, _in_eight_bits(weight), raw_dtype=EIGHT_BITS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
