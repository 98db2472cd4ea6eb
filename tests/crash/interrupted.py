"""Submits URLs and is killed before the last step: interrupted.py FOLDER URL..."""

import os
import signal
import sys

import tugline
from app.files.request import DownloadRequest


class Doomed(DownloadRequest):
    def steps(self, settings):
        return [*super().steps(settings), lambda batch: os.kill(os.getpid(), signal.SIGKILL)]


if __name__ == "__main__":
    tugline.connect().submit(Doomed.of(output_dir=sys.argv[1], urls=sys.argv[2:], priority=9))
