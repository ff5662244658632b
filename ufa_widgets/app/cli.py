"""The command line. Each command imports what it needs when it runs, so that help and mistakes are quick."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ufa_widgets import __version__

from .commands.console import OneLineGroup, note, one_line

Command = Callable[..., None]
PATH = click.Path(path_type=Path, readable=False)
_TIMING = ("time", "start", "horizon", "competing", "time_unit")
_READING = ("decimal", "missing", "sheet", "separator", "encoding", "header_row", "dayfirst")


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


reader_options = _together(
    click.option("--decimal", metavar="MARK", help="'.' or ',', for numbers like 1,234 with two readings."),
    click.option(
        "--missing", metavar="CODE", multiple=True, help="A value that means 'not measured'. Repeatable."
    ),
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, by name or by position from 1."),
    click.option("--separator", metavar="CHARACTER", help="One character, or 'tab'."),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as cp1250."),
    click.option("--header-row", type=int, metavar="N", help="The row of column names; 0 if there is none."),
    click.option("--dayfirst/--monthfirst", default=None, help="How to read a date like 01/02/2024."),
)
class_options = _together(
    click.option("--positive", metavar="LABEL", help="The class to catch. With two classes it is guessed."),
    click.option(
        "--cut",
        metavar="X",
        help="For a numeric outcome: values above X are positive. Or '>= X', '< X', '<= X'.",
    ),
)

rename_option = click.option(
    "--rename", metavar="OLD=NEW", multiple=True, help="A column's new name in FILE. Repeatable."
)
time_options = _together(
    click.option(
        "--time", metavar="COLUMN|none", help="How long each row was followed, or the date of its end."
    ),
    click.option("--start", metavar="COLUMN", help="The date on which its follow-up began."),
    click.option("--horizon", metavar="TIME", help="By when the outcome counts: a number, or '5 years'."),
    click.option(
        "--competing",
        metavar="LABEL|none",
        multiple=True,
        help="An outcome that rules the event out. Repeatable.",
    ),
    click.option(
        "--time-unit",
        type=click.Choice(["hours", "days", "weeks", "months", "years"]),
        help="If its name does not say.",
    ),
)
counting_options = _together(
    click.option("--weight", metavar="COLUMN", help="A column that says how much each row counts."),
    click.option(
        "--weight-kind",
        type=click.Choice(["sampling", "counts", "amount"]),
        help="How many a row stands for (the default), how many identical rows it is, or a case's worth.",
    ),
    click.option(
        "--groups",
        metavar="COLUMN|none",
        help="Rows that belong together. By default, people's ids that repeat.",
    ),
)


@click.group(
    "ufa-widgets",
    cls=OneLineGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="ufa-widgets %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Build a small, readable classifier with a domain expert. With no command, serve the workbench."""
    if context.invoked_subcommand is None:
        with serve.make_context("serve", [], parent=context) as defaults:
            serve.invoke(defaults)


@main.command()
@click.argument("file", type=PATH, required=False)
@click.option("--target", metavar="COLUMN", help="The outcome. By default, the last column with two classes.")
@class_options
@time_options
@counting_options
@click.option("--site", metavar="COLUMN", help="The hospitals or regions, to leave each out in turn.")
@click.option("--dataset", metavar="NAME", help="Built-in data to open instead of a file.")
@click.option("--study", type=PATH, help="Where to keep the study. By default FILE's name with .ufa, here.")
@click.option("--carry-over", is_flag=True, help="If the data changed, take over the earlier study's rules.")
@rename_option
@click.option(
    "--validation", type=float, metavar="SHARE", help="[default: 0.2, or 0 for a table of few cases]"
)
@click.option("--test", type=float, metavar="SHARE", help="Rows sealed for the final test.  [default: 0.2]")
@click.option(
    "--split",
    "method",
    type=click.Choice(["random", "group", "date"]),
    help="[default: random, or group where there are groups]",
)
@click.option("--split-by", "by", metavar="COLUMN", help="The column of groups or dates.")
@click.option(
    "--seed", "random_state", type=click.IntRange(min=0), metavar="N", help="Of the split.  [default: 0]"
)
@reader_options
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="By default 8866 or the next free port; 0 takes any."
)
@click.option("--base-url", default="/", metavar="PATH", help="The path under which a proxy shows the page.")
@click.option("--theme", type=click.Choice(["light", "dark"]), default="light", show_default=True)
@click.option("--no-browser", is_flag=True, help="Only print the URL.")
@click.option("--new-token", is_flag=True, help="Renew the token. Earlier links and logins stop working.")
def serve(
    host: str, port: int | None, base_url: str, theme: str, no_browser: bool, new_token: bool, **given: Any
) -> None:
    """Serve the workbench and print its URL. FILE is a table, or a study (.ufa) to resume."""
    from .server import serving
    from .server.home import server_token

    environment = _environment(given)
    if new_token:
        server_token(renew=True)
    serving.serve(
        environment, host=host, port=port, base_url=base_url, theme=theme, open_browser=not no_browser
    )


