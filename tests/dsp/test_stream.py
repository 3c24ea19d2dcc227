import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg

NOISE = np.random.default_rng(0).normal(0, 0.1, 6000).astype(np.float32)
KINDS = [
    ("lpcc", {}),
    ("lpcc", {"hop_ms": 45}),
    ("mfcc", {}),
    ("mfcc", {"preset": "kaldi"}),
]


@pytest.mark.parametrize(("kind", "settings"), KINDS)
@given(cuts=st.lists(st.integers(0, len(NOISE)), max_size=12))
def test_pieces_equal_the_whole(each_isa, kind, settings, cuts):
    stream = vg.FeatureStream(kind, 8000, **settings)
    pieces = [stream.push(piece) for piece in np.split(NOISE, sorted(cuts))]
    whole = getattr(vg, kind)(NOISE, 8000, **settings)
    np.testing.assert_array_equal(np.concatenate(pieces), whole)


@pytest.mark.parametrize("analyse", [vg.lpcc, vg.mfcc, lambda x, _: vg.frame(x, 240, 80)])
def test_more_audio_leaves_earlier_frames_alone(each_isa, analyse):
    long = np.resize(NOISE[:5999], 450_000)  # several jobs
    short = analyse(long[:215_000], 8000)
    np.testing.assert_array_equal(analyse(long, 8000)[: len(short)], short)
    np.testing.assert_array_equal(analyse(long[80 * 2000 :], 8000)[1:600], short[2001:2600])


def test_a_refused_piece_loses_nothing():
    stream = vg.FeatureStream("mfcc", 8000)
    first = stream.push(NOISE[:1234])
    with pytest.raises(vg.VoxgaussError, match="NaN"):
        stream.push([np.nan])
    joined = np.concatenate([first, stream.push(NOISE[1234:])])
    np.testing.assert_array_equal(joined, vg.mfcc(NOISE, 8000))
