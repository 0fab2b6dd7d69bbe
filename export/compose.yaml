# Serves ./models/pwim, and loads each new version that `pwim export` adds there:
#   pwim export runs/tickets --to export/models/pwim
#   docker compose -f export/compose.yaml up
services:
  pwim:
    image: tensorflow/serving:2.19.0
    entrypoint: tensorflow_model_server
    command:
      - --port=8500
      - --rest_api_port=8501
      - --model_config_file=/config/models.config
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
      - --monitoring_config_file=/config/monitoring.config
    ports:
      # The server has no authentication, so only this machine may reach it.
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    volumes:
      - ./models:/models:ro
      - ./models.config:/config/models.config:ro
      - ./batching.config:/config/batching.config:ro
      - ./monitoring.config:/config/monitoring.config:ro
    restart: unless-stopped