@main.command()
@click.argument("file", type=PATH)
@click.option("--target", metavar="COLUMN", required=True, help="The outcome.")
@class_options
@time_options
@click.option("--rules", type=PATH, help="A text file of the expert's rules, one a line.")
@click.option("--budget", metavar="N|auto", help="Conditions in the model.  [default: 12]")
@click.option("--max-conditions", type=int, help="In one learned rule.  [default: 5]")
@click.option("--miss-cost", metavar="X|auto|balanced", help="In false alarms.  [default: auto]")
@click.option("--describe", type=click.Choice(["positive", "negative", "auto"]), help="[default: positive]")
@click.option("--effort", type=click.Choice(["quick", "normal", "thorough"]), help="[default: normal]")
@click.option(
    "--forbid",
    "forbidden",
    metavar="COLUMN",
    multiple=True,
    help="A variable that no rule may use. Repeatable.",
)
@click.option(
    "--style", type=click.Choice(["plain", "free"]), help="Free rules are the paper's.  [default: plain]"
)
@click.option("--loss", type=click.Choice(["hamming", "errors"]), help="[default: hamming]")
@click.option(
    "--min-sensitivity", type=float, metavar="SHARE", help="Catch at least this share of the cases."
)
@click.option(
    "--min-specificity", type=float, metavar="SHARE", help="Clear at least this share of the others."
)
@click.option("--max-flagged", type=float, metavar="SHARE", help="Alert on at most this share of all rows.")
@click.option("--confidence", metavar="SHARE|none", help="That a goal holds on new rows.  [default: 0.8]")
@counting_options
@click.option("--tier", "tiers", metavar="NAME[=ACTION]", multiple=True, help="From the lowest. Repeatable.")
@click.option(
    "--tier-risk",
    "tier_risks",
    type=float,
    metavar="RISK",
    multiple=True,
    help="Where the next tier begins, instead of goals.",
)
@click.option("--learn-missing", is_flag=True, help="A gap may count as a sign of risk.")
@click.option("--points", is_flag=True, help="Fit a points score. The lines of --rules are then its items.")
@click.option("--max-variables", type=int, help="In a points score.  [default: 7]")
@click.option("--max-items", type=int, help="Instead of bands, a list of so many items.")
@click.option("--max-points", type=int, help="For one band; 1 is a checklist.  [default: 5]")
@click.option("--out", type=PATH, help="Write the model to this JSON file.")
@click.option(
    "--held-out/--no-held-out",
    default=True,
    help="Cross-validate the search, in up to ten more fits.  [default: on]",
)
@reader_options
def fit(file: Path, points: bool, **given: Any) -> None:
    """Fit a rule set, or a points score, on all rows of FILE and print it."""
    from ufa_widgets.learning.options import Options

    from .commands.batch import fit_file

    if points:
        _refuse(
            ["budget", "max_conditions", "describe", "effort", "style", "loss"], "does not go with --points"
        )
    else:
        _refuse(["max_variables", "max_items", "max_points", "tier_risks"], "needs --points")
    # What is not given takes the default of `Options`, as by every other route.
    chosen = {name: value for name in vars(Options()) if (value := given.pop(name, None)) is not None}
    chosen["tiers"] = [text.partition("=")[::2] for text in chosen["tiers"]]
    for name, number in (("budget", int), ("miss_cost", float), ("confidence", float)):
        if name in chosen:
            chosen[name] = _number_or_word(chosen[name], number)
    reading = {name: given.pop(name) for name in _READING}
    given["timing"] = {name: given.pop(name) for name in _TIMING}
    click.echo(fit_file(file, reading, Options(**chosen), form="points" if points else "rules", **given))


