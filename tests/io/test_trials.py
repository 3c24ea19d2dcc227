import csv
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import voxgauss as vg
from voxgauss.io.lookup import Lookup
from voxgauss.io.scores import read_scores, write_scores
from voxgauss.io.trials import Trials, read_trials


@pytest.fixture
def file(tmp_path):
    def file(text, name="list.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return file


def rows(trials):
    pairs = zip(trials.speaker_index, trials.test_index, trials.targets, strict=True)
    return [(trials.speakers[s], trials.tests[t], label) for s, t, label in pairs]


CLEAN = [("ana", "a.wav", True), ("ana", "b.wav", False), ("ben", "a.wav", False)]
TRIAL_LISTS = {
    "voxceleb": "1 ana a.wav\n0 ana b.wav\n0 ben a.wav\n",
    "kaldi": "ana a.wav target\nana b.wav nontarget\nben a.wav nontarget",
    "ragged": "  ana\ta.wav  TARGET \r\n\r\n# more\nana b.wav\tNonTarget\nben a.wav imp\n\n",
    "csv": "speaker,test,target\nana,a.wav,1\nana,b.wav,0\nben,a.wav,0\n",
    "excel": "\ufeffLabel;Enroll;Test\r\nTRUE;ana;a.wav\r\n;;\r\n"
    "FALSE;ana;b.wav\r\nFALSE;ben;a.wav\r\n",
    "numeric labels": "ana\ta.wav\t1.00\nana\tb.wav\t0E+00\nben\ta.wav\t-1\n",
    "nist": "modelid\tsegmentid\tside\ttargettype\nana\ta.wav\ta\ttarget\n"
    "ana\tb.wav\ta\tnontarget\nben\ta.wav\ta\tnontarget\n",
}


@pytest.mark.parametrize("form", TRIAL_LISTS)
def test_a_trial_list_as_people_save_it(file, form):
    assert rows(read_trials(file(TRIAL_LISTS[form]))) == CLEAN


def test_numbers_as_names_are_not_taken_for_labels(file):
    expected = [("1", "17", True), ("2", "17", False)]
    assert rows(read_trials(file("1 17 1\n2 17 0\n"))) == expected
    assert rows(read_scores(file("1 17 3 1\n2 17 -2 0\n"))) == expected


SCORE_FILES = {
    "ours": "speaker\ttest\tscore\ttarget\nana\ta\t1.5\t1\nana\tb\t-0.25\t0\n",
    "kaldi's compute-eer": "1.5 target\n-0.25 nontarget\n",
    "label first": "1 1.5\n0 -2.5e-1\n",
    "savetxt": "1.500000e+00 1.000000e+00\n-2.500000e-01 0.000000e+00\n",
    "no header": "ana,a,target,1.5\nana,b,nontarget,-.25\n",
    "decimal comma": "Score;Label\n1,5;1\n\N{MINUS SIGN}0,25;0\n",
    "decimal comma, no header": "ana;a;1,5;1\nana;b;-0,25;0\n",
}


@pytest.mark.parametrize("form", SCORE_FILES)
def test_any_tools_scores(file, form):
    trials = read_scores(file(SCORE_FILES[form]))
    assert (trials.scores.tolist(), trials.targets.tolist()) == ([1.5, -0.25], [True, False])


@pytest.mark.parametrize(
    "scores",
    [
        "ben a.wav 3\nzed z.wav 9\nana b.wav 2\nana a.wav 1\n",
        "1 ANA a\n2 ANA b\n3 BEN a\n",
        "1\n2\n3\n",
    ],
)
def test_a_trial_list_chooses_and_labels_scores(file, scores):
    trials = read_scores(file(scores, "scores"), file(TRIAL_LISTS["kaldi"]))
    assert (rows(trials), trials.scores.tolist()) == (CLEAN, [1, 2, 3])


@pytest.mark.parametrize(
    ("scores", "cause"),
    [
        ("ana a.wav 1\nana b.wav 2\n", r"list\.txt, line 3: .* no score for 'ben a\.wav'"),
        ("ana a.wav 1\nana b.wav 2\nben a.wav 3\nana a.wav 4\n", "line 4: .*another score"),
        ("1\n2\n", "2 scores and no names"),
        ("0,53\n0,12\n0,07\n", "line 1: this label is not that of"),
    ],
)
def test_scores_that_do_not_fit_the_list(file, scores, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        read_scores(file(scores, "scores"), file(TRIAL_LISTS["kaldi"]))


@pytest.mark.parametrize("good_rows", [2, 1500])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a b nan 1", "'nan' is not a finite score"),
        ("a b 1e999 1", "'1e999' is not a finite score"),
        ("a b n/a 1", "'n/a' is not a finite score"),
        ("a b 0.5 maybe", "'maybe' is not a label"),
        ("a b 0.5", "3 columns, expected 4"),
        ("a" * 70_000, "this is not a list"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_row_is_refused_with_its_line(file, good_rows, row, cause):
    with pytest.raises(vg.VoxgaussError, match=f"line {good_rows + 2}: {cause}"):
        read_scores(file("a b 0.5 1\n" * good_rows + f"\n{row}\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no rows"), ("a b 0.5\n", "give a trial list"), ("a b c\n", "cannot tell the columns")],
)
def test_what_is_not_a_file_of_labelled_scores(file, text, cause):
    with pytest.raises(vg.VoxgaussError, match=cause):
        read_scores(file(text))


def diagonal(names, scores):
    index = np.arange(len(names), dtype=np.int32)
    return Trials(names, names, index, index, index % 2 == 0, np.array(scores, float))


def test_names_stay_text_in_a_score_file(tmp_path):
    names = [
        "../x",
        "<script>",
        "=1+1",
        "'; --",
        "José",
        "@a",
        "-1",
        "'=x",
        'a "b", c',
        "#1",
        "a\tb",
    ]
    write_scores(path := tmp_path / "scores.tsv", trials := diagonal(names, range(len(names))))
    header, *cells = csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t")
    assert header == ["speaker", "test", "score", "target"]
    assert not any(cell[0] in "=+-@" for row in cells for cell in row)
    assert rows(read_scores(path)) == rows(trials)


@given(
    st.lists(st.text("ab ,;\"'=#é\t", min_size=1).filter(lambda s: s == s.strip()), min_size=1),
    st.floats(allow_nan=False, allow_infinity=False),
)
def test_scores_are_read_as_they_were_written(tmp_path, names, score):
    write_scores(tmp_path / "scores.tsv", trials := diagonal(names, [score] * len(names)))
    found = read_scores(tmp_path / "scores.tsv")
    assert (rows(found), found.scores.tolist()) == (rows(trials), trials.scores.tolist())


def test_a_score_file_takes_a_few_bytes_a_trial(file):
    path = file("".join(f"s{i % 100} test/{i // 100}.wav {i / 7} {i % 2}\n" for i in range(50_000)))
    tracemalloc.start()
    trials = read_scores(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(trials) == 50_000
    assert peak < 30 * len(trials) + 2**20


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("ana/1.wav", [0]), ("Ana/1.wav", [1]), ("ANA/1.wav", [0, 1]), (".\\ben\\x\\2.flac", [2]),
        ("BEN/x/2.wav", [2]), ("2", [2]), ("Jose\u0301/3.wav", [3]), ("en/x/2.flac", []), ("", []),
    ],
)  # fmt: skip
def test_a_name_is_found_exactly_if_it_can_be(name, places):
    assert Lookup(["ana/1.wav", "Ana/1.wav", "ben/x/2.flac", "José/3.wav"]).find(name) == places
