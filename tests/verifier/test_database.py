import contextlib
import os
import sqlite3
import stat
import unicodedata

import numpy as np
import pytest

import voxgauss as vg


@pytest.fixture
def takes(people):
    return next(iter(people.values()))


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def test_a_taken_name_must_be_added_to_or_replaced(path, small_system, takes):
    verifier = vg.Verifier(path, small_system)
    first = verifier.enroll("ana", takes[0])
    with pytest.raises(vg.VoxgaussError, match="'ana' is already enrolled"):
        verifier.enroll("ana", takes[1])
    before = verifier.verify("ana", takes[3]).score
    assert verifier.enroll("ana", takes[1:3], add=True) > 2 * first
    assert verifier.verify("ana", takes[3]).score > before
    assert verifier.enroll("ana", takes[0], replace=True) == first
    assert verifier.verify("ana", takes[3]).score == before
    with pytest.raises(vg.VoxgaussError, match="not both"):
        verifier.enroll("ana", takes[0], add=True, replace=True)


def test_an_unknown_name_is_an_error(verifier, takes):
    for call in (
        lambda: verifier.verify("zoe", takes[0]),
        lambda: verifier.remove("zoe"),
        lambda: verifier.enroll("zoe", takes[0], add=True),
    ):
        with pytest.raises(vg.VoxgaussError, match="nobody named 'zoe'"):
            call()


def test_names_stay_text(path, small_system, takes):
    names = ["../x", "<script>", "=1+1", "'; --", "José", "007", "7", "1e3", "Ana", "ana", "%"]
    verifier = vg.Verifier(path, small_system)
    for name in names:
        verifier.enroll(name, takes[0])
    assert vg.Verifier(path).speakers == sorted(names)
    assert os.listdir(path.parent) == [path.name]
    decomposed = unicodedata.normalize("NFD", "José")
    with pytest.raises(vg.VoxgaussError, match="already enrolled"):
        verifier.enroll(decomposed, takes[0])
    assert verifier.verify(decomposed, takes[0]).speaker == "José"
    for name in ("", " ", "a\nb", "a\0", None):
        with pytest.raises(vg.VoxgaussError, match="name"):
            verifier.enroll(name, takes[0])


@pytest.mark.parametrize("name", ["a b?mode=ro#é%41.db", ":memory:", "file:x.db"])
def test_any_file_name_is_a_file(tmp_path, monkeypatch, small_system, takes, name):
    monkeypatch.chdir(tmp_path)
    vg.Verifier(name, small_system).enroll("ana", takes[0])
    assert os.listdir() == [name]
    assert vg.Verifier(name).speakers == ["ana"]


@pytest.mark.parametrize("exists", [False, True])
def test_a_new_database_is_private(path, small_system, takes, exists):
    umask = os.umask(0)
    try:
        if exists:
            path.touch()
        vg.Verifier(path, small_system).enroll("ana", takes[0])
    finally:
        os.umask(umask)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("how", ["removed", "replaced"])
def test_an_old_voiceprint_is_gone_from_the_file(verifier, path, small_system, people, how):
    name = verifier.speakers[2]
    voiceprint = small_system.enroll(people[name][:3]).arrays["vector"].tobytes()
    scraps = [voiceprint[at : at + 32] for at in range(0, len(voiceprint) - 32, 32)]
    assert np.mean([scrap in path.read_bytes() for scrap in scraps]) > 0.9
    if how == "removed":
        verifier.remove(name)
        assert name.encode() not in path.read_bytes()
    else:
        verifier.enroll(name, people[name][4], replace=True)
    assert not any(scrap in path.read_bytes() for scrap in scraps)
    assert os.listdir(path.parent) == [path.name]


def test_a_mistyped_path_makes_no_file(path, takes):
    with vg.Verifier(path) as verifier:
        assert verifier.speakers == []
        for call in (
            lambda: verifier.verify("ana", takes[0]),
            lambda: verifier.identify(takes[0]),
            lambda: verifier.remove("ana"),
            lambda: verifier.calibrate({"ana": takes}),
        ):
            with pytest.raises(vg.VoxgaussError, match=r"staff\.db: no such speaker database"):
                call()
        with pytest.raises(vg.NoSpeechError):
            verifier.enroll("ana", (np.zeros(48000), 16000))
    with pytest.raises(vg.VoxgaussError, match="cannot write"):
        vg.Verifier(path / "staff.db").enroll("ana", takes[0])
    assert not os.listdir(path.parent)


@pytest.mark.parametrize("kind", ["text", "one byte", "model", "sqlite", "folder"])
def test_another_file_is_refused_and_left_alone(path, small_system, takes, kind):
    {
        "text": lambda: path.write_text("shopping list\n" * 100),
        "one byte": lambda: path.write_text("\n"),
        "model": lambda: small_system.save(path),
        "sqlite": lambda: execute(path, "CREATE TABLE speakers (name)"),
        "folder": path.mkdir,
    }[kind]()
    before = path.is_file() and path.read_bytes()
    for call in (vg.Verifier(path).enroll, vg.Verifier(path).verify):
        with pytest.raises(vg.VoxgaussError, match="not a voxgauss speaker database"):
            call("ana", takes[0])
    assert before == (path.is_file() and path.read_bytes())


def test_a_later_format_is_refused(verifier, path, takes):
    execute(path, "PRAGMA user_version = 2")
    with pytest.raises(vg.VoxgaussError, match=r"format version 2.*upgrade"):
        verifier.enroll("ana", takes[0])


def test_a_database_keeps_its_own_system(verifier, path, small_system, takes):
    assert vg.Verifier(path).system.to_bytes() == small_system.to_bytes()
    with pytest.raises(vg.VoxgaussError, match="another system"):
        vg.Verifier(path, "telephone").enroll("ana", takes[0])


def test_changes_by_another_are_seen_at_once(verifier, path, people, takes):
    name, other = verifier.speakers[:2]
    assert verifier.verify(name, people[name][3])
    vg.Verifier(path).enroll(name, people[other][3:], replace=True)
    assert not verifier.verify(name, people[name][3])
    for name in verifier.speakers:
        vg.Verifier(path).remove(name)
    with pytest.raises(vg.VoxgaussError, match="nobody is enrolled"):
        verifier.identify(takes[0])


def test_a_damaged_speaker_is_named_and_can_be_removed(verifier, path, people):
    bad, good = verifier.speakers[:2]
    execute(path, f"UPDATE speakers SET model = x'00' WHERE name = '{bad}'")
    with pytest.raises(vg.VoxgaussError, match=f"damaged.*{bad}"):
        vg.Verifier(path).verify(good, people[good][3])
    vg.Verifier(path).remove(bad)
    assert vg.Verifier(path).verify(good, people[good][3])


def test_damage_gives_an_error_or_the_same_score(verifier, path, small_system, people):
    name = verifier.speakers[0]
    test, whole = small_system.features(people[name][3]), path.read_bytes()
    expected, rng = verifier.verify(name, test), np.random.default_rng(0)
    page_ends = 4096 * np.arange(1, 8)[:, None] - np.arange(1, 60, 4)  # where SQLite keeps rows
    places = np.r_[rng.integers(len(whole), size=40), page_ends.ravel()]
    refused = 0
    for at in places:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                assert vg.Verifier(path).verify(name, test) == expected
            except vg.VoxgaussError:
                refused += 1
    assert refused > len(places)
