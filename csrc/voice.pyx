"""Pitch and formants. Built in single precision."""

include "tiles.pxi"
include "framing.pxi"
include "fft.pxi"
include "lpc.pxi"
include "banded.pxi"
include "decimation.pxi"
include "ranking.pxi"
include "pitch.pxi"
include "contour.pxi"
include "roots.pxi"
include "formants.pxi"

CANDIDATE_COLUMNS = ROW
FORMANT_ORDER = MAX_DEGREE
