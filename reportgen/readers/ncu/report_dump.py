"""Write the results in a report as lines of JSON. Run as a script: report_dump.py REPORT OUTPUT.

It runs in a process of its own, because NVIDIA's library is native code that a damaged report can crash.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

_RULE_CODES = {2: "OPT", 3: "WRN", 4: "ERR"}
_LOCAL_SPEEDUP = 1


def _value(metric: Any) -> Any:
    """A metric's value. Counts by opcode are written as ncu prints them: `30 (IMAD: 20; LDG: 10)`."""
    if metric.name() != "sass__inst_executed_per_opcode" or not metric.has_correlation_ids():
        return metric.value()
    opcodes = metric.correlation_ids()
    counts = "; ".join(f"{opcodes.value(index)}: {metric.value(index)}" for index in range(metric.num_instances()))
    return f"{metric.value()} ({counts})"


def _rule(result: dict[str, Any]) -> list[Any]:
    message, speedup = result["rule_message"], result.get("speedup_estimation")
    estimate = f"{speedup['speedup']:.2f}" if speedup else ""
    is_local = speedup is not None and int(speedup["type"]) == _LOCAL_SPEEDUP
    code = _RULE_CODES.get(int(message["type"]), "INF")
    return [result["rule_identifier"], code, message["message"], estimate, is_local]


def _result(action: Any) -> dict[str, Any]:
    metrics = (action.metric_by_name(name) for name in action.metric_names())
    return {
        "name": action.name(action.NameBase_DEMANGLED) or action.name(),
        "metrics": [[metric.name(), metric.unit() or "", _value(metric)] for metric in metrics],
        "rules": [_rule(result) for result in action.rule_results_as_dicts() if result.get("rule_message")],
    }


def main(report: str, output: str) -> None:
    import ncu_report

    context = ncu_report.load_report(report)
    with Path(output).open("w", encoding="utf-8") as file:
        for range_index in range(context.num_ranges()):
            results = context.range_by_idx(range_index)
            for index in range(results.num_actions()):
                print(json.dumps(_result(results.action_by_idx(index))), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
