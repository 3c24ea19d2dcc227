import unicodedata
from pathlib import Path

import numpy as np
import pytest

import voxgauss as vg
from voxgauss.io.audio import Excerpt
from voxgauss.io.names import speaker_name

DECOMPOSED = unicodedata.normalize("NFD", "José")


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def write(path, text):
    path.write_bytes(text.encode())
    return path


def test_the_first_level_names_the_speaker_and_litter_is_ignored(tmp_path):
    make(
        tmp_path, "ben/b.WAV", "ben/a.flac", "ana/day 1/deep/x.ogg", ".DS_Store", "ana/.DS_Store",
        "ana/._x.wav", "ana/x.trans.txt", "README.txt", "__MACOSX/ana/x.wav", ".git/a.wav",
        "silent/notes.txt", "ana/Thumbs.db",
    )  # fmt: skip
    (tmp_path / "empty").mkdir()
    corpus = vg.read_corpus(tmp_path)
    assert corpus.names == {"ana": ("ana/day 1/deep/x.ogg",), "ben": ("ben/a.flac", "ben/b.WAV")}
    assert corpus["ben"] == (tmp_path / "ben/a.flac", tmp_path / "ben/b.WAV")


@pytest.mark.parametrize("spelling", [".", "./", "../corpus", "ana/.."])
def test_any_spelling_of_the_folder(tmp_path, monkeypatch, spelling):
    write(tmp_path / "spk2gender", "ana f\n")
    monkeypatch.chdir(make(tmp_path / "corpus", "ana/1.wav"))
    corpus = vg.read_corpus(spelling)
    assert (corpus.names, corpus.genders) == ({"ana": ("ana/1.wav",)}, {"ana": "f"})


def test_links_are_followed_but_not_in_circles(tmp_path):
    make(tmp_path, "corpus/ana/1.wav", "elsewhere/2.wav")
    (tmp_path / "corpus/ben").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus/ana/up").symlink_to(tmp_path / "corpus")
    assert vg.read_corpus(tmp_path / "corpus").names == {
        "ana": ("ana/1.wav",),
        "ben": ("ben/2.wav",),
    }


def test_both_unicode_forms_are_one_speaker(tmp_path):
    make(tmp_path, "José/1.wav", f"{DECOMPOSED}/2.wav")
    listed = write(tmp_path / "list.csv", f"José,1.wav\n{DECOMPOSED},2.wav\n")
    for source in (tmp_path, listed, {"José": "1.wav", DECOMPOSED: ["2.wav"]}):
        assert {name: len(files) for name, files in vg.read_corpus(source).items()} == {"José": 2}


@pytest.mark.parametrize("name", ["../x", "<script>", "=1+1", "'; --", "李 小龙", "a\u200db", "#1"])
def test_any_text_is_a_name(name):
    assert speaker_name(f" {name} ") == name


@pytest.mark.parametrize(
    "name", ["", " ", "a\nb", "a\0", "\x1b[2J", "\udce9", "x" * 256, None, 1.5]
)
def test_what_is_not_a_name(name):
    with pytest.raises(vg.VoxgaussError, match="name"):
        speaker_name(name)


def test_a_mapping_takes_one_recording_or_several():
    pair = (np.zeros(10), 8000)
    corpus = vg.read_corpus({"a": pair, "b": [pair, pair], 7: "x.wav", "d": iter([Path("y.wav")])})
    assert corpus.names == {"a": ("a/1",), "b": ("b/1", "b/2"), "7": ("x.wav",), "d": ("y.wav",)}


def test_what_is_not_a_corpus(tmp_path):
    make(tmp_path, "flat/1.wav", "none/ana/notes.txt")
    for source, cause in [
        (tmp_path / "flat", "1.wav: belongs to no speaker"),
        (tmp_path / "none", "none: no audio found"),
        (tmp_path / "gone", "gone: .*No such file"),
        (write(tmp_path / "a.wav", "RIFF\0\0\0\0WAVE"), "a.wav.*not a list"),
        ({}, "no speakers"),
        ({"ana": []}, "'ana' has no recordings"),
        (["a.wav"], "not list"),
    ]:
        with pytest.raises(vg.VoxgaussError, match=cause):
            vg.read_corpus(source)


