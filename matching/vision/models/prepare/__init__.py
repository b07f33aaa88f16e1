"""Rewrites published models into forms that ONNX Runtime runs, and runs quickly."""
