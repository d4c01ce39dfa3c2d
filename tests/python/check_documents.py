"""Checks a folder's openapi.json and job-schema.json, and prints as JSON what does not fit them.

The folder also holds jobs/*.hjson, and answers.json: a list of [method, path, status, body].
"""

import json
import sys
from pathlib import Path
from typing import Any

import hjson
from jsonschema import Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator


def faults(schema: dict[str, Any], value: Any) -> list[str]:
    errors = Draft202012Validator(schema).iter_errors(value)
    return [f"{error.json_path}: {error.message}" for error in errors]


def answer_schema(
    api: dict[str, Any], method: str, path: str, status: int
) -> dict[str, Any]:
    response = api["paths"][path][method.lower()]["responses"][str(status)]
    if "$ref" in response:
        response = api["components"]["responses"][response["$ref"].rsplit("/", 1)[1]]
    return {
        **response["content"]["application/json"]["schema"],
        "components": api["components"],
    }


def main(folder: Path) -> None:
    api, job_schema, answers = (
        json.loads((folder / name).read_text())
        for name in ["openapi.json", "job-schema.json", "answers.json"]
    )
    OpenAPIV31SpecValidator(api).validate()
    Draft202012Validator.check_schema(job_schema)
    found = {
        job.stem: faults(job_schema, hjson.loads(job.read_text()))
        for job in (folder / "jobs").iterdir()
    }
    for method, path, status, body in answers:
        found[f"{method} {path} {status}"] = faults(
            answer_schema(api, method, path, status), body
        )
    print(json.dumps({name: own for name, own in found.items() if own}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
