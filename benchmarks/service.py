"""Times `ontolink serve --fast` over HTTP, beside the same linking in Python.

    python benchmarks/service.py [--index DIR]

Each sentence is new to the linker that gets it. The two are timed in turns, so that a busy machine slows both alike.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from ontolink import Linker

TOKEN = "benchmark"
ROUNDS, CLIENTS = 500, 32


def post(connection: http.client.HTTPConnection, text: str) -> list[dict]:
    headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
    connection.request("POST", "/link", json.dumps({"notes": [{"id": "a", "text": text}]}).encode(), headers)
    return json.loads(connection.getresponse().read())["notes"][0]["mentions"]


def measure(linker: Linker, address: str, server: psutil.Process) -> None:
    labels = random.Random(0).choices(linker.index.labels, k=4 * ROUNDS)
    sentences = (f"On examination she has {label.lower()}." for label in itertools.cycle(labels))
    connection = http.client.HTTPConnection(address)
    for text in itertools.islice(sentences, 50):
        linker.link(text), post(connection, text)

    direct, served, direct_cpu, server_cpu = [], [], 0.0, sum(server.cpu_times()[:2])
    for text in itertools.islice(sentences, ROUNDS):
        start, start_cpu = time.perf_counter(), time.process_time()
        linker.link(text)
        middle, direct_cpu = time.perf_counter(), direct_cpu + time.process_time() - start_cpu
        post(connection, text)
        direct.append(middle - start)
        served.append(time.perf_counter() - middle)
    server_cpu = sum(server.cpu_times()[:2]) - server_cpu
    for name, wall, cpu in ("in Python", direct, direct_cpu), ("over HTTP", served, server_cpu):
        print(f"one sentence {name}: median {1000 * statistics.median(wall):.1f} ms, CPU {1000 * cpu / ROUNDS:.1f} ms")

    def client(texts: list[str]) -> list[list[dict]]:
        own = http.client.HTTPConnection(address)
        return [post(own, text) for text in texts]

    shares = [list(itertools.islice(sentences, 40)) for _ in range(CLIENTS)]
    start, server_cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(CLIENTS) as clients:
        answers = list(itertools.chain(*clients.map(client, shares)))
    seconds, server_cpu = time.perf_counter() - start, sum(server.cpu_times()[:2]) - server_cpu
    expected = [[mention.to_dict() for mention in linker.link(text)] for text in itertools.chain(*shares)]
    same = sum(got == wanted for got, wanted in zip(answers, expected, strict=True))
    print(
        f"{CLIENTS} clients: {len(answers) / seconds:.0f} a second, CPU {1000 * server_cpu / len(answers):.1f} ms each"
    )
    print(f"{same} of {len(answers)} answers equal those in Python")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--index", help="an index folder (default: HPO)")
    index = parser.parse_args().index
    linker = Linker(index, fast=True)
    command = [sys.executable, "-m", "ontolink", "serve", "--fast", "--port", "0", "--index", str(linker.index.folder)]
    with subprocess.Popen(command, env=os.environ | {"ONTOLINK_TOKEN": TOKEN}, stdout=subprocess.PIPE) as server:
        try:
            measure(linker, server.stdout.readline().decode().split("//")[1].strip(), psutil.Process(server.pid))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
