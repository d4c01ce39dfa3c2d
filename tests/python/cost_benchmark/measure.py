"""What a whole process, or a page, costs."""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(*command: object, stdout: int = subprocess.PIPE) -> Cost:
    # Through GNU time, since a child of this process would start with this one's peak memory.
    with tempfile.NamedTemporaryFile() as figures:
        timed = ["time", "-f", "%e %U %S %M", "-o", figures.name, *map(str, command)]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        finished = subprocess.run(
            timed,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
            env=environment,
        )
        assert finished.returncode == 0, finished.stderr
        seconds, user, system, kilobytes = map(
            float, Path(figures.name).read_text().split()
        )
    return Cost(seconds, user + system, kilobytes * 1024 / 1e6, finished.stdout)
