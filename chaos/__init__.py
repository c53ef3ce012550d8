"""Seeded stories with kills and injected faults; docs/faults.md describes them."""
