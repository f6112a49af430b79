"""What every analysis returns."""

from typing import Any

from boxscore.results.records import Record
from boxscore.support.plain import jsonable


class Answer(Record):
    """A frozen dataclass that `print` shows as a table. Undefined figures are NaN."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints: plain values, with None for NaN."""
        document: dict[str, Any] = jsonable(self)
        return document

    def __str__(self) -> str:
        from boxscore.presentation.terminal import render
        from boxscore.presentation.terminal.answers import view_of

        return render(view_of(self))

    def _repr_html_(self) -> str:
        from boxscore.presentation.notebook import answer_html

        return answer_html(self)
