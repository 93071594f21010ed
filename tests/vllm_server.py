"""Runs a command while a real vLLM server answers on loopback.

    python tests/vllm_server.py pytest        # the server's URL is in ONTOLINK_TEST_VLLM_URL
    python tests/vllm_server.py               # prints the URL and serves until interrupted

The server runs on the CPU, in the environment that `.ci/vllm-env` makes.
"""

import argparse
import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
URL_VARIABLE = "ONTOLINK_TEST_VLLM_URL"
PYTHON_VARIABLE = "ONTOLINK_TEST_VLLM_PYTHON"
START_SECONDS = 900

CPU_SETTINGS = {
    "VLLM_CPU_KVCACHE_SPACE": "1",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_NUM_THREADS": "1",
    "TORCH_COMPILE_DISABLE": "1",
    "PYTHONDONTWRITEBYTECODE": "",
}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_healthy(process, port, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                return
        time.sleep(1)
    log.seek(0)
    raise RuntimeError(f"vLLM did not start:\n{log.read()[-4000:]}")


@contextlib.contextmanager
def serve(venv, model=MODEL, port=None, adapter=None, backend="outlines", lora=False, dtype="float32"):
    """Yields the base URL of a server, and stops the server afterwards."""
    from ontolink.llm.vllm_model import PRIVATE_SETTINGS

    port = port or free_port()
    command = [
        *(venv / "bin" / "vllm", "serve", model, "--host", "127.0.0.1", "--port", str(port)),
        *("--dtype", dtype, "--max-model-len", "2048", "--enforce-eager"),
        # Only whole blocks are shared between prompts, and the CPU's default block is longer than the instruction.
        *("--block-size", "32"),
        *("--structured-outputs-config", f'{{"backend": "{backend}"}}'),
        *(["--enable-lora"] if lora or adapter else []),
        *(["--lora-modules", f"{adapter.name}={adapter}"] if adapter else []),
    ]
    environment = os.environ | CPU_SETTINGS | PRIVATE_SETTINGS | {"VLLM_ALLOW_RUNTIME_LORA_UPDATING": str(int(lora))}
    with (
        tempfile.TemporaryFile("a+") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT) as process,
    ):
        try:
            wait_until_healthy(process, port, log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--port", type=int)
    parser.add_argument("--adapter", type=Path, help="an adapter's folder, served under the folder's name")
    parser.add_argument("--lora", action="store_true", help="let the tests load adapters into the running server")
    parser.add_argument("--backend", default="outlines", help="vLLM's structured-output back end")
    parser.add_argument("--dtype", default="float32", help="bfloat16 is quicker only on a CPU with instructions for it")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    venv = Path(subprocess.check_output([Path(__file__).parents[1] / ".ci" / "vllm-env"], text=True).strip())
    with serve(venv, args.model, args.port, args.adapter, args.backend, args.lora, args.dtype) as url:
        if args.command:
            variables = {URL_VARIABLE: url, PYTHON_VARIABLE: str(venv / "bin" / "python")}
            return subprocess.call(args.command, env=os.environ | variables)
        print(url, flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            signal.pause()
    return 0


if __name__ == "__main__":
    sys.exit(main())
