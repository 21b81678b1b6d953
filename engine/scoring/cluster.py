"""A Ray cluster as a crew. Its nodes need this package, but share no files with the run."""

import logging
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

from ..errors import EngineError
from ..fitting.workbench import FittedStep
from .crews import Job, Mapper, pack

WINDOW = 8
"""Items for each worker that are handed to Ray at a time, which bounds the memory."""


@contextmanager
def connect(address: str | None) -> Iterator["Cluster | None"]:
    """`local` starts Ray on this machine alone."""
    if address is None:
        yield None
        return
    if not find_spec("ray"):
        raise EngineError("--ray needs the extra: in the project's folder, pip install '.[ray]'")
    with tempfile.TemporaryDirectory() as home:
        # Even with its usage statistics off, Ray asks cloud services which cloud it is on, unless
        # it finds this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        quiet = {"RAY_USAGE_STATS_ENABLED": "0"}
        if address == "local":
            models = os.environ.get("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
            quiet |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "HOME": home, "HF_HOME": models}
        with mock.patch.dict(os.environ, quiet):
            import ray

            ours = not ray.is_initialized()
            try:
                if ours:
                    ray.init(
                        address,
                        include_dashboard=False,
                        log_to_driver=False,
                        logging_level=logging.ERROR,
                    )
            except (ConnectionError, ValueError) as error:
                raise EngineError(f"cannot reach Ray at {address}: {error}") from error
        try:
            yield Cluster()
        finally:
            if ours:
                ray.shutdown()


class Cluster:
    @property
    def size(self) -> int:
        import ray

        return max(int(ray.cluster_resources().get("CPU", 1)), 1)

    @contextmanager
    def hired(self, job: Job, steps: Iterable[FittedStep]) -> Iterator[Mapper]:
        import cloudpickle
        import ray.data

        steps = _with_parents(steps)
        states = [_files(step.folder) for step in steps]
        work = partial(_work, uuid.uuid4().hex, [ray.put((pack((job, steps)), states))])
        ray.data.DataContext.get_current().enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)

        def mapper(items: Iterable[Any]) -> Iterator[Any]:
            waiting = iter(items)
            while window := list(islice(waiting, WINDOW * self.size)):
                rows = [{"at": at, "item": pack(item)} for at, item in enumerate(window)]
                done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(work).take_all()
                for row in sorted(done, key=lambda row: row["at"]):
                    result = cloudpickle.loads(row["result"])
                    if isinstance(result, EngineError):
                        raise result
                    yield result

        yield mapper


def _with_parents(steps: Iterable[FittedStep]) -> list[FittedStep]:
    found = list(dict.fromkeys(steps))
    for step in found:
        found += [parent for parent in step.parents.values() if parent not in found]
    return found


def _files(folder: Path | None) -> dict[str, bytes]:
    assert folder
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


_current: dict[str, tuple[Job, tempfile.TemporaryDirectory[str]]] = {}


def _work(name: str, parcel: list[Any], row: dict[str, Any]) -> dict[str, Any]:
    import cloudpickle
    import ray

    if name not in _current:
        _current.clear()
        packed, states = ray.get(parcel[0])
        (job, steps), scratch = cloudpickle.loads(packed), tempfile.TemporaryDirectory()
        for number, (step, files) in enumerate(zip(steps, states, strict=True)):
            step.folder = Path(scratch.name, str(number))
            for file, content in files.items():
                (step.folder / file).parent.mkdir(parents=True, exist_ok=True)
                (step.folder / file).write_bytes(content)
        _current[name] = job, scratch
    try:
        result = _current[name][0](cloudpickle.loads(row["item"]))
    except EngineError as error:  # Ray would wrap it in a traceback.
        result = error
    return {"at": row["at"], "result": pack(result)}