@main.command()
@click.argument("model", type=PATH)
@click.argument("file", type=PATH)
@click.option(
    "--keep", metavar="COLUMN", multiple=True, help="Add the row number and this column. Repeatable."
)
@click.option("--keep-all", is_flag=True, help="Add the row number and every column of FILE.")
@rename_option
@reader_options
def predict(model: Path, file: Path, keep: tuple[str, ...], keep_all: bool, **reading: Any) -> None:
    """Write CSV with a line for each row of FILE: its prediction and the rule or the points behind it."""
    from .commands.batch import predict_file

    renamed = _pairs("--rename", reading.pop("rename"))
    click.echo(predict_file(model, file, reading, "all" if keep_all else keep, renamed).encode(), nl=False)


@main.command()
@click.argument("model", type=PATH)
@click.argument("file", type=PATH)
@click.option("--target", metavar="COLUMN|none", help="The outcome. By default the model's, if FILE has it.")
@click.option("--positive", metavar="LABEL", help="FILE's label for a case, if it is not the model's.")
@time_options
@counting_options
@click.option("--by", metavar="COLUMN", multiple=True, help="Give figures for its groups. Repeatable.")
@click.option("--over", metavar="COLUMN", help="Give figures and shifts for each month of its dates.")
@click.option(
    "--match",
    nargs=3,
    metavar="COLUMN THEIRS OURS",
    multiple=True,
    help="What a value in FILE stands for. Repeatable.",
)
@click.option("--report", type=PATH, help="Also write an HTML report to this file.")
@click.option(
    "--fail-on-shift",
    is_flag=True,
    help="Exit with status 3 on a shift, a clear fall or a clearly missed goal.",
)
@rename_option
@reader_options
def validate(model: Path, file: Path, fail_on_shift: bool, **given: Any) -> None:
    """Check a model on new data: its figures, each rule then and now, and shifts. Outcomes are optional."""
    from ufa_widgets.errors import StorageError

    from .commands.validating import validate_file

    reading = {name: given.pop(name) for name in _READING}
    given["timing"] = {name: given.pop(name, None) for name in _TIMING}
    renamed = _pairs("--rename", given.pop("rename"))
    found = validate_file(model, file, reading, renamed, is_watched=fail_on_shift, **given)
    click.echo(
        "\n".join(one_line(line) if not line.isprintable() else line for line in repr(found).split("\n"))
    )
    if fail_on_shift and not found.has_profile:
        raise StorageError("--fail-on-shift needs a model with a profile. Export or fit the model again.")
    if fail_on_shift and (len(found.shifts) or found.alarms):
        click.get_current_context().exit(3)


@main.command()
@click.argument("model", type=PATH)
@click.argument("out", type=PATH)
@click.option("--rows", type=PATH, help="A table whose rows fill the workbook.")
@click.option("--table", metavar="NAME", help="The table that the SQL reads.  [default: cases]")
@click.option("--dialect", metavar="NAME", help="By default, SQL that SQLite, DuckDB and PostgreSQL share.")
@rename_option
@reader_options
def export(model: Path, out: Path, **given: Any) -> None:
    """Write MODEL as OUT, which ends in .xlsx, .pmml, .R, .sql, .py or .json, with check cases beside it."""
    from .commands.handing_over import export_file

    if given["rows"] is None:
        _refuse([*_READING, "rename"], "needs --rows")
    reading = {name: given.pop(name) for name in _READING}
    for path in export_file(model, out, reading, _pairs("--rename", given.pop("rename")), **given):
        click.echo(one_line(str(path)))


