"""Unpacks archives in a child process. Start with `extraction.extract`."""
