"""Reading and writing Hugging Face models, with no pickle, no remote code and no chatter."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import logging as bars

from engine import EngineError, say
from engine.training.devices import seeded


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in ("transformers", "huggingface_hub")]
    levels, shown = [logger.level for logger in loggers], bars.is_progress_bar_enabled()
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    bars.disable_progress_bar()
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        if shown:
            bars.enable_progress_bar()


def load_pretrained(source: str | Path, head: bool = False) -> tuple[Any, Any]:
    """A model, with its classification head if asked, and its tokenizer, by name or folder."""
    source = str(Path(source).expanduser()) if str(source).startswith("~") else str(source)
    with _quiet(), seeded(0):
        # The libraries raise a dozen kinds of error for a wrong name or a damaged file.
        if not Path(source).exists():
            with suppress(Exception):
                return _read(source, head, offline=True)
            say(f"Downloading {source}")
        try:
            return _read(source, head, offline=False)
        except EngineError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise EngineError(
                f"the model {source!r} cannot be loaded ({cause}); give a name on the Hugging Face "
                "Hub or a folder, of a model with safetensors weights and no code of its own"
            ) from None


def _read(source: str, head: bool, offline: bool) -> tuple[Any, Any]:
    safely: dict[str, Any] = {"trust_remote_code": False, "local_files_only": offline}
    model, found = (AutoModelForSequenceClassification if head else AutoModel).from_pretrained(
        source, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
    )
    # Missing weights are filled with random numbers, and a missing vocabulary with a blank one.
    if missing := sorted(key for key in found["missing_keys"] if head or "pooler" not in key):
        fix = "; name a sentiment model, or train this one with the transformer classifier"
        raise EngineError(f"the model {source!r} has no trained {missing[0]}{fix if head else ''}")
    if model.config.is_encoder_decoder and not head:
        raise EngineError(f"the model {source!r} has a decoder; name an encoder such as BERT")
    tokenizer = AutoTokenizer.from_pretrained(source, **safely)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise EngineError(f"the model {source!r} has no tokenizer files; save them beside it")
    return model, tokenizer


def save_pretrained(model: Any, tokenizer: Any, folder: Path) -> None:
    with _quiet():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
