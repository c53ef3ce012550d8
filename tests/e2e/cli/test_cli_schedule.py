"""`convoy schedule`, `pause` and `resume`. No controller runs; most tests need no cluster."""

import json
import re

import pytest

from support import manifests as m

REASON = "convoy.kumodo.io/pause-reason"
TUESDAY_NOON = "2027-06-01T12:00:00Z"
NIGHTS = {"cron": "0 22 * * *", "duration": "2h"}
MORNINGS = {"cron": "0 6 * * *", "duration": "1h"}
FREEZE = {"from": "2027-06-02T00:00:00Z", "to": "2027-06-03T00:00:00Z", "reason": "stocktaking"}
ASCII = {"LC_ALL": "C"}


def flags(cron, duration, zone="UTC", at=TUESDAY_NOON):
    return ["--cron", cron, "--duration", duration, "--time-zone", zone, "--at", at]


def rows(output):
    """The 48 cells of each day, by its label."""
    return dict(re.findall(r"^(\w{3} \d\d-\d\d)  (.{48})", output, re.MULTILINE))


@pytest.fixture
def calendar(convoy, stopped_controller):
    def run(*args, code=0):
        return convoy.run("schedule", "calendar", *args, "--at", TUESDAY_NOON, env=ASCII, code=code)

    return run


def test_next_prints_utc_across_a_change_of_the_clocks(offline_convoy):
    given = flags("30 2 * * *", "1h", "America/New_York", at="2027-03-13T03:00:00-05:00")
    result = offline_convoy.run("schedule", "next", *given, "--count", "3", env={"TZ": "Japan"})
    assert result.stdout == (
        "2027-03-13T07:30:00Z 2027-03-13T08:30:00Z\n"
        "2027-03-14T07:00:00Z 2027-03-14T08:00:00Z\n"
        "2027-03-15T06:30:00Z 2027-03-15T07:30:00Z\n"
    )


def test_next_joins_windows_and_lists_five(offline_convoy):
    result = offline_convoy.run("schedule", "next", *flags("0 0 * * mon-fri", "24h"), "-o", "json")
    windows = json.loads(result.stdout)
    assert windows[0] == {"start": "2027-05-31T00:00:00Z", "end": "2027-06-05T00:00:00Z"}
    assert len(windows) == 5


def test_next_ends_with_a_window_that_never_closes(offline_convoy):
    arguments = ["schedule", "next", *flags("* * * * *", "1m")]
    assert offline_convoy.run(*arguments).stdout == f"{TUESDAY_NOON} never\n"
    listed = json.loads(offline_convoy.run(*arguments, "-o", "json").stdout)
    assert listed == [{"start": TUESDAY_NOON, "end": None}]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["next", *flags("0 25 * * *", "1h")], '--cron: hour: "25"'),
        (["next", *flags("0 0 31 2 *", "1h")], "never matches"),
        (["next", *flags("@daily", "0")], "--duration: must be more than 0"),
        (["next", *flags("@daily", "1h", "../UTC")], '--time-zone: "../UTC" is not a time zone'),
        (["next", *flags("@daily", "1h", at="noon")], '--at: "noon"'),
        (["next", *flags("@daily", "1h"), "--count", "0"], '--count: "0"'),
        (["next", "--cron", "@daily"], "--duration is missing"),
        (["next"], "--cron is missing"),
        (["calendar"], "give either"),
        (["calendar", "web", "--cron", "@daily"], "give either"),
        (["calendar", "fleet/shops"], 'the kind "fleet" is not one of release|cluster'),
        (["calendar", "release/a/b"], '"a/b" is not a valid name'),
        (["calendar", "web", "--time-zone", "Mars"], '--time-zone: "Mars"'),
    ],
)
def test_bad_input_is_named(offline_convoy, arguments, complaint):
    result = offline_convoy.run("schedule", *arguments, code=2)
    assert complaint in result.stderr
    assert result.stdout == ""


def test_the_calendar_has_a_row_a_day_and_marks_now(offline_convoy):
    given = flags("15 22 * * 1-4", "3h", "Europe/Berlin", at="2027-06-01T05:10:00Z")
    assert offline_convoy.run("schedule", "calendar", *given, env=ASCII).stdout == (
        "15 22 * * 1-4 for 3h, shown in Europe/Berlin\n"
        "\n"
        "           00    03    06    09    12    15    18    21\n"
        "Tue 06-01  ##+.........................................+###  00:00-01:15 22:15-24:00\n"
        "                         ^ now 07:10\n"
        "Wed 06-02  ##+.........................................+###  00:00-01:15 22:15-24:00\n"
        "Thu 06-03  ##+.........................................+###  00:00-01:15 22:15-24:00\n"
        "Fri 06-04  ##+.............................................  00:00-01:15\n"
        "Sat 06-05  ................................................\n"
        "Sun 06-06  ................................................\n"
        "Mon 06-07  ............................................+###  22:15-24:00\n"
        "\n"
        "           # open   + partly open   . closed   x frozen\n"
        "\n"
        "Closed now. Opens Tuesday 2027-06-01 22:15 Europe/Berlin, in 15h5m.\n"
    )


