"""What every action space is."""

from typing import ClassVar, Self


class ActionSpace:
    """A feasible set."""

    couples_cells: ClassVar[bool] = False

    def take_cells(self, cells: slice) -> Self:
        return self
