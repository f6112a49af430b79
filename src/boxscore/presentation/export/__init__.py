"""A result as tables: one row per class, per image or per detection."""

from boxscore.presentation.export.columns import TABLES
from boxscore.presentation.export.table import Table, save_tables, to_table

__all__ = ["TABLES", "Table", "save_tables", "to_table"]
