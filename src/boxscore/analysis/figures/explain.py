"""Attributes the gap between two protocols' mAPs to the rules in which they differ."""

from dataclasses import dataclass
from typing import Any

from boxscore.analysis.common.answer import Answer
from boxscore.protocols.differences import path_between
from boxscore.results import Finding, Result, score_dataset
from boxscore.results.records import Record
from boxscore.support.errors import InputError
from boxscore.support.plain import jsonable
from boxscore.support.version import VERSION


@dataclass(frozen=True)
class Step(Record):
    """One rule, changed from `before` to `after`.

    Attributes:
        mAP: With this rule and all the earlier ones changed.
        change: What this step added to mAP.
    """

    rule: str
    before: str
    after: str
    mAP: float
    change: float


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Answer):
    """Why the same predictions score differently under two protocols. `print` shows the steps.

    Attributes:
        start, end: The results under the two protocols.
        steps: One for each rule that differs.
        findings: Those of the two results, each kind once.
    """

    NOTE = (
        "The steps add up to the gap. Their order is a convention: rules interact, "
        "so another order would share the same gap out differently."
    )

    start: Result
    end: Result
    steps: tuple[Step, ...]
    findings: tuple[Finding, ...]

    @property
    def gap(self) -> float:
        """The second protocol's mAP minus the first's."""
        return self.end.metrics["mAP"] - self.start.metrics["mAP"]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        ends = {
            side: {"protocol": end.protocol, "mAP": end.metrics["mAP"], "settings": end.settings}
            for side, end in (("from", self.start), ("to", self.end))
        }
        rest = {"gap": self.gap, "steps": self.steps, "note": self.NOTE, "findings": self.findings}
        document: dict[str, Any] = jsonable({**ends, **rest, "version": VERSION})
        return document

    def __repr__(self) -> str:
        return f"<Explanation {self.start.protocol} to {self.end.protocol}: {self.gap:+.4f}>"


def explain_gap(start: Result, end: Result) -> Explanation:
    """Walk from one result's rules to the other's. Both must be of the same tables."""
    if start.dataset is None:
        raise InputError("This result holds no boxes to score again. Use `evaluate` for them.")
    path = list(path_between(start.rules, end.rules))
    steps, previous = [], start
    for rule, protocol in path:
        # The last step has all of the end's rules, so its result is known.
        result = end if rule is path[-1][0] else score_dataset(start.dataset, protocol, {})
        mean_ap = result.metrics["mAP"]
        before, after = rule.describe(previous.rules), rule.describe(protocol)
        steps.append(Step(rule.name, before, after, mean_ap, mean_ap - previous.metrics["mAP"]))
        previous = result
    findings = {
        finding.code: Finding(finding.code, f"Under {side.protocol}: {finding.message}")
        for side in (start, end)
        for finding in side.findings
    }
    return Explanation(start, end, tuple(steps), tuple(findings.values()))
