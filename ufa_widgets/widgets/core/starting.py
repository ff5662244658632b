"""Making a published score the expert's own, from either tab."""

from ufa_widgets.widgets.core.link import Link


def start_from(link: Link, name: str) -> None:
    had_items = any(not item.rejected for item in link.study.items)
    link.study.start_from(name)
    if had_items:
        link.notice = f"The items of {name} have taken the place of yours. Undo brings yours back."
