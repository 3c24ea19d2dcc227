import contextlib
import csv
import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

import voxgauss as vg
from voxgauss import cli
from voxgauss.systems.registry import SYSTEMS

SMALL = ["--set", "components=4", "--set", "background-components=4"]
EXTRAS = ["av", "dask", "distributed", "matplotlib", "numba", "sklearn"]


@pytest.fixture(scope="module")
def model(voices, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "system.npz"
    vg.train("p2d-clafic", voices.background, components=4, background_components=4).save(path)
    return path


@pytest.fixture
def corpora(voices):
    return ["--enroll", voices.enroll, "--test", voices.test]


def in_new_process(arguments, setup="", **options):
    program = f"import sys\n{setup}\nfrom voxgauss.cli import main\nmain()"
    return subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)], **options)


def test_help_lists_every_command_and_each_takes_json(voxgauss):
    listing = voxgauss()
    assert listing.status == 0
    for name in cli.COMMANDS:
        assert name.split()[0] in listing.out
        assert "json" in voxgauss(*name.split(), "--help").out


def test_info_and_version(voxgauss):
    facts = voxgauss("info", "--json").json
    assert (facts["isa"], facts["threads"]) == (vg.isa(), vg.thread_count())
    assert vg.__version__ == facts["version"] in voxgauss("--version").out
    assert vg.isa() in voxgauss("info").out


@pytest.mark.parametrize(
    "arguments", ["fly", "info --fast", "evaluate", "reproduce", "metrics x --p-target many"]
)
def test_a_usage_error_is_one_line(voxgauss, arguments):
    assert "see --help" in voxgauss(*arguments.split()).error


def test_train_then_evaluate_then_metrics(voxgauss, voices, corpora, model, tmp_path):
    saved, scores = tmp_path / "system.npz", tmp_path / "scores.tsv"
    recipe = ["--system", "p2d-clafic", *SMALL]
    trained = voxgauss("train", voices.background, "-o", saved, *recipe, "--json").json
    assert (trained["speakers"], trained["recordings"]) == (24, 48)
    assert saved.read_bytes() == model.read_bytes()

    result = voxgauss("evaluate", *corpora, "--model", saved, "--scores", scores, "--json").json
    rows = list(csv.DictReader(scores.read_text().splitlines(), delimiter="\t"))
    assert len(rows) == result["trials"] == 108
    assert [*rows[0].values()] == ["f2-000", "f2-000/1.wav", rows[0]["score"], "1"]
    assert all(row["target"] == "01"[row["test"].startswith(row["speaker"])] for row in rows)
    assert voxgauss("metrics", scores, "--json").json.items() <= result.items()

    again = voxgauss("evaluate", *corpora, "--background", voices.background, *recipe)
    assert again.err == ""
    assert f"{result['min_dcf']:.4f} (P_target 0.01, C_miss 1, C_fa 1)" in again.out
    assert f"{result['cllr']:.4f}" in again.out


def test_the_shipped_system_is_the_default(voxgauss, corpora):
    plain = voxgauss("evaluate", *corpora, "--json").json
    assert plain["system"] == "default"
    assert (
        plain["cllr"]
        == voxgauss("evaluate", *corpora, "--model", "wideband", "--json").json["cllr"]
    )


def test_metrics_of_another_tools_scores(voxgauss, tmp_path):
    (scores := tmp_path / "scores").write_text("b y 3\na x 1\na y 0\nb x 2\n")
    (trials := tmp_path / "trials").write_text("1 a x\n1 b y\n0 a y\n0 b x\n")
    found = voxgauss("metrics", scores, "--trials", trials, "--p-target", 0.5, "--json").json
    assert [found[name] for name in ("eer", "min_dcf", "min_cllr", "cllr")] == pytest.approx(
        [0.25, 0.5, 0.5, 1.1476365770]
    )
    assert "give a trial list" in voxgauss("metrics", scores).error


