"""`engine init`: the shipped pipelines, their sample and a schema, written out for a user."""

import json
from importlib import resources
from pathlib import Path

from .reference import json_schema
from .registry import Registry

SHIPPED = Path(str(resources.files("engine_pipelines")))
_SCHEMA = "pipeline.schema.json"


def write_starter(folder: Path, registry: Registry) -> list[Path]:
    """Returns the files that were left alone because the user's differ."""
    header = f"# yaml-language-server: $schema={_SCHEMA}\n".encode()
    files = {file: header + file.read_bytes() for file in SHIPPED.glob("*.yaml")}
    files |= {file: file.read_bytes() for file in SHIPPED.glob("data/*")}
    (folder / "data").mkdir(parents=True, exist_ok=True)
    (folder / _SCHEMA).write_text(json.dumps(json_schema(registry), indent=1), encoding="utf-8")
    kept = []
    for file, content in sorted(files.items()):
        copy = folder / file.relative_to(SHIPPED)
        if not copy.exists():
            copy.write_bytes(content)
        elif copy.read_bytes() != content:
            kept.append(copy)
    return kept
