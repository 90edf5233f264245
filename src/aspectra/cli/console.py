"""Notices on standard error."""

import click

from aspectra.text.terminal import printable


def notice(message: str) -> None:
    """Tell the user something on standard error."""
    click.echo(printable(message, keep="\n"), err=True)