def test_the_calendar_leaves_a_skipped_hour_blank(offline_convoy):
    given = flags("30 2 * * *", "1h", "America/New_York", at="2027-03-14T07:30:00Z")
    output = offline_convoy.run("schedule", "calendar", *given, env=ASCII).stdout
    assert rows(output)["Sun 03-14"] == "....  ##" + "." * 40
    assert "Open now. Closes Sunday 2027-03-14 04:00 America/New_York, in 30m.\n" in output
    assert "Opens again Monday 2027-03-15 02:30 America/New_York, in 23h.\n" in output


def test_the_calendar_fits_a_terminal(offline_convoy):
    given = flags("15 22 * * *", "3h", at="2027-06-01T23:59:00Z")
    shown = offline_convoy.run_on_terminal("schedule", "calendar", *given, columns=80).stdout
    lines = re.sub(r"\x1b\[[\d;]*m", "", shown).splitlines()
    assert "\x1b[" in shown
    assert max(map(len, lines)) <= 80
    assert lines[4] == "now 23:59 ^".rjust(11 + 48)


def test_a_calendar_follows_the_layers_of_a_release(calendar, kube):
    def next_start():
        return json.loads(calendar("web", "-o", "json").stdout)["next"]["start"]

    kube.apply(m.git_release("web", kube.namespace))
    assert "there is no Cluster local" in calendar("web").stderr
    kube.apply(m.cluster(deploymentSchedule=NIGHTS | {"freezes": [FREEZE]}))
    assert next_start() == "2027-06-01T22:00:00Z"
    kube.patch("release", "web", {"status": {"contentSchedule": MORNINGS}}, "status")
    assert next_start() == "2027-06-03T06:00:00Z"
    kube.patch("release", "web", {"spec": {"schedule": {"cron": "0 13 * * *", "duration": "1h"}}})
    assert next_start() == "2027-06-01T13:00:00Z"

    output = calendar("release/web").stdout
    assert rows(output)["Wed 06-02"] == "x" * 48
    assert "Frozen from Wed 06-02 00:00 until Thu 06-03 00:00: stocktaking\n" in output
    elsewhere = calendar("cluster/local", "--time-zone", "Asia/Tokyo").stdout
    assert rows(elsewhere)["Wed 06-02"] == "." * 14 + "####" + "x" * 30


def test_a_calendar_says_what_else_holds_a_release(calendar, convoy, kube):
    release = m.git_release("web", kube.namespace, schedule=NIGHTS, syncPolicy={"timeout": "3h"})
    kube.apply(m.cluster(), release)
    convoy.run("pause", "cluster/local", "--reason", "rewiring")
    output = calendar("web").stdout
    assert "the timeout of 3h fits in no window: the longest is 2h" in output
    assert "Cluster local is paused, so nothing starts: rewiring" in output
    pauses = json.loads(calendar("web", "-o", "json").stdout)["pauses"]
    assert pauses == [{"kind": "Cluster", "name": "local", "reason": "rewiring"}]

    kube.patch("release", "web", {"spec": {"schedule": {"timeZone": "Europe/Berlim"}}})
    assert 'timeZone: "Europe/Berlim" is not a time zone' in calendar("web", code=2).stderr


@pytest.mark.parametrize("kind", ["Release", "Cluster", "Fleet"])
def test_pause_and_resume(convoy, stopped_controller, kube, kind):
    def state():
        found = kube.get(kind, "web")
        return found["spec"].get("paused"), found["metadata"].get("annotations", {}).get(REASON)

    subject = f"{kind.lower()}/web"
    assert f"there is no {kind} web" in convoy.run("pause", subject, code=1).stderr
    selectors = {"clusterSelector": {}, "templateSelector": {}}
    objects = {
        "Release": m.git_release("web", kube.namespace),
        "Cluster": m.cluster("web"),
        "Fleet": m.manifest(m.CORE, "Fleet", "web", spec=selectors),
    }
    kube.apply(objects[kind])

    convoy.run("pause", subject, "--reason", "sale")
    assert state() == (True, "sale")
    assert convoy.run("pause", subject).stdout == f"{kind} web is already paused: sale\n"
    assert state() == (True, "sale")
    convoy.run("resume", subject)
    assert state() == (None, None)
    assert convoy.run("resume", subject).stdout == f"{kind} web is not paused\n"
    kube.delete(kind, "web")
