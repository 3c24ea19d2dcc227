import html.parser
import shutil
import tracemalloc
import unicodedata

import numpy as np
import pytest

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.evaluation import jobs

SMALL = {"components": 4, "background_components": 4}


@pytest.fixture(scope="module")
def system(voices):
    return vg.train("p2d-clafic", voices.background, **SMALL)


@pytest.fixture(scope="module")
def whole(system, voices):
    return vg.evaluate(system, voices.enroll, voices.test)


def table(result):
    trials = result.trials
    rows = zip(trials.speaker_index, trials.test_index, trials.scores, trials.targets, strict=True)
    return {(trials.speakers[s], trials.tests[t]): (score, label) for s, t, score, label in rows}


def assert_same_trials(found, expected):
    assert list(found) == list(expected)
    np.testing.assert_allclose([*found.values()], [*expected.values()], atol=1e-4)


def test_every_speaker_is_tried_on_every_recording(system, voices, whole):
    enroll, tests = vg.read_corpus(voices.enroll), list(vg.read_corpus(voices.test).entries())
    models = [system.enroll(recordings) for recordings in enroll.values()]
    scores = system.score(models, [test.recording for test in tests], models)
    targets = np.array([[name == test.speaker for test in tests] for name in enroll])
    expected = {
        (name, test.name): (scores[row, column], targets[row, column])
        for row, name in enumerate(enroll)
        for column, test in enumerate(tests)
    }
    assert_same_trials(table(whole), expected)
    assert (whole.targets, whole.nontargets) == (18, 90)
    assert whole.eer == vg.metrics.eer(scores[targets], scores[~targets]) < 0.2


def test_training_on_the_way_and_any_thread_count_give_the_same_scores(voices, whole):
    for count in (1, 3):
        with vg.threads(count):
            result = vg.evaluate(
                "p2d-clafic", voices.enroll, voices.test, background=voices.background,
                settings=SMALL,
            )  # fmt: skip
        assert table(result) == table(whole)


FORMS = {
    "kaldi": "{speaker} {test} {word}",
    "no suffix": "{speaker} {stem} {word}",
    "no labels": "{speaker},{test}",
    "capitals": "{SPEAKER};{TEST};{label}",
    "absolute": "{label}\t{speaker}\t{root}/{test}",
    "with the corpus folder": "{speaker} test/{test} {word}",
    "from the list": "{speaker} ../{root.parent.name}/test/{test} {word}",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_trial_list_gives_the_same_scores_in_its_own_order(system, voices, whole, tmp_path, form):
    expected = dict(list(table(whole).items())[::-7])
    lines = [
        FORMS[form].format(
            speaker=speaker, test=test, SPEAKER=speaker.upper(), TEST=test.upper(), stem=test[:-4],
            label=int(label), word="target" if label else "nontarget", root=voices.test,
        )
        for (speaker, test), (_, label) in expected.items()
    ]  # fmt: skip
    (path := tmp_path / "trials").write_text("\n".join(lines))
    assert_same_trials(
        table(vg.evaluate(system, voices.enroll, voices.test, trials=path)), expected
    )


def test_a_voxceleb_list_enrols_single_recordings(system, voices, tmp_path):
    pairs = [("f2-000/1.wav", "f2-000/2.wav", 1), ("m2-001/3.wav", "f2-000/2.wav", 0)]
    (path := tmp_path / "trials").write_text("".join(f"{n} {a} {b}\n" for a, b, n in pairs))
    expected = {
        (a, b): (system.score(system.enroll(voices.test / a), voices.test / b).item(), label)
        for a, b, label in pairs
    }
    assert_same_trials(table(vg.evaluate(system, voices.test, voices.test, trials=path)), expected)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("zed f2-000/1.wav 0", "'zed' is not in the enrolment corpus"),
        ("f2-000 f2-000/9.wav 0", "'f2-000/9.wav' is not in the test corpus"),
        ("f2-000 enroll/f2-000/1.wav 0", "'enroll/f2-000/1.wav' is not in the test corpus"),
        ("f2-000 1.wav 0", "'1.wav' matches 6 names"),
    ],
)
def test_an_unknown_name_is_refused_with_its_line(system, voices, tmp_path, line, cause):
    (path := tmp_path / "trials").write_text(f"f2-000 f2-000/1.wav 1\n\n{line}\n")
    with pytest.raises(vg.VoxgaussError, match=f"trials, line 3: {cause}"):
        vg.evaluate(system, voices.enroll, voices.test, trials=path)


