"""Users' text, made safe to show."""

_CONTROL_CHARACTERS = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}


def printable(text: object) -> str:
    """Spell out control characters, so that a file or class name cannot steer the terminal."""
    return str(text).translate(_CONTROL_CHARACTERS)
