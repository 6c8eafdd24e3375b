"""Where a user's scenes, log, indexes and settings live."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(os.environ.get("STSG_HOME") or platformdirs.user_data_dir("stsg", appauthor=False)).expanduser()
