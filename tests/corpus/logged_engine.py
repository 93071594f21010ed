"""A stand-in for vLLM on a GPU. Each engine logs its process, the GPUs that it saw, and how much it was asked."""

import json
import os
from pathlib import Path

from ontolink.errors import ModelError
from ontolink.llm import READINGS

_ROOT = Path(__file__).parents[2]
_HOOK = """
import sys, types

def load(*args):
    from tests.corpus.logged_engine import Engine
    return Engine(*args)

sys.modules["ontolink.llm.vllm_model"] = types.SimpleNamespace(VllmModel=load)
"""


class Engine:
    name = "engine"

    def __init__(self, spec, adapter=None):
        if spec == "too large":
            raise ModelError("out of memory")
        self._about = {"devices": os.environ.get("CUDA_VISIBLE_DEVICES"), "pid": os.getpid(), "asked": 0}
        self._log(0)

    def choose(self, questions):
        self._log(len(questions))
        return [tuple(float(at == len(q.mention) % 2) for at in range(len(q.options) + 1)) for q in questions]

    def judge(self, claims):
        self._log(len(claims))
        return [tuple(float(at == len(claim.mention) % 2) for at in range(len(READINGS))) for claim in claims]

    def close(self):
        pass

    def _log(self, asked):
        self._about["asked"] += asked
        Path(os.environ["ENGINE_LOG"], str(os.getpid())).write_text(json.dumps(self._about))


def environment(folder):
    """The variables under which a new process has the stand-in, and logs in `folder`/engines."""
    (folder / "engines").mkdir()
    (folder / "sitecustomize.py").write_text(_HOOK)
    path = os.pathsep.join([str(folder), str(_ROOT)])
    return {"PYTHONPATH": path, "ONTOLINK_BACKEND": "vllm", "ENGINE_LOG": str(folder / "engines")}


def install(folder, monkeypatch):
    """Put the stand-in in this process and in those that it starts. Returns the folder of logs."""
    for name, value in environment(folder).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("ontolink.llm.vllm_model.VllmModel", Engine)
    return folder / "engines"
