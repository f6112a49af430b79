"""Says what a path holds when no format recognises it, and what to give instead."""

from collections import Counter
from collections.abc import Iterable

from boxscore.formats.common.filenames import IMAGE_SUFFIXES
from boxscore.formats.common.folder import subfolders
from boxscore.formats.common.source import Source, head_text
from boxscore.support.errors import InputError, show, show_some

WHOLE_FILE_SUFFIXES = (".json", ".csv", ".tsv", ".xml", ".gz")
ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz")
PICKLES = (".pt", ".pth", ".pkl", ".pickle", ".npy", ".npz", ".cache")


def unrecognised(source: Source, side: str, formats: Iterable[str]) -> InputError:
    """The refusal. `formats` are the names that were tried."""
    is_empty = source.is_folder and not source.by_suffix and not subfolders(source.path)
    if is_empty and side == "predictions":
        fix = ["--pred-format", "yolo"]
        return InputError(
            f"{source.name} is empty, so nothing was loaded. "
            f"If the model found nothing, add {' '.join(fix)}.",
            fix,
        )
    found = _describe_folder(source) if source.is_folder else _describe_file(source, formats)
    return InputError(f"{source.name} {found}")


def _describe_folder(source: Source) -> str:
    files = source.by_suffix
    folders = [path.name for path in subfolders(source.path)]
    if not files and not folders:
        return "is empty, so nothing was loaded."
    kinds = Counter({suffix or "other": len(paths) for suffix, paths in files.items()}).most_common(
        4
    )
    held = [f"{count:,} {kind} file{'s' * (count > 1)}" for kind, count in kinds]
    held += [f"the folders {show_some(folders, most=5)}"] * bool(folders)
    readable = source.files(*WHOLE_FILE_SUFFIXES)
    if readable:
        advice = f"Give one {'folder, or one ' * bool(folders)}file, such as {readable[0]}."
    elif kinds and kinds[0][0] in IMAGE_SUFFIXES:
        advice = "Give the labels here, and the images with --images."
    else:
        advice = "Give the folder that has the annotation files themselves."
    return f"has no annotations in a known format. It holds {', '.join(held)}. {advice}"


def _describe_file(source: Source, formats: Iterable[str]) -> str:
    name = source.path.name.lower().removesuffix(".gz")
    text = head_text(source.head).strip()
    if not source.head.strip():
        return "is empty, so nothing was loaded."
    if name.endswith(ARCHIVES):
        return "is an archive. Unpack it, and give the folder."
    if name.endswith(PICKLES):
        return "may run code when it is loaded, so it is not read. Save its boxes as COCO JSON."
    if name.endswith(IMAGE_SUFFIXES):
        return "is an image. Give the labels here, and the images' folder with --images."
    if name.endswith((".xlsx", ".xls", ".ods")):
        return "is a spreadsheet. Save it as CSV."
    if text.startswith("version https://git-lfs"):
        return "is a Git LFS pointer, not the file itself. Run git lfs pull."
    return (
        f"is not in a known format ({', '.join(formats)}). It starts with {show(text[:60])}. "
        "To see what a format objects to, name it with --truth-format or --pred-format."
    )
