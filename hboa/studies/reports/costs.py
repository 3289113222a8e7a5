"""Which of a study's costs can be compared."""

import pandas as pd

from hboa.studies.reports.data import Data
from hboa.studies.settings import COSTS

UNCOUNTED = (
    "Evaluations may not be comparable: on an additive problem the built-in local searches read "
    "gains from its tables, uncounted, while a climber that scores its trials counts each one."
)
_BUDGETS = ["max_evaluations", "max_seconds", "max_generations"]


def cost_rows(data: Data) -> pd.DataFrame:
    """The rows with costs. Those that are `cut_short` say only what their limit was: blank."""
    rows = data.rows
    if "evaluations" not in rows:
        return rows.iloc[:0]
    known = rows.reindex(columns=["stop_reason", "bisect_seconds", "over_cap"])
    spent = known["stop_reason"].isin(_BUDGETS) & known["bisect_seconds"].isna()
    cut = data.anywhere_in_cell(spent | known["over_cap"].notna())
    costs = {cost: rows[cost].astype(float).mask(cut) for cost in COSTS}
    rows = rows.assign(cut_short=cut, **costs)
    return rows[cut | rows["evaluations"].notna()]
