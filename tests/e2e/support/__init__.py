"""Helpers for end-to-end tests. See docs/lab.md."""
