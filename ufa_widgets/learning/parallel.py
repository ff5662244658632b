"""Many fits through joblib, in order, with progress and a way to cancel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, TypeVar

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import OptionError

T = TypeVar("T")
Tick = Callable[[int, int], None]  # hears how many calls are done, of how many


def unseen(done: int, total: int) -> None:
    """Progress that nobody watches."""


def run_all(
    calls: Sequence[tuple[Callable[..., T], tuple[Any, ...]]],
    n_jobs: int | None,
    checkpoint: Checkpoint,
    tick: Tick = unseen,
) -> list[T]:
    """Each call is a function and its arguments. The function takes a checkpoint after those, or none."""
    from joblib import Parallel, delayed, effective_n_jobs  # slow to import

    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise OptionError(f"n_jobs must be a number of workers, or -1 for every core; not {n_jobs!r}.")
    try:
        parallel = Parallel(n_jobs=n_jobs, return_as="generator")
    except ValueError:  # some backends hand over their results only at the end
        parallel = Parallel(n_jobs=n_jobs)
    # Other processes cannot see the checkpoint, so their work stops between fits instead of within one.
    inner = (checkpoint,) if effective_n_jobs(n_jobs) == 1 else ()
    results: list[T] = []
    tick(0, len(calls))
    for result in parallel(delayed(function)(*arguments, *inner) for function, arguments in calls):
        checkpoint()
        results.append(result)
        tick(len(results), len(calls))
    return results
