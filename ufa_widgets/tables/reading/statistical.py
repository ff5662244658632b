"""The columns of an SPSS, Stata or SAS file, with what the file declares about them."""

import io
import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

from ufa_widgets.messages import Setting
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.numbers import all_narrowed

from .columns import Column, name_columns
from .grid import TEXT, trimmed, whole_if_possible
from .options import SHEET, Options, advised, sheet_named
from .source import check_shape
from .wording import listed, quoted

_READERS: dict[str, Callable[..., Any]] = {
    "SPSS file": pyreadstat.read_sav,
    "Stata file": pyreadstat.read_dta,
    "SAS file": pyreadstat.read_sas7bdat,
    "SAS transport file": pyreadstat.read_xport,
}
# With labels on fewer of its values, a variable is a measurement or a scale with a few named points.
_LEAST_SHARE_LABELLED = 0.75
# pyreadstat knows only a few exact display formats. These are their families, in Stata, SPSS and SAS.
_DATETIMES = r"%-?t[cC](?!_?[Hh][Hh]:MM[:.Ss_aApPmM]*$).*|(DATETIME|DATEAMPM|YMDHMS|[BE]8601DT|NLDATM)[\d.]*"
_DATES = (
    r"%-?t?d.*|([AEJS]?DATE|QYR|MOYR|WKYR|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQ)[BCDNPS]?|MONYY|YYMON|JULIAN"
    r"|(WORD|WEEK)DAT[EX]|[BE]8601DA|IS8601DA|NLDATE|EURDFD[DE])[\d.]*"
)
_DAYS_OR_MONTHS = {"w": (52, 7, "D"), "m": (12, 1, "M"), "q": (4, 3, "M"), "h": (2, 6, "M")}


def transport_datasets(data: bytes) -> dict[str, bytes]:
    """Each dataset of an .xpt file as a file of its own. pyreadstat would read on into the next."""
    found = re.finditer(rb"HEADER RECORD\*{7}MEMB(?:ER|V8)  HEADER RECORD!{7}", data)
    starts, name_length = (
        [at.start() for at in found if at.start() % 80 == 0],
        32 if b"LIBV8" in data[:80] else 8,
    )
    return {
        data[start + 168 :][:name_length].decode("latin-1").strip(): data[: starts[0]] + data[start:end]
        for start, end in zip(starts, [*starts[1:], None], strict=False)
    }


def read_statistical(
    data: bytes, kind: str, options: Options, known: Collection[str], scoring: bool, notices: list[str]
) -> list[Column]:
    if kind == "SAS transport file" and len(datasets := transport_datasets(data)) > 1:
        data = datasets[chosen := sheet_named(options.sheet or 1, list(datasets))]
        if options.sheet is None:
            finding = f"Dataset {quoted(chosen)} was read, not {listed(list(datasets)[1:], most=8)}."
            notices.append(advised(finding, "To choose another, set {}.", SHEET))

    def read(**choices: Any) -> Any:
        return _READERS[kind](io.BytesIO(data), encoding=options.encoding, **choices)

    _, declared = read(metadataonly=True)
    check_shape(declared.number_rows or 0, declared.number_columns)
    formats = {name: shown or "" for name, shown in declared.original_variable_types.items()}
    frame, declared = read(
        extra_date_formats=[shown for shown in {*formats.values()} if re.fullmatch(_DATES, shown)],
        extra_datetime_formats=[shown for shown in {*formats.values()} if re.fullmatch(_DATETIMES, shown)],
        **({} if kind == "SAS transport file" else {"user_missing": True}),
    )
    check_shape(*frame.shape)
    row_numbers = np.arange(len(frame)) + 1
    columns = name_columns([Column(name, None, row_numbers, notices) for name in frame], known, notices)
    # pyreadstat makes a duration a time of day, which drops its days.
    timed = [name for name in frame if pd.api.types.infer_dtype(frame[name].dropna()) == "time"]
    if timed:
        ticks_in_a_minute = 60_000 if kind == "Stata file" else 60
        frame[timed] = read(usecols=timed, disable_datetime_conversion=True)[0] / ticks_in_a_minute
    for column, name in zip(columns, frame, strict=True):
        column.record(label=" ".join((declared.column_names_to_labels.get(name) or "").split()))
        if name in timed:
            column.record_durations("minutes")
        labels = declared.variable_value_labels.get(name, {})
        gaps = _declared_gaps(frame[name], labels, declared)
        spellings = [
            f".{code}" if code in declared.missing_user_values.get(name, ()) else code for code in gaps
        ]
        spellings += [labels[code] for code in gaps if code in labels]
        column.record(missing=tuple(map(cell_text, spellings)))
        labels = {code: label for code, label in labels.items() if code not in gaps and label.strip()}
        # The option's codes go before labels hide them.
        gaps += [
            code for code in labels if {cell_text(code).lower(), labels[code].lower()} & {*options.missing}
        ]
        values = frame[name].mask(frame[name].isin([*gaps, ""])).infer_objects()
        if declared.readstat_variable_types[name] == "float" and values.dtype.kind == "f":
            values = pd.Series(all_narrowed(values.to_numpy()))
        if period := re.match(r"%-?t([wmqh])", formats[name]):
            values = _period_starts(values, *_DAYS_OR_MONTHS[period[1]])
        wanted = options.types.get(column.name, "number" if scoring else "")
        column.cells = _cells(_labelled(column, values, labels, wanted))
    return columns


def _period_starts(counts: pd.Series, in_a_year: int, length: int, unit: str) -> pd.Series:
    """Stata counts weeks, months, quarters and half years from 1960."""
    years = np.datetime64("1960") + (counts // in_a_year).to_numpy().astype("m8[Y]")
    return pd.Series((years + (counts % in_a_year * length).to_numpy().astype(f"m8[{unit}]")).astype("M8[s]"))


def _declared_gaps(values: pd.Series, labels: dict[Any, str], declared: Any) -> list[Any]:
    """SPSS declares codes and ranges, of which those in use are listed. Stata and SAS have letters."""
    gaps = [*declared.missing_user_values.get(values.name, ())]
    for span in declared.missing_ranges.get(values.name, ()):
        candidates = {span["lo"], span["hi"], *labels, *values.dropna().unique()} - {np.inf, -np.inf}
        gaps += sorted(
            c for c in candidates if isinstance(c, type(span["lo"])) and span["lo"] <= c <= span["hi"]
        )
    return gaps


def _labelled(column: Column, values: pd.Series, labels: dict[Any, str], wanted: str) -> pd.Series:
    column.record(labels=tuple((cell_text(code), label.strip()) for code, label in labels.items()))
    if not labels or wanted == "number":
        return values
    present = values.dropna().unique()
    used = [f"{cell_text(code)} = {labels[code]}" for code in present if code in labels]
    if wanted == "category" or len(used) >= _LEAST_SHARE_LABELLED * len(present):
        column.record(kind="category", aliases=column.reading.labels)
        return values.map({code: labels.get(code, cell_text(code)) for code in present})
    if used:
        finding = f"keeps its codes, since only some have labels: {listed(used)}."
        column.tell(advised(finding, "If one marks a gap, list it in {}.", Setting("missing")))
    return values


def _cells(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "iuf":
        return pa.array(whole_if_possible(values.to_numpy(dtype=float)), from_pandas=True)
    return trimmed(pa.array(values, from_pandas=True).cast(TEXT))
