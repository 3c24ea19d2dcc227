"""Nothing that was acknowledged is lost, whatever happens to a process or its disk."""

import itertools
import os
import resource
import signal
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

import voxgauss as vg

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(scope="module")
def speech(small_system, people):
    return small_system.features_of(next(iter(people.values())))


def spawn(job, *arguments):
    """Run a job in a forked child, whose exit status is 0 unless the job raises."""
    if pid := os.fork():
        return pid
    status = 1
    try:
        job(*arguments)
        status = 0
    finally:
        os._exit(status)


def succeeded(pid):
    return os.waitpid(pid, 0)[1] == 0


def intact(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_two_hundred_kills_while_enrolling_and_saving(tmp_path, small_system, speech):
    rng, saved = np.random.default_rng(0), tmp_path / "system.npz"
    small_system.save(saved)

    def work(path, turn, pipe):
        verifier = vg.Verifier(path, small_system)
        os.write(pipe, b"\n")
        for i in itertools.count():
            verifier.enroll(f"{turn}.{i}", speech[0])
            os.write(pipe, f"{turn}.{i}\n".encode())
            small_system.save(saved)

    started = time.perf_counter()
    vg.Verifier(tmp_path / "pace.db", small_system).enroll("ana", speech[0])
    pace = min(time.perf_counter() - started, 0.02)
    acknowledged, journals = {}, 0
    for turn in range(200):
        path = tmp_path / f"{turn // 10}.db"  # so that some kills hit a first enrolment
        reader, writer = os.pipe()
        pid = spawn(work, path, turn, writer)
        os.close(writer)
        with open(reader) as pipe:
            pipe.readline()
            time.sleep(rng.uniform(0, 2 * pace))
            if turn % 4 == 0:  # however slow the machine, some kills fall inside a transaction
                deadline = time.monotonic() + 5
                while not os.path.exists(f"{path}-journal") and time.monotonic() < deadline:
                    pass
            os.kill(pid, signal.SIGKILL)
            assert os.waitpid(pid, 0)[1] == signal.SIGKILL
            acknowledged.setdefault(path, set()).update(pipe.read().split())
        for journal in tmp_path.glob(f"{path.name}-journal"):
            journals += 1
            assert journal.stat().st_mode & 0o077 == 0  # it holds voiceprints too
        assert acknowledged[path] <= set(vg.Verifier(path).speakers)
        assert vg.load(saved).fingerprint == small_system.fingerprint
    assert journals
    for path in acknowledged:
        verifier = vg.Verifier(path, small_system)
        verifier.enroll("last", speech[0])
        scores = [score for _, score in verifier.identify(speech[1], top=1000).ranking]
        assert scores == [scores[0]] * len(verifier.speakers)
        assert intact(path)


def test_eight_processes_enrol_and_add_at_once(path, small_system, speech):
    def enrol(worker):
        for i in range(6):
            vg.Verifier(path, small_system).enroll(f"{worker}.{i}", speech[0])

    assert sum(map(succeeded, [spawn(enrol, worker) for worker in range(8)])) == 8
    verifier = vg.Verifier(path)
    assert verifier.speakers == [f"{worker}.{i}" for worker in range(8) for i in range(6)]
    adders = [spawn(lambda: verifier.enroll("0.0", speech[0], add=True)) for _ in range(8)]
    assert sum(map(succeeded, adders)) == 8
    assert verifier.speech_seconds()["0.0"] == pytest.approx(9 * speech[0].speech_seconds)
    assert intact(path)


def test_one_of_eight_wins_a_name(path, small_system, speech):
    rivals = [spawn(vg.Verifier(path, small_system).enroll, "ana", speech[0]) for _ in range(8)]
    assert sum(map(succeeded, rivals)) == 1


def with_room_for(size, job):
    """Whether the job fails with our error when no file may grow past `size` bytes."""

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        with pytest.raises(vg.VoxgaussError, match="cannot write"):
            job()

    return succeeded(spawn(limited))


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_a_full_disk_keeps_the_old_content(verifier, path, speech, share):
    before, room = path.read_bytes(), int(share * path.stat().st_size)
    names = verifier.speakers
    assert with_room_for(room, lambda: verifier.enroll("late", speech[0]))
    assert verifier.speakers == names
    assert path.read_bytes() == before
    verifier.enroll("late", speech[0])
    assert intact(path)


def test_a_full_disk_at_the_first_enrolment(path, small_system, speech):
    verifier = vg.Verifier(path, small_system)
    assert with_room_for(50_000, lambda: verifier.enroll("ana", speech[0]))
    assert verifier.speakers == []
    verifier.enroll("ana", speech[0])
    assert verifier.speakers == ["ana"]
