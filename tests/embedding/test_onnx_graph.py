import numpy as np
import onnx
from onnx import helper, numpy_helper

from salton.embedding.networks.onnx_graph import OnnxGraph


def test_the_onnx_package_reads_back_what_was_built():
    graph = OnnxGraph()
    graph.input("x", [1, "tokens", 3])
    arrays = [np.arange(6, dtype=kind).reshape(2, 3).T for kind in (np.float32, np.int8, np.int64)]
    output = graph.node("com.microsoft.Op", "x", *arrays, axis=-1, epsilon=0.5)
    model = onnx.load_from_string(graph.serialize(output))

    (node,) = model.graph.node
    assert (node.domain, node.op_type, list(node.output)) == ("com.microsoft", "Op", [output])
    attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
    assert attributes == {"axis": -1, "epsilon": 0.5}
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    for name, array in zip(node.input[1:], arrays, strict=True):
        np.testing.assert_array_equal(constants[name], array, strict=True)
    floats = onnx.TensorProto.FLOAT
    assert list(model.graph.input) == [helper.make_tensor_value_info("x", floats, [1, "tokens", 3])]
    assert list(model.graph.output) == [helper.make_tensor_value_info(output, floats, None)]
