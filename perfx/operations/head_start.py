"""Starting this machine's agent while the code that will use it is still being imported."""

from contextlib import AbstractContextManager

from perfx.runners.host import LOCAL, Host
from perfx.runners.link import starting_early


def local_agent() -> AbstractContextManager[None]:
    """The first job meanwhile that measures on this machine takes the agent. Else it ends unused."""
    return starting_early(Host(LOCAL))