LISTS = {
    "csv": "speaker,path\nana,a/1.wav\nana,a/2.wav\nben,b/1.wav\n",
    "tsv, reversed": "path\tspeaker\na/1.wav\tana\na/2.wav\tana\nb/1.wav\tben",
    "no header": "ana a/1.wav\nana  a/2.wav\nben b/1.wav\n",
    "no header, reversed": "a/1.wav,ana\na/2.wav,ana\nb/1.wav,ben\n",
    "windows": "\ufeffSpeaker;File\r\nana;a\\1.wav\r\n;\r\nana;a\\2.wav\r\n\r\nben;b\\1.wav\r\n",
    "old mac": "speaker,path\rana,a/1.wav\rana,a/2.wav\rben,b/1.wav\r",
    "titled": "Voices,,\n,,\nSPEAKER_ID,age,WAV\nana,3,a/1.wav\nana,,a/2.wav\nben,4,b/1.wav,,\n",
    "quoted": '"speaker", "path"\n"ana", "./a/1.wav"\n ana , a/2.wav \n"ben","b/1.wav"\n',
    "pandas": ",speaker,path\n0,ana,a/1.wav\n1,ana,a/2.wav\n2,ben,b/1.wav\n",
    "sep line": "sep=;\nana;a/1.wav\nana;a/2.wav\nben;b/1.wav\n",
    "joined": "speaker,path\nana,a/1.wav\nana,a/2.wav\nspeaker,path\nana,a/1.wav\nben,b/1.wav\n",
    "other case": "# staff\nspeaker,path\nana,a/1.wav\nANA,a/2.wav\nben,b/1.wav\n",
}


@pytest.mark.parametrize("form", LISTS)
def test_a_list_as_people_save_it(tmp_path, form):
    corpus = vg.read_corpus(write(make(tmp_path, "b/1.wav") / "list.txt", LISTS[form]))
    assert corpus.names == {"ana": ("a/1.wav", "a/2.wav"), "ben": ("b/1.wav",)}
    assert corpus["ben"] == (tmp_path / "b/1.wav",)


def test_a_listed_file_lies_beside_the_list_or_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(make(tmp_path, "lists/both.wav", "both.wav", "here.wav", "c.wav"))
    listed = write(Path("lists/list.txt"), f"ana both.wav\nana here.wav\nana {tmp_path}/c.wav\n")
    assert vg.read_corpus(listed)["ana"] == (
        Path("lists/both.wav"), Path("here.wav"), tmp_path / "c.wav",
    )  # fmt: skip


@pytest.mark.parametrize(("listed", "stored"), [("José", DECOMPOSED), (DECOMPOSED, "José")])
def test_a_listed_file_is_found_in_either_unicode_form(tmp_path, listed, stored):
    make(tmp_path, f"{stored}/1.wav")
    (path,) = vg.read_corpus(write(tmp_path / "list.txt", f"ana {listed}/1.wav"))["ana"]
    assert path.samefile(tmp_path / stored / "1.wav")


def test_a_missing_file_is_reported_with_its_line(tmp_path):
    listed = write(tmp_path / "list.csv", "speaker,path,end\n\nana,1.wav\nana,2.wav,3\n")
    with pytest.raises(vg.VoxgaussError, match=r"(?s)1\.wav .*csv, line 3.*No such.*csv, line 4"):
        vg.train("clafic", listed)


def test_a_list_can_give_channels_times_and_genders(tmp_path):
    rows = "speaker;path;channel;start;end;sex\nana;c.wav;0;1,5;3;Female\nben;c.wav;1\n"
    corpus = vg.read_corpus(write(tmp_path / "list.csv", rows))
    call = tmp_path / "c.wav"
    assert dict(corpus) == {"ana": (Excerpt(call, 0, 1.5, 3),), "ben": (Excerpt(call, 1),)}
    assert corpus.genders == {"ana": "f"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("speaker,path\nana,1.wav\n\nben,1.wav\n", "line 4: 1.wav was given to 'ana'"),
        ("speaker,path\nana\n", "line 2: the path is missing"),
        ("speaker,path\n,1.wav\n", "line 2: a speaker's name"),
        ("speaker,path\nana,1,2.wav\n", "line 2: 3 columns"),
        ("speaker,path,start\nana,1.wav,soon\n", "line 2: 'soon' is not a number"),
        ("speaker,path,start,end\nana,1.wav,2,1\n", "line 2: end must be at least 2"),
        ("speaker,path\n", "no rows"),
        ("who,what\nana,tea\n", "two columns"),
    ],
)
def test_a_bad_list_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(vg.VoxgaussError, match=rf"list\.csv.*{cause}"):
        vg.read_corpus(write(tmp_path / "list.csv", text))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused_and_never_misread(tmp_path, encoding):
    (tmp_path / "list.csv").write_text("speaker,path\nJosé,1.wav\n", encoding)
    with pytest.raises(vg.VoxgaussError, match="UTF-8"):
        vg.read_corpus(tmp_path / "list.csv")


