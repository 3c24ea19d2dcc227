"""The fastest fair call of each peer for the same work."""

import warnings

import numpy as np
from sklearn.mixture import GaussianMixture


def sklearn_model(gmm, dtype=np.float32):
    """Return `gmm` as a fitted scikit-learn model that computes in `dtype`."""
    peer = gmm.to_sklearn()
    for name in ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"):
        setattr(peer, name, getattr(peer, name).astype(dtype))
    return peer


def sklearn_em(gmm, frames, steps):
    """Return a job of exactly `steps` EM steps, without the checks and last E-step of `fit`."""
    start = vars(sklearn_model(gmm, frames.dtype))

    def job():
        peer = GaussianMixture()
        vars(peer).update(start)
        for _ in range(steps):
            peer._m_step(frames, peer._e_step(frames)[1])
        return peer

    return job


def sklearn_fit(frames, components, steps, seed=0, kind=GaussianMixture, covariance="diag"):
    """Return a mixture after k-means initialisation and exactly `steps` EM steps."""
    with warnings.catch_warnings(action="ignore"):
        options = {"covariance_type": covariance, "max_iter": steps, "tol": 0, "random_state": seed}
        return kind(components, **options).fit(frames)


def sklearn_map(ubm, frames, relevance=16):
    """Return MAP-adapted means, by the glue that users write around scikit-learn."""
    posteriors = ubm.predict_proba(frames)
    counts = posteriors.sum(axis=0)[:, None]
    return (posteriors.T @ frames + relevance * ubm.means_) / (counts + relevance)


def praat_lpcc(samples, rate, order=20):
    import parselmouth
    from parselmouth.praat import call

    sound = parselmouth.Sound(samples.astype(np.float64), rate)
    # Praat's window is twice the length that it is given.
    return lambda: call(
        call(sound, "To LPC (autocorrelation)", order, 0.015, 0.01, 50), "To LFCC", order
    )


def praat_pitch(samples, rate):
    import parselmouth

    sound = parselmouth.Sound(samples.astype(np.float64), rate)
    return lambda: sound.to_pitch_ac(0.01, 60, pitch_ceiling=500)


def praat_formants(samples, rate):
    import parselmouth

    sound = parselmouth.Sound(samples.astype(np.float64), rate)
    return lambda: sound.to_formant_burg(0.01)


def rapt_pitch(samples, rate):
    with warnings.catch_warnings(action="ignore"):
        import pysptk

    pcm = samples * np.float32(32768)
    return lambda: pysptk.rapt(pcm, rate, rate // 100, min=60, max=500)


def audioflux_mfcc(samples, rate):
    import audioflux
    from audioflux.type import SpectralDataType, SpectralFilterBankScaleType, WindowType

    bands = audioflux.BFT(
        26, (rate // 40 - 1).bit_length(), rate, 20, rate / 2, window_type=WindowType.HAMM,
        slide_length=rate // 100, scale_type=SpectralFilterBankScaleType.MEL,
        data_type=SpectralDataType.POWER,
    )  # fmt: skip
    cosines = audioflux.XXCC(26)
    cosines.set_time_length(bands.cal_time_length(len(samples)))  # or it computes nothing
    return lambda: cosines.xxcc(bands.bft(samples, result_type=1), 13)


def librosa_mfcc(samples, rate, n_ceps=13, n_mels=26):
    import librosa

    length = rate // 40
    return librosa.feature.mfcc(
        y=samples, sr=rate, n_mfcc=n_ceps, n_mels=n_mels, n_fft=1 << (length - 1).bit_length(),
        win_length=length, hop_length=rate // 100, window="hamming", center=False,
    )  # fmt: skip


def sklearn_eer(labels, scores):
    from sklearn.metrics import roc_curve

    false_accepts, hits, _ = roc_curve(labels, scores)
    return false_accepts[np.argmin(np.abs(1 - hits - false_accepts))]
