"""Where a user's scenes, log, indexes and settings live."""

import os
from pathlib import Path

import platformdirs


def user_path(path: str | Path) -> Path:
    """With a leading ~ expanded. pathlib's own raises on a file named ~draft.csv."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home() -> Path:
    return user_path(os.environ.get("STSG_HOME") or platformdirs.user_data_dir("stsg", appauthor=False))
