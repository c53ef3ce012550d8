"""What a campaign prints."""

import textwrap
from collections import Counter
from collections.abc import Iterable

from chaos.campaign import KINDS, Outcome, Settings

MOST_SHOWN = 4


def failure(outcome: Outcome, settings: Settings) -> str:
    lines = [f"seed {outcome.seed} FAILED"]
    for rule, complaints in outcome.broken.items():
        lines += [f"  {rule}: {complaint}" for complaint in complaints[:MOST_SHOWN]]
    flags = f"--seed {outcome.seed}" + (" --short" if settings.short else "")
    lines.append(f"  logs: {settings.folder / str(outcome.seed)}")
    lines.append(f"  replay: make chaos CHAOS_FLAGS='{flags}'")
    lines.append("  (the same story and faults; the timing differs, so it may take several tries)")
    return "\n".join(lines)


def summary(outcomes: list[Outcome], seconds: float) -> str:
    fired = sum((outcome.fired for outcome in outcomes), Counter[str]())
    deeds = Counter(deed for outcome in outcomes for deed in outcome.deeds)
    kills = [kind for kind in KINDS if kind.startswith("kill")]
    failed = sorted(outcome.seed for outcome in outcomes if outcome.broken)
    killed = sum(any(outcome.fired[kind] for kind in kills) for outcome in outcomes)
    slowest = max(outcomes, key=lambda outcome: outcome.seconds)
    return "\n".join(
        [
            _counts("acts", sorted(deeds.items())),
            _counts("faults", [(kind, fired[kind]) for kind in KINDS if kind not in kills]),
            _counts("kills", [(kind, fired[kind]) for kind in kills]),
            f"{len(outcomes)} runs in {seconds:.0f} s, {killed} with a kill; "
            f"{sum(outcome.requests for outcome in outcomes)} requests; "
            f"the slowest was seed {slowest.seed}, {slowest.seconds:.0f} s",
            f"failed seeds: {' '.join(map(str, failed))}" if failed else "no rule was broken",
        ]
    )


def _counts(title: str, counts: Iterable[tuple[str, int]]) -> str:
    words = ", ".join(f"{name}={count}" for name, count in counts)
    return textwrap.fill(f"{title}: {words}", 100, subsequent_indent="  ", break_on_hyphens=False)
