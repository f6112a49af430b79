"""Scores Parquet shards on a Dask cluster, with the same engine and the same result.

Workers survey the shards' ids (`shards`), and the client joins those to the truth (`plan`). Rows
then move twice (`tasks`): to be matched by image, and to be accumulated by class.
"""

from boxscore.distributed.evaluation import evaluate

__all__ = ["evaluate"]
