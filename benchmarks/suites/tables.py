"""The `coco` workload's predictions as CSV, Parquet and frames, from the source to the figures.

No peer reads these, so each is timed beside the same predictions as COCO JSON.
"""

from benchmarks.case import OURS, Case, Workload
from benchmarks.workloads import boxes


def write(out, seed):
    import pyarrow.csv
    import pyarrow.parquet

    import boxscore

    boxes.write_workload(boxes.SHAPES["coco"], out, seed, 1)
    boxscore.convert(out / "dt.json", out / "dt.parquet", overwrite=True)
    pyarrow.csv.write_csv(pyarrow.parquet.read_table(out / "dt.parquet"), out / "dt.csv")


def scoring(name, library=None):
    def contender(folder):
        import pyarrow.parquet  # noqa: F401

        from boxscore import evaluate

        found = __import__(library).read_parquet(folder / name) if library else folder / name
        return lambda: evaluate(folder / "gt.json", found).metrics.values()

    return contender


SOURCES = {
    "csv": scoring("dt.csv"),
    "parquet": scoring("dt.parquet"),
    "pandas": scoring("dt.parquet", "pandas"),
    "polars": scoring("dt.parquet", "polars"),
}
CASES = [
    Case(
        name, Workload("coco-tables", write), {OURS: ours, "boxscore, JSON": scoring("dt.json")}, 0
    )
    for name, ours in SOURCES.items()
]
