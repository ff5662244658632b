"""Reading the form in which columns that are gone are matched with new ones. `changes_form` draws it."""

from __future__ import annotations

from collections.abc import Mapping

from ufa_widgets.study.new_data.changes import Changes


def chosen_renames(changes: Changes, fields: Mapping[str, str]) -> dict[str, str]:
    chosen = {name: fields.get(f"was {index}", "") for index, name in enumerate(changes.gone)}
    return changes.renamed | {old: new for old, new in chosen.items() if new in changes.added}
