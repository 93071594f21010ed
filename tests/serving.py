"""Real servers on the loopback: on a thread of the tests, or as the command that a user starts."""

import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx

from ontolink.servers.web import listen, server_for, url_of

TOKEN = "a-token-for-tests"
COMMAND = [sys.executable, "-m", "ontolink"]


@contextmanager
def running(app, port=0):
    """Gives the address of the app."""
    with listen("127.0.0.1", port) as listener:
        server, url = server_for(app), url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def started(*arguments):
    """Gives the process, and what it printed up to its address."""
    environment = {name: value for name, value in os.environ.items() if name != "ONTOLINK_TOKEN"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, **pipes) as process:
        try:
            printed = ""
            while "http://" not in printed:
                printed += (line := process.stdout.readline())
                assert line, process.stderr.read()
            yield process, printed
        finally:
            process.kill()


def address_in(printed):
    return re.search(r"http://\S+", printed)[0]


def client_of(url, token=TOKEN):
    return httpx.Client(base_url=url, headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=300)
