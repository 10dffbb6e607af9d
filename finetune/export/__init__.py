"""From a tagger that torch runs to a folder of ONNX graphs, checked against it."""
