"""What computes heads from pixels: ONNX Runtime, or torch."""
