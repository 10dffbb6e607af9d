"""A tagger that `entitype export` wrote, run by ONNX Runtime."""
