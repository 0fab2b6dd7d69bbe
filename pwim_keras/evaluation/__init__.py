"""Metrics, thresholds, calibration and the lexical baseline, without TensorFlow."""
