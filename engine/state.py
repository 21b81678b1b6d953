"""Saving a stage's learnt state without pickle: arrays as safetensors, the rest as JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file


def save_state(folder: Path, **state: Any) -> None:
    arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
    plain = {key: value for key, value in state.items() if key not in arrays}
    save_file({key: value.copy("C") for key, value in arrays.items()}, folder / "state.safetensors")
    (folder / "state.json").write_text(json.dumps(plain), encoding="utf-8")


def load_state(folder: Path) -> dict[str, Any]:
    plain = json.loads((folder / "state.json").read_text(encoding="utf-8"))
    return {**plain, **load_file(folder / "state.safetensors")}
