"""The exhibits of the lessons in notebooks/. They change with the lessons, and are not part of the API."""

from .boards import Boards
from .chart import Chart
from .ledger import Ledger
from .stepper import Stepper
from .z_curve import ZCurve

__all__ = ["Boards", "Chart", "Ledger", "Stepper", "ZCurve"]
