"""Ctrl-C ends a run while a model is at work."""

import signal
import subprocess
import sys
import threading

import pytest

from ontolink.errors import ModelError
from ontolink.llm import Question, open_model
from tests.fake_server import FakeServer

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent to one process")
@pytest.mark.parametrize("stalls_at", ["Say hello", "Which option", "Quillfeather"], ids=["probe", "quiz", "notes"])
def test_one_interrupt_ends_a_run_whose_server_stalls(toy_index, tmp_path, monkeypatch, stalls_at):
    stalled, released = threading.Event(), threading.Event()

    def stall(path, body):
        if stalls_at in str(body):
            stalled.set()
            released.wait()
            return FakeServer.DROP

    monkeypatch.setenv("ONTOLINK_TIMEOUT", "3000")
    (tmp_path / "note.txt").write_text("Quillfeather has ataxia.")
    with FakeServer() as server:
        server.fault = stall
        options = ["--index", toy_index, "--model", server.url, "--db", tmp_path / "runs.duckdb"]
        command = [sys.executable, "-m", "ontolink", "link", tmp_path / "note.txt", *options]
        heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a background job ignores it)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
            try:
                while not stalled.wait(0.1):
                    assert process.poll() is None, process.stderr.read()
                process.send_signal(signal.SIGINT)
                messages = process.communicate(timeout=60)[1]
            finally:
                process.kill()
                released.set()
    assert (process.returncode, "Traceback" in messages) == (130, False)


def test_closing_ends_a_pass_that_another_thread_is_making(tiny_model, embedded):
    import torch

    model, layers = open_model(tiny_model), []
    closing = threading.Thread(target=model.close)

    def close_in_the_first_layer(module, *_):
        if type(module).__name__ == "LlamaMLP":
            layers.append(module)
            closing.start()
            closing.join(0.5)

    hook = torch.nn.modules.module.register_module_forward_pre_hook(close_in_the_first_layer)
    with hook, pytest.raises(ModelError, match="closed"):
        model.choose([Question("fits", "He had fits.", ("Seizure",))])
    closing.join()
    assert len(layers) == 1
