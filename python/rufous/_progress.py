"""A progress bar for a terminal or a notebook."""

import sys
import time

WIDTH = 24
# A log gets a line this often, since it cannot redraw one.
LINE_EVERY_SECONDS = 10


class ProgressBar:
    def __init__(self) -> None:
        self._can_redraw = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._line_at = time.monotonic()
        self._drawn = 0

    def show(self, done: int, total: int, text: str) -> None:
        if self._can_redraw:
            filled = WIDTH * min(done, total) // max(total, 1)
            line = f"{'█' * filled}{'░' * (WIDTH - filled)} {text}"
            print(f"\r{line:{self._drawn}}", end="", file=sys.stderr, flush=True)
            self._drawn = len(line)
        elif time.monotonic() - self._line_at >= LINE_EVERY_SECONDS:
            self._line_at = time.monotonic()
            print(text, file=sys.stderr)

    def end_line(self) -> None:
        if self._drawn:
            print(file=sys.stderr)
            self._drawn = 0
