"""The first four resonances of the vocal tract, from the roots of linear predictors."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float32, Float64, as_samples
from voxgauss._native import Build, kernels
from voxgauss.dsp.extractor import Extractor
from voxgauss.dsp.framing import Framing
from voxgauss.dsp.tracks import frame_centres, low_pass, voice_rate

FRAME_MS = 30
# The band that holds five formants, from a tall man's to a child's.
_CEILINGS_HZ = (4800, 5400, 6100, 7000)
_LEAST_ANALYSIS_RATE = 14_700
_NOISE_FLOOR = 2e-3  # of the mean power: keeps poles out of bands that a filter has emptied


def formants(samples: ArrayLike, rate: int, hop_ms: float = 10) -> tuple[Float64, Float32]:
    """Return frame centres in seconds, (n,), and F1 to F4 in Hz, (n, 4), NaN where missing.

    Each 30 ms frame is modelled four times, by 11 poles below a ceiling of 4.8 to 7 kHz (fewer,
    where the audio stops short of it). The fit whose resonances are sharpest and best suit its
    ceiling prevails, so men, women and children need no setting. Unvoiced frames have resonances
    too: use `pitch` to leave them out.
    """
    signal = as_samples(samples)
    rate = voice_rate(rate)
    framing = Framing.from_ms(rate, FRAME_MS, hop_ms)
    hz = _extractor(kernels(), rate, framing)(signal)
    return frame_centres(framing, rate, len(hz)), hz


@functools.lru_cache(maxsize=32)
def _extractor(build: Build, rate: int, framing: Framing) -> Extractor:
    voice = build.voice
    step = max(1, rate // _LEAST_ANALYSIS_RATE)
    decimator = voice.Decimator(low_pass(0.5 / step, 12 * step if step > 1 else 0), step)
    length = round(framing.length / step)
    bands = np.minimum(_CEILINGS_HZ, rate / step / 2)
    orders = np.round(voice.FORMANT_ORDER * bands / _CEILINGS_HZ)
    fits = np.column_stack([bands * voice.FORMANT_ORDER / orders, bands, orders])
    lags = _band_lags(bands, rate / step, 1 << (length - 1).bit_length(), voice.FORMANT_ORDER)
    window = np.hanning(length + 2)[1:-1].astype(np.float32)
    analyser = voice.FormantAnalyser(decimator, window, fits.astype(np.float32), lags)
    return Extractor(
        framing, 4, lambda signal, start, out: analyser.run(signal, start, framing.hop, out)
    )


def _band_lags(bands: Float64, rate: float, fft_size: int, order: int) -> Float64:
    """Return the matrix from a power spectrum to lags 0..order of each band, stacked.

    r[k] = mean of P(f) cos(pi k f / band) over 0 < f < band: Makhoul's selective linear
    prediction, which needs no resampling.
    """
    hz = np.fft.rfftfreq(fft_size, 1 / rate)
    edges = np.append(0, hz + hz[1] / 2)
    shares = np.diff(np.minimum(edges / bands[:, None], 1))
    # Differencing becomes exactly 6 dB an octave, whatever the rate.
    weights = shares / np.sinc(hz / rate) ** 2
    angles = np.pi * np.arange(order + 1)[:, None] * hz / bands[:, None, None]
    lags = weights[:, None] * np.cos(angles)
    lags[:, 0] += _NOISE_FLOOR * weights[-1]
    return np.vstack(list(lags))
