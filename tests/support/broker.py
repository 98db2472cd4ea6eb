"""A Redis server of the test's own, standing where an operator's would."""

import signal
import subprocess

import redis

from app.runtime.broker import EmbeddedBroker


class Broker:
    def __init__(self):
        self._server = EmbeddedBroker()
        self.url = self._server.url
        self.redis = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            [self._server.program, "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        )
        self._process.stdin.write(self._server.configuration)
        self._process.stdin.close()
        self._server.wait_until_listening()

    def stop(self):
        self.redis.close()
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)
