"""Runs commands inside the service, which has already loaded the libraries."""
