"""Benchmarks' rules, as frozen values."""

from boxscore.protocols.custom import resolve_protocol, with_implied_geometry
from boxscore.protocols.integrals import Integral
from boxscore.protocols.protocol import NO_CAP, Protocol, SizeRange, Treatment
from boxscore.protocols.registry import PROTOCOLS

__all__ = [
    "NO_CAP",
    "PROTOCOLS",
    "Integral",
    "Protocol",
    "SizeRange",
    "Treatment",
    "resolve_protocol",
    "with_implied_geometry",
]
