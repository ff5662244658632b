"""Jinja with escaping on, and the number formats that the page and the report share."""

from __future__ import annotations

import json
import math
from datetime import datetime
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup


def amount(value: float) -> str:
    """A count or a cost, with a decimal only where it tells something."""
    return f"{value:,.1f}".removesuffix(".0").replace("-", "−") if round(value, 1) else "0"


def rough(errors: float) -> float:
    """What a rule is worth, to the precision that anyone means it."""
    return round(errors, 1 if errors < 100 else 0)


def percent(value: float) -> str:
    if math.isnan(value):
        return "–"
    if 0.9995 <= value < 1:
        return ">99.9%"
    return f"{value:.1%}" if 0 < value < 0.095 or 0.995 <= value < 1 else f"{value:.0%}"


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{amount(count)} {noun if amount(abs(count)) == '1' else plural or noun + 's'}"


def moment(time: str) -> str:
    """A time from the log, to the minute, in this computer's time zone."""
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M %Z}"
    except (ValueError, OverflowError, OSError):  # a file may hold anything
        return time


def round_ticks(low: float, high: float, most: int = 5) -> np.ndarray:
    rough = (high - low) / most
    step = min(s for s in 10.0 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
    return np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0


def breakable(name: str) -> Markup:
    """A long name wraps after an underscore, and not in the middle of a word."""
    return Markup("_<wbr>").join(name.split("_"))


def action(name: str, /, **arguments: Any) -> Markup:
    """The attributes that make an element call a panel's `on_<name>`."""
    return Markup('data-action="{}" data-args="{}"').format(name, json.dumps(arguments))


def environment(package: str, is_prose: bool = False) -> jinja2.Environment:
    """For the templates among the modules of `package`. Prose keeps the line break after a tag."""
    made = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=not is_prose,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.filters["breakable"] = breakable
    made.filters.update(amount=amount, percent=percent, counted=counted, moment=moment, rough=rough)
    made.filters["exact"] = lambda value: repr(float(value)).removesuffix(".0")
    made.globals.update(action=action, zip=zip)
    return made
