from voxgauss._checks import Float32, Float64, Floats

def autocorrelation(frames: Floats, out: Float64) -> None: ...
def levinson(r: Float64, a: Float64, error: Float64, reflection: Float64) -> None: ...
def cepstrum(a: Float64, out: Float32) -> None: ...
def lpcc(
    signal: Float32,
    start: int,
    hop: int,
    window: Float64,
    preemphasis: float,
    order: int,
    out: Float32,
) -> None: ...
