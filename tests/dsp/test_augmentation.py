import numpy as np
from scipy import signal

from voxgauss.dsp.augmentation import Channels


def copies(signals, count, seed=0):
    rng = np.random.default_rng(seed)
    return list(Channels(8000, 16384, rng).copies(signals, count, rng))


def test_each_copy_is_its_own_signal_through_another_channel():
    rng = np.random.default_rng(1)
    signals = [rng.standard_normal(n, np.float32) for n in (9000, 16384, 8000, 12000, 10000)]
    made = copies(signals, 2)
    assert [len(copy) for copy in made] == [len(one) for one in signals for _ in range(2)]
    for i, copy in enumerate(made):
        coherence = [signal.coherence(copy[:8000], one[:8000])[1].mean() for one in signals]
        assert np.argmax(coherence) == i // 2
    spectra = np.log10([signal.welch(copy)[1] for copy in made])
    assert 10 * np.std(spectra[0] - spectra[1]) > 1


def test_the_seed_decides_and_the_gain_does_not():
    samples = np.random.default_rng(1).standard_normal(5000, np.float32)
    first = copies([samples], 1)[0]
    np.testing.assert_array_equal(copies([samples * 32768], 1)[0], first)
    assert not np.allclose(copies([samples], 1, seed=1)[0], first)
    assert copies([samples], 0) == []
