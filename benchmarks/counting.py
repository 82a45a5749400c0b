"""Runs the dashboard, and logs exact FDA's work to the file that is its first argument."""

import sys
from pathlib import Path
from typing import Any

from fda_core import FDA
from fda_dashboard.command import main


def log_calls(method: str, word: str, path: Path) -> None:
    real = getattr(FDA, method)

    def logged(*arguments: Any, **options: Any) -> Any:
        with path.open("a") as log:
            print(word, file=log)
        return real(*arguments, **options)

    setattr(FDA, method, logged)


if __name__ == "__main__":
    path = Path(sys.argv.pop(1))
    log_calls("_problem", "factorization", path)
    log_calls("_solve", "solve", path)
    main()
