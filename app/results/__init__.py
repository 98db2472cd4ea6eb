"""The record of saved files, and the one policy for writing, replacing and deleting them."""
