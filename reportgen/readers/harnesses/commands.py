"""hyperfine's timed commands as benchmarks, with the template that each was filled in from."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from reportgen.model.metric import Metric
from reportgen.model.results.benchmarks import Benchmark
from reportgen.readers.harnesses import results

# A value such as 1 can come many times in a command, and each may or may not be the parameter.
MAX_TEMPLATES = 128


class Command(NamedTuple):
    text: str
    parameters: dict[str, str]
    metrics: dict[str, Metric]
    place: str


def to_benchmarks(commands: list[Command]) -> list[Benchmark]:
    texts = [results.without_home(command.text.strip()) for command in commands]
    templates = [_templates(text, command.parameters) for text, command in zip(texts, commands, strict=True)]
    fits = Counter(template for choices in templates for template in choices)
    uses = Counter(texts)
    names = {name for command in commands for name in command.parameters}
    versions = {name for name in names if _holds_versions(name, commands)}
    benchmarks = []
    for command, text, choices in zip(commands, texts, templates, strict=True):
        parameters = {
            name: value if name in versions else results.parameter_value(value)
            for name, value in sorted(command.parameters.items())
        }
        # A parameter that only --prepare or --setup uses leaves the commands alike.
        values = ", ".join(f"{name} = {value}" for name, value in parameters.items())
        benchmarks.append(
            Benchmark(
                name=f"{text} ({values})" if values and uses[text] > 1 else text,
                family=max(choices, key=lambda template: fits[template]),
                parameters=parameters,
                metrics=command.metrics,
                place=command.place,
            )
        )
    return results.uniquely_named(benchmarks)


def _holds_versions(name: str, commands: list[Command]) -> bool:
    """3.10 beside 3.9 is a later version, and no smaller number."""
    values = [command.parameters[name] for command in commands if name in command.parameters]
    return all(any(re.fullmatch(form, value) for value in values) for form in (r"[1-9]\d*\.[1-9]0", r"[1-9]\d*\.[6-9]"))


def _templates(text: str, parameters: dict[str, str]) -> list[str]:
    """Each template that these values fill in to `text`, the fullest first. The file keeps only what came of it."""
    spots: dict[int, list[tuple[str, int]]] = {}
    for name, written in sorted(parameters.items()):
        value = results.without_home(written)
        start = text.find(value) if value else -1
        while start >= 0:
            spots.setdefault(start, []).append((name, start + len(value)))
            start = text.find(value, start + 1)
    # Each is a template so far, and the position in `text` that it reaches.
    partial = [("", 0)]
    for start in sorted(spots)[:MAX_TEMPLATES]:
        grown = []
        for template, end in partial:
            if end <= start:
                grown += [(f"{template}{text[end:start]}{{{name}}}", stop) for name, stop in spots[start]]
            grown.append((template, end))
        # Real templates have few blanks, so those with the most go first when there are too many.
        partial = grown if len(grown) <= MAX_TEMPLATES else sorted(grown, key=lambda p: p[0].count("{"))[:MAX_TEMPLATES]
    return list(dict.fromkeys(template + text[end:] for template, end in partial))
