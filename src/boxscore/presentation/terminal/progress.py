"""A progress bar on stderr, for work that turns out to be long."""

from threading import Event, Thread

from boxscore.presentation.common.wording import printable
from boxscore.support.progress import Advance

SECONDS_BEFORE_SHOWING = 0.5  # A bar that flashes by is only noise.
SECONDS_PER_FRAME = 0.1


class ProgressBar:
    """Shows the latest stage from its own thread, so that quick work never imports Rich."""

    def __init__(self) -> None:
        self._stage: tuple[str, float | None, list[float]] = "Working", None, []
        self._finished, self._thread = Event(), Thread(target=self._show)

    def __enter__(self) -> ProgressBar:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._finished.set()
        self._thread.join()

    def begin(self, description: str, total: float | None) -> Advance:
        """Start a stage, as an observer of `support.progress`."""
        amounts: list[float] = []
        self._stage = printable(description), total, amounts
        return amounts.append

    def _show(self) -> None:
        if self._finished.wait(SECONDS_BEFORE_SHOWING):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        console = Console(stderr=True)
        with Progress(
            *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False
        ) as bar:
            while not self._finished.is_set():
                description, total, amounts = self._stage
                task = bar.add_task(description, total=total, completed=int(sum(amounts)))
                self._finished.wait(SECONDS_PER_FRAME)
                bar.remove_task(task)
