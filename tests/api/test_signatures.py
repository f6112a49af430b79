"""Editors and config libraries read signatures, and doing so evaluates the annotations."""

import inspect
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import boxscore


def modules():
    """Those whose extras are installed."""
    root = Path(boxscore.__file__).parent
    for path in root.rglob("[!_]*.py"):
        if path.parent.name != "kernels":
            with suppress(boxscore.InputError, ModuleNotFoundError):
                yield import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))


def defined_in(owner, module):
    for thing in vars(owner).values():
        if (inspect.isfunction(thing) or inspect.isclass(thing)) and thing.__module__ == module:
            yield thing
            if inspect.isclass(thing):
                yield from defined_in(thing, module)


def test_no_annotation_names_something_undefined():
    things = [thing for module in modules() for thing in defined_in(module, module.__name__)]
    assert boxscore.evaluate in things
    for thing in things:
        inspect.get_annotations(thing)
