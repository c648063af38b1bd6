"""The pretrained sentence encoder from which the lexicon is distilled. It does not ship."""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer, Truncation

from models.weights import Floats

REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2, as ONNX
LONGEST, BATCH = 64, 64  # tokens of a text, and texts


class Teacher:
    """all-MiniLM-L6-v2, which is downloaded on first use."""

    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(
            hf_hub_download(REPOSITORY, "tokenizer.json")
        ).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = hf_hub_download(REPOSITORY, "onnx/model.onnx")
        self._session = onnxruntime.InferenceSession(graph, options)

    @property
    def words(self) -> list[str]:
        """The whole words that it knows, the commonest first."""
        places = self._tokenizer.get_vocab()
        return [w for w in sorted(places, key=places.__getitem__) if w.isascii() and w.isalpha()]

    def __call__(self, texts: Sequence[str]) -> Floats:
        order = np.argsort([len(text) for text in texts], kind="stable")  # so that little is padded
        batches = np.split(order, range(BATCH, len(order), BATCH))
        meanings = np.vstack([self._encode([texts[at] for at in batch]) for batch in batches])
        return meanings[order.argsort()]

    def _encode(self, texts: list[str]) -> Floats:
        encoded = self._tokenizer.encode_batch(
            texts, padding=Padding(), truncation=Truncation(LONGEST)
        )
        ids, mask = (
            np.array([getattr(e, name) for e in encoded]) for name in ("ids", "attention_mask")
        )
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        total = (self._session.run(None, given)[0] * mask[:, :, None]).sum(axis=1)
        return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True), np.float32)
