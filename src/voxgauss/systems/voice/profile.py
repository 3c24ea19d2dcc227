"""One recording as the voice module sees it: pitch, formants, gender and seconds of speech."""

from dataclasses import dataclass, field

from voxgauss._checks import Float32
from voxgauss.dsp.speech import detect_speech
from voxgauss.io.audio import Audio, read_recording
from voxgauss.systems.settings import naming
from voxgauss.systems.voice.gender import Gender, GenderModel, Voice
from voxgauss.systems.voice.vectors import RATE, typical


@dataclass(frozen=True)
class VoiceProfile:
    f0: float
    formants: tuple[float, ...]
    gender: Gender
    speech_seconds: float
    vectors: Float32 = field(repr=False)


def describe_voice(recording: Audio) -> VoiceProfile:
    samples, _ = read_recording(recording, RATE)
    with naming(recording):
        voice = Voice.of(samples)
    f0, *formants = typical(voice.vectors).tolist()
    seconds = float(detect_speech(samples, RATE).sum() / 100)
    return VoiceProfile(f0, tuple(formants), GenderModel()(voice), seconds, voice.vectors)
