"""The command line."""

from __future__ import annotations

import click

from ufa_widgets.errors import UfaError


@click.group(invoke_without_command=True)
@click.pass_context
def main(context: click.Context) -> None:
    """Build a small, readable classifier with a domain expert."""
    if context.invoked_subcommand is None:
        context.invoke(serve)


@main.command()
@click.option("--port", type=int, help="By default 8866 or the next free port; 0 takes any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the URL.")
def serve(port: int | None, no_browser: bool) -> None:
    """Serve the workbench and print its URL."""
    from ufa_widgets.app import server

    try:
        server.serve({}, port=port, open_browser=not no_browser)
    except UfaError as error:
        raise click.ClickException(str(error)) from error
