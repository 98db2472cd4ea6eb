"""The slash commands. Each acknowledges before it touches the database.

A command refuses by raising a `TuglineError`, which `bots/bot.py` shows to the member.
"""
