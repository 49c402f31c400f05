"""Whole runs, with real worker processes."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from tests import clips
from tests.blender.marks import reads_blender_5
from tests.cli.processes import (
    blenders,
    contents,
    finish,
    is_gone,
    psutil,
    reported,
    run,
    start,
    wait_for,
)

pytestmark = pytest.mark.slow

LONG = clips.motion(6000)


def assert_whole(path, values):
    assert np.abs(clips.read_motion(Path(path)) - values).max() < 0.005


def wait_for_an_export():
    """Returns the scratch folder of a worker that is in the middle of writing a BVH."""

    def exports():
        with contextlib.suppress(FileNotFoundError):
            return [*Path("scratch").glob("*/*/exported.bvh")]

    return wait_for(exports)[0].parents[1]


def test_a_bad_file_fails_alone_and_inputs_are_unchanged():
    locked = clips.motion()
    locked[:, 3:6] = (90, 0, 0)
    locked[:, 4] = np.linspace(60, 120, 30)
    clips.write_bvh(Path("in/fine.bvh"))
    clips.write_bvh(Path("in/deep/other.bvh"), locked)
    Path("in/cut.bvh").write_text(clips.bvh_text()[:-200])
    Path("in/wrong.fbx").write_text(clips.bvh_text())
    before = contents("in")

    status, printed, files = run("repair", "in", "-o", "out", "--jobs", 2, "--html", "a.html")
    assert status == 2
    assert [entry["status"] for entry in files.values()] == ["error", "ok", "ok", "error"]
    assert list(contents("out")) == ["deep/other.bvh", "fine.bvh"]
    assert_whole("out/fine.bvh", clips.motion())
    assert contents("in") == before
    assert "4 files: 2 ok, 2 failed" in printed
    assert not any(word in printed for word in ("parsing bvh", "zero length", "Traceback", "\r"))
    assert "truncated" in Path("a.html").read_text("utf-8")
    assert not any(Path("scratch").iterdir())


def test_resume_redoes_only_what_is_missing_or_changed():
    for name in "abc":
        clips.write_bvh(Path(f"in/{name}.bvh"))
    line = ("repair", "in", "-o", "out", "--jobs", 1)
    assert run(*line)[0] == 0
    Path("out/a.bvh").unlink()
    clips.write_bvh(Path("in/b.bvh"), clips.motion(12))

    status, _, files = run(*line, "--resume")
    assert (status, [entry["resumed"] for entry in files.values()]) == (0, [False, False, True])
    assert files["c.bvh"]["results"]
    assert_whole("out/b.bvh", clips.motion(12))
    _, _, files = run(*line, "--resume", "--frames", "1-9")
    assert not any(entry["resumed"] for entry in files.values())


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("--timeout=1.5", "not done in 1.5 s"), ("--memory=0.8", "0.8 GB of memory")],
)
def test_a_file_past_a_limit_fails_alone(limit, cause):
    clips.write_bvh(Path("in/a_huge.bvh"), np.zeros((400_000, 15)))
    clips.write_bvh(Path("in/b.bvh"))
    status, _, files = run("repair", "in", "-o", "out", "--jobs", 1, limit)
    assert status == 2
    assert cause in files["a_huge.bvh"]["error"]
    assert list(contents("out")) == ["b.bvh"]


def test_a_worker_killed_in_mid_file_costs_nothing():
    clips.write_bvh(Path("in/a.bvh"), LONG)
    clips.write_bvh(Path("in/b.bvh"))
    command = start("repair", "in", "-o", "out", "--jobs", 1)
    wait_for_an_export()
    blenders(command)[0].kill()
    assert finish(command)[0] == 0
    assert list(contents("out")) == ["a.bvh", "b.bvh"]
    assert_whole("out/a.bvh", LONG)


def test_a_file_that_crashes_every_worker_fails_alone():
    clips.write_bvh(Path("in/a.bvh"), LONG)
    clips.write_bvh(Path("in/b.bvh"))
    before = clips.write_bvh(Path("out/a.bvh")).read_bytes()
    command = start("repair", "in", "-o", "out", "--jobs", 1, "--json", "report.json")
    for _ in range(2):
        scratch = wait_for_an_export()
        blenders(command)[0].send_signal(signal.SIGABRT)
        wait_for(lambda scratch=scratch: not scratch.exists())
    assert finish(command)[0] == 2
    assert "Blender crashed (Aborted)" in reported()["a.bvh"]["error"]
    assert list(contents("out")) == ["a.bvh", "b.bvh"]
    assert Path("out/a.bvh").read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_a_run_leaves_no_partial_output_and_no_worker(number):
    clips.write_bvh(Path("in/a.bvh"), LONG)
    command = start("repair", "in", "-o", "out", "--format", "fbx")
    (worker,) = wait_for(lambda: Path("out").exists() and blenders(command))
    os.killpg(command.pid, number)
    status, printed = finish(command)
    wait_for(lambda: is_gone(worker))
    assert status == (-number if number == signal.SIGKILL else 130)
    assert "Traceback" not in printed
    assert contents("out") == contents("scratch") == {}


@pytest.fixture
def cluster():
    """The address of a real scheduler, and its two workers."""
    pytest.importorskip("distributed")
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "cluster.json"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    processes = [start("scheduler", "--port", 0, *shared, module="dask")]
    for _ in range(2):
        processes.append(start("worker", "--nthreads", 1, "--no-nanny", *shared, module="dask"))
    try:
        for worker in processes[1:]:
            line = next(line for line in worker.stdout if "Registered to:" in line)
        yield line.split()[-1], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def test_a_dask_worker_killed_in_mid_file_costs_nothing(cluster):
    address, workers = cluster
    clips.write_bvh(Path("in/a.bvh"), LONG)
    clips.write_bvh(Path("in/b.bvh"), LONG)
    Path("in/empty.bvh").touch()
    command = start("repair", "in", "-o", "out", "--scheduler", address, "--json", "report.json")
    scratch = wait_for_an_export()
    victim, orphan = next(
        (worker, blender)
        for worker in workers
        for blender in blenders(worker)
        if Path(psutil.Process(blender.pid).environ()["TMPDIR"]).name == scratch.name
    )
    victim.kill()

    assert finish(command)[0] == 2
    assert [entry["status"] for entry in reported().values()] == ["ok", "ok", "error"]
    assert list(contents("out")) == ["a.bvh", "b.bvh"]
    assert_whole("out/a.bvh", LONG)
    assert_whole("out/b.bvh", LONG)
    assert is_gone(orphan)
    assert not any(blenders(worker) for worker in workers if worker is not victim)


@reads_blender_5
def test_one_run_over_real_and_broken_files_gives_each_its_status(data):
    Path("bad").mkdir()
    Path("bad/empty.bvh").touch()
    Path("bad/truncated.bvh").write_bytes((data / "mass_run.bvh").read_bytes()[:50_000])
    shutil.copy(data / "khronos_fox.glb", "bad/wrong_ending.fbx")
    before = contents(data)
    status, _, files = run("check", data, "bad")

    def having(wanted):
        return {Path(name).stem for name, entry in files.items() if entry["status"] == wanted}

    assert status == 2
    assert having("error") == {"empty", "truncated", "wrong_ending", "kaiju_walk_missing_library"}
    near_lock = {"mass_run", "mass_cartwheel", "mass_backflip", "rokoko_dance"}
    near_lock |= {"cmu_climb_hang_swing_long_01_03", "cmu_3dsmax_hop_metres_131_03"}
    assert having("findings") == near_lock
    assert len(having("ok")) == 13
    assert contents(data) == before
