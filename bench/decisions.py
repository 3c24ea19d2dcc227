"""How often an uncalibrated `Verifier` errs on real speech, as a Markdown table.

Each row enrols random speakers many times over. Everyone else in the corpus is a stranger.
"""

import tempfile

import numpy as np
from workloads import SPEECH

import voxgauss as vg

DRAWS = {1: 100, 2: 100, 5: 100, 10: 40, 20: 20, 60: 8}
STRANGERS = 8000  # claims in a row of the table


def rates(system, enrolment, tests, size):
    """Return false accepts, false rejects, strangers named, and speakers not named."""
    rng, errors = np.random.default_rng(size), [[], [], [], []]
    for _ in range(DRAWS[size]):
        names = rng.permutation(list(enrolment)).tolist()
        with tempfile.TemporaryDirectory() as folder:
            verifier = vg.Verifier(f"{folder}/staff.db", system)
            for name in names[:size]:
                verifier.enroll(name, enrolment[name])
            unknown = [take for name in names[size:] for take in tests[name]]
            for i, pick in enumerate(rng.integers(len(unknown), size=STRANGERS // DRAWS[size])):
                errors[0].append(verifier.verify(names[i % size], unknown[pick]).accepted)
                if i % 4 == 0:
                    errors[2].append(verifier.identify(unknown[pick]).speaker is not None)
            for name in names[:size]:
                for pick in rng.permutation(len(tests[name]))[:4]:
                    errors[1].append(not verifier.verify(name, tests[name][pick]))
                    errors[3].append(verifier.identify(tests[name][pick]).speaker != name)
    return map(np.mean, errors)


def rows(label, system, corpus, sizes):
    enrolment, tests = (
        {name: system.features_of(takes) for name, takes in vg.read_corpus(folder).items()}
        for folder in (SPEECH / corpus / "enroll", SPEECH / corpus / "test")
    )
    for size in sizes:
        cells = " | ".join(f"{100 * rate:.1f}" for rate in rates(system, enrolment, tests, size))
        print(f"| {label} | `{corpus}` | {size} | {cells} |", flush=True)


if __name__ == "__main__":
    background = vg.read_corpus(SPEECH / "background")
    readers = {name: takes for name, takes in background.items() if name.startswith("ls")}
    print("| System | Corpus | Enrolled | False accepts | False rejects | Named | Missed |")
    print("|---" * 7 + "|")
    rows("LibriSpeech alone", vg.train("default", readers), "ocean138", [1, 2, 5, 20, 60])
    rows("`wideband`", vg.load(), "ocean138", [1, 5, 20, 60])
    rows("`wideband`", vg.load(), "libri20", [1, 5, 10])
