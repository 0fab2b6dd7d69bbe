# Serves the versions in ./models/pwim that models.config names, at first version 1:
#   pwim export runs/tickets --to export/models/pwim
#   docker compose -f export/compose.yaml up
services:
  pwim:
    image: tensorflow/serving:2.19.0
    entrypoint: tensorflow_model_server
    command:
      - --port=8500
      - --rest_api_port=8501
      # Each waiting request holds a thread, and the default is only four for each CPU.
      - --grpc_max_threads=256
      - --model_config_file=/config/models.config
      # Loads a version, or moves a label, without a restart.
      - --model_config_file_poll_wait_seconds=10
      # No version is loaded yet when the labels are first read, which would stop the server.
      - --allow_version_labels_for_unavailable_models=true
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
      - --monitoring_config_file=/config/monitoring.config
    ports:
      # The server has no authentication, so only this machine may reach it.
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    volumes:
      - ./models:/models:ro
      # The folder, because a file mounted alone goes stale when an editor replaces it.
      - .:/config:ro
    healthcheck:
      test: [CMD, bash, /config/ready.sh]
      interval: 10s
      timeout: 30s
      start_period: 5m
    restart: unless-stopped
