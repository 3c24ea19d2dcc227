import errno
import io
import os
import pickle
import stat
import threading

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import limits
from voxgauss.io import archive
from voxgauss.io.files import write_atomically

HEADER = {"name": "José", "rate": 8000}
ARRAYS = {
    "strided": np.arange(12.0).reshape(3, 4).T,
    "big-endian": np.arange(3, dtype=">i2"),
    "scalar": np.array(True),
    "empty": np.zeros((0, 2), np.float32),
}
DATA = archive.pack("thing", HEADER, ARRAYS)


def resealed(data):
    return data[:-8] + archive._seal(data[:-8])


def test_what_is_packed_is_unpacked_and_numpy_reads_it_too():
    header, arrays = archive.unpack(DATA, "thing", "x")
    assert header == HEADER
    assert archive.fingerprint(header, arrays) == archive.fingerprint(HEADER, ARRAYS)
    for found in (arrays, np.load(io.BytesIO(DATA), allow_pickle=False)):
        for name, array in ARRAYS.items():
            assert found[name].dtype == array.dtype.newbyteorder("<")
            assert found[name].shape == array.shape
            np.testing.assert_array_equal(found[name], array)


def test_a_fingerprint_covers_header_names_shapes_and_values():
    x = np.zeros(4)
    contents = [({}, {"x": x}), ({"a": 1}, {"x": x}), ({}, {"y": x}), ({}, {"x": x.reshape(2, 2)})]
    assert len({archive.fingerprint(*content) for content in [*contents, ({}, {"x": x + 1})]}) == 5


def test_every_cut_and_every_flipped_bit_is_found():
    damaged = [DATA[:length] for length in range(len(DATA))] + [DATA + b"\n"]
    for place, byte in enumerate(DATA):
        damaged += [DATA[:place] + bytes([byte ^ 1 << bit]) + DATA[place + 1 :] for bit in range(8)]
    for data in damaged:
        with pytest.raises(vg.VoxgaussError, match=r"^x\.npz: "):
            archive.unpack(data, "thing", "x.npz")


class Trap:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


@pytest.mark.parametrize("load", [vg.load, vg.GMM.load, vg.SpeakerModel.load, vg.GMM.from_kaldi])
def test_a_pickle_is_never_loaded(tmp_path, load):
    trap = np.array([Trap(tmp_path / "ran")])
    np.savez(tmp_path / "a.npz", __header__=trap)
    np.savez_compressed(tmp_path / "b.npz", __header__=trap)
    (tmp_path / "c.npz").write_bytes(pickle.dumps(trap))
    for name in ("a.npz", "b.npz", "c.npz"):
        with pytest.raises(vg.VoxgaussError, match=name):
            load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"format_version": 1', b'"format_version": 2', "format version 2.*upgrade"),
        (b'"thing"', b'"other"', "holds a other, not a thing"),
        (b"(4, 3), }" + b" " * 24, b"(4000000000000, 3000000000000), }", "damaged"),
        (b"(4, 3), }" + b" " * 9, b"(4000000000, 3), }", "damaged"),
        (b"'<f8'", b"'|O' ", "holds a pickle"),
    ],
)
def test_a_file_with_a_good_checksum_is_still_checked(old, new, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        archive.unpack(resealed(DATA.replace(old, new)), "thing", "x")


def test_a_file_over_the_limit_is_not_read(tmp_path):
    with open(tmp_path / "a.npz", "wb") as file:
        file.truncate(limits.MAX_MODEL_BYTES + 1)
    with pytest.raises(vg.VoxgaussError, match="over the limit"):
        vg.load(tmp_path / "a.npz")


def test_a_model_can_come_through_a_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    writer = threading.Thread(target=write_atomically, args=[path, DATA])
    writer.start()
    assert archive.load(path, "thing")[0] == HEADER
    writer.join()


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_content_and_no_litter(tmp_path, fault):
    def pieces():
        yield bytes(100_000)
        raise fault

    write_atomically(path := tmp_path / "a.npz", b"old")
    with pytest.raises((vg.VoxgaussError, KeyboardInterrupt)):
        write_atomically(path, pieces())
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_writing_keeps_links_and_permissions(tmp_path):
    (target := tmp_path / "target").touch(0o600)
    (link := tmp_path / "link").symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o600)


def test_where_nothing_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "missing/a.npz", tmp_path / "file/a.npz"):
        with pytest.raises(vg.VoxgaussError, match="cannot write"):
            write_atomically(path, b"")
