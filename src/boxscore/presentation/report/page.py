"""Fills the templates, and writes the page."""

import base64
import hashlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from boxscore.analysis.errors import label_suspects
from boxscore.analysis.uncertainty import Comparison, Intervals
from boxscore.presentation.charts.collection import charts_of
from boxscore.presentation.common.study import Study
from boxscore.presentation.common.wording import (
    describe_protocol,
    figure,
    printable,
    score_text,
    signed,
)
from boxscore.presentation.report.class_panel import class_panel
from boxscore.presentation.report.gallery import gallery_of
from boxscore.results import Result
from boxscore.support.errors import InputError, import_extra
from boxscore.support.files import atomic_path
from boxscore.support.options import PathLike
from boxscore.support.version import VERSION

jinja2 = import_extra("jinja2", "report", "The report")

SUFFIXES = ".html", ".htm", ""
# As much as fits a chart of the usual size. The class table has the rest.
MOST_CHART_ROWS, MOST_CONFUSED, MOST_SUSPECTS = 16, 8, 8


def write_report(
    results: Result | tuple[Result, Result],
    path: PathLike,
    *,
    images: PathLike | None = None,
    uncertainty: Intervals | Comparison | None = None,
) -> None:
    """Write one HTML file that opens offline and makes no request.

    Args:
        results: One result, or a pair to compare.
        images: A folder of the images. Small copies of the worst go into the file.
            Default: the folder that `evaluate` was given as `images`, if any.
        uncertainty: What `interval` or `compare` gave for them. Default: it runs with defaults.
    """
    save_report(Study(results, uncertainty), path, images)


def save_report(
    study: Study, path: PathLike, images: PathLike | None = None, command: str | None = None
) -> None:
    """The same, sharing analyses with the plots. The report quotes `command`."""
    check_report_path(path)
    templates = _templates()
    script = templates.loader.get_source(templates, "report.js")[0]
    newest, uncertainty = study.models[-1], study.uncertainty
    suspects = None
    if newest.result.dataset is not None:
        suspects = label_suspects(newest.result, top=MOST_SUSPECTS, score_cutoff=newest.cutoff)
    page = templates.get_template("page.html.jinja").render(
        models=study.models,
        names=_short_names(study.results, "predictions"),
        truth_name=_short_names(study.results, "truth")[0],
        newest=newest,
        result=newest.result,
        comparison=uncertainty if isinstance(uncertainty, Comparison) else None,
        uncertainty=uncertainty,
        charts=charts_of(study, MOST_CHART_ROWS, MOST_CONFUSED),
        panel=class_panel(study),
        gallery=gallery_of(study, images),
        suspects=suspects,
        rules=describe_protocol(newest.result.rules),
        command=command,
        version=VERSION,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with atomic_path(path) as draft:
        draft.write_bytes(page.encode())


def check_report_path(path: PathLike) -> None:
    """A slip in the command must not replace a file of another kind."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"The report is an HTML file, so end its name in .html, not {path}.")


def _templates() -> Any:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        figure=figure,
        signed=signed,
        score=score_text,
        thousands="{:,}".format,
        percent=lambda value: f"{100 * value:.4g}%",
        setting=_setting,
    )
    templates.globals["nan"] = math.nan
    templates.tests["finite"] = math.isfinite
    return templates


def _printable(value: Any) -> Any:
    """Control and direction-changing characters in a user's text are shown, not obeyed."""
    return printable(value) if type(value) is str else value


def _short_names(results: Sequence[Result], side: str) -> list[str]:
    """What to call each result's truth or predictions: file names, unless those are all alike."""
    paths = [getattr(r.dataset, side).origin.name if r.dataset else side for r in results]
    names = [Path(path).name or path for path in paths]
    return names if len(set(names)) == len(set(paths)) else paths


def _setting(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)
