"""Run benchmarks and print their figures. Each `bench_NAME.py` yields them from `run()`."""

import pkgutil
from importlib import import_module
from pathlib import Path

import click

_MODULES = pkgutil.iter_modules([str(Path(__file__).parent)])
NAMES = [module.name.removeprefix("bench_") for module in _MODULES if module.name.startswith("bench_")]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    """Run the named benchmarks, or all of them. Exits 1 if a figure misses its target."""
    missed = False
    for name in names or NAMES:
        click.echo(f"\n{name}")
        for figure in import_module(f"benchmarks.bench_{name}").run():
            bounds = {"at most": figure.at_most, "at least": figure.at_least}
            target = "".join(f"  (target: {word} {bound:g})" for word, bound in bounds.items() if bound is not None)
            value = f"{figure.value:,.0f}" if abs(figure.value) >= 1000 else f"{figure.value:.4g}"
            click.echo(f"  {figure.name}: {value} {figure.unit}{target}{'  MISSED' if figure.missed else ''}")
            missed |= figure.missed
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