def test_bad_files_stop_a_command_unless_they_are_skipped(voxgauss, voices, model, tmp_path):
    corpus = shutil.copytree(voices.test, tmp_path / "corpus")
    for name in ("f2-000/bad.wav", "m2-001/\x1b[2J.flac"):
        (corpus / name).write_text("not audio")
    output = tmp_path / "output"
    for command in (
        ["evaluate", "--enroll", voices.enroll, "--test", corpus, "--model", model, "--scores"],
        ["train", corpus, "--system", "clafic", "-o"],
    ):
        stopped = voxgauss(*command, output)
        assert (stopped.status, stopped.out, output.exists()) == (2, "", False)
        skipping = voxgauss(*command, output, "--skip-bad", "--json")
        assert skipping.json["skipped"] == 2
        for text in (stopped.err, skipping.err):
            assert "bad.wav: not audio" in text
            assert "\\x1b[2J.flac: not audio" in text
        output.unlink()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--model MODEL --background .", "not both"),
        ("--model MODEL --system gmm", "holds a p2d-clafic system"),
        ("--model MODEL --set dims=3", "settings apply to training"),
        ("--model MODEL --genders g", "give --background"),
        ("--model MODEL --scores MODEL", "given twice"),
        ("--model MODEL --scores a --report ./a", "given twice"),
        ("--model MODEL --scores gone/a", "gone/a: cannot write"),
        ("--model MODEL --p-target 0", "p_target"),
        ("--model MODEL --trials gone", "gone: cannot read"),
        ("--model gone.npz", "gone.npz: cannot read"),
        ("--model cut.npz", "cut.npz: damaged"),
        ("--system gmm", "give a background corpus"),
        ("--system gmn", "must be one of default"),
        ("--background BACKGROUND --system gmn", "must be one of default"),
        ("--background BACKGROUND --system gmm --set dims", "KEY=VALUE"),
        ("--background BACKGROUND --system gmm --set dim=3", "unknown setting 'dim'"),
        ("--background gone", "gone: cannot read"),
    ],
)
def test_a_mistake_is_one_line(
    voxgauss, voices, corpora, model, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cut.npz").write_bytes(model.read_bytes()[:-100])
    paths = {"MODEL": model, "BACKGROUND": voices.background}
    words = [paths.get(word, word) for word in arguments.split()]
    assert cause in voxgauss("evaluate", *corpora, *words).error
    assert os.listdir() == ["cut.npz"]


@pytest.mark.parametrize(
    ("module", "option", "extra"),
    [
        ("matplotlib", "--report", "report"),
        ("numba", "--report", "report"),
        ("distributed", "--scheduler", "dask"),
    ],
)
def test_a_missing_extra_is_found_before_the_work(
    voxgauss, tmp_path, monkeypatch, module, option, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delitem(sys.modules, "voxgauss.dask", raising=False)
    outcome = voxgauss("evaluate", "--enroll", "gone", "--test", "gone", option, tmp_path / "x")
    assert f'pip install ".[{extra}]"' in outcome.error


def test_progress_goes_to_a_terminal_and_the_result_to_standard_output(corpora, model):
    terminal, other_end = pty.openpty()
    process = in_new_process(
        ["evaluate", *corpora, "--model", model, "--json"],
        "import voxgauss.cli.progress as bars; bars._PATIENCE_SECONDS = -1",
        stdout=subprocess.PIPE,
        stderr=other_end,
        env={**os.environ, "TERM": "xterm"},
    )
    os.close(other_end)
    shown = b""
    with open(terminal, "rb", 0) as screen, contextlib.suppress(OSError):
        while piece := screen.read(4096):
            shown += piece
    assert json.loads(process.communicate()[0])["trials"] == 108
    assert b"Enrolling" in shown
    assert b"Scoring" in shown


def test_a_decoders_own_remarks_are_not_shown(tmp_path):
    (path := tmp_path / "ana/1.mp3").parent.mkdir()
    path.write_text("not audio" * 999)
    arguments = ["train", tmp_path, "--system", "clafic", "-o", tmp_path / "x"]
    said = in_new_process(arguments, stderr=subprocess.PIPE, text=True).communicate()[1]
    assert said == f"error: {path}: not audio that can be read (no MPEG frames)\n"


def test_a_reader_that_has_gone_causes_no_traceback():
    process = in_new_process(["info"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.close()
    with process:
        assert (process.stderr.read(), process.wait()) == (b"", 2)


def test_the_demo_needs_no_extra_and_leaves_no_file(tmp_path):
    process = in_new_process(
        ["demo"],
        f"sys.modules.update(dict.fromkeys({EXTRAS}))",
        stdout=subprocess.PIPE,
        text=True,
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    lines = process.communicate()[0].splitlines()
    assert (process.returncode, os.listdir(tmp_path)) == (0, [])
    assert "synthetic" in lines[0]
    rates = {line.split()[0]: float(line.split()[1][:-1]) for line in lines if "%" in line}
    assert list(rates) == [*SYSTEMS, "wideband"]
    assert 0 < rates["p2d-clafic"] < 20
    assert rates["default"] < 10
    assert lines[-2].split()[:2] == ["ana", "accepted"]
    assert lines[-1].split()[:3] == ["a", "stranger", "rejected"]


def test_reproduce_clafic_gives_what_evaluate_does(voxgauss, voices, corpora, tmp_path):
    options = ["--background", voices.background, *corpora, "--set", "background_components=4"]
    sizes = ["--dims", 4, "--dims", 20, "--components", 2]
    study = voxgauss(
        "reproduce", "clafic", *options, *sizes, "--figures", tmp_path / "f", "--json"
    ).json
    assert [(run["system"], run["dims"], run["paper_eer"]) for run in study["table_1"]] == [
        ("gmm", 20, 0.0536), ("pca-gmm", 10, 0.0691), ("p2d-clafic", 10, 0.0298),
    ]  # fmt: skip
    assert (len(study["figure_1"]), len(study["figure_2"])) == (9, 2)
    for run in [run for run in study["figure_1"] + study["figure_2"] if run["dims"] == 4]:
        settings = {"dims": 4}
        if run["components"]:
            settings |= {"components": run["components"], "background_components": 4}
        corpus = {"background": voices.background, "settings": settings}
        assert run["eer"] == vg.evaluate(run["system"], voices.enroll, voices.test, **corpus).eer
    assert [path.read_bytes()[1:4] for path in (tmp_path / "f").iterdir()] == [b"PNG"] * 2

    text = voxgauss("reproduce", "clafic", *options, *sizes[2:]).out
    for part in ("Table I", "1126.6", "690 x 690", "Figure 1", "(0.56)", "2 components"):
        assert part in text
    assert "at most 20" in voxgauss("reproduce", "clafic", *options, "--dims", 21).error
