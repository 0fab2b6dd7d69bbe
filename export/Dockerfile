# An image with the model inside. It loads the versions that models.config names.
#   pwim export runs/tickets --to export/models/pwim
#   docker build -t pwim-serving export
FROM tensorflow/serving:2.19.0

COPY models.config batching.config monitoring.config ready.sh /config/
COPY models/pwim /models/pwim

USER 65534:65534
EXPOSE 8500 8501
HEALTHCHECK --interval=10s --timeout=30s --start-period=5m CMD ["bash", "/config/ready.sh"]
ENTRYPOINT ["tensorflow_model_server"]
# compose.yaml has the same flags, with their reasons.
CMD ["--port=8500", "--rest_api_port=8501", "--grpc_max_threads=256", \
     "--model_config_file=/config/models.config", "--model_config_file_poll_wait_seconds=10", \
     "--allow_version_labels_for_unavailable_models=true", \
     "--enable_batching=true", "--batching_parameters_file=/config/batching.config", \
     "--monitoring_config_file=/config/monitoring.config"]
