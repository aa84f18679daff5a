"""What a user may say about a file's layout."""

from dataclasses import dataclass

from bayesaction.errors import InputError


@dataclass(frozen=True)
class Layout:
    """The options of `read` that apply to one file. Each is described there."""

    by: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    weights: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    chain_axis: int | None = None
    stream: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
