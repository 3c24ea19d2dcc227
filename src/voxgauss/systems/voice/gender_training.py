"""Learning a gender model from labelled speakers."""

from collections.abc import Sequence

import numpy as np

from voxgauss._checks import Float64
from voxgauss.gmm.model import GMM
from voxgauss.scoring.calibration import fit_calibration
from voxgauss.systems.background import evenly, spread_out
from voxgauss.systems.voice.gender import GENDERS, GenderModel, Voice, traits
from voxgauss.systems.voice.vectors import typical

MOST_SPEAKERS = 400
_FEWEST_OF_EACH = 8
_HIGHEST_MAN_HZ = 200
_PIECE_FRAMES = 300
MOST_PIECES = 5
_COMPONENTS = 128
_FRAMES_PER_COMPONENT = 20  # at least
_RIDGE = 0.25
_LEAN = 0.1  # more women sound like men than their deviation suggests


def pieces_of(voice: Voice) -> list[Voice]:
    """Cut a recording into a few short examples."""
    return spread_out(voice.split(max(1, round(len(voice.timbre) / _PIECE_FRAMES))), MOST_PIECES)


def learn_gender(speakers: Sequence[tuple[str, list[Voice]]], seed: int = 0) -> GenderModel:
    """Fit a ridge regression to speakers' labels and `pieces_of`; with too few, go by pitch.

    The boundary and the confidence come from scores with each speaker left out in turn.
    """
    # A boy's label would teach that a high voice is male.
    adults = [(label, pieces) for label, pieces in speakers if label == "f" or not _high(pieces)]
    labels = [label for label, _ in adults]
    if min(labels.count("f"), labels.count("m")) < _FEWEST_OF_EACH:
        return GenderModel({})
    examples = [piece for _, pieces in adults for piece in pieces]
    sizes = [len(pieces) for _, pieces in adults]
    signs = np.repeat([1.0 if label == "f" else -1.0 for label in labels], sizes)
    sample = np.concatenate([evenly(piece.timbre, _PIECE_FRAMES // 8) for piece in examples])
    components = min(_COMPONENTS, 1 + len(sample) // _FRAMES_PER_COMPONENT)
    mixture = GMM.fit(sample, components, max_iter=10, seed=seed)
    weights, scores = _ridge(np.array([traits(piece, mixture) for piece in examples]), signs, sizes)
    means = np.add.reduceat(scores, np.cumsum(sizes) - sizes) / sizes
    weights[-1] -= _boundary(*(means[np.array(labels) == gender] for gender in GENDERS))
    scale = fit_calibration(scores[signs > 0], scores[signs < 0]).scale
    return GenderModel({"weights": scale * weights, **mixture.arrays("mixture.")})


def _boundary(women: Float64, men: Float64) -> float:
    """Return a score about as many deviations from either mean; women's voices vary more."""
    spreads = np.maximum([men.std(), women.std()], 1e-9)
    return float(np.average([women.mean(), men.mean()], weights=spreads)) - _LEAN


def _high(pieces: list[Voice]) -> bool:
    return bool(typical(np.concatenate([piece.vectors for piece in pieces]))[0] > _HIGHEST_MAN_HZ)


def _ridge(x: Float64, y: Float64, sizes: list[int]) -> tuple[Float64, Float64]:
    """Return the weights, and what is predicted for each run of rows if that run is left out."""
    inverse = np.linalg.inv(x @ x.T + _RIDGE * np.eye(len(x)))
    dual = inverse @ y
    runs = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    residuals = [np.linalg.solve(inverse[run, run], dual[run]) for run in runs]
    return dual @ x, y - np.concatenate(residuals)
