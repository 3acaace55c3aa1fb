"""Prints each dependency at the lowest version that pyproject.toml allows, as constraints for pip."""

import re
import tomllib
from pathlib import Path


def lowest(requirement: str) -> str:
    found = re.match(r"([\w.-]+)>=([\w.]+)", requirement)
    if not found:
        raise SystemExit(f"pyproject.toml must give {requirement} a lowest version, as NAME>=VERSION.")
    return f"{found[1]}=={found[2]}"


if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    print("\n".join(map(lowest, project["dependencies"])))
