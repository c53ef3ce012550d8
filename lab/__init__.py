"""A real control plane on loopback, with simulated machines. See docs/development/lab.md."""
