"""Damaged input to the parsers that we wrote: it is read, or our own error names the file.

VOXGAUSS_FUZZ_ROUNDS sets the number of tries for each.
"""

import json
import os
import random

import numpy as np
import pytest

import voxgauss as vg
from voxgauss.io import archive
from voxgauss.io.genders import read_genders
from voxgauss.io.scores import read_scores
from voxgauss.io.trials import read_trials

pytestmark = pytest.mark.filterwarnings("error")

ROUNDS = int(os.environ.get("VOXGAUSS_FUZZ_ROUNDS", 400))
PIECES = [
    *(bytes([byte]) for byte in b"\0\n\r\t \"',;#|[]<>-=./\\\xff"),
    *b"nan inf 1e999 -1 0 1e-320 1e308 99999999999999999999999 target speaker \xc2\xb2".split(),
    b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\xe2\x80\xa8", b"x" * 300,
]  # fmt: skip
VALUES = [None, True, -1, 0, 1.5, 10**30, 10**400, float("nan"), "", "x", [], [1], {}, {"a": 1}]


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, source = (rng.randrange(len(data) + 1) for _ in range(2))
        piece = rng.choice([b"", rng.choice(PIECES), rng.randbytes(1), data[source : source + 20]])
        data[at : at + rng.choice([0, len(piece), rng.randrange(12), rng.randrange(200)])] = piece
    return bytes(data)


def fuzz(path, read, make):
    rng, refused = random.Random(ROUNDS), 0
    for _ in range(ROUNDS):
        path.write_bytes(make(rng))
        try:
            read(path)
        except vg.VoxgaussError as error:
            assert str(path.parent) in str(error)
            refused += 1
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (read_trials, "1 a/1.wav b/1.wav\n0 a/1.wav c/1.wav\n"),
        (read_trials, 'Trials\nenroll;test;label\nana;"a 1.wav";target\nben;b.wav;imp\n'),
        (read_scores, "speaker\ttest\tscore\ttarget\nana\ta\t1.5\t1\nana\tb\t-2e-3\t0\n"),
        (read_scores, "ana a 0,5 target\nana b 7 nontarget\n"),
        (vg.read_corpus, "speaker,path,channel,start,end,sex\nana,a.wav,0,1,2.5,f\nben,b.wav\n"),
        (vg.read_corpus, "ana a/1.wav\nben b/1.wav\n"),
        (read_genders, "speaker\tage\tgender\nana\t9\tf\nben\t8\tm\n"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_lists(tmp_path, read, text):
    fuzz(tmp_path / "list", read, lambda rng: damaged(text.encode(), rng))


@pytest.mark.parametrize("name", ["wav.scp", "utt2spk", "segments"])
def test_kaldi_folders(tmp_path, name):
    files = {
        "wav.scp": b"r a.wav\n",
        "utt2spk": b"u a\nv b\n",
        "segments": b"u r 0 1\nv r 1 -1 0\n",
    }
    for other, data in files.items():
        (tmp_path / other).write_bytes(data)
    fuzz(tmp_path / name, lambda _: vg.read_corpus(tmp_path), lambda rng: damaged(files[name], rng))


@pytest.fixture
def gmm():
    return vg.GMM([0.25, 0.75], [[1, 2], [3, 4]], [[1, 2], [0.5, 4]])


@pytest.mark.parametrize("binary", [True, False])
def test_kaldi_models(tmp_path, gmm, binary):
    gmm.to_kaldi(path := tmp_path / "a.dubm", binary)
    data = path.read_bytes()
    fuzz(path, vg.GMM.from_kaldi, lambda rng: damaged(data, rng))


def test_model_files_with_a_good_checksum(tmp_path, gmm):
    gmm.save(path := tmp_path / "a.npz")
    data = path.read_bytes()

    def make(rng):
        body = damaged(data[:-8], rng)
        return body + archive._seal(body)

    fuzz(path, vg.GMM.load, make)


@pytest.mark.parametrize("kind", ["system", "speaker"])
def test_model_headers(tmp_path, kind):
    features = vg.Features(np.random.default_rng(0).normal(size=(200, 4)))
    system = vg.train("p2d-clafic", {"ana": features}, dims=2, components=2)
    thing, read = (
        (system, vg.load) if kind == "system" else (system.enroll(features), vg.SpeakerModel.load)
    )
    header, arrays = archive.unpack(thing.to_bytes(), kind, "")

    def make(rng):
        changed = json.loads(json.dumps(header))
        part = rng.choice([changed, changed.get("settings", changed)])
        key = rng.choice(list(part))
        part[key] = rng.choice(VALUES)
        if rng.random() < 0.1:
            del part[key]
        return archive.pack(kind, changed, arrays)

    fuzz(tmp_path / "a.npz", read, make)
