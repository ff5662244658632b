"""What a program can see of the package: names, arguments, defaults and flags, as JSON data."""

import inspect

import click

import ufa_widgets as ufa
from ufa_widgets.app.cli import main
from ufa_widgets.tables import reading
from ufa_widgets.widgets import lessons


def parameters(function):
    def default(value):
        return "(required)" if value is inspect.Parameter.empty else repr(value).partition(" object at ")[0]

    return [
        [name, parameter.kind.name, default(parameter.default)]
        for name, parameter in inspect.signature(function).parameters.items()
        if not name.startswith("_")
    ]


def members(kind):
    """Those that the package defines; None stands for a property."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("ufa_widgets")]
    names = {name for base in own for name in vars(base) if not name.startswith("_")}
    found = {name: getattr(kind, name) for name in sorted(names) if not name.startswith("set_score")}
    return {name: parameters(value) if callable(value) else None for name, value in found.items()}


def flags(command):
    def default(option):
        return option.default if isinstance(option.default, str | int | float) else None

    return {
        flag: {
            "default": default(option),
            "required": option.required,
            "multiple": option.multiple,
            "choices": list(option.type.choices) if isinstance(option.type, click.Choice) else [],
        }
        for option in command.params
        for flag in (*option.opts, *option.secondary_opts)
    }


def surface():
    callables = {}
    for module in (ufa, reading, lessons):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            callables[path] = None if is_error or not callable(value) else parameters(value)
            if inspect.isclass(value) and module is ufa:
                callables |= {f"{path}.{member}": found for member, found in members(value).items()}
    return {"callables": callables, "commands": {name: flags(c) for name, c in main.commands.items()}}