def test_the_corpora_may_spell_a_name_differently(system, voices, whole):
    enroll, test = ([*vg.read_corpus(path).values()] for path in (voices.enroll, voices.test))
    enrolled = ["José", "ben", "al", "Al", "kim", "lu"]
    tested = [unicodedata.normalize("NFD", "José"), "BEN", *enrolled[2:]]
    result = vg.evaluate(
        system, dict(zip(enrolled, enroll, strict=True)), dict(zip(tested, test, strict=True))
    )
    np.testing.assert_array_equal(result.trials.targets, whole.trials.targets)


def test_trials_of_one_class_are_refused_before_any_audio_is_read():
    with pytest.raises(vg.VoxgaussError, match="no target trials"):
        vg.evaluate("default", {"ana": "gone.wav"}, {"ben": "gone.wav"})
    with pytest.raises(vg.VoxgaussError, match="no non-target trials"):
        vg.evaluate("default", {"ana": "gone.wav"}, {"ana": "gone.wav"})


def test_all_bad_files_are_listed_or_else_skipped_and_counted(voices, whole, tmp_path):
    folders = [shutil.copytree(path, tmp_path / name) for name, path in vars(voices).items()]
    background, enroll, test = folders
    bad = [background / "f1-000/x.wav", enroll / "nobody/x.wav", enroll / "f2-000/x.wav"]
    (enroll / "nobody").mkdir()
    for path in bad:
        path.write_text("not audio")
    synthetic.write_wav(silent := test / "m2-001/x.wav", np.zeros(16000), 16000)
    options = {"background": background, "settings": SMALL}
    with pytest.raises(vg.VoxgaussError, match="4 recordings") as refusal:
        vg.evaluate("p2d-clafic", enroll, test, **options)
    assert all(str(path) in str(refusal.value) for path in [*bad, silent])

    result = vg.evaluate("p2d-clafic", enroll, test, skip_bad=True, **options)
    assert_same_trials(table(result), table(whole))
    counts = result.as_dict()
    assert (counts["skipped"], counts["speakers"], counts["tests"]) == (4, 6, 18)


def test_one_word_is_scored(system, voices):
    word = synthetic.utterance(synthetic.voice(0, 2), 0.4, take=9), 16000
    assert vg.evaluate(system, voices.enroll, {"f2-000": word}).nontargets == 5


def test_memory_does_not_grow_with_the_test_corpus(system, voices, monkeypatch):
    monkeypatch.setattr(jobs, "_FRAMES_AT_ONCE", 500)
    enroll = dict(list(vg.read_corpus(voices.enroll).items())[:2])
    peaks = []
    for copies in (32, 256):
        tracemalloc.start()
        with vg.threads(1):
            vg.evaluate(system, enroll, {"f2-000": [voices.test / "f2-000/1.wav"] * copies})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    features = system.features(voices.test / "f2-000/1.wav").frames.nbytes
    assert peaks[1] - peaks[0] < 0.1 * 224 * features


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_stands_alone_and_keeps_names_as_text(system, voices, tmp_path):
    names = ["<script>alert(1)</script>", "../x", "=1+1", "'; --", "José", "$\\frac$"]
    enroll, test = (
        dict(zip(names, vg.read_corpus(path).values(), strict=True))
        for path in (voices.enroll, voices.test)
    )
    test["José"] += ("<img src=x>.wav",)
    result = vg.evaluate(system, enroll, test, skip_bad=True)
    result.write_report(tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert "script" not in page.tags
    assert [link.partition(";")[0] for link in page.links] == ["data:image/svg+xml"] * 2
    assert len({*names} & {*page.texts}) >= 4
    low, high = result.eer_interval()
    assert low <= result.eer <= high
    expected = [f"{result.eer:.2%}", f"95% confidence interval {low:.2%} to {high:.2%}"]
    expected += [f"{result.target_scores.min():.3f}", f"{result.nontarget_scores.max():.3f}"]
    assert {*expected, "DET curve", "components", "Timings", *result.skipped} <= {*page.texts}


@pytest.mark.filterwarnings("error")
def test_a_report_of_two_equal_scores(voices, tmp_path):
    enroll = dict(list(vg.read_corpus(voices.enroll).items())[:2])
    test = {"f2-000": voices.test / "f2-000/1.wav"}
    result = vg.evaluate("clafic", enroll, test, background=enroll, settings={"dims": 20})
    result.write_report(tmp_path / "report.html")
    assert "50.00%" in Page(tmp_path / "report.html").texts
