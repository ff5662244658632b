"""Throwaway page."""

import os

import anywidget
import bqplot
import ipywidgets


class Hello(anywidget.AnyWidget):
    _esm = "export default {render({el}) { el.textContent = 'anywidget works'; }}"


def build_page() -> ipywidgets.Widget:
    slider = ipywidgets.FloatSlider(description="$x$").add_class("ufa-slider")
    scales = {"x": bqplot.LinearScale(), "y": bqplot.LinearScale()}
    figure = bqplot.Figure(marks=[bqplot.Lines(x=[0, 1, 2], y=[0, 2, 1], scales=scales)])
    upload = ipywidgets.FileUpload()
    label = ipywidgets.Label(os.environ.get("QUERY_STRING", ""))
    upload.observe(lambda _: setattr(label, "value", f"got {upload.value[0].size}"), "value")
    children = [slider, figure, Hello(), ipywidgets.Button(icon="undo"), upload, label]
    return ipywidgets.VBox(children, layout={"height": "100vh", "border": "1px solid red"})
