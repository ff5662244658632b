"""Making a published score the expert's own, from either tab."""

from ufa_widgets.study.edits.bands import overlapping
from ufa_widgets.widgets.core.link import Link


def start_from(link: Link, name: str) -> None:
    had_items = any(not item.rejected for item in link.study.items)
    link.study.start_from(name)
    said = [f"The items of {name} have taken the place of yours. Undo brings yours back."] * had_items
    score = next(known for known in link.study.state.benchmarks if known.name == name)
    for text in overlapping(link.plan, score.text):
        said.append(f"Each side of “{text}” is now an item, and the solver gives it points.")
    link.notice = " ".join(said) or link.notice
