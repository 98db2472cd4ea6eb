"""Copies a folder from a server, and keeps the copy up to date."""
