"""Filter-bank cepstra on a mel or linear scale."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from voxgauss._checks import Float32, as_rate, as_samples, number, one_of
from voxgauss._native import Build, kernels
from voxgauss.dsp.extractor import Extractor
from voxgauss.dsp.filterbank import FilterBank
from voxgauss.dsp.framing import Framing, window_of

_POWER_FLOOR = 1e-20  # under the quantisation noise of 16-bit audio turned down by 80 dB
_KALDI_FLOOR = 2.0**-23


def mfcc(
    samples: ArrayLike,
    rate: int,
    n_ceps: int = 13,
    n_mels: int | None = None,
    frame_ms: float = 25,
    hop_ms: float = 10,
    *,
    preemphasis: float = 0.97,
    scale: str = "mel",
    low_hz: float = 20,
    high_hz: float | None = None,
    lifter: float | None = None,
    preset: str | None = None,
) -> Float32:
    """Return cepstra c_0..c_{n_ceps - 1}, (n, n_ceps).

    c = DCT(ln(H |FFT(w y)|^2)), for pre-emphasised frames y, the Hamming window w, triangular
    filters H and the orthonormal DCT-II. The FFT is the shortest power of two that holds a frame.

    Args:
        n_mels: the number of bands; 26 unless the preset says otherwise.
        scale: "mel", 1127 ln(1 + f / 700), or "linear".
        low_hz, high_hz: the outer edges of the bands; by default up to the Nyquist frequency.
        lifter: L in the weights 1 + (L/2) sin(pi i / L); none by default.
        preset: "kaldi" gives what `compute-mfcc-feats --dither=0` does: 23 bands, lifter 22, the
            Povey window, DC removal and pre-emphasis within each frame, the 16-bit scale, and
            log energy for c_0.
    """
    extractor = mfcc_extractor(
        rate, n_ceps, n_mels, frame_ms, hop_ms, preemphasis=preemphasis, scale=scale,
        low_hz=low_hz, high_hz=high_hz, lifter=lifter, preset=preset,
    )  # fmt: skip
    return extractor(as_samples(samples))


def mfcc_extractor(
    rate: int,
    n_ceps: int = 13,
    n_mels: int | None = None,
    frame_ms: float = 25,
    hop_ms: float = 10,
    *,
    preemphasis: float = 0.97,
    lifter: float | None = None,
    preset: str | None = None,
    **bands: Any,
) -> Extractor:
    """Return `mfcc` with its settings checked and fixed."""
    kaldi = one_of(preset, "preset", (None, "kaldi")) == "kaldi"
    if n_mels is None:
        n_mels = 23 if kaldi else 26
    if lifter is None:
        lifter = 22 if kaldi else 0
    bank = FilterBank(n_ceps, n_mels, lifter=lifter, **bands)
    return cepstral_extractor(rate, [bank], frame_ms, hop_ms, preemphasis, kaldi)


def cepstral_extractor(
    rate: int,
    banks: Sequence[FilterBank],
    frame_ms: float = 25,
    hop_ms: float = 10,
    preemphasis: float = 0.97,
    kaldi: bool = False,
) -> Extractor:
    """Return an extractor of several banks' cepstra, side by side, from one spectrum."""
    rate = as_rate(rate)
    framing = Framing.from_ms(rate, frame_ms, hop_ms, int if kaldi else round)
    checked = tuple(bank.checked(rate) for bank in banks)
    preemphasis = number(preemphasis, "preemphasis", 0, 1)
    return _extractor(kernels(), rate, framing, checked, preemphasis, kaldi)


@functools.lru_cache(maxsize=32)
def _extractor(
    build: Build,
    rate: int,
    framing: Framing,
    banks: tuple[FilterBank, ...],
    preemphasis: float,
    kaldi: bool,
) -> Extractor:
    fft_size = max(4, 1 << (framing.length - 1).bit_length())
    gain = 32768.0**2 if kaldi else 1.0
    # The kernel's spectrum is |2X|^2.
    filters = np.vstack([bank.filters(rate, fft_size) for bank in banks]) * (gain / 4)
    cosines = np.zeros((sum(bank.n_ceps for bank in banks), len(filters)))
    row = column = 0
    for bank in banks:
        cosines[row : row + bank.n_ceps, column : column + bank.n_bands] = bank.cosines()
        row, column = row + bank.n_ceps, column + bank.n_bands
    window = window_of("povey" if kaldi else "hamming", framing.length).astype(np.float32)
    floor = _KALDI_FLOOR if kaldi else _POWER_FLOOR
    analyser = build.spectral.CepstralAnalyser(window, preemphasis, filters, floor, cosines, kaldi)
    return Extractor(
        framing,
        len(cosines),
        lambda signal, start, out: analyser.run(signal, start, framing.hop, out),
    )
