"""Checking values against their declared types. A type's description is the wording of its error."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING
from functools import cache
from numbers import Integral, Real
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

from .errors import OptionError
from .messages import Message, Setting

MAX_NOTE_LENGTH = 2000
T = TypeVar("T")

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max, description="a finite number")]
Flag = Annotated[bool, Meta(description="True or False")]
_Note = Annotated[str, Meta(max_length=MAX_NOTE_LENGTH)]


class Checked:
    """A base for frozen dataclasses. Each field is checked against its annotation, and made a plain value."""

    def __post_init__(self) -> None:
        for name, kind in _annotations(cast(Any, type(self))).items():
            if (value := getattr(self, name)) is not getattr(type(self), name, MISSING):  # a default is sound
                object.__setattr__(self, name, checked(name, value, kind))


def checked(name: str, value: Any, kind: Any) -> Any:
    """`kind` is a `Literal`, or is `Annotated` with a `Meta` whose description follows "must be"."""
    with suppress(msgspec.ValidationError, OverflowError):
        return msgspec.convert(_plain(value), kind)
    if get_origin(kind) is Literal:
        wanted = f"one of {', '.join(map(repr, get_args(kind)))}"
    else:
        wanted = kind.__metadata__[-1].description
    what = Setting(name) if name.isidentifier() else name
    raise OptionError(
        Message("bad_value", "{what} must be {wanted}, not {value!r}.", what=what, wanted=wanted, value=value)
    )


def from_json(data: Any, kind: type[T]) -> T:
    """Stored JSON data as its declared type. Data that does not fit raises ValueError, naming the place."""
    try:
        return msgspec.convert(data, kind, str_keys=True)
    except msgspec.ValidationError as failure:
        raise ValueError(str(failure)) from None


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    return checked(name, value, Literal[choices])


def checked_number(name: str, value: Any) -> float:
    return checked(name, value, Finite) + 0.0


def whole_number(name: str, value: Any, least: int) -> int:
    return checked(name, value, Annotated[int, Meta(ge=least, description=f"a whole number from {least} up")])


def checked_text(name: str, value: Any) -> str:
    try:
        return msgspec.convert(value, _Note).strip().encode(errors="replace").decode()
    except msgspec.ValidationError:
        raise OptionError(f"{name} must be text of at most {MAX_NOTE_LENGTH:,} characters.") from None


@cache
def _annotations(owner: type) -> Mapping[str, Any]:
    return get_type_hints(owner, include_extras=True)


def _plain(value: Any) -> Any:
    """NumPy's scalars as Python's, which also go into JSON."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return str(value) if isinstance(value, np.str_) else value
