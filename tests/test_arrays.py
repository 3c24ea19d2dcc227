"""Every public function takes arrays in whatever form users hold them."""

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic

from reference import mixtures as reference

PCM = np.round(synthetic.utterance(synthetic.voice(0), 1.0) * 127).astype(np.int8)
SAMPLES = PCM / np.float32(128)
GMM = reference.random_model(4, 5)
FRAMES = GMM.sample(90).astype(np.float32)

ON_SAMPLES = {
    "frame": lambda x: vg.frame(x, 240, 80),
    "preemphasize": vg.preemphasize,
    "lpcc": lambda x: vg.lpcc(x, 16000),
    "mfcc": lambda x: vg.mfcc(x, 16000),
    "detect_speech": lambda x: vg.detect_speech(x, 16000),
    "pitch": lambda x: vg.pitch(x, 16000)[1],
    "formants": lambda x: vg.formants(x, 16000)[1],
    "stream": lambda x: vg.FeatureStream("mfcc", 16000).push(x),
}
ON_FRAMES = {
    "autocorrelation": lambda x: vg.autocorrelation(x, 3),
    "add_deltas": vg.add_deltas,
    "normalize": vg.normalize,
    "warp": vg.warp,
    "rasta": vg.rasta,
    "log_likelihood": GMM.log_likelihood,
    "responsibilities": GMM.responsibilities,
    "stats": lambda x: GMM.stats(x).moments,
    "adapt": lambda x: GMM.adapt(x).means,
    "fit": lambda x: vg.GMM.fit(x, 2, max_iter=3).means,
    "kmeans": lambda x: vg.kmeans(x, 2)[0],
    "llr": lambda x: vg.llr(GMM, [GMM.adapt(FRAMES)] * 9, [x]),
    "subspace": lambda x: vg.Subspace.fit([x], 2).project(x),
    "features": lambda x: vg.Features(x).frames,
}


def forms(x, folder):
    np.save(folder / "x.npy", x)
    return {
        "read-only": np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
        "strided": np.repeat(x, 2, axis=-1)[..., ::2],
        "reversed": x[::-1].copy()[::-1],
        "Fortran order": np.asfortranarray(x),
        "big-endian": x.astype(x.dtype.newbyteorder()),
        "unaligned": np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape),
        "float64": x.astype(np.float64),
        "long double": x.astype(np.longdouble),
        "list": x.tolist(),
        "memory map": np.load(folder / "x.npy", mmap_mode="r"),
        "masked, with no mask": np.ma.array(x),
    }


@pytest.mark.parametrize("name", [*ON_SAMPLES, *ON_FRAMES])
def test_any_form_equals_a_clean_array(name, tmp_path):
    function, x = (ON_SAMPLES[name], SAMPLES) if name in ON_SAMPLES else (ON_FRAMES[name], FRAMES)
    writable = x.copy()
    expected = function(writable)
    np.testing.assert_array_equal(writable, x)
    for form, value in forms(x, tmp_path).items():
        np.testing.assert_allclose(function(value), expected, 1e-5, 1e-5, err_msg=form)


@pytest.mark.parametrize("name", ON_SAMPLES)
def test_integers_are_scaled_by_their_type(name):
    wide = PCM.astype(np.int32)
    pcm = [PCM, (wide + 128).astype(np.uint8), (wide << 8).astype(np.int16), wide << 24]
    for samples in [*pcm, pcm[2].astype(">i2"), pcm[2].tolist()]:
        np.testing.assert_array_equal(ON_SAMPLES[name](samples), ON_SAMPLES[name](SAMPLES))


@pytest.mark.parametrize("name", ON_SAMPLES)
@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((4000, 2)), "1-D"),
        (np.append(SAMPLES, np.nan), "NaN"),
        (np.append(np.inf, SAMPLES), "infinity"),
        (SAMPLES * 1e30, "full scale"),
        (SAMPLES.astype(np.float64) * 1e164, "full scale"),
        (SAMPLES * 1j, "real numbers"),
        ("a.wav", "real numbers"),
        (None, "real numbers"),
        ([[1], [1, 2]], "not an array"),
        (np.ma.masked_less(SAMPLES, 0), "masked"),
    ],
)
def test_bad_samples_are_named(name, samples, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        ON_SAMPLES[name](samples)


@pytest.mark.parametrize("name", ON_FRAMES)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_frames_that_are_not_finite_are_named(name, value):
    x = FRAMES.copy()
    x[-1, -1] = value
    with pytest.raises(vg.VoxgaussError, match="NaN or infinity"):
        ON_FRAMES[name](x)
