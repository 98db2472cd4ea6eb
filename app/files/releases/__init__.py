"""Releases: installing, updating, verifying, enabling and removing what a manifest lists."""
