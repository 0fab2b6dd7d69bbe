#!/bin/sh
# Two pairs over REST. The answer is {"predictions": [{"score": ..., "label": ..., ...}, ...]}.
curl --silent --show-error --fail-with-body --data-binary @- \
  "http://${1:-localhost:8501}/v1/models/pwim:predict" <<'JSON'
{"instances": [
  {"text_a": "cant log in", "text_b": "Login fails!"},
  {"text_a": "cant log in", "text_b": "please add dark mode"}
]}
JSON
