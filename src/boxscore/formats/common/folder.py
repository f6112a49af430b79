"""Finds and reads the many small files of a folder. Paths are plain strings, for speed."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from boxscore.formats.common.source import (
    MOST_WHOLE_BYTES,
    Source,
    list_files,
    list_folder,
    too_large,
)
from boxscore.support.errors import InputError, show
from boxscore.support.progress import begin_stage

FIRST_READ_BYTES = 1 << 16
SAMPLE_FILES = 8
READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Batch(NamedTuple):
    """Some files, and their bytes."""

    paths: Sequence[str]
    contents: list[bytes]


def subfolder(folder: Path, *names: str) -> Path | None:
    """The first of `names` that is a folder within `folder`, in one of the usual cases."""
    spellings = (own for name in names for own in (name, name.lower(), name.title(), name.upper()))
    return next(filter(Path.is_dir, (folder / spelling for spelling in spellings)), None)


def subfolders(folder: Path) -> list[Path]:
    """The folders within `folder`, sorted, without hidden ones and those that archivers add."""
    return list(map(Path, list_folder(str(folder))[1])) if folder.is_dir() else []


def files_below(folder: Path, *suffixes: str) -> list[str]:
    """The files with these suffixes in `folder` and the folders below it."""
    found, pending, seen = [], [folder], set()
    while pending:
        current = pending.pop()
        if (real := current.resolve()) not in seen:  # A link may lead back up.
            seen.add(real)
            found += [path for path in list_files(current) if path.lower().endswith(suffixes)]
            pending += subfolders(current)
    return sorted(found)


def file_stem(path: str) -> str:
    """A file's name without its folders and its last suffix."""
    name = path.rpartition(os.sep)[2].removesuffix(".gz")
    return name.rpartition(".")[0] or name


def image_ids(paths: Sequence[str]) -> list[str]:
    """The image that each annotation file is for: its stem, with folders where stems repeat."""
    ids = list(map(file_stem, paths))
    if len(set(ids)) < len(ids):
        root = os.path.commonpath(paths)
        ids = [Path(path).relative_to(root).with_suffix("").as_posix() for path in paths]
        first: dict[str, str] = {}
        for own, path in zip(ids, paths, strict=True):
            if first.setdefault(own, path) != path:
                raise InputError(f"{first[own]} and {path} are both for {show(own)}. Remove one.")
    return ids


def read_files(source: Source, paths: Sequence[str]) -> Iterator[bytes]:
    """The content of each file, where `paths` were found through `source`."""
    advance = begin_stage(f"Reading {source.name}", len(paths))
    for path in paths:
        yield source.read() if _is_itself(source, path) else _read(path)
        advance(1)


def read_batches(source: Source, paths: Sequence[str], batch_bytes: int) -> Iterator[Batch]:
    """The same in runs of about `batch_bytes`, each for a library to parse in one call."""
    contents: list[bytes] = []
    first = size = 0
    for data in read_files(source, paths):
        if size > batch_bytes:
            yield Batch(paths[first : first + len(contents)], contents)
            contents, first, size = [], first + len(contents), 0
        contents.append(data)
        size += len(data)
    yield Batch(paths[first:], contents)


def heads(source: Source, paths: Sequence[str]) -> Iterator[bytes]:
    """The first bytes of a few files that are not blank, to recognise their format by."""
    found = 0
    for path in paths:
        if _is_itself(source, path):
            head = source.head
        else:
            with Path(path).open("rb") as file:
                head = file.read(FIRST_READ_BYTES)
        if head.strip():
            yield head
            if (found := found + 1) == SAMPLE_FILES:
                return


def _is_itself(source: Source, path: str) -> bool:
    return not source.is_folder and path == source.name


def _read(path: str) -> bytes:
    """For small files, a bare descriptor takes half the time of `open`."""
    descriptor = os.open(path, READ_BINARY)
    try:
        data = os.read(descriptor, FIRST_READ_BYTES)
        while block := os.read(descriptor, len(data)):
            data += block
            if max(len(data), os.fstat(descriptor).st_size) > MOST_WHOLE_BYTES:
                raise too_large(path, MOST_WHOLE_BYTES)
        return data
    finally:
        os.close(descriptor)
