from voxgauss._checks import Float32, Float64

CANDIDATE_COLUMNS: int
FORMANT_ORDER: int

class Decimator:
    def __init__(self, taps: Float32, step: int) -> None: ...

class PitchAnalyser:
    def __init__(
        self,
        decimator: Decimator,
        shaper: Decimator,
        rate: float,
        length: int,
        low_hz: float,
        high_hz: float,
    ) -> None: ...
    def run(self, signal: Float32, start: int, hop: int, out: Float32) -> None: ...

class FormantAnalyser:
    def __init__(
        self, decimator: Decimator, window: Float32, fits: Float32, lags: Float64
    ) -> None: ...
    def run(self, signal: Float32, start: int, hop: int, out: Float32) -> None: ...

def pitch_contour(candidates: Float32, hop_seconds: float, skip: int, out: Float32) -> None: ...
