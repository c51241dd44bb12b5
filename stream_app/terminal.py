"""Users' text on a terminal."""


def printable(text: str) -> str:
    """With every control code that a terminal would obey written out as an escape."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
