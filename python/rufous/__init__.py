"""Tunes search relevance, and says which setting is best and how sure that is.

The package starts the `rufous` command and reads its answers. All scoring and all
statistics are the command's.
"""

from ._comparison import Comparison
from ._errors import InputError, RufousError, RunError
from ._jobs import run, tune
from ._result import Result, Setting
from ._result import open_run as open

__all__ = [
    "Comparison",
    "InputError",
    "Result",
    "RufousError",
    "RunError",
    "Setting",
    "open",
    "run",
    "tune",
]
