"""Editors and config libraries read signatures, and doing so evaluates the annotations."""

import inspect
import pkgutil
from contextlib import suppress
from importlib import import_module

import boxscore


def modules():
    """Those whose extras are installed."""
    for found in pkgutil.walk_packages(boxscore.__path__, "boxscore."):
        if ".kernels" not in found.name and not found.name.endswith("__main__"):
            with suppress(ImportError):
                yield import_module(found.name)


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
