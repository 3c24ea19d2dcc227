import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.io.audio import resample

from reference import voice as reference

VOWELS = {
    "man hod": (110, (730, 1150, 2450, 3450)),
    "man heed": (100, (300, 2250, 2950, 3600)),
    "woman head": (200, (620, 2150, 2950, 4150)),
    "child had": (260, (900, 2250, 3300, 4600)),
}


def test_formants_match_the_equations(speech, each_isa):
    samples = speech[0][16000:56000]
    np.testing.assert_allclose(
        vg.formants(samples, 16000)[1], reference.formants(samples), rtol=2e-3
    )


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000])
@pytest.mark.parametrize("name", VOWELS)
def test_vowels_have_their_formants(name, rate, each_isa):
    f0, formants = VOWELS[name]
    _, hz = vg.formants(resample(synthetic.vowel(f0, formants, 0.3), 16000, rate), rate)
    heard = 4 if rate > 8000 else 3
    np.testing.assert_allclose(np.median(hz, axis=0)[:heard], formants[:heard], rtol=0.06)


def test_a_formant_above_the_band_is_missing():
    _, hz = vg.formants(resample(synthetic.vowel(*VOWELS["child had"]), 16000, 8000), 8000)
    assert np.isnan(hz[2:-2, 3]).all()


def test_formants_ascend(speech):
    _, hz = vg.formants(*speech)
    assert np.isfinite(hz[:, 3]).sum() > 0.98 * np.isfinite(hz[:, 0]).sum() > 500
    assert not (np.diff(hz) <= 0).any()


@pytest.mark.parametrize("rate", [44100, 48000])
def test_the_sample_rate_hardly_matters(speech, rate):
    _, hz = vg.formants(resample(*speech, rate), rate)
    assert np.isclose(hz, vg.formants(*speech)[1], rtol=0.02, equal_nan=True).mean() > 0.97


@pytest.mark.parametrize("noise_db", [-200, -25])
def test_fewer_wrong_formants_than_praat_on_measured_vowels(shared, noise_db):
    """Praat gets its usual ceiling, and also each speaker's own, which we are not told."""
    parselmouth = pytest.importorskip("parselmouth")
    table = np.loadtxt(shared / "speech/vowels/measured.tsv", str, skiprows=1)
    rng = np.random.default_rng(0)
    found = []
    for name, ms in table[:, :2]:
        samples, rate = vg.read_audio(shared / f"speech/vowels/{name}.flac")
        samples = samples + rng.standard_normal(len(samples)) * samples.std() * 10 ** (
            noise_db / 20
        )
        time = float(ms) / 1000
        times, hz = vg.formants(samples, rate)
        found.append([hz[abs(times - time).argmin()]])
        for ceiling in 5500, {"m": 5000, "w": 5500}.get(name[0], 6500):
            praat = parselmouth.Sound(samples, rate).to_formant_burg(0.01, 5, ceiling)
            found[-1].append([praat.get_value_at_time(k, time) for k in (1, 2, 3, 4)])
    truth = table[:, None, 3:].astype(float)
    wrong = (truth > 0) & ~(abs(found - truth) <= 0.1 * truth)
    ours, usual, told = errors = wrong.sum(axis=0) / (truth > 0).sum(axis=0)
    print("% of F1-F4 over 10% off; ours, Praat, Praat told:", (100 * errors).round(1).tolist())
    assert (ours <= np.minimum(usual, told)).all()
    assert ours.sum() < 0.7 * min(usual.sum(), told.sum())
