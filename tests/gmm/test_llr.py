import numpy as np
import pytest

import voxgauss as vg

from reference import mixtures as reference


def shifted(ubm, count, size=0.3):
    rng = np.random.default_rng(1)
    shifts = rng.normal(0, size, (count, *ubm.means.shape))
    return [vg.GMM(ubm.weights, ubm.means + shift, ubm.covariances) for shift in shifts]


def check(ubm, speakers, utterances, top=None, atol=1e-4):
    expected = [[reference.llr(ubm, speaker, x, top) for x in utterances] for speaker in speakers]
    np.testing.assert_allclose(vg.llr(ubm, speakers, utterances, top), expected, 1e-5, atol)


@pytest.mark.parametrize("top", [None, 1, 3])
def test_both_sides_of_each_lane_tile_and_block(each_isa, top):
    ubm = reference.random_model(5, 3)
    for count in (1, 3, 8, 9, 16, 17, 63, 64, 65):
        check(ubm, shifted(ubm, count), [ubm.sample(21)], top)
    check(
        ubm, shifted(ubm, 9), [ubm.sample(n) for n in (1, 15, 16, 17, 64, 511, 512, 513, 9000)], top
    )
    for dims in (1, 8, 9, 16, 17, 39):
        ubm = reference.random_model(7, dims)
        check(ubm, shifted(ubm, 9), [ubm.sample(30).astype(np.float32)], top)


@pytest.mark.parametrize("size", [0.01, 0.5, 5])
def test_skipped_components_never_matter(each_isa, size):
    ubm = reference.random_model(40, 2, spread=6)
    speakers = shifted(ubm, 12, size)
    check(ubm, speakers, [ubm.sample(50), speakers[0].sample(50), ubm.sample(1)])


def test_a_large_ubm(each_isa):
    ubm = reference.random_model(200, 20)
    speakers, x = shifted(ubm, 10), ubm.sample(60)
    check(ubm, speakers, [x])
    check(ubm, speakers, [x], 5)
    np.testing.assert_allclose(
        vg.llr(ubm, speakers[:1], [x]), vg.llr(ubm, speakers, [x])[:1], atol=1e-4
    )


def test_a_frame_far_away(each_isa):
    ubm = reference.random_model(4, 10)
    speakers, x = shifted(ubm, 10), np.vstack([ubm.sample(20), np.full(10, 100)])
    check(ubm, speakers, [x], atol=1e-3)
    assert np.isfinite(vg.llr(ubm, speakers, [x], top=2)).all()


def test_an_ill_conditioned_ubm(each_isa):
    ubm = reference.random_model(4, 3, spread=1e5)
    check(ubm, shifted(ubm, 10), [ubm.sample(40)])


@pytest.mark.parametrize("full", [False, True])
def test_any_models_in_any_order(full):
    ubm = reference.random_model(4, 3, full)
    x = ubm.sample(80)
    others = [reference.random_model(2, 3, seed=5), ubm.adapt(x, variances=True), ubm]
    check(ubm, [others[0], *shifted(ubm, 9), *others[1:]], [x[:30], x[30:]])


def test_nobody_and_nothing():
    ubm = reference.random_model(2, 3)
    assert vg.llr(ubm, [], [ubm.sample(3)]).shape == (0, 1)
    assert vg.llr(ubm, [ubm], []).shape == (1, 0)
    with pytest.raises(vg.VoxgaussError, match="utterance 1 has no frames"):
        vg.llr(ubm, [ubm], [ubm.sample(3), ubm.sample(0)])
    with pytest.raises(vg.VoxgaussError, match="3 dimensions"):
        vg.llr(ubm, [reference.random_model(2, 4)], [ubm.sample(3)])
