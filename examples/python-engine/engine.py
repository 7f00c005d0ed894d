"""A small CEP engine for `cepbench host --exec`.

It takes `all` rules by ID in the neutral language, such as the exchange rule.
docs/adding-an-engine.md describes the protocol.
"""

import itertools
import json
import re
import sys
from collections import deque
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def refuse_unknown(part: Json, *known: str) -> None:
    """Refuse any other member of a part of a rule. To ignore one would give wrong results."""
    for member in part:
        if member not in known:
            raise ValueError(f"this engine takes no `{member}`")


class AllRule:
    """One event for each step, in any order, with the same ID and close in time."""

    def __init__(self, name: str, text: str) -> None:
        rule = json.loads(text)
        if rule.get("by") != "id" or "all" not in rule:
            raise ValueError("this engine takes only `all` with `by: id`")
        refuse_unknown(rule, "name", "types", "by", "all", "within_ms", "emit")
        for event_type in rule.get("types", []):
            refuse_unknown(event_type, "name", "fields")
            for field in event_type.get("fields") or []:
                refuse_unknown(field, "name", "type")
        for step in rule["all"]:
            refuse_unknown(step, "as", "type")
            if not isinstance(step["type"], str):
                raise TypeError("this engine takes one event type for each step")
        for out in rule.get("emit", []):
            refuse_unknown(out, "name", "expr")
        self.name = name
        self.within: int = rule["within_ms"]
        self.steps: list[str] = [step["as"] for step in rule["all"]]
        self.types: list[str] = [step["type"] for step in rule["all"]]
        self.emit: Json = {out["name"]: out["expr"] for out in rule.get("emit", [])}
        if any(e["op"] != "ref" or e["type"] not in ("string", "int") for e in self.emit.values()):
            raise ValueError("this engine emits only string and int fields as they are")
        for ref in self.emit.values():
            refuse_unknown(ref, "op", "type", "step", "field")
        self.window: deque[Json] = deque()
        self.by_id: dict[str, deque[Json]] = {}

    def expire(self, now: int) -> None:
        while self.window and now - self.window[0]["time"] >= self.within:
            key = self.window.popleft()["id"]
            self.by_id[key].popleft()
            if not self.by_id[key]:
                del self.by_id[key]

    def apply(self, event: Json) -> Iterator[Json]:
        """Yield the results that the event completes."""
        self.expire(event["time"])
        if event["id"] is None or event["type"] not in self.types:
            return
        group = self.by_id.setdefault(event["id"], deque())
        group.append(event)
        self.window.append(event)
        for match in itertools.product(*([e for e in group if e["type"] == t] for t in self.types)):
            seqs = [e["seq"] for e in match]
            if event["seq"] in seqs and len(set(seqs)) == len(seqs):
                events = dict(zip(self.steps, match, strict=True))
                yield {
                    "rule": self.name,
                    "time": event["time"],
                    "key": event["id"],
                    "events": seqs,
                    "fields": {n: value(events[ref["step"]], ref) for n, ref in self.emit.items()},
                }


def value(event: Json, ref: Json) -> str | int | None:
    """Read a field. Text that does not fit its type is null."""
    text: str | None = event["id"] if ref["field"] == "id" else event["fields"].get(ref["field"])
    if text is None or ref["type"] == "string":
        return text
    fits = re.fullmatch(r"[+-]?[0-9]{1,40}", text) and -(2**63) <= int(text) < 2**63
    return int(text) if fits else None


def answer(request: Json, rules: dict[str, AllRule]) -> Json:
    """Write the request's results, and return the line that ends the answer."""
    match request["op"]:
        case "info":
            return {"done": True, "name": "python-example", "version": "1"}
        case "deploy":
            try:
                rules[request["name"]] = AllRule(request["name"], request["text"])
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                return {"error": str(error)}
        case "undeploy":
            del rules[request["name"]]
        case "events":
            for event, rule in itertools.product(request["events"], rules.values()):
                for result in rule.apply(event):
                    print(json.dumps(result))
    return {"done": True}


def main() -> None:
    rules: dict[str, AllRule] = {}
    for line in sys.stdin.buffer:
        print(json.dumps(answer(json.loads(line), rules)), flush=True)


if __name__ == "__main__":
    main()
