"""The rules in which two protocols differ, and how to put each in words."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from boxscore.protocols.protocol import NO_CAP, Protocol, Treatment

TREATMENTS = {
    Treatment.ORDINARY: "ordinary objects",
    Treatment.DROPPED: "removed",
    Treatment.IGNORED: "each excuses one detection",
    Treatment.NEUTRAL: "excuse detections that match them",
    Treatment.REGION: "excuse detections inside them",
    Treatment.GROUP: "one hit per group",
}


class Rule(NamedTuple):
    """Fields of a protocol that change together."""

    name: str
    fields: tuple[str, ...]
    describe: Callable[[Protocol], str]


def _empty_boxes(protocol: Protocol) -> str:
    sides = {
        "objects": protocol.drops_empty_objects,
        "detections": protocol.drops_empty_detections,
    }
    dropped = " and ".join(side for side, drops in sides.items() if drops)
    return f"{dropped} removed" if dropped else "kept"


def cap_text(protocol: Protocol) -> str:
    """The largest cap, in words."""
    scope = "image" if protocol.cap_scope == "image" else "image and class"
    return "none" if protocol.caps[-1] == NO_CAP else f"{protocol.caps[-1]:,} per {scope}"


def thresholds_text(protocol: Protocol) -> str:
    """The thresholds, or their span if there are many."""
    thresholds = protocol.thresholds
    if len(thresholds) > 3:
        return f"{min(thresholds):g} to {max(thresholds):g} ({len(thresholds)} steps)"
    return ", ".join(f"{threshold:g}" for threshold in thresholds)


def _ties(protocol: Protocol) -> str:
    return (
        f"{protocol.tie_order} order, {'last' if protocol.last_object_wins else 'first'} object, "
        f"{protocol.box_form} sums"
    )


def _switch(name: str, field: str, on: str, off: str) -> Rule:
    return Rule(name, (field,), lambda protocol: on if getattr(protocol, field) else off)


# In the order in which a detection meets them: what is scored, how it is matched, how that adds up.
RULES = (
    Rule("crowds", ("crowds",), lambda protocol: TREATMENTS[protocol.crowds]),
    Rule("difficult objects", ("difficult",), lambda protocol: TREATMENTS[protocol.difficult]),
    _switch("classes scored", "federated", "those verified on the image", "all"),
    Rule("empty boxes", ("drops_empty_objects", "drops_empty_detections"), _empty_boxes),
    Rule("cap", ("caps", "cap_scope"), cap_text),
    _switch("matching", "second_choice", "best free object", "best object or none"),
    _switch("pixel convention", "inclusive_pixels", "sides + 1", "exact sides"),
    Rule("geometry", ("geometry", "sigmas"), lambda protocol: protocol.geometry),
    Rule("thresholds", ("thresholds",), thresholds_text),
    _switch("threshold test", "strict", "IoU > threshold", "IoU >= threshold"),
    Rule("integral", ("integral",), lambda protocol: protocol.integral.name),
    Rule(
        "ties and rounding",
        ("tie_order", "last_object_wins", "box_form", "precision_epsilon", "size_ranges"),
        _ties,
    ),
)


def path_between(start: Protocol, end: Protocol) -> Iterator[tuple[Rule, Protocol]]:
    """Each rule that differs, with the protocol that has taken it and all before it from `end`.

    Only what bears on mAP is compared, so not the lower caps or the further size ranges.
    """
    current, end = _headline_only(start), _headline_only(end)
    for rule in RULES:
        changed = replace(current, **{field: getattr(end, field) for field in rule.fields})
        if changed != current:
            yield rule, changed
        current = changed


def _headline_only(protocol: Protocol) -> Protocol:
    return replace(protocol, caps=protocol.caps[-1:], size_ranges=protocol.size_ranges[:1])
