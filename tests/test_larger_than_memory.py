"""Training holds a bounded amount, as the operating system counts it in a process of its own."""

import os
import subprocess
import sys

import numpy as np
import pytest

import voxgauss as vg

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PROGRAM = """
import re, runpy, sys
import numpy as np
import voxgauss as vg

def peak():
    return int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024

{prepare}
before = peak()
try:
    {work}
finally:
    print(peak() - before)
"""


def megabytes(work, prepare=""):
    """Return how far `work` raises the peak resident memory."""
    line = [sys.executable, "-c", PROGRAM.format(work=work, prepare=prepare)]
    output = subprocess.check_output(line, env=os.environ | {"VOXGAUSS_THREADS": "2"})
    rise = int(output.split()[-1]) / 1e6
    print(f"{rise:.0f} MB")
    return rise


def noise(n, dims):
    return np.random.default_rng(0).standard_normal((n, dims), np.float32)


def test_ten_million_frames_in_files(tmp_path):
    """520 MB of features, none of which stays mapped."""
    np.save(tmp_path / "part.npy", noise(100_000, 13))
    files = f"[{str(tmp_path / 'part.npy')!r}] * 100"
    assert 1 < megabytes(f"vg.GMM.fit({files}, 512, max_iter=1)") < 100


def test_a_memory_map_is_never_copied_even_if_it_must_be_converted(tmp_path):
    """Its pages count as resident, so they are all read first. As float32 it would be 320 MB."""
    path = tmp_path / "frames.npy"
    np.save(path, np.tile(noise(100_000, 8).astype(np.float16), (100, 1)))
    prepare = f"x = np.load({str(path)!r}, mmap_mode='r'); x.view(np.int16).max()"
    assert 1 < megabytes("vg.GMM.fit(x, 64, max_iter=1)", prepare) < 60
    path.unlink()


def test_a_dask_array_is_read_block_by_block_without_a_cluster():
    prepare = (
        "import dask, dask.array as da; dask.config.set(num_workers=2);"
        "x = da.random.default_rng(0).random((10**7, 13), np.float32, chunks=(10**5, 13))"
    )
    assert 1 < megabytes("vg.GMM.fit(x, 8, max_iter=1)", prepare) < 150


def test_files_and_memory_maps_give_the_model_of_the_array(tmp_path):
    x = noise(200_000, 13)
    files = [tmp_path / f"{i}.npy" for i in range(4)]
    for file, part in zip(files, np.split(x, [1, 70_001, 70_001]), strict=True):
        np.save(file, part)
    wanted = vg.GMM.fit(x, 8, max_iter=2).arrays()
    for data in (files, [np.load(file, mmap_mode="r") for file in files]):
        np.testing.assert_equal(vg.GMM.fit(data, 8, max_iter=2).arrays(), wanted)


def corpus_of(voices, folder, speakers):
    """Return a corpus of links, with four recordings of 4 s for each speaker."""
    files = sorted(voices.background.rglob("*.wav"))
    for number in range(4 * speakers):
        link = folder / f"{number // 4}/{number}.wav"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(files[number % len(files)])
    return folder


@pytest.mark.parametrize(
    "options",
    [["--system=gmm-ubm", "--set=components=8", "--set=background_frames=50000"]],
)
def test_train_holds_no_more_for_a_larger_corpus(voices, tmp_path, options):
    """The added recordings are 1 GB of samples, or some 300 MB of features."""
    peaks = []
    for speakers in (350, 1350):
        corpus = corpus_of(voices, tmp_path / str(speakers), speakers)
        line = ["voxgauss", "train", str(corpus), "-o", str(tmp_path / "system.npz"), *options]
        peaks.append(
            megabytes("runpy.run_module('voxgauss', None, '__main__')", f"sys.argv = {line}")
        )
    assert peaks[1] < peaks[0] + 30
