"""Each kind of awkward file, through every command that reads it."""

import shutil
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import soundfile

import voxgauss as vg
from voxgauss import limits, synthetic

RATE = 16000
TIME = np.arange(4 * RATE) / RATE


def speech(speaker):
    return synthetic.utterance(synthetic.voice(speaker, seed=2), take=7)


def audio(samples, **options):
    return lambda path: soundfile.write(path, samples(), RATE, **options)


def too_long(path):
    soundfile.write(path, speech(0), RATE, format="FLAC")
    data = bytearray(path.read_bytes())
    data[21] |= 0x0F  # the top bits of the number of samples
    path.write_bytes(data)


SHORTEN = b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
BAD_AUDIO = {
    "No such file": lambda path: path.symlink_to("gone"),
    "is empty": lambda path: path.touch(),
    "not audio": lambda path: path.write_text("Dear reader"),
    "no samples": audio(lambda: np.zeros(0)),
    "sph2pipe": lambda path: path.write_bytes(SHORTEN.ljust(2000)),
    "channel": audio(lambda: np.c_[speech(0), speech(1)]),
    "NaN": audio(lambda: np.r_[speech(0), np.nan], subtype="FLOAT"),
    "limit of 24 hours": too_long,
    "no speech found in 4": audio(lambda: 0 * TIME),
    "no speech found in 2": audio(lambda: np.random.default_rng(0).normal(0, 0.1, 2 * RATE)),
    "no speech found in 3": audio(lambda: 0.3 * np.sin(2 * np.pi * 120 * TIME[: 3 * RATE])),
}


