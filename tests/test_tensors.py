"""Other libraries' CPU tensors, which come in through the array protocols."""

import array
import functools

import numpy as np
import pytest

import voxgauss as vg


class WithArray:
    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self._values, dtype, copy=copy)


class WithDlpack:
    def __init__(self, values):
        self._values = values

    def __dlpack__(self, **options):
        return self._values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._values.__dlpack_device__()


class WithInterface:
    def __init__(self, values):
        self._values, self.__array_interface__ = values, values.__array_interface__


def ctypes_buffer(values):
    return np.ctypeslib.as_ctypes(values.copy())


each_protocol = pytest.mark.parametrize(
    "tensor", [WithArray, WithDlpack, WithInterface, memoryview, ctypes_buffer]
)


@each_protocol
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_samples(voices, tensor, dtype):
    samples, rate = vg.read_audio(next(voices.test.rglob("*.wav")))
    samples = (samples[:rate] * 20000).astype(dtype)
    for function in (vg.lpcc, vg.mfcc, vg.detect_speech, vg.pitch, vg.formants):
        np.testing.assert_equal(function(tensor(samples), rate), function(samples, rate))
    stream = vg.FeatureStream("mfcc", rate)
    np.testing.assert_equal(stream.push(tensor(samples)), vg.mfcc(samples, rate))


@each_protocol
def test_frames_weights_and_parameters(tensor):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(400, 6)).astype(np.float32), rng.random(400)

    def results(given):
        gmm = vg.GMM.fit(given(x), 4, sample_weight=given(weights))
        copy = vg.GMM(*(given(values.copy()) for values in gmm.arrays().values()))
        return [
            copy.log_likelihood(given(x)),
            vg.GMM.fit([given(x[:150]), given(x[150:])], 4).means,
            vg.llr(gmm, [gmm.adapt(given(x[:50]))], [given(x[50:])]),
            vg.kmeans(given(x), 3),
            vg.add_deltas(given(x)),
            vg.normalize(given(x)),
            vg.Subspace.fit([given(x[:150]), given(x[150:])], 2).project(given(x)),
            vg.metrics.eer(given(weights[:99] + 0.5), given(weights[99:])),
        ]

    np.testing.assert_equal(results(tensor), results(np.asarray))


@functools.cache
def system(background):
    return vg.train("gmm-ubm", background, components=4, iterations=1)


@each_protocol
def test_recordings(voices, tensor):
    samples, rate = vg.read_audio(next(voices.test.rglob("*.wav")))
    trained = system(voices.background)
    got, wanted = (
        trained.score([trained.enroll((given, rate))], [(given, rate)])
        for given in (tensor(samples), samples)
    )
    np.testing.assert_equal(got, wanted)


def test_pcm_in_a_standard_array():
    pcm = np.random.default_rng(0).integers(-9000, 9000, 2000, np.int16)
    np.testing.assert_equal(vg.mfcc(array.array("h", pcm), 8000), vg.mfcc(pcm, 8000))


@pytest.mark.parametrize(
    ("method", "error"),
    [("__array__", TypeError), ("__array__", RuntimeError), ("__dlpack__", BufferError)],
)
def test_a_tensor_that_cannot_be_shared_keeps_its_own_explanation(method, error):
    def refuse(*arguments, **options):
        raise error("copy it to the host first")

    with pytest.raises(vg.VoxgaussError, match="copy it to the host first"):
        vg.mfcc(type("OnDevice", (), {method: refuse})(), 8000)
