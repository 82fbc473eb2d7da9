"""Prepares a model in a child process: download, export to ONNX, quantise and check."""
