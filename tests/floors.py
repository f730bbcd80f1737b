"""Print each runtime dependency pinned to its declared floor, for `make floors`."""

import tomllib
from pathlib import Path

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"

if __name__ == "__main__":
    for requirement in tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]["dependencies"]:
        if ">=" not in requirement:
            raise SystemExit(f"{requirement} has no floor. Give it one in {PYPROJECT.name}.")
        print(requirement.replace(">=", "=="))
