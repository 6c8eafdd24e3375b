"""Exact answers about driving scenes, from a spatiotemporal scene graph."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that `import stsg` and `stsg --help` stay instant.
_PUBLIC = {
    "Answer": "stsg.answer",
    "InputError": "stsg.errors",
    "Library": "stsg.scene.library",
    "Scene": "stsg.scene.scene",
    "ask": "stsg.asking",
    "attribute": "stsg.attribution.api",
    "compare": "stsg.evaluation.api",
    "evaluate": "stsg.evaluation.api",
    "export": "stsg.evaluation.api",
    "generate": "stsg.evaluation.generator",
    "import_data": "stsg.sources.importer",
    "open_scene": "stsg.sources.catalog",
    "resume": "stsg.evaluation.api",
    "runs": "stsg.evaluation.api",
    "scene_from_dataframe": "stsg.sources.dataframe",
    "scenes": "stsg.sources.catalog",
    "search": "stsg.searching",
    "sweep": "stsg.evaluation.robustness",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'stsg' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return __all__
