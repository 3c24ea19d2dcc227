from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def products(
    rows: Sequence[NDArray[np.int8]] | NDArray[np.int8],
    x: NDArray[np.int16],
    out: NDArray[np.float64],
) -> None: ...
def combine(
    weights: NDArray[np.float32], rows: NDArray[np.int8], out: NDArray[np.float32]
) -> None: ...
