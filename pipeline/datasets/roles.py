"""A role names a dataset, as `sha` does, or joins several, as `sha+shb` does."""

from typing import TYPE_CHECKING, Protocol


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def title(self) -> str: ...


class Roles[Member: Named]:
    if TYPE_CHECKING:  # a subclass has the field, in its own order
        datasets: dict[str, Member]

    def members(self, role: str) -> list[Member]:
        return [self.datasets[member] for member in role.split("+")]

    def name(self, role: str) -> str:
        return "+".join(dataset.name for dataset in self.members(role))

    def title(self, role: str) -> str:
        return "+".join(dataset.title for dataset in self.members(role))
