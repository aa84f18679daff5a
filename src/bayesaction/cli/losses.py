"""``bayesaction losses``."""

import inspect

import click

from bayesaction.errors import InputError, suggestion


@click.command()
@click.argument("name", required=False)
def losses(name: str | None) -> None:
    """List the losses, or explain one.

    \b
    Examples:
      bayesaction losses
      bayesaction losses pinball
    """
    from bayesaction.losses.catalogue import CATALOGUE
    from bayesaction.losses.parse import usage

    if name is None:
        page = click.get_current_context().make_formatter()
        page.write_dl(
            [(usage(each), (inspect.getdoc(kind) or "").partition("\n\n")[0]) for each, kind in CATALOGUE.items()],
            col_max=32,
        )
        click.echo(page.getvalue() + "\nθ is the unknown, and e is action - θ.")
        return
    known = name.casefold().replace("-", "_")
    if known not in CATALOGUE:
        raise InputError(f"There is no loss {name!r}. {suggestion(name, CATALOGUE)}")
    click.echo(f"{usage(known)}\n\n{inspect.getdoc(CATALOGUE[known])}")
