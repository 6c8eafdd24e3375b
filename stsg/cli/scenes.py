"""`stsg scenes`"""

from textwrap import shorten

import click

from stsg.cli.shared import json_option, print_json, print_table, source_option


@click.command()
@source_option
@json_option
def command(source: str | None, as_json: bool) -> None:
    """List the scenes that can be asked about."""
    from stsg.sources.catalog import Catalog

    catalog = Catalog()
    scenes = catalog.scenes(source)
    if as_json:
        print_json(scenes)
        return
    print_table(
        [
            {
                "name": info.name,
                "frames": info.frames,
                "entities": info.entities if info.annotated else None,
                "data set": "simulated" if info.simulated else info.dataset,
                "statuses": "inferred" if info.status_inferred else "given",
                "description": shorten(info.description, 60, placeholder="..."),
            }
            for info in scenes
        ]
    )
    if len(sources := catalog.sources()) > 1:
        click.echo(f"\nSources for --source: {', '.join(sources)}")
