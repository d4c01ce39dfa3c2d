"""Starts `rufous run` on a job file or a dict, and waits for its report."""

import json
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from ._command import Command, Inbox, flags
from ._inputs import TABLES, as_json, names_files, write_table

# A job names its tables under this folder, so that it is the same job when it is resumed.
MEMORY = "<memory>"

Job = str | os.PathLike[str] | Mapping[str, Any]


def job_fields(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Takes `min_gain` for `minGain`, and leaves out what is `None`."""
    return {
        re.sub("_(.)", lambda found: found[1].upper(), name): value
        for name, value in keywords.items()
        if value is not None
    }


@dataclass
class Launch:
    # The flags of `rufous run`.
    options: Mapping[str, object]
    shows_progress: bool
    variables: dict[str, str] = field(default_factory=dict)
    inbox: Inbox = field(default_factory=SimpleQueue)

    def run(self, file: str | None, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Runs a job file with these fields in place of its own, or a job of the fields alone."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            fields = {
                name: written(name, value, folder, is_beside_file=file is not None)
                for name, value in fields.items()
            }
            file_names = {f"{MEMORY}/{name}.json": f"`{name}`" for name in TABLES}
            maps = [f"{MEMORY}={folder}"]
            if file is None:
                file, changes = str(folder / "job.json"), []
                Path(file).write_text(as_json(fields, "the job"), encoding="utf-8")
                file_names[file] = "the job"
                # Every other relative path starts at the working folder.
                maps.append(f"={Path.cwd()}")
            else:
                changes = [f"{name}={as_json(it, name)}" for name, it in fields.items()]
            options = flags(**self.options, map_path=maps, set=changes, json=True)
            command = Command(
                ["run", *options, "--", file],
                self.variables,
                self.inbox,
                self.shows_progress,
                file_names,
            )
            return json.loads(command.text())


def written(name: str, value: Any, folder: Path, *, is_beside_file: bool) -> object:
    """Returns a field's value as the job names it. A table in memory is written into `folder`."""
    if name not in TABLES or value is None:
        return value
    if isinstance(value, str | os.PathLike):
        # A job file's paths start at its own folder, but the caller means the working folder.
        return os.path.abspath(value) if is_beside_file else str(Path(value))
    if name == "judgements" and names_files(value):
        return value
    return f"{MEMORY}/{write_table(name, value, folder).name}"
