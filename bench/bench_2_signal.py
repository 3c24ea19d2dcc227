import numpy as np
import peers
import pytest
import workloads

import voxgauss as vg

SECTION = "Signal: 60 s of speech"
pytestmark = pytest.mark.headline


def test_lpcc(race):
    x = workloads.signal(60, 8000)
    praat = peers.praat_lpcc(x, 8000)
    row = race(
        "LPC cepstra, order 20, 8 kHz",
        lambda: vg.lpcc(x, 8000),
        {"Parselmouth": praat},
        15,
        rounds=15,
    )
    row["chart"] = "LPC cepstra"
    # Praat's window is Gaussian and its frames are centred, so only averages can agree.
    theirs = parselmouth_values(praat())
    np.testing.assert_allclose(vg.lpcc(x, 8000).mean(axis=0), theirs.mean(axis=0), atol=0.05)


def parselmouth_values(cepstra):
    from parselmouth.praat import call

    return call(cepstra, "To Matrix").values.T


def test_mfcc(race):
    x = workloads.signal(60)
    rivals = {
        "audioflux": peers.audioflux_mfcc(x, 16000),
        "librosa": lambda: peers.librosa_mfcc(x, 16000),
    }
    row = race("13 MFCC, 16 kHz", lambda: vg.mfcc(x, 16000), rivals, 5, rounds=15)
    row["chart"] = "MFCC"
    ours, theirs = vg.mfcc(x, 16000, preemphasis=0), rivals["audioflux"]().T
    assert np.corrcoef(ours[: len(theirs), 1], theirs[:, 1])[0, 1] > 0.95


def test_pitch(race):
    x = workloads.signal(60)
    rivals = {"RAPT": peers.rapt_pitch(x, 16000), "Parselmouth": peers.praat_pitch(x, 16000)}
    row = race("Pitch, 10 ms hop", lambda: vg.pitch(x, 16000), rivals, 20)
    row["chart"] = "Pitch"
    theirs = rivals["RAPT"]()
    assert np.nanmedian(vg.pitch(x, 16000)[1]) == pytest.approx(
        np.median(theirs[theirs > 0]), rel=0.05
    )


def test_formants(race):
    x = workloads.signal(60)
    praat = peers.praat_formants(x, 16000)
    row = race("F1-F4, 10 ms hop", lambda: vg.formants(x, 16000), {"Parselmouth": praat}, 30)
    row["chart"] = "Formants"
    times, hz = vg.formants(x, 16000)
    voiced = np.interp(times, *vg.pitch(x, 16000)) > 0
    tracks = praat()
    first = np.array([tracks.get_value_at_time(1, time) for time in times[voiced]])
    assert np.nanmedian(hz[voiced, 0] / first) == pytest.approx(1, abs=0.1)
