"""Says why a score is wrong (a refusal) or surprising (a finding)."""

from boxscore.analysis.diagnosis.notes import findings
from boxscore.analysis.diagnosis.refusal import misreading, score_diagnosed

__all__ = ["findings", "misreading", "score_diagnosed"]
