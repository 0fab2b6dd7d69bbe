"""The export for TF Serving, its checks, and the gRPC client."""
