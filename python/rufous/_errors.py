"""The package's exceptions."""


class RufousError(Exception):
    """Says what is wrong in `problem`, and what to do about it in `fix`."""

    def __init__(self, problem: str, fix: str | None = None) -> None:
        super().__init__(problem, fix)
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.problem}\n  fix: {self.fix}" if self.fix else self.problem


class InputError(RufousError, ValueError):
    """A job, a file or an argument cannot be used as it is."""


class RunError(RufousError):
    """A run stopped short, or its results cannot be reached."""
