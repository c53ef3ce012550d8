"""Seeded stories with kills and injected faults; docs/development/faults.md describes them."""