@pytest.fixture(scope="module")
def model(voices, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "system.npz"
    vg.train("gmm-ubm", voices.background, components=4).save(path)
    return path


@pytest.fixture
def database(voices, model, tmp_path):
    with vg.Verifier(tmp_path / "staff.db", model) as verifier:
        verifier.enroll("ana", vg.read_corpus(voices.enroll)["f2-000"])
    return tmp_path / "staff.db"


@pytest.mark.parametrize("cause", BAD_AUDIO)
def test_bad_audio_is_one_line_that_names_it(voxgauss, voices, model, database, tmp_path, cause):
    corpus = shutil.copytree(voices.test, tmp_path / "corpus")
    BAD_AUDIO[cause](bad := corpus / "f2-000" / "José 1.WAV")
    before = database.read_bytes()
    for command in (
        ["enroll", database, "ben", corpus / "m2-001/1.wav", bad],
        ["verify", database, "ana", bad],
        ["identify", database, bad],
        ["calibrate", database, corpus],
        ["voice", bad],
        ["evaluate", "--enroll", voices.enroll, "--test", corpus, "--model", model],
        ["evaluate", "--enroll", corpus, "--test", voices.test, "--model", model],
        ["train", corpus, "--system", "clafic", "-o", tmp_path / "new.npz"],
    ):
        if command[0] == "voice" and cause.startswith("no speech"):
            continue  # it measures steady sounds too, such as a held vowel
        error = voxgauss(*command, "--json").error
        assert f"{bad}: " in error, command
        assert cause in error.replace(str(bad), ""), command
    assert database.read_bytes() == before


def test_other_forms_of_a_recording_get_the_same_decision(voxgauss, database, tmp_path):
    pcm = np.rint(speech(0) * 32768).astype(np.int16)
    forms = {
        "a.wav": (pcm, {}),
        "b c.WAV": (np.c_[pcm, pcm], {"subtype": "PCM_24", "format": "WAVEX"}),
        "é.flac": (np.c_[0 * pcm, pcm], {}),
        "d.sph": (pcm, {"format": "NIST"}),
        "no suffix": (pcm, {"format": "RF64"}),
    }
    decisions = set()
    for name, (samples, options) in forms.items():
        soundfile.write(tmp_path / name, samples, RATE, **options)
        decisions.add(voxgauss("verify", database, "ana", tmp_path / name, "--json"))
    (decision,) = decisions
    assert '"score"' in decision.out


@pytest.mark.parametrize("name", ["../x", "<script>", "=1+1", "'; --", "[red]x", "José"])
def test_a_name_stays_text(voxgauss, voices, model, tmp_path, name):
    decomposed, rows = unicodedata.normalize("NFD", name), "speaker\tpath\n{0}\t{1}\nben\t{2}\n"
    corpora = []
    for side, spelling in [("enroll", name), ("test", decomposed)]:
        files = [getattr(voices, side) / speaker / "1.wav" for speaker in ("f2-000", "m2-001")]
        (tmp_path / side).write_text(rows.format(spelling, *files), "utf-8")
        corpora += [f"--{side}", tmp_path / side]
    scores, database = tmp_path / "scores.tsv", tmp_path / "staff.db"
    result = voxgauss("evaluate", *corpora, "--model", model, "--scores", scores, "--json").json
    assert result["targets"] == voxgauss("metrics", scores, "--json").json["targets"] == 2
    assert f"{name}\t" in scores.read_text("utf-8")
    assert voxgauss("enroll", database, decomposed, files[0], "--model", model).status == 0
    assert voxgauss("speakers", database).out.startswith(name)
    assert voxgauss("remove", database, name, "--json").json == {"removed": name}


@pytest.mark.parametrize("fault", ["cut", "flipped", "pickle", "mixture"])
def test_a_bad_model_file_is_one_line(voxgauss, voices, model, tmp_path, fault):
    data, path = model.read_bytes(), tmp_path / "bad.npz"
    {
        "cut": lambda: path.write_bytes(data[:-1]),
        "flipped": lambda: path.write_bytes(data[:999] + bytes([data[999] ^ 1]) + data[1000:]),
        "pickle": lambda: np.savez(path, header=np.array([{}])),
        "mixture": lambda: vg.GMM([1], [[0]], [[1]]).save(path),
    }[fault]()
    for command in (
        ["evaluate", "--enroll", voices.enroll, "--test", voices.test],
        ["enroll", tmp_path / "new.db", "ana", voices.enroll / "f2-000/1.wav"],
    ):
        assert f"{path}: " in voxgauss(*command, "--model", path).error
    assert not (tmp_path / "new.db").exists()


# Once all is imported, a command may take 100 MB more.
CAPPED = """
import resource, sys
import soundfile, soxr, voxgauss.cli.evaluate, voxgauss.cli.voice
with open("/proc/self/statm") as file:
    cap = int(file.read().split()[0]) * resource.getpagesize() + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
with voxgauss.threads(1):
    for command in sys.argv[1:]:
        print(voxgauss.cli.run(command.split()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_past_a_limit_a_command_refuses_under_a_memory_cap(voices, tmp_path):
    too_long(tmp_path / "claims.flac")
    soundfile.write(tmp_path / "channels.wav", np.zeros((9, 1024)), 767_999)
    soundfile.write(tmp_path / "fast.wav", np.zeros(9), limits.MAX_SAMPLE_RATE + 1)
    soundfile.write(tmp_path / "slow.wav", np.zeros(80_000), 1)
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(limits.MAX_MODEL_BYTES + 1)
    (tmp_path / "voices").symlink_to(voices.test)
    causes = {
        "voice claims.flac": "over the limit of 24 hours",
        "voice channels.wav": "1024 channels",
        "voice fast.wav": "at most 768000",
        "voice slow.wav": "too low",
        "evaluate --enroll voices --test voices --model huge": "over the limit of 1,073,741,824",
        "evaluate --enroll huge --test voices": "not a list",
        "metrics huge": "not a list",
        "train voices -o out --system gmm --set order=513": "at most 512",
        "train voices -o out --system gmm --set frame_ms=1e9": "frame",
        "train voices -o out --system gmm-ubm --set components=1e9": "at most 65536",
    }
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *causes], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.stdout.split() == ["2"] * len(causes), done.stderr
    for line, cause in zip(done.stderr.splitlines(), causes.values(), strict=True):
        assert cause in line