@pytest.fixture
def kaldi(tmp_path):
    write(tmp_path / "wav.scp", f"\ufeffu1 my audio/1.wav\r\n\r\nu2\t{tmp_path}/2.wav \r\n")
    write(tmp_path / "utt2spk", "u1 ana\nu2 ben\n")
    write(tmp_path / "spk2gender", "ana f\nben m\n")
    return make(tmp_path, "my audio/1.wav", "2.wav")


def test_a_kaldi_folder_is_a_corpus(kaldi):
    for corpus in map(vg.read_corpus, [kaldi, kaldi / "wav.scp"]):
        assert dict(corpus) == {"ana": (kaldi / "my audio/1.wav",), "ben": (kaldi / "2.wav",)}
        assert corpus.names == {"ana": ("u1",), "ben": ("u2",)}
        assert corpus.genders == {"ana": "f", "ben": "m"}


def test_kaldi_segments(kaldi):
    write(kaldi / "segments", "s1 u2 0.5 2\ns2 u2 2 -1 1\n")
    write(kaldi / "utt2spk", "s1 ana\ns2 ben\n")
    call = kaldi / "2.wav"
    assert dict(vg.read_corpus(kaldi)) == {
        "ana": (Excerpt(call, None, 0.5, 2),),
        "ben": (Excerpt(call, 1, 2, None),),
    }


@pytest.mark.parametrize("command", ["touch {} |", "touch {}|  ", "| touch {}", "-"])
def test_a_command_in_wav_scp_is_never_run(kaldi, command):
    write(kaldi / "wav.scp", f"u1 1.wav\nu2 {command.format(kaldi / 'ran')}\n")
    with pytest.raises(vg.VoxgaussError, match=r"wav\.scp, line 2: a command"):
        vg.read_corpus(kaldi)
    assert not (kaldi / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("utt2spk", "u1 ana\nu2 ben\nu3 ben\n", "line 3: the utterance 'u3' is not in wav.scp"),
        ("utt2spk", "u1 ana\n", "no speaker for 'u2'"),
        ("utt2spk", "u1 ana\nu1 ben\n", "line 2: 'u1' is also on line 1"),
        ("wav.scp", "u1\n", "line 1: nothing follows"),
        ("segments", "s1 u9 0 1\n", "line 1: the recording 'u9'"),
        ("segments", "s1 u1 0\n", "line 1: expected"),
        ("segments", "s1 u1 0 nan\n", "line 1: end must be"),
    ],
)
def test_a_bad_kaldi_folder(kaldi, name, text, cause):
    write(kaldi / name, text)
    with pytest.raises(vg.VoxgaussError, match=f"{name}.*{cause}"):
        vg.read_corpus(kaldi)


def test_genders_come_from_the_option_the_folder_or_its_parent(tmp_path):
    corpus = make(tmp_path / "corpus", "ana/1.wav", "ben/1.wav", "kim/1.wav")
    write(tmp_path / "speakers.tsv", "Speaker\tAge\tGender\nana\t9\tF\nben\t8\tmale\nkim\t7\t\n")
    assert vg.read_corpus(corpus).genders == {"ana": "f", "ben": "m"}
    write(corpus / "spk2gender", "kim f\n")
    assert vg.read_corpus(corpus).genders == {"kim": "f"}
    assert vg.read_corpus(corpus, write(tmp_path / "g.csv", "ben,m\n")).genders == {"ben": "m"}
    with pytest.raises(vg.VoxgaussError, match="none of the corpus's speakers"):
        vg.read_corpus(corpus, {"zed": "m"})
    with pytest.raises(vg.VoxgaussError, match="line 2: 'ben' was given the other gender"):
        vg.read_corpus(corpus, write(tmp_path / "g.csv", "ben,m\nben,f\n"))
