import os
import struct
import sys
import threading
import tracemalloc

import av
import numpy as np
import pytest
import scipy.io.wavfile
import soundfile
import soxr

import voxgauss as vg
from voxgauss import synthetic
from voxgauss.io.audio import Excerpt, read_recording, resample

RATE = 16000


@pytest.fixture(scope="module")
def voice():
    """Two seconds that 16-bit PCM holds exactly."""
    return np.round(synthetic.utterance(synthetic.voice(0), 2) * 32768) / np.float32(32768)


def wav(data, rate=RATE, size=None, bits=16, block=2):
    """Return a mono PCM file whose header may lie."""
    sizes = (len(data) + 36, len(data)) if size is None else (size, size)
    layout = struct.pack("<IHHIIHH", 16, 1, 1, rate, rate * block % 2**32, block, bits)
    return b"RIFF%bWAVEfmt %bdata%b%b" % (
        struct.pack("<I", sizes[0]), layout, struct.pack("<I", sizes[1]), data,
    )  # fmt: skip


def pcm(samples):
    return (samples * 32768).astype("<i2").tobytes()


def encode(path, samples, codec, container, layout="mono", **options):
    with av.open(str(path), "w", container, container_options=options) as file:
        stream = file.add_stream(codec, RATE, layout=layout)
        planes = np.ascontiguousarray(np.atleast_2d(samples))
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def likeness(first, second):
    """Return the highest correlation at any delay, as codecs add one."""
    size = len(first) + len(second)
    products = np.fft.irfft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj())
    return products.max() / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize(
    ("kind", "subtype", "tolerance"),
    [
        ("WAV", "PCM_U8", 2**-7), ("WAV", "PCM_16", 0), ("WAV", "PCM_24", 0), ("WAV", "PCM_32", 0),
        ("WAV", "FLOAT", 0), ("WAV", "DOUBLE", 0), ("WAV", "ULAW", 0.02), ("WAV", "ALAW", 0.02),
        ("WAVEX", "PCM_24", 0), ("RF64", "PCM_16", 0), ("W64", "PCM_16", 0), ("FLAC", "PCM_16", 0),
        ("FLAC", "PCM_24", 0), ("NIST", "PCM_16", 0), ("NIST", "ULAW", 0.02), ("AIFF", "PCM_16", 0),
    ],
)  # fmt: skip
def test_each_encoding_gives_the_samples_whatever_the_name(
    tmp_path, voice, kind, subtype, tolerance
):
    path = tmp_path / "José says hi.WAV"
    written = voice if subtype in ("FLOAT", "DOUBLE") else np.frombuffer(pcm(voice), "<i2")
    soundfile.write(path, written, RATE, subtype, format=kind)
    samples, rate = vg.read_audio(path)
    assert (rate, samples.dtype, samples.flags.writeable) == (RATE, np.float32, True)
    np.testing.assert_allclose(samples, voice, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("kind", "subtype"), [("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")]
)
def test_lossy_formats(tmp_path, voice, kind, subtype):
    soundfile.write(path := tmp_path / f"a.{kind}", voice, RATE, subtype)
    assert likeness(vg.read_audio(path)[0], voice) > 0.95


@pytest.mark.parametrize(
    ("name", "codec", "container"),
    [
        ("a.m4a", "aac", "ipod"), ("a.AAC", "aac", "adts"), ("a.webm", "libopus", "webm"),
        ("really-m4a.wav", "aac", "ipod"), ("really-webm.wav", "libopus", "webm"),
        ("really-aac.wav", "aac", "adts"), ("really-flac.m4a", "flac", "flac"),
    ],
)  # fmt: skip
def test_media_formats(tmp_path, voice, name, codec, container):
    path = encode(tmp_path / name, voice, codec, container)
    assert likeness(vg.read_audio(path, RATE)[0], voice) > 0.95


@pytest.mark.parametrize(("codec", "container"), [("aac", "mp4"), ("libopus", "webm")])
def test_a_tag_that_is_not_utf8(tmp_path, voice, codec, container):
    path = encode(tmp_path / f"a.{container}", voice, codec, container)
    data = path.read_bytes()
    assert b"Lavf" in data  # the encoder's tag
    path.write_bytes(data.replace(b"Lavf", b"Jos\xe9"))
    assert likeness(vg.read_audio(path, RATE)[0], voice) > 0.95


def test_media_channels_are_kept_apart(tmp_path, voice):
    path = encode(tmp_path / "a.m4a", [voice * 0, voice], "aac", "ipod", "stereo")
    assert likeness(vg.read_audio(path)[0], voice) > 0.95
    assert abs(vg.read_audio(path, channel=0)[0]).max() < 0.01


def test_media_without_the_extra_gives_the_install_command(tmp_path, voice, monkeypatch):
    path = encode(tmp_path / "a.m4a", voice, "aac", "ipod")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(vg.VoxgaussError, match=r'a\.m4a.*pip install "\.\[media\]"'):
        vg.read_audio(path)


