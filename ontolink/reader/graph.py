"""The reader's encoder as an ONNX Runtime session, from the sums of its embeddings to its last states."""

from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from ontolink.reader.weights import HEAD_SIZE, Weights

_CONTRIB = "com.microsoft"
_EPSILON = 1e-12


def session_of(weights: Weights) -> onnxruntime.InferenceSession:
    """It takes one sequence at a time. Activations are rounded by the whole input's range, so a batch would make each
    answer depend on the others."""
    arrays, width = weights.arrays, len(weights.arrays["norm.bias"])
    nodes: list[Any] = []
    used: dict[str, np.ndarray] = {}

    def node(operator: str, *inputs: str, domain: str = _CONTRIB, **attributes: Any) -> str:
        used.update({name: arrays[name].T for name in inputs if name in arrays})
        nodes.append(helper.make_node(operator, inputs, [f"v{len(nodes)}"], domain=domain, **attributes))
        return nodes[-1].output[0]

    def linear(states: str, name: str) -> str:
        return node("DynamicQuantizeMatMul", states, f"{name}.weight", f"{name}.weight.scale", "", f"{name}.bias")

    def normed(states: str, skipped: str, name: str) -> str:
        return node("SkipLayerNormalization", states, skipped, f"{name}.weight", f"{name}.bias", epsilon=_EPSILON)

    states = node("LayerNormalization", "embedded", "norm.weight", "norm.bias", domain="", epsilon=_EPSILON)
    for layer in (f"layers.{at}" for at in range(weights.layers)):
        three = [f"{layer}.{name}" for name in ("query", "key", "value")]
        nodes.append(helper.make_node("Split", [linear(states, f"{layer}.attend")], three, axis=2))
        attended = node("MultiHeadAttention", *three, num_heads=width // HEAD_SIZE)
        states = normed(linear(attended, f"{layer}.merge"), states, f"{layer}.first_norm")
        widened = node("FastGelu", linear(states, f"{layer}.widen"))
        states = normed(linear(widened, f"{layer}.narrow"), states, f"{layer}.second_norm")
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, "pieces", width])] for name in ("embedded", states)
    )
    graph = helper.make_graph(
        nodes, "reader", inputs, outputs, [numpy_helper.from_array(a, name) for name, a in used.items()]
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_mem_pattern = 1, False
    onnxruntime.disable_telemetry_events()
    model = helper.make_model(graph, opset_imports=operators, ir_version=8)
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
