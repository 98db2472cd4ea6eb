"""Fetches one file, in ranges and resumably."""
