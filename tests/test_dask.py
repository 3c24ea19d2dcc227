"""Dask arrays and jobs, on a real cluster of worker processes on loopback."""

import functools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, wait
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg
from voxgauss import _jobs
from voxgauss.dask import cluster

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
SMALL = {"components": 8, "iterations": 3}


@pytest.fixture(scope="module")
def workers():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as started:
        yield started


@pytest.fixture
def client(workers):
    with Client(workers) as connected:
        connected.wait_for_workers(2, timeout=120)
        yield connected


@functools.cache
def frames(n=48000, dims=12):
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 2, (8, dims))
    return (centres[rng.integers(8, size=n)] + rng.normal(size=(n, dims))).astype(np.float32)


def assert_same(got, wanted, tolerance=1e-4):
    for name, array in wanted.arrays().items():
        np.testing.assert_allclose(got.arrays()[name], array, rtol=0, atol=tolerance)


def bytes_between_workers(client):
    sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
    return sum(sent.values())


def holders(client, array):
    return client.who_has(client.futures_of(array))


def watching(act):
    """Call `act(step)` before each step of EM, or after each job."""

    def watcher(steps, label, total):
        for number, step in enumerate(steps):
            act(number)
            yield step

    return _jobs.using(_jobs.watcher, watcher)


@pytest.mark.parametrize("options", [{}, {"covariance": "full"}, {"init": "split"}], ids=str)
def test_a_dask_array_gives_the_model_of_its_frames(options):
    fit = functools.partial(vg.GMM.fit, n_components=8, max_iter=5, tol=0, **options)
    assert_same(fit(da.from_array(frames(), (5000, 5))), fit(frames()))


@given(st.lists(st.integers(0, 300), min_size=1, max_size=20).filter(sum), st.booleans())
def test_any_blocks_give_the_same_statistics(lengths, lazy):
    x, model = frames()[: sum(lengths)], vg.GMM.fit(frames()[:500], 3)
    weights = np.arange(len(x)) % 3 + 0.5
    got = model.stats(
        da.from_array(x, (lengths, 12)), da.from_array(weights, 77) if lazy else weights
    )
    wanted = model.stats(x, weights)
    np.testing.assert_allclose(got.moments, wanted.moments, rtol=1e-4, atol=1e-2)
    assert got.log_likelihood == pytest.approx(wanted.log_likelihood, rel=1e-5)
    assert got.n_frames == len(x)


def test_weights_and_selections_of_unknown_size(client):
    x, weights = da.from_array(frames(), (8000, 12)), np.arange(48000) % 5
    fit = functools.partial(vg.GMM.fit, n_components=8, max_iter=2)
    assert_same(fit(x, sample_weight=weights), fit(frames(), sample_weight=weights))
    assert_same(fit(x[x[:, 0] > 0]), fit(frames()[frames()[:, 0] > 0]))


def test_bad_dask_arrays_are_refused(client):
    x, model = da.from_array(frames()[:1000], 300), vg.GMM.fit(frames()[:500], 2)
    for data, weights, cause in [
        (x[:, 0], None, "2-D"),
        (x[:, :3], None, "3 columns"),
        (x * 1j, None, "real numbers"),
        (da.where(x > 6, np.nan, x), None, "NaN"),
        (x, da.ones(999), "999"),
        (x, -da.ones(1000), "negative"),
        (x, da.zeros(1000), "zero"),
        (x[:1], None, "too few"),
    ]:
        with pytest.raises(vg.VoxgaussError, match=cause):
            vg.GMM.fit(data, 2, init=model, sample_weight=weights)


def test_only_models_and_statistics_travel(client):
    rng = da.random.default_rng(0)
    x = rng.standard_normal((160000, 60), dtype=np.float32, chunks=(10000, 60)).persist()
    wait(x)
    model, homes = vg.GMM.fit(frames(2000, 60), 512, max_iter=0), holders(client, x)
    for _ in range(3):
        before = bytes_between_workers(client)
        size = model.stats(x).moments.nbytes
        moved = bytes_between_workers(client) - before
        print(f"{moved / 1e6:.1f} MB between workers; the statistics are {size / 1e6:.2f} MB")
        assert size < moved < (2 + 16 * 8 / 7) * size
        assert holders(client, x) == homes
    assert len(set(map(tuple, homes.values()))) == 2


