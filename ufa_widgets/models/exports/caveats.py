"""What an export cannot repeat of the package's own reading of cells."""

from __future__ import annotations

import warnings

from ...errors import TableWarning
from ...tables.columns import TEXT
from ..rule_model import RuleModel


def warn_of_numbers_in_text(model: RuleModel) -> None:
    if names := [repr(column.name) for column in model.inputs if column.numeric and column.stored == TEXT]:
        message = (
            f"The model reads numbers from text in {', '.join(names)}. The export reads only plain ones, "
            "and takes cells such as '<0.01', '1,5' or '5%' as missing. Clean those cells before using it."
        )
        warnings.warn(message, TableWarning, stacklevel=4)
