"""How long work is cancelled: it calls a checkpoint often, which raises once the work is unwanted."""

from collections.abc import Callable

Checkpoint = Callable[[], None]


def carry_on() -> None:
    """The checkpoint of work that nobody can cancel."""