@pytest.mark.parametrize("moment", ["between steps", "within a step"])
def test_a_fit_survives_a_killed_worker(client, moment):
    x = da.from_array(frames(), (4000, 12)).persist()
    wait(x)
    fit = functools.partial(vg.GMM.fit, n_components=8, max_iter=5, tol=0)
    victim = next(iter(holders(client, x).values()))[0]
    process = client.run(os.getpid)[victim]

    def kill(step):
        if step == 2 and moment == "between steps":
            os.kill(process, signal.SIGKILL)
        elif step == 2:  # it cannot finish the step, and dies while the step waits for it
            os.kill(process, signal.SIGSTOP)
            threading.Timer(1, os.kill, (process, signal.SIGKILL)).start()

    with watching(kill):
        survivor = fit(x)
    assert victim not in client.nthreads()
    assert_same(survivor, fit(frames()))
    with dask.config.set(scheduler="synchronous"):
        assert_same(survivor, fit(da.from_array(frames(), (4000, 12))), tolerance=0)


def test_jobs_use_every_worker_and_survive_losing_one(client):
    def job(item):
        time.sleep(0.002)
        return item, os.getpid()

    items, processes = [(len, f"item {i}") for i in range(600)], set(client.run(os.getpid).values())
    kill = watching(lambda done: done == 100 and os.kill(min(processes), signal.SIGKILL))
    with cluster(client), kill:
        results = list(_jobs.each(job, items, "Jobs"))
    assert [item for item, _ in results] == items
    assert processes <= {process for _, process in results}
    assert client.status == "running"


def test_a_system_trains_enrols_and_scores_the_same(client, voices, monkeypatch):
    monkeypatch.chdir(voices.test.parent)  # the workers' directory is another
    tests = sorted(str(path) for path in Path("test").rglob("*.wav"))

    def scores():
        system = vg.train("gmm-ubm", "background", norm="s", **SMALL)
        return system.score(system.enroll_each(vg.read_corpus("enroll").values()), tests)

    with cluster(client.scheduler.address):
        spread = scores()
    np.testing.assert_array_equal(spread, scores())


def command(*arguments, cwd):
    line = [sys.executable, "-m", "voxgauss", *map(str, arguments), "--json"]
    return subprocess.run(line, cwd=cwd, capture_output=True, text=True, check=False)


def tasks_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_train_and_evaluate_take_a_scheduler(client, voices, tmp_path):
    run = functools.partial(command, cwd=voices.test.parent)
    spread, model = ["--scheduler", client.scheduler.address], tmp_path / "model.npz"
    settings = [f"--set={name}={value}" for name, value in SMALL.items()]
    counts = [tasks_done(client)]
    trained = run("train", "background", "-o", model, "--system=gmm-ubm", *settings, *spread)
    counts.append(tasks_done(client))
    scores = ["--scores", tmp_path / "spread.tsv"]
    evaluated = run(
        "evaluate", "--enroll=enroll", "--test=test", "--model", model, *scores, *spread
    )
    assert (trained.stderr, evaluated.stderr) == ("", "")
    assert counts[0] < counts[1] < tasks_done(client)

    system = vg.train("gmm-ubm", voices.background, **SMALL)
    assert json.loads(trained.stdout)["fingerprint"] == system.fingerprint
    vg.evaluate(system, voices.enroll, voices.test).write_scores(tmp_path / "here.tsv")
    assert (tmp_path / "spread.tsv").read_text() == (tmp_path / "here.tsv").read_text()


def test_bad_files_on_a_cluster_are_all_listed(client, voices, tmp_path):
    corpus = {**vg.read_corpus(voices.enroll), "x": [tmp_path / "a.wav", tmp_path / "b.wav"]}
    with cluster(client), pytest.raises(vg.VoxgaussError, match=r"(?s)a\.wav.*b\.wav"):
        vg.train("gmm-ubm", corpus, **SMALL)


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(vg, "__version__", "99")
    with pytest.raises(vg.VoxgaussError, match="needs voxgauss 99"), cluster(client):
        pass


def test_a_scheduler_that_is_not_there_is_an_error():
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        port = ours.getsockname()[1]
        for address in (f"tcp://127.0.0.1:{port}", f"nonsense://127.0.0.1:{port}", ""):
            with pytest.raises(vg.VoxgaussError, match="scheduler"), cluster(address):
                pass


def test_a_cluster_with_no_workers_is_an_error(monkeypatch):
    monkeypatch.setattr("voxgauss.dask._SECONDS_FOR_WORKERS", 0.2)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(vg.VoxgaussError, match="no workers"),
        cluster(empty),
    ):
        list(_jobs.each(abs, [1, 2], "Jobs"))


def test_a_cluster_that_goes_away_is_an_error():
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as doomed,
        pytest.raises(vg.VoxgaussError, match="did not finish"),
        cluster(doomed.scheduler_address),
        watching(lambda done: done == 0 and doomed.close()),
    ):
        list(_jobs.each(time.sleep, [0.001] * 500, "Jobs"))
