"""Phrases that several findings share."""


def counted(count: object, noun: str) -> str:
    """A count and its noun, as in "1 class" or "1,200 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith(("s", "x")) else "s")
