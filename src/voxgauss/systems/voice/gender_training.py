"""Learning a gender model from labelled speakers."""

from collections.abc import Sequence

import numpy as np

from voxgauss._checks import Float64
from voxgauss.gmm.model import GMM
from voxgauss.scoring.calibration import fit_calibration
from voxgauss.systems.background import evenly, spread_out
from voxgauss.systems.voice.gender import STREAMS, GenderModel, Voice, describe
from voxgauss.systems.voice.vectors import typical

MOST_SPEAKERS = 400
_FEWEST_OF_EACH = 8
_HIGHEST_MAN_HZ = 200
_PIECE_FRAMES = 200  # about 5 s of speech
MOST_PIECES = 5
_COMPONENTS = 32
_RIDGE = 2.0
_SHARES = {"register": 0.2, "envelope": 0.5, "harmonics": 0.3}


def pieces_of(voice: Voice) -> list[Voice]:
    """Cut a recording into a few short examples."""
    return spread_out(voice.split(max(1, round(len(voice.timbre) / _PIECE_FRAMES))), MOST_PIECES)


def learn_gender(speakers: Sequence[tuple[str, list[Voice]]], seed: int = 0) -> GenderModel:
    """Fit ridge regressions to speakers' labels and `pieces_of`; with too few, go by pitch.

    The boundary and the confidence come from scores with each speaker left out in turn.
    """
    # A boy's label would teach that a high voice is male.
    adults = [(label, pieces) for label, pieces in speakers if label == "f" or not _high(pieces)]
    labels = [label for label, _ in adults]
    if min(labels.count("f"), labels.count("m")) < _FEWEST_OF_EACH:
        return GenderModel()
    examples = [piece for _, pieces in adults for piece in pieces]
    sizes = [len(pieces) for _, pieces in adults]
    signs = np.repeat([1.0 if label == "f" else -1.0 for label in labels], sizes)
    sample = np.concatenate([evenly(piece.timbre, _PIECE_FRAMES // 4) for piece in examples])
    mixtures = {
        name: GMM.fit(sample[:, columns], _COMPONENTS, max_iter=10, seed=seed)
        for name, columns in STREAMS.items()
    }
    evidence = [describe(piece, mixtures) for piece in examples]
    arrays, scores = {}, np.zeros(len(signs))
    for name, share in _SHARES.items():
        arrays[name], left_out = _ridge(
            np.array([row[name] for row in evidence]), share * signs, sizes
        )
        scores += left_out
    women, men = scores[signs > 0], scores[signs < 0]
    # Women's voices vary more, so the boundary lies nearer to the men's mean.
    arrays["register"][-1] -= np.average(
        [women.mean(), men.mean()], weights=[men.std(), women.std()]
    )
    scale = fit_calibration(women, men).scale
    arrays = {name: scale * weights for name, weights in arrays.items()}
    for name, mixture in mixtures.items():
        arrays |= mixture.arrays(f"{name}.")
    return GenderModel(arrays)


def _high(pieces: list[Voice]) -> bool:
    return bool(typical(np.concatenate([piece.vectors for piece in pieces]))[0] > _HIGHEST_MAN_HZ)


def _ridge(x: Float64, y: Float64, sizes: list[int]) -> tuple[Float64, Float64]:
    """Return the weights, and what is predicted for each run of rows if that run is left out."""
    inverse = np.linalg.inv(x @ x.T + _RIDGE * np.eye(len(x)))
    dual = inverse @ y
    runs = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    residuals = [np.linalg.solve(inverse[run, run], dual[run]) for run in runs]
    return dual @ x, y - np.concatenate(residuals)
