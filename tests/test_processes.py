"""Threads, forks, interrupts and imports."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest

import voxgauss as vg
from voxgauss import _threads

from reference import mixtures as reference


def work(_=None):
    """A little of every threaded computation, each large enough to be cut into jobs."""
    samples = np.random.default_rng(0).normal(0, 0.1, 16000 * 30).astype(np.float32)
    x = np.tile(vg.mfcc(samples, 16000, 20), (12, 1))
    ubm = vg.GMM.fit(x, 8, max_iter=2)
    speakers = [ubm.adapt(part) for part in np.array_split(x, 70)]
    results = [x, vg.lpcc(samples, 16000), ubm.means, ubm.log_likelihood(x), vg.warp(x[:2100])]
    results += [vg.llr(ubm, speakers, [x[:9000]]), vg.kmeans(x, 3, max_iter=2)[0]]
    results += [
        vg.GMM.fit(x, 2, "full", 2).covariances,
        reference.random_model(200, 20).stats(x).moments,
    ]
    return b"".join(result.tobytes() for result in results)


@pytest.fixture(scope="module")
def alone():
    with vg.threads(1):
        return work()


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize("count", [2, 3, 8])
def test_any_thread_count_gives_the_same_bits(alone, count):
    with vg.threads(count):
        assert vg.thread_count() == count
        assert work() == alone


def test_many_python_threads(alone):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(4))) == {alone}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fork_after_use(alone):
    with vg.threads(2):
        work()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(work).get(120) == alone


def test_joblib_workers():
    gmm = reference.random_model(3, 4)
    x = gmm.sample(100_000)  # large enough to arrive as a read-only memory map
    results = joblib.Parallel(2)(joblib.delayed(gmm.log_likelihood)(x) for _ in range(2))
    np.testing.assert_array_equal(results, [gmm.log_likelihood(x)] * 2)


@pytest.mark.parametrize("threads", ["1", "2"])
def test_an_interrupt_stops_a_fit_between_jobs(threads):
    code = """
import os, signal, numpy as np, voxgauss as vg
from voxgauss.gmm.mixture import Mixture
jobs, gather = [], Mixture.gather
def counted(*arguments):
    jobs.append(1)
    if len(jobs) == 3:
        os.kill(os.getpid(), signal.SIGINT)
    return gather(*arguments)
Mixture.gather = counted
signal.signal(signal.SIGINT, signal.default_int_handler)
x = np.broadcast_to(np.arange(64, dtype=np.float32), (10**6, 64))
try:
    vg.GMM.fit(x, 512, init=vg.GMM(np.full(512, 1 / 512), np.zeros((512, 64)), np.ones((512, 64))))
except KeyboardInterrupt:
    print(len(jobs))
"""
    assert 3 <= int(python(code, VOXGAUSS_THREADS=threads).stdout) < 20  # of 489 in each step


def test_import_is_light_and_leaves_no_trace(tmp_path):
    code = f"""
import os, sys, threading
os.chdir({str(tmp_path)!r})
import numpy as np, voxgauss as vg
vg.GMM.fit(vg.mfcc(np.sin(np.arange(8000.0) ** 2), 8000), 2), vg.lpcc(np.ones(999), 8000)
print(np.float32(1e-40) * np.float32(2) > 0, threading.active_count(), os.listdir())
print([name for name in ("scipy", "soundfile", "rich", "numba", "sklearn") if name in sys.modules])
"""
    assert python(code, HOME=str(tmp_path)).stdout.split() == ["True", "1", "[]", "[]"]


def test_every_public_name_exists():
    assert [name for name in vg.__all__ if not hasattr(vg, name)] == []
    assert issubclass(vg.NoSpeechError, vg.VoxgaussError) and issubclass(
        vg.VoxgaussError, ValueError
    )


def test_the_environment_chooses_the_build_and_the_threads():
    code = "import voxgauss as vg; print(vg.isa(), vg.thread_count())"
    assert python(code, VOXGAUSS_ISA="baseline", VOXGAUSS_THREADS="5").stdout == "baseline 5\n"
    assert python(code, VOXGAUSS_THREADS="", OMP_NUM_THREADS="1").stdout.endswith(" 1\n")
    assert "this processor runs" in python(code, VOXGAUSS_ISA="avx9").stderr
    assert "VOXGAUSS_THREADS must be" in python(code, VOXGAUSS_THREADS="0").stderr


@pytest.mark.parametrize(("content", "cores"), [("250000 100000", 3), ("max 100000", 0)])
def test_a_containers_quota(tmp_path, content, cores):
    (tmp_path / "cpu.max").write_text(content)
    assert _threads._container_quota(str(tmp_path)) == cores


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_keeping_a_streams_pieces_costs_no_more_than_their_size():
    done = python("""
import numpy as np, voxgauss as vg
resident = lambda: int(open("/proc/self/statm").read().split()[1])
stream, piece = vg.FeatureStream("mfcc", 16000), np.ones(320, np.float32)
stream.push(piece)
before = resident()
kept = [stream.push(piece) for _ in range(5000)]
print(resident() - before)
""")
    assert int(done.stdout) * os.sysconf("SC_PAGESIZE") < 20e6
