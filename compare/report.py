"""What a comparison prints. No value of a Secret is in it."""

import base64
import json
import textwrap
from collections import Counter
from os.path import commonprefix

from compare.deliberate import DELIBERATE
from compare.judge import Difference, is_secret_data
from compare.trial import Result

MOST_SHOWN = 20
MOST_ERROR_LINES = 12
WIDTH = 100
HIDDEN = "<hidden>"
# Shorter values would match all over the text.
SHORTEST_HIDDEN = 4


class Mask:
    """Hides the Secrets' values wherever a chart or an error repeats them."""

    def __init__(self, result: Result) -> None:
        stored = {
            value
            for recording in result.recordings
            for snapshot in recording.values()
            for ref, fields in snapshot.items()
            for path, value in fields.items()
            if is_secret_data(ref, path)
        }
        forms = set()
        for encoded in filter(None, map(json.loads, stored)):
            plain = base64.b64decode(encoded).decode(errors="replace").strip()
            forms |= {encoded, plain, json.dumps(plain)[1:-1]}
        self._forms = sorted((f for f in forms if len(f) >= SHORTEST_HIDDEN), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, HIDDEN)
        return text


def chart_report(result: Result) -> str:
    if not result.failed and not result.helm_failure:
        return f"{result.chart}: same"
    mask = Mask(result)
    lines = [_error(mask(text)) for text in (result.helm_failure, *result.failures) if text]
    lines += [f"{loss.step}: SECRET LOST: {loss.ref}: {loss.what}" for loss in result.losses]
    # A difference usually lasts, so it is shown once, with its steps.
    steps: dict[str, list[str]] = {}
    for found in result.differences:
        steps.setdefault(_difference(found, mask), []).append(found.step)
    lines += [f"{', '.join(at)}: {text}" for text, at in list(steps.items())[:MOST_SHOWN]]
    if len(steps) > MOST_SHOWN:
        lines.append(f"and {len(steps) - MOST_SHOWN} more differences")
    verdict = "DIFFERENT" if result.failed else "not compared"
    return f"{result.chart}: {verdict}\n" + textwrap.indent("\n".join(lines), "  ")


def summary(results: list[Result], seconds: float) -> str:
    used = Counter(name for result in results for name in result.deliberate)
    lines = [
        f"deliberate, in {used[row.name]} charts: {row.name}. {row.reason}"
        for row in DELIBERATE
        if used[row.name]
    ]
    groups = {
        "different": [r.chart for r in results if r.failed],
        "with a lost Secret": [r.chart for r in results if r.losses],
        "not compared": [r.chart for r in results if r.helm_failure],
    }
    same = sum(not (result.failed or result.helm_failure) for result in results)
    lines.append(f"{len(results)} charts in {seconds:.0f} s: {same} same")
    lines += [
        f"{len(names)} {how}: {' '.join(sorted(names))}" for how, names in groups.items() if names
    ]
    return "\n".join(lines)


def _error(text: str) -> str:
    first, *rest = text.splitlines()
    return "\n    ".join([first, *(line[: 6 * WIDTH] for line in rest[-MOST_ERROR_LINES:])])


def _difference(found: Difference, mask: Mask) -> str:
    if not found.path:
        return f"{found.ref} exists only with {'helm' if found.helm else 'convoy'}"
    helm, convoy = (_shown(found, value, mask) for value in (found.helm, found.convoy))
    start = max(0, len(commonprefix([helm, convoy])) - WIDTH // 2)
    helm, convoy = (_excerpt(text, start) for text in (helm, convoy))
    return f"{found.ref}: {found.path}\n    helm:   {helm}\n    convoy: {convoy}"


def _shown(found: Difference, value: str | None, mask: Mask) -> str:
    if value is None:
        return "<absent>"
    if value.startswith("<random"):
        return value
    return HIDDEN if is_secret_data(found.ref, found.path) else mask(value)


def _excerpt(text: str, start: int) -> str:
    end = start + WIDTH
    return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")