@main.command()
@click.argument("model", type=PATH)
@click.argument("answers", type=PATH)
@reader_options
def check(model: Path, answers: Path, **reading: Any) -> None:
    """Test a copy of MODEL, and name its likely mistake. Exit with status 3 if it has one.

    ANSWERS is the file of check cases, only its column "case", or any rows. The copy's answers go in
    "prediction" and, if the model has three tiers, "tier". Any "total_points", "risk" and "action" are
    compared too.
    """
    from .commands.handing_over import check_file

    found = check_file(model, answers, reading)
    click.echo("\n".join(map(one_line, found.lines())))
    if found.wrong:
        click.get_current_context().exit(3)


@main.command()
def studies() -> None:
    """List every study that the server has, with what to add to its address to open each."""
    from ufa_widgets.errors import StorageError
    from ufa_widgets.study.log.summary import Summary
    from ufa_widgets.templating import moment

    from .server.catalogue import every_study

    summaries = []
    for study_id, path in every_study().items():
        try:
            summaries.append((Summary.of(path), study_id, path))
        except StorageError as failure:
            note(str(failure))
    for about, study_id, path in sorted(summaries, key=lambda item: item[0].changed, reverse=True):
        who = ", ".join(about.authors)
        click.echo(one_line(f"{about.title}: {about.outcome}; changed {moment(about.changed)}; by {who}"))
        click.echo(f"  &study={study_id}  or  ufa-widgets serve {path}")
    if not summaries:
        note("There are no studies yet.")


def _environment(given: dict[str, Any]) -> dict[str, str]:
    """What tells the page which study to open."""
    file, dataset, place = given["file"], given["dataset"], given["study"]
    if file is not None and file.suffix.lower() != ".ufa":
        from .commands.resuming import Wanted, environment_for_data

        _refuse(["dataset"], "does not go with a FILE")
        fields = ("method", "by", "validation", "test", "random_state")
        split = {field: given[field] for field in fields if given[field] is not None}
        roles = {role: given[role] for role in ("weight", "weight_kind", "groups", "site")}
        wanted = Wanted(
            given["target"],
            given["positive"],
            given["cut"],
            split,
            roles,
            {name: given[name] for name in _TIMING},
        )
        reading = {name: given[name] for name in _READING}
        return environment_for_data(
            file, reading, wanted, place, given["carry_over"], _pairs("--rename", given["rename"])
        )

    usable = ("file",) if file is not None else ("dataset", "study")
    _refuse([name for name in given if name not in usable], "needs a FILE of data")
    if dataset is not None:
        from ufa_widgets.tables.datasets import check_name

        check_name(dataset)
    if file is None and place is None:
        return {} if dataset is None else {"UFA_WIDGETS_DATASET": dataset}

    from ufa_widgets.study.study import Study
    from ufa_widgets.tables.datasets import DEFAULT_DATASET

    from .commands.resuming import STUDY, environment_for_study

    if file is not None or place.exists():
        return environment_for_study(file or place)
    Study.from_dataset(dataset or DEFAULT_DATASET).save_copy(path := place.absolute())
    note(f"Your work is saved at each edit in {path}")
    return {STUDY: str(path)}


def _pairs(flag: str, texts: tuple[str, ...]) -> dict[str, str]:
    if faulty := [text for text in texts if "=" not in text]:
        raise click.UsageError(f"{flag} takes two names joined by =, not {faulty[0]!r}.")
    return {old: new for old, _, new in (text.partition("=") for text in texts)}


def _refuse(names: list[str], why: str) -> None:
    """An option that would have no effect is more likely a mistake than a habit."""
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{'/'.join([*option.opts, *option.secondary_opts])} {why}.", context)


def _number_or_word(text: str, number: Callable[[str], float]) -> float | str | None:
    """`Options` judges the result, so that its message is the only one."""
    try:
        return number(text)
    except ValueError:
        return None if text.lower() == "none" else text.lower()
