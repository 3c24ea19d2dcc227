"""Frames, linear prediction and cepstra in float64, straight from their equations."""

import numpy as np
from scipy import fft, linalg, signal


def frames(x, length, hop, preemphasis=0.0):
    y = signal.lfilter([1, -preemphasis], 1, np.asarray(x, np.float64)) if len(x) else x
    rows = [y[start : start + length] for start in range(0, len(y) - length + 1, hop)]
    return np.reshape(rows, (-1, length)) * signal.windows.hamming(length, sym=True)


def autocorrelation(rows, order):
    rows, length = np.asarray(rows, np.float64), rows.shape[1]
    lags = [(rows[:, k:] * rows[:, : max(length - k, 0)]).sum(axis=1) for k in range(order + 1)]
    return np.transpose(lags)


def predictor(r):
    return np.array([[1, *linalg.solve_toeplitz(row[:-1], -row[1:])] for row in r])


def cepstrum(a, count):
    """The cepstrum of 1/A(z) by its definition, the inverse transform of -ln |A|^2."""
    return fft.irfft(-2 * np.log(np.abs(fft.rfft(a, 2**14))))[..., 1 : count + 1]


def lpcc(x, length, hop, order, preemphasis):
    r = autocorrelation(frames(x, length, hop, preemphasis), order)
    return cepstrum(predictor(r), order)


def mfcc(x, rate, length, hop, n_ceps=13, n_bands=26, scale="mel", low=20, high=None):
    size = 2 ** int(np.ceil(np.log2(length)))
    power = np.abs(fft.rfft(frames(x, length, hop, 0.97), size)) ** 2
    warp = (lambda hz: 1127 * np.log(1 + hz / 700)) if scale == "mel" else (lambda hz: hz)
    edges = np.linspace(warp(low), warp(high or rate / 2), n_bands + 2)
    bins = warp(fft.rfftfreq(size, 1 / rate))
    filters = [np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(n_bands)]
    return fft.dct(np.log(power @ np.transpose(filters)), norm="ortho")[:, :n_ceps]
