"""Running a model folder on ONNX Runtime and NumPy alone."""
