"""The analyses' answers as text that reads well at 80 columns."""

from boxscore.presentation.views import cutoffs, errors, explanation, parts, uncertainty  # noqa: F401
from boxscore.presentation.views.layout import view_of

__all__ = ["view_of"]
