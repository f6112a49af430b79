"""Holds a `COCO`'s annotations as they arrived, and turns them into tables or dicts."""
