"""Helpers for end-to-end tests. See docs/development/lab.md."""
