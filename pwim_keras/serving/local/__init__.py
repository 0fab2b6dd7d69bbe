"""The local server: TF Serving's calls, answered in this process."""
