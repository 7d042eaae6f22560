"""What runs a network: PyTorch, or ONNX Runtime on a graph that is traced from it."""
