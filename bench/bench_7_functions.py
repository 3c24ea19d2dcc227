"""The other public functions, each beside the NumPy, SciPy or librosa that users would write."""

import numpy as np
import peers
import pytest
import scipy.linalg
import scipy.signal
import scipy.stats
import workloads
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

import voxgauss as vg

SECTION = "Other functions: 60 s of speech, or 6,000 frames"


def test_frame(race):
    x, window = workloads.signal(60, 8000), np.hamming(240).astype(np.float32)
    peer = {"NumPy": lambda: sliding_window_view(x, 240)[::80] * window}
    race("`frame`", lambda: vg.frame(x, 240, 80), peer)
    np.testing.assert_allclose(vg.frame(x, 240, 80), peer["NumPy"](), atol=1e-6)


def test_autocorrelation(race):
    frames = vg.frame(workloads.signal(60, 8000), 240, 80)

    def peer():
        lags = [np.einsum("nj,nj->n", frames[:, : 240 - k], frames[:, k:]) for k in range(21)]
        return np.transpose(lags)

    race("`autocorrelation`", lambda: vg.autocorrelation(frames, 20), {"NumPy": peer})
    np.testing.assert_allclose(vg.autocorrelation(frames, 20), peer(), atol=1e-4)


def test_levinson(race):
    r = vg.autocorrelation(vg.frame(workloads.signal(60, 8000), 240, 80), 20)
    r[:, 0] += 1e-6  # SciPy refuses silence

    def peer():
        return np.array([scipy.linalg.solve_toeplitz(row[:-1], -row[1:]) for row in r])

    race("`levinson`", lambda: vg.levinson(r), {"SciPy": peer}, rounds=3)
    np.testing.assert_allclose(vg.levinson(r)[0][:, 1:], peer(), atol=1e-4)


def test_lpc_to_cepstrum(race):
    a = vg.levinson(vg.autocorrelation(vg.frame(workloads.signal(60, 8000), 240, 80), 20))[0]

    def peer():
        c = np.zeros_like(a)
        for n in range(1, 21):
            c[:, n] = -a[:, n] - (c[:, 1:n] * a[:, n - 1 : 0 : -1]) @ (np.arange(1, n) / n)
        return c[:, 1:]

    race("`lpc_to_cepstrum`", lambda: vg.lpc_to_cepstrum(a, 20), {"NumPy": peer})
    np.testing.assert_allclose(vg.lpc_to_cepstrum(a, 20), peer(), atol=1e-5)


def test_kaldi_preset(race):
    import kaldi_native_fbank as kaldi

    x, options = workloads.signal(60), kaldi.MfccOptions()
    options.frame_opts.dither = 0
    pcm = (x * 32768).tolist()

    def peer():
        computer = kaldi.OnlineMfcc(options)
        computer.accept_waveform(16000, pcm)
        return computer

    def ours():
        return vg.mfcc(x, 16000, preset="kaldi")

    race('`mfcc(preset="kaldi")`', ours, {"kaldi-native-fbank": peer})
    np.testing.assert_allclose(ours()[100], peer().get_frame(100), atol=1e-2)


def test_detect_speech(race):
    import librosa

    x = workloads.signal(60)
    peer = {
        "librosa": lambda: librosa.effects.split(x, top_db=30, frame_length=400, hop_length=160)
    }
    race("`detect_speech`", lambda: vg.detect_speech(x, 16000), peer)


def test_stream(race):
    pieces = np.split(workloads.signal(60), 3000)

    def ours():
        stream = vg.FeatureStream("mfcc", 16000)
        return [stream.push(piece) for piece in pieces]

    race("`FeatureStream.push`, 20 ms", ours, steps=len(pieces), threaded=False)


def numpy_deltas(c):
    slope = scipy.signal.savgol_filter(c, 5, 1, deriv=1, axis=0, mode="nearest")
    return np.hstack([c, slope, scipy.signal.savgol_filter(slope, 5, 1, 1, axis=0, mode="nearest")])


def numpy_rasta(c):
    return scipy.signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], c - c[0], axis=0)


def numpy_warp(c):
    ranks = (sliding_window_view(c, 301, axis=0) < c[150:-150, :, None]).sum(axis=2)
    quantiles = scipy.stats.norm.ppf((np.arange(301) + 0.5) / 301)
    return np.pad(quantiles[ranks], [(150, 150), (0, 0)])


def numpy_sliding(c):
    return c - scipy.ndimage.uniform_filter1d(c, 301, axis=0)


@pytest.mark.parametrize(
    ("work", "ours", "peer"),
    [
        ("add_deltas", vg.add_deltas, numpy_deltas),
        ("normalize", lambda c: vg.normalize(c, True), lambda c: (c - c.mean(0)) / c.std(0)),
        ("normalize(window=301)", lambda c: vg.normalize(c, window=301), numpy_sliding),
        ("warp", vg.warp, numpy_warp),
        ("rasta", vg.rasta, numpy_rasta),
    ],
)
def test_trajectories(race, work, ours, peer):
    c = workloads.features(6000, 20)
    race(f"`{work}`", lambda: ours(c), {"NumPy, SciPy": lambda: peer(c)})
    assert np.median(np.abs(ours(c) - peer(c))[150:-150]) < 1e-3


@pytest.mark.parametrize("method", ["fit", "project"])
def test_subspace(race, method):
    x = workloads.features(6000, 20)
    subspace, pca = vg.Subspace.fit(x, 10), PCA(10, svd_solver="covariance_eigh").fit(x)
    ours, peer = {
        "fit": (lambda: vg.Subspace.fit(x, 10), lambda: pca.fit(x)),
        "project": (lambda: subspace.project(x), lambda: pca.transform(x)),
    }[method]
    race(f"`Subspace.{method}`", ours, {"scikit-learn": peer})
    np.testing.assert_allclose(np.abs(pca.components_ @ subspace.basis), np.eye(10), atol=1e-2)


def test_responsibilities(race):
    x, gmm = workloads.features(6000, 39), workloads.model(100000, 39, 128)
    peer = peers.sklearn_model(gmm)
    rival = {"scikit-learn": lambda: peer.predict_proba(x)}
    race("`responsibilities`, 128 x 39", lambda: gmm.responsibilities(x), rival)
    np.testing.assert_allclose(gmm.responsibilities(x), peer.predict_proba(x), atol=2e-2)


def test_kmeans_with_seeding(race):
    x, peer = workloads.features(100000, 39), KMeans(128, n_init=1, max_iter=10, random_state=0)

    def ours():
        return vg.kmeans(x, 128, max_iter=10)

    work = "`kmeans` (100000, 39, 128), seeding and 10 steps"
    race(work, ours, {"scikit-learn": lambda: peer.fit(x)}, rounds=2)
    centroids, labels = ours()
    assert np.sum((x - centroids[labels]) ** 2) < 1.01 * peer.inertia_


def test_whole_fit(race):
    x, fits = workloads.features(50000, 39), {}

    def ours():
        fits["ours"] = vg.GMM.fit(x, 256, max_iter=10, tol=0)

    def peer():
        fits["peer"] = peers.sklearn_fit(x, 256, 10)

    work = "`GMM.fit` (50000, 39, 256), start and 10 steps"
    row = race(work, ours, {"scikit-learn": peer}, rounds=2)
    own, theirs = fits["ours"].log_likelihood(x).mean(), fits["peer"].score(x)
    row["note"] = f"log-likelihood {own:.2f}, peer {theirs:.2f}"
    assert own == pytest.approx(theirs, abs=0.5)
