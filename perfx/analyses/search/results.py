"""What a search has been told."""

from dataclasses import dataclass, field

from perfx.core.columns import Floats, Ints


@dataclass
class Results:
    succeeded: list[Ints] = field(default_factory=list)
    costs: list[Floats] = field(default_factory=list)
    """For each point that succeeded, its cost on each objective."""
    failed: list[Ints] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.succeeded) + len(self.failed)

    def add_success(self, point: Ints, costs: Floats) -> None:
        self.succeeded.append(point)
        self.costs.append(costs)
