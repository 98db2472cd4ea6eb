"""Unpacks archives in a child process. `extraction.extract` is the way in."""
