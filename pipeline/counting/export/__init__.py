"""From a trained torch model to an ONNX file. It needs the `train` extra."""
