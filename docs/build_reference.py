"""Writes api.md from the docstrings. Needs the "report" extra."""

import ast
import inspect
import re
from annotationlib import Format
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import boxscore

HEADER = """# API reference

Built from the docstrings by `python docs/build_reference.py`. Every name is in `boxscore`.
"""
SECTION = re.compile(r"^(Args|Attributes|Returns|Raises):\n((?:    .*\n?)+)", re.M)


def as_list(section):
    items = [" ".join(item.split()) for item in re.split(r"\n(?=    \S)", section[2])]
    if section[1] != "Returns":
        items = [re.sub(r"^([\w*, ]+):", r"`\1`:", item) for item in items]
    return f"{section[1]}:\n\n" + "".join(f"- {item}\n" for item in items)


def prose(thing):
    text = SECTION.sub(as_list, inspect.getdoc(thing) or "")
    return re.sub(r"^(>>> .*(?:\n.+)*)", r"```pycon\n\1\n```", text, flags=re.M).strip()


def signature(name, function):
    found = inspect.signature(function, annotation_format=Format.STRING)
    empty = inspect.Parameter.empty
    bare = [p.replace(annotation=empty) for p in found.parameters.values() if p.name != "self"]
    returns = "" if found.return_annotation in (empty, "None") else f" -> {found.return_annotation}"
    return f"{name}{inspect.Signature(bare)}{returns}"


def members(cls):
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        owner = next(base for base in cls.__mro__ if name in vars(base))
        if name.startswith("_") or not owner.__module__.startswith("boxscore"):
            continue
        if isinstance(member, property | cached_property):
            yield name, member
        elif inspect.isfunction(member) or isinstance(member, staticmethod | classmethod):
            yield signature(name, getattr(cls, name)), getattr(cls, name)


def options_table():
    body = ast.parse(inspect.getsource(boxscore.Options)).body[0].body
    rows = [
        f"| `{field.target.id}` | {' '.join(text.value.value.split())} |"
        for field, text in pairwise(body)
        if isinstance(field, ast.AnnAssign)
    ]
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows])


def entry(name):
    thing = getattr(boxscore, name)
    parts = [f"### {name}"]
    if thing is boxscore.Options:
        return [*parts, prose(thing), options_table()]
    if inspect.isfunction(thing):
        return [*parts, f"`{signature(name, thing)}`", prose(thing)]
    parts.append(prose(thing))
    described = [f"- `{title}`: {' '.join(prose(m).split())}" for title, m in members(thing)]
    return parts + ["Members:", "\n".join(line.rstrip(": ") for line in described)] * bool(
        described
    )


if __name__ == "__main__":
    names = sorted([*boxscore.__all__, "write_plots", "write_report"])
    blocks = [HEADER.strip()]
    for title, belongs in ("Functions", inspect.isfunction), ("Classes", inspect.isclass):
        blocks.append(f"## {title}")
        blocks += [
            part for name in names if belongs(getattr(boxscore, name)) for part in entry(name)
        ]
    Path(__file__).with_name("api.md").write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
