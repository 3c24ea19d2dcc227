"""Pitch and formants of 16 kHz audio, one frame at a time in float64."""

import numpy as np
from scipy import linalg, ndimage, signal


def formants(samples):
    rows = []
    hz = np.fft.rfftfreq(512, 1 / 16000)
    for start in range(0, len(samples) - 479, 160):
        frame = samples[start : start + 480].astype(float)
        emphasized = np.diff(frame, prepend=frame[0]) * np.hanning(482)[1:-1]
        power = np.abs(np.fft.rfft(emphasized, 512)) ** 2 / np.sinc(hz / 16000) ** 2
        if not power.any():
            rows.append([np.nan] * 4)
            continue
        floor = 2e-3 * _band_shares(hz, 7000) @ power
        fits, costs = zip(
            *(_fit(hz, power, floor, top) for top in (4800, 5400, 6100, 7000)), strict=True
        )
        weights = np.exp(min(costs) - np.array(costs))
        support = weights @ np.isfinite(fits)
        rows.append(
            weights @ np.nan_to_num(fits) / np.where(support > weights.sum() / 2, support, np.nan)
        )
    return np.array(rows)


def _band_shares(hz, top):
    return (np.clip(hz + hz[1] / 2, 0, top) - np.clip(hz - hz[1] / 2, 0, top)) / top


def _fit(hz, power, floor, top):
    r = np.cos(np.pi * np.outer(range(12), hz) / top) @ (_band_shares(hz, top) * power)
    r[0] += floor
    poles = np.roots(np.r_[1, -linalg.solve_toeplitz(r[:11], r[1:])])
    centres, widths = np.angle(poles) * top / np.pi, -np.log(abs(poles)) * 2 * top / np.pi
    found = sorted((f, b) for f, b in zip(centres, widths, strict=True) if 50 < f < top - 50)
    centres, widths = np.transpose((found + [(np.nan, 600)] * 4)[:4])
    cost = np.log(widths + 100) @ [14, 6, 2.8, 2.2] + 100 * np.log(top / 6250) ** 2
    return centres, cost + 50 * np.log(np.nan_to_num(centres[3] / top, nan=0.7) / 0.8) ** 2


def pitch_candidates(samples, shaping_taps):
    """Return (n, 4) strengths and frequencies, strongest first; a missing one has strength -9."""
    held = np.pad(samples.astype(float), 160, "edge")
    low_pass = signal.firwin(25, 1300, fs=16000, window=("kaiser", 4.5))
    slow = ndimage.convolve1d(np.convolve(held, low_pass, "same")[::4], shaping_taps)[40:]
    frames = (slow[i * 40 : i * 40 + 160] for i in range(1 + (len(samples) - 640) // 160))
    strengths, hz = np.transpose([_peaks(_correlation(frame)) for frame in frames], (2, 0, 1))
    return strengths, hz


def _correlation(frame):
    r = np.zeros(72)
    for lag in range(72):
        for half, share in (20, 0.65), (40, 0.35):
            j = np.arange(80 - half, 80 + half) - lag // 2
            early, late = frame[j], frame[j + lag]
            r[lag] += (
                share * 2 * early @ late / (early @ early + late @ late + 1e-5 * frame @ frame)
            )
    return r


def _peaks(r):
    peaks = [(-9, 60)] * 4
    sinc = [0.017, -0.117, 0.6, 0.6, -0.117, 0.017]
    for lag in range(8, 68):
        if r[lag - 1] < r[lag] >= r[lag + 1] and r[: lag + 1].min() < 0.3:
            points = [r[lag - 3 : lag + 3] @ sinc, r[lag], r[lag - 2 : lag + 4] @ sinc]
            a, b, c = np.polyfit([-0.5, 0, 0.5], points, 2)
            shift = -b / (2 * a)
            if a < 0 and abs(shift) < 1 and 0.99 * 8 < lag + shift < 1.01 * 4000 / 60:
                strength = c + b * shift / 2 - 0.025 * np.log2(lag / 8)
                peaks.append((strength, np.clip(4000 / (lag + shift), 60, 500)))
    return sorted(peaks, reverse=True)[:4]
