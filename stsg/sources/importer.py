"""`stsg import`: tell what a path holds, read it, and add its scenes to the library."""

from contextlib import ExitStack
from pathlib import Path

from stsg.scene.library import Library
from stsg.scene.scene import GROUND_TRUTH
from stsg.sources.nuscenes.reader import read_table_set
from stsg.sources.nuscenes.tables import table_set_in, table_sets_in_archive
from stsg.sources.report import ImportReport, Notes, Progress


def import_data(
    path: str | Path, name: str | None = None, progress: Progress | None = None, *, replace: bool = False
) -> ImportReport:
    path, notes, progress = Path(path).expanduser().absolute(), Notes(), progress or (lambda fraction, step: None)
    with ExitStack() as cleanup:
        if path.is_dir():
            sets = [found for folder in [path, *sorted(path.iterdir())] if (found := table_set_in(folder))]
        else:
            sets = table_sets_in_archive(path, cleanup, progress)
        for tables in sets:
            tables.check_complete()
        added = Library().add((s for tables in sets for s in read_table_set(tables, notes)), replace=replace)
    return ImportReport(
        scenes=len(added.scenes),
        frames=sum(info.frames for info in added.scenes),
        states=sum(info.states for info in added.scenes),
        unchanged=added.unchanged,
        source=GROUND_TRUTH,
        names=[info.name for info in added.scenes],
        status_inferred=any(info.status_inferred for info in added.scenes),
        notes=list(notes.values()),
    )
