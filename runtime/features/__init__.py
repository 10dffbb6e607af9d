"""The input arrays of each feature, which training's layers and ONNX graphs both read."""
