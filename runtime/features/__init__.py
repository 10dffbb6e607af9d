"""What each feature makes of a text: arrays, for a layer in training and for a graph in ONNX."""
