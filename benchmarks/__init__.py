"""Tugline against the tools people use today, on loopback. Run with scripts/benchmark."""
