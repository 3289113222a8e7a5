"""A study's tables and figures, as Markdown, CSV and one HTML page."""

import os
from pathlib import Path

from hboa.studies.reports.folder import check_folder
from hboa.studies.results import Databases, merged


def report(databases: Databases, out: str | os.PathLike[str]) -> list[Path]:
    """Write a report into the folder `out`, and return its files. Shards are merged.

    It replaces an earlier report there, and refuses to overwrite anything else.
    """
    check_folder(Path(out))
    # These load pandas and Matplotlib, which running a study does not need.
    from hboa.studies.reports import comparison, overview, pelikan, scaling, smith
    from hboa.studies.reports.data import load_data
    from hboa.studies.reports.writing import write_report

    papers = {
        "pelikan": pelikan.parts,
        "smith-peaks": smith.peak_parts,
        "smith-misleading": smith.misleading_parts,
        "smith-search": smith.search_parts,
    }
    with merged(databases) as results:
        settings, data = results.settings, load_data(results)
    sections = [papers[settings.paper]] if settings.paper else []
    sections += [overview.cautions, scaling.parts, comparison.parts, overview.parts]
    parts = [part for section in sections for part in section(data)]
    return write_report(Path(out), settings.title, overview.introduction(data), parts)
