"""The Flags and Evaluate panels without a browser."""

import ipywidgets
import pytest
from browsing import wait_until

import ufa_widgets as ufa


def shows(bench, text):
    def html(widget):
        return getattr(widget, "value", "") + "".join(map(html, getattr(widget, "children", ())))

    wait_until(lambda: text in html(bench), text)


@pytest.mark.parametrize(("tab", "sign"), [("flags", "above {}"), ("evaluate", "and {} for a missed case")])
def test_edits_make_no_new_widgets(tab, sign):
    data = ufa.load_dataset()
    name = data.frame.columns[0]
    study = ufa.Study(data.frame[[name, data.target]], data.target, validation=0.2)
    study.set_options(effort="quick")
    bench, counts = ufa.Workbench(study, show=tab), set()
    try:
        for value in (15.25, 16.25):
            study.set_threshold(name, above=value)
            study.set_options(miss_cost=value)
            shows(bench, sign.format(value))
            counts.add(len(ipywidgets.widgets.widget._instances))
    finally:
        bench.close()
    assert len(counts) == 1
