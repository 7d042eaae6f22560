"""A whole recogniser as one ONNX file."""