def test_a_playlist_does_not_open_other_files(tmp_path, voice):
    (tmp_path / "real.wav").write_bytes(wav(pcm(voice)))
    (path := tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile real.wav\n")
    with pytest.raises(vg.VoxgaussError, match=r"list\.m4a"):
        vg.read_audio(path)


@pytest.mark.parametrize("size", [0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000])
def test_a_piped_wav_is_read_whole(tmp_path, voice, size):
    (path := tmp_path / "a.wav").write_bytes(wav(pcm(voice), size=size))
    np.testing.assert_array_equal(vg.read_audio(path)[0], voice)


def test_a_named_pipe(tmp_path, voice):
    os.mkfifo(path := tmp_path / "pipe")
    writer = threading.Thread(target=path.write_bytes, args=[wav(pcm(voice), size=0xFFFFFFFF)])
    writer.start()
    np.testing.assert_array_equal(vg.read_audio(path)[0], voice)
    writer.join()


@pytest.mark.parametrize("length", [1, 2**19 - 1, 2**19, 2**19 + 1, 2**20 + 5])
@pytest.mark.parametrize("new_rate", [RATE, 8000, 44100])
def test_reading_in_blocks_equals_resampling_the_whole(tmp_path, voice, length, new_rate):
    signal = np.resize(voice, length)
    (path := tmp_path / "a.wav").write_bytes(wav(pcm(signal)))
    samples, rate = vg.read_audio(path, new_rate)
    expected = signal if new_rate == RATE else soxr.resample(signal, RATE, new_rate)
    assert rate == new_rate
    np.testing.assert_allclose(samples, expected, rtol=0, atol=1e-6)


def test_resampling_keeps_time_and_level_and_does_not_alias():
    def tone(hz, rate):
        return np.sin(2 * np.pi * hz * np.arange(rate) / rate)

    found = resample(tone(1000, 44100) + tone(5000, 44100), 44100, 8000)
    np.testing.assert_allclose(found[400:-400], tone(1000, 8000)[400:-400], atol=1e-4)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mka"])
def test_an_excerpt(tmp_path, voice, suffix):
    path = tmp_path / f"a.{suffix}"
    if suffix == "mka":
        encode(path, voice, "pcm_f32le", "matroska")
    else:
        soundfile.write(path, np.frombuffer(pcm(voice), "<i2"), RATE)
    for start, end in [(0.5, 1.25), (1.5, None), (1.5, 9)]:
        found, _ = vg.read_audio(Excerpt(path, None, start, end))
        np.testing.assert_array_equal(found, voice[int(start * RATE) : end and int(end * RATE)])
    with pytest.raises(vg.VoxgaussError, match="from 5 s to the end: this part"):
        read_recording(Excerpt(path, start=5), None)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "is empty"),
        ("a.m4a", b"", "is empty"),
        ("a.wav", b"Dear reader, this is a letter.", "not audio"),
        ("a.webm", b"Dear reader, this is a letter.", "damaged"),
        ("a.mp3", b"Dear reader, this is a letter." * 99, r"not audio .*\(no MPEG frames"),
        ("a.au", b"Dear reader, this is a letter.", "no header"),
        ("a.raw", bytes(1000), "no header"),
        ("a.wav", wav(b""), "no samples"),
        ("a.wav", wav(bytes(1000), size=0), "no samples"),
        ("a.wav", wav(bytes(1000))[:30], "not audio"),
        ("a.wav", wav(bytes(1000), rate=0), "not audio"),
        ("a.wav", wav(bytes(1000), rate=2**30), "sample rate"),
        ("a.wav", wav(bytes(1000), rate=2), "too low"),
        ("a.wav", wav(bytes(range(200)), bits=24, block=4), "24-bit samples in 32-bit"),
        ("a.wav", wav(bytes(1000), bits=64, block=8), "not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(vg.VoxgaussError, match=f"{name}: .*{cause}"):
        vg.read_audio(path, RATE)


def test_what_is_not_a_file(tmp_path):
    for path, cause in [
        (tmp_path / "gone.wav", "gone.wav: .*No such file"),
        (tmp_path / "gone.m4a", "gone.m4a: .*No such file"),
        (tmp_path, "Is a directory"),
        ("", "not the path"),
        ("a\0.wav", "not the path"),
        ("\ud800.wav", "not a path in this system's"),
        (0, "expected the path"),
        (None, "expected the path"),
    ]:
        with pytest.raises(vg.VoxgaussError, match=cause):
            vg.read_audio(path)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_float_file_of_wild_values(tmp_path, value):
    soundfile.write(path := tmp_path / "a.wav", [0.0, value], RATE, "FLOAT")
    with pytest.raises(vg.VoxgaussError, match=r"a\.wav: .*(NaN or infinity|exceed)"):
        vg.read_audio(path)


def test_flac_with_a_tag_at_its_end(tmp_path, voice):
    soundfile.write(path := tmp_path / "a.flac", np.frombuffer(pcm(voice), "<i2"), RATE)
    path.write_bytes(path.read_bytes() + b"TAG" + bytes(125))
    np.testing.assert_array_equal(vg.read_audio(path)[0], voice)


def test_too_many_channels_to_search(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.tile(np.arange(65) / 128, (9, 1)), RATE)
    with pytest.raises(vg.VoxgaussError, match=r"65 channels .*`channel`"):
        vg.read_audio(path)
    assert vg.read_audio(path, channel=64)[0].tolist() == [0.5] * 9


def test_flac_cut_short(tmp_path, voice):
    soundfile.write(path := tmp_path / "a.flac", voice, RATE)
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(vg.VoxgaussError, match="cut short"):
        vg.read_audio(path)


def test_over_24_hours_is_refused_with_little_memory(tmp_path, voice):
    soundfile.write(claims := tmp_path / "claims.flac", voice, RATE)
    data = bytearray(claims.read_bytes())
    data[21] |= 0x0F  # the top bits of the number of samples
    claims.write_bytes(data)
    with open(holds := tmp_path / "holds.wav", "wb") as file:
        file.write(wav(b"", rate=1000, size=0xFFFFFFFF))
        file.truncate(25 * 3600 * 2000)
    tracemalloc.start()
    for path in (claims, holds):
        with pytest.raises(vg.VoxgaussError, match="over the limit of 24 hours"):
            vg.read_audio(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert len(read_recording(Excerpt(holds, start=88_000, end=88_002), None)[0]) == 2000


def test_a_false_length_under_the_limit_allocates_only_what_is_there(tmp_path, voice):
    soundfile.write(path := tmp_path / "a.flac", voice, RATE)
    data = bytearray(path.read_bytes())
    data[22] = 0x40  # 18 hours
    path.write_bytes(data)
    tracemalloc.start()
    with pytest.raises(vg.VoxgaussError, match="cut short"):
        vg.read_audio(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


@pytest.mark.parametrize("recording", [np.zeros(9), (np.zeros(9),), (np.zeros((9, 2)), RATE), 5])
def test_a_recording_is_a_path_or_mono_samples_with_a_rate(recording):
    with pytest.raises(vg.VoxgaussError):
        read_recording(recording, RATE)


REFUSED = {
    "issue-1163.bwf": "size of 0",
    "test1_empty.wav": "no samples",
    "early-eof-no-data.wav": "No 'data' chunk",
    "incomplete-chunk.wav": "No 'data' chunk",
    "pcmwaveformat-24bit-4byte-48kHz-stereo.wav": "24-bit samples in 32-bit",
    **dict.fromkeys(["36bit.wav", "45bit.wav", "53bit.wav", "64bit.wav"], "unimplemented format"),
    "_shn.sph": "sph2pipe",
    **dict.fromkeys(["8k_alaw.wav", "8k_pcm16.wav", "8k_ulaw.sph", "8k_ulaw.wav"], "channel=0"),
}


def test_other_projects_files_are_read_or_refused_for_their_real_cause(shared):
    paths = [p for p in (shared / "audio-formats").glob("*/*") if "license" not in p.name.lower()]
    assert len(paths) > 60
    for path in paths:
        if causes := [cause for end, cause in REFUSED.items() if path.name.endswith(end)]:
            with pytest.raises(vg.VoxgaussError, match=f"{path.name}: .*{causes[0]}"):
                vg.read_audio(path)
        else:
            assert len(vg.read_audio(path)[0]), path


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_wav_samples_agree_with_scipy(shared):
    compared = 0
    for path in (shared / "audio-formats").glob("*/*.wav"):
        try:
            rate, data = scipy.io.wavfile.read(path)
            samples, found_rate = vg.read_audio(path, channel=0)
        except (ValueError, struct.error, UnboundLocalError):
            continue  # one of the two does not read this kind
        expected, _ = read_recording((data.reshape(len(data), -1)[:, 0], rate), None)
        assert found_rate == rate
        np.testing.assert_allclose(samples, expected, atol=1e-7, err_msg=str(path))
        compared += 1
    assert compared > 25


@pytest.mark.parametrize("kind", ["OGG", "MP3"])
def test_joined_files_are_not_read_in_part(voice, tmp_path, kind):
    path = tmp_path / f"a.{kind}"
    soundfile.write(path, np.tile(voice, 3), RATE)
    one = path.read_bytes()
    path.write_bytes(one + b"APETAGEX" + bytes(9000))
    assert len(vg.read_audio(path)[0]) == 6 * RATE
    path.write_bytes(one + one)
    with pytest.raises(vg.VoxgaussError, match=r"first 6\.0 s .* joined"):
        vg.read_audio(path)


def test_an_mp3_with_no_length_is_not_read_in_part(voice, tmp_path):
    loud_start = np.append(np.random.default_rng(0).normal(0, 0.3, RATE), np.tile(voice, 8))
    path = tmp_path / "a.mp3"
    soundfile.write(path, loud_start, RATE, bitrate_mode="VARIABLE", compression_level=0.5)
    whole = path.read_bytes()
    path.write_bytes(whole[whole.index(whole[:2], 100) :])  # without the Xing frame
    with pytest.raises(vg.VoxgaussError, match="no true length"):
        vg.read_audio(path)
