"""The one-file HTML report. It needs the `report` extra."""

from boxscore.presentation.report.page import write_report

__all__ = ["write_report"]
