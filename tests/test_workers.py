"""Worker processes and a Ray cluster give what one process gives."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import engine
from engine.scoring import streaming

from .running import LINEAR, ROOT, VADER, run

STEPS = [LINEAR[0], {"extractor": "lda", "topics": 3}, LINEAR[1], VADER, LINEAR[2]]
# The first worker to meet a post dies. The last step tells which process answered.
WITNESS = """
import engine, os, pathlib

class Witness(engine.Labeler):
    name = "witness"

    def apply(self, inputs):
        marker = pathlib.Path(__file__).with_name("doomed")
        if len(inputs) and os.getpid() != {parent}:
            try:
                marker.unlink()
                os._exit(1)
            except FileNotFoundError:
                pass
        return engine.Answers.from_polarity([0] * len(inputs), process=[os.getpid()] * len(inputs))

labelers = engine.hookimpl(lambda: [Witness])
"""
CLUSTER = """
import os, pathlib, sys, engine.scoring.streaming
from ray.cluster_utils import Cluster

folder = pathlib.Path(sys.argv[1])
plugin = folder / "witness.py"
plugin.write_text(plugin.read_text().replace("{parent}", str(os.getpid())))
engine.scoring.streaming.BATCH_ROWS = 50
small = {"num_cpus": 1, "object_store_memory": 10**8}
cluster = Cluster(initialize_head=True, head_node_args=small | {"include_dashboard": False})
cluster.add_node(**small)
try:
    options = {"plugins": [plugin], "ray": cluster.address, "cache": False}
    engine.run(folder / "p.json", out=folder / "ray", **options)
finally:
    cluster.shutdown()
"""


def test_all_cores_give_what_one_process_gives(tmp_path, posts, monkeypatch):
    (plugin := tmp_path / "witness.py").write_text(WITNESS.format(parent=os.getpid()))
    steps = {"labeler": "witness"}, *STEPS
    alone = run(tmp_path / "alone", posts, *steps, plugins=[plugin], cache=False)
    monkeypatch.setattr(streaming, "BATCH_ROWS", 30)
    monkeypatch.setattr(streaming.Cores, "size", 2)
    together = run(tmp_path / "together", posts, *steps, plugins=[plugin], cache=False)
    assert together.posts["witness.process"].drop_nulls().n_unique() > 1
    for table in "posts", "aspects":
        assert_frame_equal(*(getattr(r, table).drop("witness.process") for r in (alone, together)))


def can_isolate():
    tools = shutil.which("unshare") and shutil.which("ip")
    return bool(tools) and not subprocess.run(["unshare", "-rn", "true"], check=False).returncode


@pytest.mark.skipif(not can_isolate(), reason="Ray calls out unless it has no network to call on")
def test_two_nodes_give_what_one_process_gives_though_a_worker_dies(tmp_path, posts):
    pytest.importorskip("ray")
    posts.write_csv(tmp_path / "posts.csv")
    tune = {"logistic-regression.c": {"low": 0.1, "high": 10}}
    search = {"optimizer": "pso", "population": 4, "iterations": 2, "tune": tune}
    pipeline = {"data": {"path": "posts.csv"}, "steps": [{"labeler": "witness"}, *STEPS, search]}
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    (plugin := tmp_path / "witness.py").write_text(WITNESS)
    (tmp_path / "doomed").touch()
    with tempfile.TemporaryDirectory() as home:  # Short, since Ray's sockets go in it.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        environment = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
        }
        isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        script = [sys.executable, "-c", CLUSTER, tmp_path]
        subprocess.run([*isolated, *script], env=environment, cwd=ROOT, check=True, timeout=300)
    assert not (tmp_path / "doomed").exists()
    alone = engine.run(tmp_path / "p.json", out=tmp_path / "alone", plugins=[plugin], cache=False)
    spread = engine.load(tmp_path / "ray", [plugin])
    assert spread.posts["witness.process"].drop_nulls().n_unique() > 1
    assert_frame_equal(spread.posts.drop("witness.process"), alone.posts.drop("witness.process"))
    assert_frame_equal(
        *(pl.read_csv(r.folder / "tables" / "pso-trials.csv") for r in (alone, spread))
    )
