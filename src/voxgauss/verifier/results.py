"""What a `Verifier` answers. A rejection is false in an `if`, as a caller would expect."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Decision:
    """The answer to a claim: accepted if `score` reaches `threshold`.

    Attributes:
        llr: the log-likelihood ratio (base e); None until the database is calibrated.
    """

    speaker: str
    accepted: bool
    score: float
    threshold: float
    speech_seconds: float
    llr: float | None

    def __bool__(self) -> bool:
        return self.accepted


@dataclass(frozen=True)
class Identification:
    """Who is speaking: `speaker` is None unless the best `score` reaches `threshold`.

    Attributes:
        ranking: the likeliest speakers and their scores, best first.
    """

    speaker: str | None
    score: float
    threshold: float
    speech_seconds: float
    ranking: list[tuple[str, float]]

    def __bool__(self) -> bool:
        return self.speaker is not None


@dataclass(frozen=True)
class CalibrationReport:
    """The fitted threshold, and how it does on the trials that it was fitted to.

    Attributes:
        false_accept_rate: the rate that was asked for.
        false_accepts, false_rejects, eer: fractions of the trials.
        llr_scale, llr_offset: a decision's `llr` is llr_scale * score + llr_offset.
    """

    false_accept_rate: float
    threshold: float
    false_accepts: float
    false_rejects: float
    eer: float
    cllr: float
    llr_scale: float
    llr_offset: float
    targets: int
    nontargets: int
    skipped: list[str]
