"""How figures, scores, rules and a user's own text are written, in every medium."""

import math
import unicodedata

from boxscore.protocols import NO_CAP, Protocol
from boxscore.protocols.differences import cap_text, thresholds_text

# Control, direction-changing and unencodable characters could garble or forge terminal output.
UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: object) -> str:
    """A user's text, with anything that a terminal would act on written as an escape."""
    written = str(text)
    if written.isprintable():
        return written
    return "".join(
        ascii(letter)[1:-1] if unicodedata.category(letter) in UNSAFE_CATEGORIES else letter
        for letter in written
    )


def figure(value: float, digits: int = 3) -> str:
    """A value from 0 to 1, or "n/a"."""
    return "n/a" if math.isnan(value) else f"{value:.{digits}f}"


def signed(value: float, digits: int = 3) -> str:
    """A difference, or "n/a". Adding 0.0 turns -0.0 into 0.0."""
    return "n/a" if math.isnan(value) else f"{round(value, digits) + 0.0:+.{digits}f}"


def score_text(score: float) -> str:
    """A score on any scale. It is rounded down, so that as a threshold it still admits itself."""
    from decimal import ROUND_FLOOR, Context

    if not math.isfinite(score):
        return "n/a"
    return f"{float(Context(4, ROUND_FLOOR).create_decimal(repr(score))):g}"


def describe_protocol(protocol: Protocol) -> str:
    """The rules that matter most, in one line."""
    cap = "no cap" if protocol.caps[-1] == NO_CAP else f"at most {cap_text(protocol)}"
    measure = "OKS" if protocol.geometry == "keypoints" else f"{protocol.geometry} IoU"
    return f"{measure} {thresholds_text(protocol)}, {protocol.integral.name} AP, {cap}"
