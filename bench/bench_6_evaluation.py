"""Files, metrics and start-up, and how time and memory grow at ten times the usual size."""

import functools
import os
import subprocess
import sys

import measure
import numpy as np
import pytest
import report
import soundfile
import workloads

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.io.scores import read_scores, write_scores
from voxgauss.io.trials import Trials
from voxgauss.scoring.bootstrap import eer_interval

SECTION = "Files, metrics, start-up and growth"
RATE = 16000


def scored_trials(count, speakers=1000):
    """Return every one of `speakers` tried on count / speakers tests."""
    claimed, tests = np.indices((speakers, count // speakers), np.int32).reshape(2, -1)
    targets = claimed == tests % speakers
    scores = np.random.default_rng(0).normal(4.0 * targets)
    names = [f"s{number}" for number in range(speakers)]
    files = [f"s{number % speakers}/{number}.wav" for number in range(count // speakers)]
    return Trials(names, files, claimed, tests, targets, scores)


def classes(trials):
    return trials.scores[trials.targets], trials.scores[~trials.targets]


@pytest.mark.parametrize(
    ("suffix", "rate", "new_rate"),
    [("wav", RATE, RATE), ("wav", RATE, 8000), ("wav", 44100, RATE), ("flac", RATE, RATE)],
)
def test_read_audio(race, tmp_path, suffix, rate, new_rate):
    import librosa

    soundfile.write(path := tmp_path / f"a.{suffix}", workloads.signal(60, rate), rate)
    ours = functools.partial(vg.read_audio, path, new_rate)
    peer = functools.partial(librosa.load, path, sr=new_rate)
    change = "" if rate == new_rate else f" to {new_rate / 1000:g} kHz"
    work = f"`read_audio`, 60 s of {suffix.upper()} at {rate / 1000:g} kHz{change}"
    race(work, ours, {"librosa": peer}, threaded=False)
    np.testing.assert_allclose(ours()[0], peer()[0], atol=1e-5)


@pytest.mark.parametrize("metric", ["min_dcf", "cllr", "min_cllr", "det"])
def test_metrics(race, metric):
    from llreval import cllr, pav_rocch
    from sklearn.metrics import det_curve

    trials = scored_trials(10**6)
    both, labels = classes(trials), trials.targets.astype(int)

    def min_dcf():
        hull = pav_rocch.ROCCH(pav_rocch.PAV(trials.scores, labels))
        return hull.Bayes_error_rate(np.log(0.01 / 0.99)) / 0.01

    name, peer = {
        "min_dcf": ("llreval", min_dcf),
        "cllr": ("llreval", lambda: cllr.cllr(*both)),
        "min_cllr": ("llreval", lambda: cllr.min_cllr(pav_rocch.PAV(trials.scores, labels))),
        "det": ("scikit-learn", lambda: det_curve(labels, trials.scores)),
    }[metric]
    ours = functools.partial(getattr(vg.metrics, metric), *both)
    race(f"`metrics.{metric}`, a million scores", ours, {name: peer}, rounds=3)
    if metric == "det":
        assert np.add(*ours()[:2]).min() == pytest.approx(np.add(*peer()[:2]).min())
    else:
        assert ours() == pytest.approx(peer())


def test_bootstrap(race):
    from sklearn.metrics import roc_curve

    trials, draws = scored_trials(138 * 138 * 8, 138), 50
    claimed, actual = trials.speaker_index, trials.test_index % 138

    def ours():
        return eer_interval(trials.scores, trials.targets, claimed, actual, resamples=draws)

    def peer():
        rates = []
        for draw in range(draws):
            times = np.bincount(np.random.default_rng([0, draw]).integers(138, size=138), None, 138)
            weights = times[claimed] * np.where(trials.targets, 1, times[actual])
            false_accepts, hits, _ = roc_curve(trials.targets, trials.scores, sample_weight=weights)
            rates.append(np.maximum(false_accepts, 1 - hits).min())
        return np.quantile(rates, [0.025, 0.975])

    assert ours() == pytest.approx(peer(), abs=2e-3)  # and Numba has compiled
    work = f"EER interval, {draws} resamples of {len(trials):,} trials"
    race(work, ours, {"scikit-learn": peer}, rounds=2)


def python(*arguments):
    """Return a job that runs a new interpreter, with bytecode cached as after an install."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(command, check=True, capture_output=True, env=environment)


@pytest.mark.headline
@pytest.mark.parametrize("command", ["import", "info", "verify", "voice"])
def test_start_up(race, tmp_path, command):
    takes = next(iter(workloads.corpus("ocean138/enroll").values()))
    vg.Verifier(database := tmp_path / "staff.db").enroll("ana", takes)
    synthetic.write_wav(audio := tmp_path / "a.wav", *takes[0])
    work, arguments = {
        "import": ("`import voxgauss`, then `vg.mfcc`", ["-c", "import voxgauss as vg; vg.mfcc"]),
        "info": ("`voxgauss info`", ["-m", "voxgauss", "info"]),
        "verify": ("`voxgauss verify`", ["-m", "voxgauss", "verify", database, "ana", audio]),
        "voice": ("`voxgauss voice`", ["-m", "voxgauss", "voice", audio]),
    }[command]
    peer = {"`import numpy`": python("-c", "import numpy")}
    row = race(f"A whole process: {work}", python(*arguments), peer, rounds=7, threaded=False)
    (numpy,) = row["peers"].values()
    row["peak_mb"] = None  # it is another process's
    if allowed := {"import": numpy + 0.03, "verify": 3 * numpy}.get(command):
        verdict = "met" if row["seconds"] <= allowed else "MISSED"
        row["note"] = f"target {report.duration(allowed)} {verdict}"


@pytest.fixture
def growth(race):
    """growth(work, job) times `job(10)`, and notes its time and memory over those of `job(1)`."""

    def run(work, job):
        with measure.cores(1):
            megabytes = measure.peak_megabytes(lambda: job(1))
            seconds = measure.seconds(lambda: job(1))
        row = race(work, lambda: job(10), rounds=1, threaded=False)
        row["note"] = f"a tenth takes {report.duration(seconds)}"
        if megabytes is not None:
            row["note"] += f" and {megabytes:.0f} MB"

    return run


def test_reading_ten_hours(growth, tmp_path):
    for hours in (1, 10):
        with soundfile.SoundFile(tmp_path / f"{hours}.wav", "w", RATE, 1) as file:
            for _ in range(60 * hours):
                file.write(workloads.signal(60))
    growth("`read_audio`, ten hours at 16 kHz", lambda n: vg.read_audio(tmp_path / f"{n}.wav"))
    for hours in (1, 10):
        (tmp_path / f"{hours}.wav").unlink()


@pytest.mark.parametrize("function", ["mfcc", "lpcc", "pitch", "formants"])
def test_analysing_ten_hours(growth, function):
    samples, analyse = np.tile(workloads.signal(60), 600), getattr(vg, function)
    growth(
        f"`{function}`, ten hours at 16 kHz", lambda n: analyse(samples[: n * 3600 * RATE], RATE)
    )


def test_ten_million_frames(growth):
    frames = np.tile(workloads.features(100000, 39), (100, 1))
    start = workloads.model(100000, 39, 512)
    growth(
        "EM step (10,000,000, 39, 512)",
        lambda n: vg.GMM.fit(frames[: n * 10**6], 512, max_iter=1, tol=0, init=start),
    )


def test_measuring_ten_million_trials(growth):
    both = {n: classes(scored_trials(n * 10**6)) for n in (1, 10)}
    metrics = [getattr(vg.metrics, name) for name in vg.metrics.__all__ if name != "det"]
    growth("All five metrics, ten million scores", lambda n: [of(*both[n]) for of in metrics])


def test_reading_ten_million_trials(growth, tmp_path):
    for n in (1, 10):
        write_scores(tmp_path / f"{n}.tsv", scored_trials(n * 10**6))
    growth("Reading a file of ten million scores", lambda n: read_scores(tmp_path / f"{n}.tsv"))
    (tmp_path / "10.tsv").unlink()


def test_evaluating_ten_million_trials(growth):
    pieces = list(map(vg.Features, np.split(workloads.features(100000, 20), 1000)))
    enroll = {f"s{number}": piece for number, piece in enumerate(pieces)}
    system = vg.train("clafic", enroll, norm="none")
    growth(
        "`evaluate` with `clafic`, 1,000 speakers on 10,000 tests",
        lambda n: vg.evaluate(system, enroll, {name: [own] * n for name, own in enroll.items()}),
    )
