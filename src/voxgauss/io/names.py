"""Speakers' names: any text on one line, in one Unicode form."""

import numbers
import unicodedata

from voxgauss.errors import VoxgaussError

LONGEST_NAME = 255
_FORBIDDEN_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}  # controls, undecodable bytes, line breaks


def speaker_name(text: object) -> str:
    """Return the name in Unicode form NFC, without spaces around it. An integer is its digits."""
    if not isinstance(text, str | numbers.Integral):
        raise VoxgaussError(f"a speaker's name must be text, not {type(text).__name__}")
    name = unicodedata.normalize("NFC", str(text)).strip()
    if not 1 <= len(name) <= LONGEST_NAME:
        raise VoxgaussError(
            f"a speaker's name must have 1 to {LONGEST_NAME} characters, not {len(name)}"
        )
    if not name.isprintable() and _FORBIDDEN_CATEGORIES & set(map(unicodedata.category, name)):
        raise VoxgaussError(f"the speaker's name {name!r} holds a control character")
    return name
