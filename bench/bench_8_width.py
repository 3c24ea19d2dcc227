"""Shapes, types and rates that the kernels were not tuned on."""

import numpy as np
import peers
import pytest
import workloads

import voxgauss as vg

SECTION = "Width: other shapes, types and sample rates"
SHAPES = [
    (100001, 13, 1), (100001, 1, 5), (33333, 13, 5), (10007, 200, 33), (10007, 39, 2048),
    (301, 39, 127), (1, 39, 128),
]  # fmt: skip
LAYOUTS = {
    "float64": lambda x: x.astype(np.float64),
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "Fortran order": np.asfortranarray,
}
CASES = [(shape, "") for shape in SHAPES] + [((30011, 39, 128), layout) for layout in LAYOUTS]


def frames_of(shape, layout):
    return LAYOUTS.get(layout, np.asarray)(workloads.features(*shape[:2]))


@pytest.mark.parametrize(("shape", "layout"), CASES)
def test_log_likelihood(race, shape, layout):
    x, gmm = frames_of(shape, layout), workloads.model(*shape)
    peer = peers.sklearn_model(gmm, x.dtype)
    rival = {"scikit-learn": lambda: peer.score_samples(x)}
    race(f"Log-likelihood {shape} {layout}", lambda: gmm.log_likelihood(x), rival, rounds=3)
    assert gmm.log_likelihood(x).mean() == pytest.approx(peer.score(x), abs=0.02)


@pytest.mark.parametrize(("shape", "layout"), [case for case in CASES if case[0][0] > 1000])
def test_em_step(race, shape, layout):
    x, start = frames_of(shape, layout), workloads.model(*shape)
    peer = peers.sklearn_em(start, x, 3)

    def ours():
        return vg.GMM.fit(x, shape[2], max_iter=3, tol=0, init=start)

    race(f"EM step {shape} {layout}", ours, {"scikit-learn": peer}, steps=3, rounds=2)
    # The two floor their variances differently, so compare the means.
    assert np.median(np.abs(ours().means - peer().means_)) < 0.02


@pytest.mark.parametrize(
    ("seconds", "rate"), [(0.1, 16000), (3600, 16000), (60, 44100), (60, 48000)]
)
@pytest.mark.parametrize("function", ["lpcc", "mfcc", "pitch", "formants"])
def test_signal(race, function, seconds, rate):
    x = workloads.signal(seconds, rate)
    name, make = {
        "lpcc": ("Parselmouth", peers.praat_lpcc),
        "mfcc": ("audioflux", peers.audioflux_mfcc),
        "pitch": ("RAPT", peers.rapt_pitch),
        "formants": ("Parselmouth", peers.praat_formants),
    }[function]
    # On an hour the peers need minutes and gigabytes.
    rival = {name: make(x, rate)} if seconds <= 60 else None
    work = f"`{function}`, {seconds:g} s at {rate / 1000:g} kHz"
    race(work, lambda: getattr(vg, function)(x, rate), rival, rounds=3 if seconds < 1 else 2)
