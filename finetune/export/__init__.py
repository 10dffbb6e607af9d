"""Exporting a torch model as a folder of ONNX graphs, and checking the two against each other."""
