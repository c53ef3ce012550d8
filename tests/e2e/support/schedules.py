"""Schedules that stand in a known relation to the present, at any time of day."""

import time
from datetime import UTC, datetime

from lab.api import Json

HOUR = 3600


def daily(start: float, duration: str = "1h") -> Json:
    """It opens at the minute of that instant."""
    moment = datetime.fromtimestamp(start, UTC)
    return {"cron": f"{moment.minute} {moment.hour} * * *", "duration": duration}


def closed() -> Json:
    return daily(time.time() + 12 * HOUR)


def opened() -> Json:
    """Three hours long, of which about two are left."""
    return daily(time.time() - HOUR, "3h")


def closing(end: int) -> Json:
    start = (end - HOUR) // 60 * 60
    return daily(start, f"{end - start}s")


def frozen(end: int = 0, reason: str = "stocktaking") -> Json:
    """No windows, and one freeze that has begun. By default it lasts another hour."""
    freeze = {"from": stamp(soon(-HOUR)), "to": stamp(end or soon(HOUR)), "reason": reason}
    return {"freezes": [freeze]}


def soon(seconds: int) -> int:
    return int(time.time()) + seconds


def stamp(instant: float) -> str:
    return f"{datetime.fromtimestamp(instant, UTC):%Y-%m-%dT%H:%M:%SZ}"


def flags(schedule: Json) -> list[str]:
    return ["--cron", schedule["cron"], "--duration", schedule["duration"]]
