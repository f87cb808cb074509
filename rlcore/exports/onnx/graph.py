"""Building an ONNX graph from NumPy-style arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

_OPSET = 18
_OPERATORS: dict[np.ufunc, str] = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.remainder: "Mod",
    np.minimum: "Min",
    np.maximum: "Max",
    np.floor: "Floor",
    np.matmul: "MatMul",
    np.bitwise_and: "BitwiseAnd",
}


class Graph:
    """It starts with an input for each example batch. Operations on its values add nodes to it."""

    def __init__(self, examples: Mapping[str, np.ndarray]) -> None:
        self._examples = examples
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self.inputs = [Value(self, name, batch.dtype) for name, batch in examples.items()]

    def constant(self, array: Any) -> "Value":
        self._constants.append(numpy_helper.from_array(array := np.array(array), f"constant_{len(self._constants)}"))
        return Value(self, self._constants[-1].name, array.dtype)

    def node(self, operator: str, *operands: Any, dtype: Any = None, **attributes: Any) -> "Value":
        """Arrays among the operands become constants. The result has the first operand's type, or else `dtype`."""
        values = [each if isinstance(each, Value) else self.constant(each) for each in operands]
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, [each.name for each in values], [name], **attributes))
        return Value(self, name, np.dtype(dtype or values[0].dtype))

    def model(self, outputs: Sequence["Value"], examples: Mapping[str, np.ndarray]) -> onnx.ModelProto:
        """The outputs take their names, types and shapes from `examples`."""
        named = zip(outputs, examples, strict=True)
        nodes = self._nodes + [helper.make_node("Identity", [value.name], [name]) for value, name in named]
        graph = helper.make_graph(nodes, "policy", _declared(self._examples), _declared(examples), self._constants)
        model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", _OPSET)])
        onnx.checker.check_model(model)
        return model


@dataclass(frozen=True, eq=False)
class Value(NDArrayOperatorsMixin):
    """A tensor in a graph. It can be passed to NumPy code, such as an encoder's, whose arithmetic joins the graph."""

    graph: Graph
    name: str
    dtype: np.dtype[Any]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Value":
        if ufunc is np.right_shift:  # ONNX shifts only unsigned integers
            unit = 2 ** operands[1]
            return (self - self % unit).apply("Div", np.array(unit, self.dtype))
        # Types are promoted as in NumPy, since rounding to float32 could move an observation into another tile.
        dtype = np.result_type(*(each.dtype if isinstance(each, Value) else each for each in operands))
        cast = [each.astype(dtype) if isinstance(each, Value) else np.array(each, dtype) for each in operands]
        return self.graph.node(_OPERATORS[ufunc], *cast)

    def __getitem__(self, index: tuple[Any, ...]) -> "Value":
        """Only to add axes, counted from the end, as in `x[..., None, :]`."""
        return self.apply("Unsqueeze", [at - len(index) for at, each in enumerate(index) if each is None])

    def apply(self, operator: str, *operands: Any, **attributes: Any) -> "Value":
        return self.graph.node(operator, self, *operands, **attributes)

    def astype(self, dtype: Any) -> "Value":
        to = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self if self.dtype == dtype else self.apply("Cast", to=to, dtype=dtype)

    def reshape(self, *shape: int) -> "Value":
        return self.apply("Reshape", np.array(shape, np.int64))

    def slice(self, start: int, stop: int, axis: int) -> "Value":
        return self.apply("Slice", [start], [stop], [axis])

    def sum(self, axis: int) -> "Value":
        return self.apply("ReduceSum", [axis], keepdims=0)

    def argmax(self, axis: int) -> "Value":
        return self.apply("ArgMax", axis=axis, keepdims=0, dtype=np.int64)

    def rows_of(self, table: np.ndarray) -> "Value":
        """`table[self]`."""
        return self.graph.node("Gather", table, self)


def _declared(examples: Mapping[str, np.ndarray]) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(batch.dtype), ["batch", *batch.shape[1:]])
        for name, batch in examples.items()
    ]
