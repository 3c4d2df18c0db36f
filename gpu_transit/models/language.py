"""A language model as a yes/no judge of is-a statements, through `transformers`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from gpu_transit.compute.device import Device
from gpu_transit.errors import InputError
from gpu_transit.events import stage

PROMPTS = (
    'Can "{0}" be described as a {1}? yes or no',
    "Answer the following yes/no question. Is {0} a type of {1}?",
)

_BATCH = {"cpu": 64, "cuda": 512}
_SAFELY = {"trust_remote_code": False}
_MAX_TERM = 200  # characters, so that one runaway term cannot fill the model's context


class Judge:
    """An instruction-tuned model, encoder-decoder or causal, from the Hugging Face hub or a folder."""

    def __init__(self, name: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name = name
        with self._loading():
            self._seq2seq = transformers.AutoConfig.from_pretrained(name, **_SAFELY).is_encoder_decoder
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, **_SAFELY)
        self._yes = self._answer_tokens("yes")
        self._no = self._answer_tokens("no")

    def load_on(self, device: Device) -> None:
        """Load the weights to where they will be asked. On a GPU they come out of the budget."""
        import transformers

        kind = transformers.AutoModelForSeq2SeqLM if self._seq2seq else transformers.AutoModelForCausalLM
        dtype = torch.bfloat16 if device.is_gpu else torch.float32
        with self._loading():
            model = kind.from_pretrained(self.name, dtype=dtype, use_safetensors=True, **_SAFELY)
        if self._seq2seq:
            self._start_token = self._decoder_start_token(model)
        if device.is_gpu:
            device.reserve("The judge", model.get_memory_footprint(), 0)
        with device.in_use():
            self._model = model.to(device.torch)
        self._device = device.torch

    def _decoder_start_token(self, model: Any) -> int:
        """As `generate` chooses it: the generation config's, or else its BOS token. The model's config comes last."""
        for config in (model.generation_config, model.config):
            for setting in ("decoder_start_token_id", "bos_token_id"):
                token = getattr(config, setting, None)
                if token is not None:
                    return token
        raise InputError(
            f"--judge {self.name} does not say which token starts an answer. "
            "Set decoder_start_token_id in its generation_config.json, or give another model."
        )

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with stage("Loading the judge"):
                yield
        except (OSError, ValueError) as error:
            raise InputError(
                f"--judge {self.name} could not be loaded ({str(error).splitlines()[0]}). "
                "Give a hub name or a folder with safetensors weights, such as google/flan-t5-base."
            ) from None

    def logits(self, hyponyms: list[str], hypernyms: list[str]) -> Tensor:
        """[pairs] The log-odds of "yes" against "no", averaged over the prompts."""
        pairs = [
            (hyponym[:_MAX_TERM], hypernym[:_MAX_TERM]) for hyponym, hypernym in zip(hyponyms, hypernyms, strict=True)
        ]
        texts = [prompt.format(*pair) for prompt in PROMPTS for pair in pairs]
        questions = self._encode(texts) if texts else []
        lengths = torch.tensor([len(tokens) for tokens in questions])
        answers = torch.zeros(len(questions))
        with stage("Judging", len(questions)) as advance, torch.inference_mode():
            for length in lengths.unique().tolist():  # questions of one length need no padding
                rows = (lengths == length).nonzero()[:, 0]
                for batch in rows.split(_BATCH[self._device.type]):
                    answers[batch] = self._ask([questions[row] for row in batch.tolist()]).cpu()
                    advance(len(batch))
        by_prompt = answers.view(len(PROMPTS), -1)
        return by_prompt.mean(0).round(decimals=2).to(self._device)

    def _encode(self, questions: list[str]) -> list[list[int]]:
        if self._seq2seq:
            return self._tokenizer(questions).input_ids
        if not self._tokenizer.chat_template:
            return self._tokenizer([f"Question: {question}\nAnswer:" for question in questions]).input_ids
        chats = [[{"role": "user", "content": question}] for question in questions]
        texts = self._tokenizer.apply_chat_template(
            chats, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self._tokenizer(texts, add_special_tokens=False).input_ids

    def _ask(self, questions: list[list[int]]) -> Tensor:
        tokens = torch.tensor(questions, device=self._device)
        if self._seq2seq:
            start = torch.full_like(tokens[:, :1], self._start_token)
            output = self._model(input_ids=tokens, decoder_input_ids=start, use_cache=False)
        else:
            output = self._model(input_ids=tokens, logits_to_keep=1, use_cache=False)
        logits = output.logits[:, -1].float()
        return logits[:, self._yes].logsumexp(1) - logits[:, self._no].logsumexp(1)

    def _answer_tokens(self, word: str) -> list[int]:
        spellings = [word, word.capitalize(), f" {word}", f" {word.capitalize()}"]
        encoded = self._tokenizer(spellings, add_special_tokens=False).input_ids
        whole_words = {tokens[0] for tokens in encoded if len(tokens) == 1}
        if whole_words:
            return sorted(whole_words)
        return [encoded[0][-1]]  # the word's own piece, after a tokenizer's mark for the start of a word
