"""Reads a config file, and words what is wrong with one."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from edge.config.section import Section
from edge.config.types import Config
from edge.errors import InputError

MAX_BYTES = 256_000
_MAX_DEPTH = 12
_MAX_VALUES = 50_000  # counts an alias each time it is used
_PATTERNS = {
    "host": "must be a bare host name or address, such as broker.school.example",
    "url": "must be a scheme and a host, such as https://b204.school.example:8443",
    "size": "must be a width and a height, such as 1920x1080",
}
Settings = TypeVar("Settings", bound=Section)
# Text pasted from a web page or a word processor has no-break spaces in its indents and after its keys.
_NO_BREAK = "\u00a0".encode()
_LINE_START = re.compile(rb"(?m)^(?:[ -]|\xc2\xa0)*(?:[\w-]+:(?: |\xc2\xa0)*)?")
Key = tuple[str | int, ...]


def load_config(path: Path) -> Config:
    return load_yaml(path, Config)


def load_yaml(path: Path, kind: type[Settings]) -> Settings:
    """A file may `include` one other, whose settings it adds to and overrides."""
    settings, origins = _read(path)
    if (included := settings.pop("include", None)) is not None:
        if not isinstance(included, str):
            raise InputError(f"{origins['include',]}: include: must be one file's name")
        shared, shared_origins = _read(path.parent / included)
        if "include" in shared:
            raise InputError(
                f"{shared_origins['include',]}: include: an included file cannot include another"
            )
        settings, origins = _merged(shared, settings), shared_origins | origins
    try:
        return kind.model_validate(settings, context=path.absolute().parent)
    except ValidationError as error:
        raise InputError("\n".join(_problems(error, kind, origins))) from None


def _merged(shared: Any, own: Any) -> Any:
    if not (isinstance(shared, dict) and isinstance(own, dict)):
        return own
    return shared | {name: _merged(shared.get(name), setting) for name, setting in own.items()}


def _read(path: Path) -> tuple[dict[str, Any], dict[Key, str]]:
    """The settings, and the file and line of each."""
    lines: dict[Key, int] = {}
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
        if len(raw) > MAX_BYTES:
            raise InputError(f"{path}: a config may be at most {MAX_BYTES // 1000} kB")
        root = yaml.compose(
            _LINE_START.sub(lambda start: start[0].replace(_NO_BREAK, b" "), raw), yaml.SafeLoader
        )
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path}: holds no settings, which are lines such as site: north-campus")
        return _plain(root, (), lines), {key: f"{path}:{line}" for key, line in lines.items()}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except RecursionError:
        raise InputError(f"{path}: settings may be nested at most {_MAX_DEPTH} deep") from None
    except yaml.MarkedYAMLError as error:  # its own text quotes the line, which may hold a password
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).replace(
            "character '\\t' that cannot start any token", "a tab; indent with spaces"
        )
        problem = re.sub(r"(undefined alias) .*", r"\1; put quotes round a value that starts with *", problem)
        raise InputError(f"{path}:{line}: {problem}") from None
    except yaml.YAMLError:
        raise InputError(f"{path}: is not text in UTF-8; save it as UTF-8") from None


def _plain(node: yaml.Node, key: Key, lines: dict[Key, int]) -> Any:
    """Every scalar stays text until its setting's type reads it, so `0101` and `no` can be room names."""
    lines.setdefault(key, node.start_mark.line + 1)
    if len(key) > _MAX_DEPTH:
        raise RecursionError
    if len(lines) > _MAX_VALUES:
        raise yaml.MarkedYAMLError(
            problem=f"aliases expand to over {_MAX_VALUES} values", problem_mark=node.start_mark
        )
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*key, index), lines) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    settings = {}
    for name_node, value in node.value:
        name = str(name_node.value) if isinstance(name_node, yaml.ScalarNode) else "?"
        if (*key, name) in lines:
            problem = f"{name} is set twice, first on line {lines[(*key, name)]}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=name_node.start_mark)
        lines[(*key, name)] = name_node.start_mark.line + 1
        if (setting := _plain(value, (*key, name), lines)) is not None:
            settings[name] = setting
    return settings


def _problems(error: ValidationError, kind: type[Section], origins: dict[Key, str]) -> Iterator[str]:
    for problem in error.errors():
        key = tuple(part for part in problem["loc"] if part != "[key]")
        origin = next(origins[key[:length]] for length in range(len(key), -1, -1) if key[:length] in origins)
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key).removeprefix(".")
        yield f"{origin}: {name}: {_cause(problem, kind)}"


def _cause(problem: ErrorDetails, kind: type[Section]) -> str:
    if problem["type"] == "missing":
        return "is required"
    if problem["type"] == "model_type":
        return "must be a section, with its settings indented below it"
    if problem["type"] == "string_pattern_mismatch":
        return _PATTERNS[str(problem["loc"][-1])]
    if problem["type"] != "extra_forbidden":
        return problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
    *section, name = (part for part in problem["loc"] if isinstance(part, str))
    known = list(_settings(kind, ()))
    beside = difflib.get_close_matches(
        name.lower(), [key[-1] for key in known if list(key[:-1]) == section], 1
    )
    elsewhere = [".".join(key[:-1]) or "the top level" for key in known if key[-1] == name]
    if elsewhere:
        return f"is not a setting here; it belongs under {' or '.join(elsewhere)}"
    return f"is not a setting; did you mean {beside[0]}?" if beside else "is not a setting"


def _settings(annotation: Any, key: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for inner in get_args(annotation):
        yield from _settings(inner, key)
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, Section):
        for name, field in annotation.model_fields.items():
            yield (*key, field.alias or name)
            yield from _settings(field.annotation, (*key, name))
