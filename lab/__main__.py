"""The lab's commands, which `make demo`, `make lab` and `make lab-stop` run."""

import argparse

from lab import daemon
from lab.demo import demo
from lab.demo_fleet import demo_fleet
from lab.demo_nodes import demo_nodes
from lab.entry import run_command

COMMANDS = {
    "demo-shop": demo,
    "demo-fleet": demo_fleet,
    "demo-nodes": demo_nodes,
    "start": daemon.start,
    "serve": daemon.serve,
    "stop": daemon.stop,
}

parser = argparse.ArgumentParser(prog="python -m lab", description=__doc__)
parser.add_argument("command", choices=COMMANDS, help="serve is what start leaves running")
run_command("lab", COMMANDS[parser.parse_args().command])
