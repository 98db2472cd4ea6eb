"""Runs `tugline` with one safeguard switched off: sabotage.py reconciler|fence ARGS."""

import sys

import tugline
from app.jobs import transitions
from app.jobs.upkeep import reconciler

if __name__ == "__main__":
    if sys.argv.pop(1) == "reconciler":
        reconciler.Reconciler.run_once = lambda self: None
    else:
        always = transitions._jobs.c.fence >= transitions.bindparam("seen_fence")
        transitions._SAME_FENCE = always
        transitions._SAME_FENCES |= transitions._jobs.c.fence >= 0
        transitions.held_among = lambda session, claimed, lock: {job.id for job in claimed}
    tugline.main()
