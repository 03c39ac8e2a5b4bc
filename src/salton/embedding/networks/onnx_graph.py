"""Builds an ONNX graph, and serializes it for ONNX Runtime.

The `onnx` package would add 21 MB to every install for these few messages of its onnx.proto.
"""

from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool

from salton.kernels.arrays import Array

# Each field has its number and its type. A type in a list is repeated.
_MESSAGES: dict[str, dict[str, tuple[int, str | list[str]]]] = {
    "Model": {"ir_version": (1, "int64"), "graph": (7, "Graph"), "opset_import": (8, ["OpSet"])},
    "OpSet": {"domain": (1, "string"), "version": (2, "int64")},
    "Graph": {
        "node": (1, ["Node"]),
        "name": (2, "string"),
        "initializer": (5, ["Tensor"]),
        "input": (11, ["Value"]),
        "output": (12, ["Value"]),
    },
    "Node": {
        "input": (1, ["string"]),
        "output": (2, ["string"]),
        "op_type": (4, "string"),
        "attribute": (5, ["Attribute"]),
        "domain": (7, "string"),
    },
    "Attribute": {
        "name": (1, "string"),
        "f": (2, "float"),
        "i": (3, "int64"),
        "type": (20, "int32"),
    },
    "Tensor": {
        "dims": (1, ["int64"]),
        "data_type": (2, "int32"),
        "name": (8, "string"),
        "raw_data": (9, "bytes"),
    },
    "Value": {"name": (1, "string"), "type": (2, "Type")},
    "Type": {"tensor_type": (1, "TensorType")},
    "TensorType": {"elem_type": (1, "int32"), "shape": (2, "Shape")},
    "Shape": {"dim": (1, ["Dimension"])},
    "Dimension": {"dim_value": (1, "int64"), "dim_param": (2, "string")},
}
_DATA_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_FLOAT_ATTRIBUTE, _INT_ATTRIBUTE = 1, 2
_VERSIONS = [{"domain": "", "version": 18}, {"domain": "com.microsoft", "version": 1}]


class OnnxGraph:
    """A graph with one output, of float32. Values are known by name."""

    def __init__(self) -> None:
        self._model = _model_class()(ir_version=9, opset_import=_VERSIONS, graph={"name": "graph"})

    def input(self, name: str, shape: list[int | str], data_type: str = "float32") -> str:
        """A dimension that is given by a name may have any size."""
        dimensions = [{"dim_param" if isinstance(n, str) else "dim_value": n} for n in shape]
        self._model.graph.input.add(name=name, type=_tensor(data_type, shape={"dim": dimensions}))
        return name

    def node(self, operator: str, *inputs: str | Array, **attributes: float) -> str:
        """Adds an operation, and returns the name of its result."""
        nodes = self._model.graph.node
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        domain, _, kind = operator.rpartition(".")
        output = f"node{len(nodes)}"
        node = nodes.add(op_type=kind, domain=domain, input=names, output=[output])
        for name, value in attributes.items():
            if isinstance(value, int):
                node.attribute.add(name=name, i=value, type=_INT_ATTRIBUTE)
            else:
                node.attribute.add(name=name, f=value, type=_FLOAT_ATTRIBUTE)
        return output

    def serialize(self, output: str) -> bytes:
        self._model.graph.output.add(name=output, type=_tensor("float32"))
        return bytes(self._model.SerializeToString())

    def constant(self, array: Array) -> str:
        constants = self._model.graph.initializer
        name, data_type = f"constant{len(constants)}", _DATA_TYPES[array.dtype.name]
        content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
        constants.add(name=name, dims=array.shape, data_type=data_type, raw_data=content)
        return name


def _tensor(data_type: str, **members: Any) -> dict[str, Any]:
    return {"tensor_type": {"elem_type": _DATA_TYPES[data_type], **members}}


def _model_class() -> Any:
    file = FileDescriptorProto(name="onnx_graph.proto")
    for message, members in _MESSAGES.items():
        fields = file.message_type.add(name=message).field
        for name, (number, kind) in members.items():
            field = fields.add(name=name, number=number, label=Field.LABEL_OPTIONAL)
            if isinstance(kind, list):
                field.label, kind = Field.LABEL_REPEATED, kind[0]
            if kind in _MESSAGES:
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
    return message_factory.GetMessages([file], DescriptorPool())["Model"]
