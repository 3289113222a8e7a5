"""`hboa export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hboa.cli import options
from hboa.cli.output import exit_codes, show

Databases = Annotated[list[Path], Argument(help="A study's database, or those of its shards.")]


def export(
    databases: Databases,
    csv: Annotated[Path, Option("--csv", "--out", "-o", help="The file to write.")],
    compact: Annotated[
        bool, Option("--compact", help="Six digits, and no intervals, timings or curves.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Write a study's rows as CSV, one per instance and algorithm."""
    with exit_codes():
        from hboa import studies

        show({"csv": str(csv), "rows": studies.export(databases, csv, compact=compact)}, json)
