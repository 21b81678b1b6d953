"""Doing one job on many items in other processes. The job keeps what it loads between items."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from ..fitting.workbench import FittedStep
from ..plugin_files import FILE_MODULES

Job = Callable[[Any], Any]
Mapper = Callable[[Iterable[Any]], Iterator[Any]]
"""Gives the results in the order of the items, and reads only a few items ahead."""
_THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")


class Crew(Protocol):
    @property
    def size(self) -> int: ...

    def hired(self, job: Job, steps: Iterable[FittedStep]) -> Any:
        """A context manager that gives a `Mapper`. `steps` are those whose states the job reads."""


def pack(value: object) -> bytes:
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if name.startswith(FILE_MODULES):  # No other process can import these.
            cloudpickle.register_pickle_by_value(module)
    return bytes(cloudpickle.dumps(value))


class Cores:
    """This machine's cores, with a process of one thread on each."""

    @property
    def size(self) -> int:
        import loky

        return int(loky.cpu_count(only_physical_cores=True))

    @contextmanager
    def hired(self, job: Job, steps: Iterable[FittedStep]) -> Iterator[Mapper]:
        import loky

        size, threads = self.size, dict.fromkeys((*_THREADS, "POLARS_MAX_THREADS"), "1")
        pool = loky.ProcessPoolExecutor(
            size, initializer=_start, initargs=(pack(job), os.getpid()), env=threads
        )

        def mapper(items: Iterable[Any]) -> Iterator[Any]:
            waiting: deque[Any] = deque()
            for item in items:
                waiting.append(pool.submit(_work, item))
                if len(waiting) > size + 1:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

        try:
            yield mapper
        finally:
            pool.shutdown(kill_workers=True)


_job: Job


def _start(job: bytes, parent: int) -> None:
    import cloudpickle

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    global _job
    threading.Thread(target=follow_parent, daemon=True).start()
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123 - the parent shows the progress
    _job = cloudpickle.loads(job)


def _work(item: Any) -> Any:
    return _job(item)
