"""A sentence encoder from the Hugging Face hub or a folder. `transformers` is imported only for a text that is new."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gpu_transit.batch.digest import digest
from gpu_transit.compute.device import Device
from gpu_transit.errors import InputError
from gpu_transit.events import stage
from gpu_transit.models.vector_cache import VectorCache

_MOST_TOKENS = 64  # of a text. A definition names its class at the start
_MOST_CHARACTERS = 1000
_BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}
_FILES = ["*.safetensors", "*.json", "*.txt", "*.model"]


class Encoder:
    def __init__(self, name: str, device: Device) -> None:
        self.name = name
        self._device = device
        self._folder = Path(name) if Path(name).is_dir() else _from_the_hub(name)
        self.public_name = Path(name).resolve().name if Path(name).is_dir() else name
        """Without the path of a folder."""
        files = sorted(path for pattern in _FILES for path in self._folder.glob(pattern))
        if not any(path.suffix == ".safetensors" for path in files):
            raise self._unusable("it has no safetensors weights")
        self.fingerprint = digest(_MOST_TOKENS, *map(_hash_of, files))
        """Of its content, wherever that is kept."""
        self._cache = VectorCache(self.fingerprint)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """[texts, width] Unit vectors, on the device."""
        vectors = torch.from_numpy(self._cache.vectors(texts, self._encode)).to(self._device.torch)
        return torch.nn.functional.normalize(vectors.float(), dim=1)

    def _encode(self, texts: list[str]) -> np.ndarray:
        """The mean of each text's last hidden states. Texts of one length go together, and need no padding."""
        tokenizer, model = self._loaded
        clipped = [text[:_MOST_CHARACTERS] for text in texts]
        tokens = tokenizer(clipped, truncation=True, max_length=_MOST_TOKENS).input_ids
        by_length = defaultdict(list)
        for row, some in enumerate(tokens):
            by_length[len(some)].append(row)
        vectors = np.zeros((len(texts), model.config.hidden_size), np.float16)
        with stage("Encoding", sum(map(len, tokens))) as advance, torch.inference_mode():
            for length, rows in by_length.items():
                size = _BATCH_TOKENS[self._device.torch.type] // max(length, 1)
                for start in range(0, len(rows) if length else 0, size):
                    batch = rows[start : start + size]
                    inputs = torch.tensor([tokens[row] for row in batch], device=self._device.torch)
                    states = model(input_ids=inputs).last_hidden_state
                    vectors[batch] = states.float().mean(1).cpu().numpy()
                    advance(inputs.numel())
        return vectors

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        is_quick = self._device.is_gpu or torch.ops.mkldnn._is_mkldnn_bf16_supported()
        try:
            with stage("Loading the encoder"):
                tokenizer = transformers.AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)
                model = transformers.AutoModel.from_pretrained(
                    self._folder,
                    dtype=torch.bfloat16 if is_quick else torch.float32,
                    use_safetensors=True,
                    trust_remote_code=False,
                )
        except (OSError, ValueError) as error:
            raise self._unusable(str(error).splitlines()[0]) from None
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        if self._device.is_gpu:
            self._device.reserve("The encoder", model.get_memory_footprint(), 0)
        return tokenizer, model.to(self._device.torch)

    def _unusable(self, why: str) -> InputError:
        return InputError(f"--encoder {self.name} cannot be used: {why}. Give a sentence encoder's hub name or folder.")


def _from_the_hub(name: str) -> Path:
    """A copy that is here already is used without asking the hub."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import disable_progress_bars

    if name.startswith((".", "/", "~")):
        raise InputError(f"--encoder {name}: there is no such folder. Give one that holds a model, or a hub name.")
    disable_progress_bars()
    for is_here in (True, False):
        try:
            folder = snapshot_download(name, allow_patterns=_FILES, ignore_patterns="*/*", local_files_only=is_here)
        except (OSError, ValueError, HfHubHTTPError):
            continue
        if any(Path(folder).glob("*.safetensors")) or not is_here:
            return Path(folder)
    raise InputError(
        f"The encoder {name} is no folder, and could not be fetched from the Hugging Face hub. If this machine has no "
        f"network, run `hf download {name} --local-dir encoder` on one that has, bring that folder, and pass "
        "--encoder encoder."
    )


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
