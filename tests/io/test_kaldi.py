import re
import struct

import numpy as np
import pytest

import voxgauss as vg
from voxgauss.io.kaldi import read_diagonal_gmm, write_diagonal_gmm


@pytest.fixture
def kaldi(shared):
    return shared / "reference/kaldi"


def numbers(path):
    """Return the rows of the one matrix or vector in a Kaldi text archive."""
    return np.loadtxt(re.search(r"\[(.*)\]", path.read_text(), re.S)[1].strip().splitlines())


@pytest.mark.parametrize("name", ["small.dubm", "small.dubm.txt"])
def test_a_model_gives_kaldis_own_likelihoods(kaldi, name):
    found = vg.GMM.from_kaldi(kaldi / name).log_likelihood(numbers(kaldi / "mfcc.txt.ark"))
    np.testing.assert_allclose(found, numbers(kaldi / "small.frame_loglikes.txt"), atol=2e-3)


@pytest.mark.parametrize("name", ["small.dubm", "final.dubm"])
def test_we_write_what_kaldi_wrote(kaldi, tmp_path, name):
    original = (kaldi / name).read_bytes()
    write_diagonal_gmm(tmp_path / name, *read_diagonal_gmm(kaldi / name))
    written = (tmp_path / name).read_bytes()
    count = len(read_diagonal_gmm(kaldi / name)[0])
    start = original.index(b"FV ") + 8
    assert (len(written), written[:start]) == (len(original), original[:start])
    constants = [np.frombuffer(data, "<f4", count, start) for data in (written, original)]
    np.testing.assert_allclose(*constants, rtol=1e-5)
    assert written[written.index(b"<MEANS") :] == original[original.index(b"<MEANS") :]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (3, 1), (5, 13)])
def test_what_is_written_is_read(tmp_path, shape, binary):
    rng = np.random.default_rng(0)
    model = rng.dirichlet(np.ones(shape[0])), rng.normal(size=shape), rng.lognormal(size=shape)
    write_diagonal_gmm(tmp_path / "a.dubm", *model, binary)
    for found, expected in zip(read_diagonal_gmm(tmp_path / "a.dubm"), model, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-6, strict=True)


TEXT = (
    b"<DiagGMM> <WEIGHTS> [ 0.25 0.75 ]\n<MEANS_INVVARS> [\n 2 0\n 1 1 ]\n"
    b"<INV_VARS> [\n 2 1\n 4 1 ]\n</DiagGMM>"
)


@pytest.mark.parametrize("data", [TEXT, TEXT.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + TEXT])
def test_text_as_editors_save_it(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    weights, means, variances = (part.tolist() for part in read_diagonal_gmm(tmp_path / "a"))
    assert (weights, means, variances) == ([0.25, 0.75], [[1, 0], [0.25, 1]], [[0.5, 1], [0.25, 1]])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (TEXT.replace(b"DiagGMM", b"FullGMM"), "holds a <FullGMM>"),
        (TEXT.replace(b"0.75", b"0.5"), "sum to 1"),
        (TEXT.replace(b"4 1", b"0 1"), "positive"),
        (TEXT.replace(b"4 1", b"nan 1"), "NaN"),
        (TEXT.replace(b"\n 4 1", b""), "shapes"),
        (TEXT.replace(b"INV_VARS", b"VARS"), "no <INV_VARS>"),
        (b"\0B<DiagGMM> <INV_VARS> FM " + struct.pack("<BIBI", 4, 2**31, 4, 2**31), "ends inside"),
    ],
)
def test_a_bad_model(tmp_path, data, cause):
    (tmp_path / "a.dubm").write_bytes(data)
    with pytest.raises(vg.VoxgaussError, match=rf"a\.dubm: .*{cause}"):
        read_diagonal_gmm(tmp_path / "a.dubm")


def test_a_model_that_float32_cannot_hold_is_not_written(tmp_path):
    with pytest.raises(vg.VoxgaussError, match="float32"):
        write_diagonal_gmm(tmp_path / "a.dubm", [1], [[0]], [[1e-60]])
    assert not list(tmp_path.iterdir())
