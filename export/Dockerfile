# An image with the model inside. Export into models/pwim first:
#   pwim export runs/tickets --to export/models/pwim
#   docker build -t pwim-serving export
FROM tensorflow/serving:2.19.0

COPY models.config batching.config monitoring.config /config/
COPY models/pwim /models/pwim

USER 65534:65534
EXPOSE 8500 8501
ENTRYPOINT ["tensorflow_model_server"]
CMD ["--port=8500", "--rest_api_port=8501", \
     "--model_config_file=/config/models.config", \
     "--enable_batching=true", "--batching_parameters_file=/config/batching.config", \
     "--monitoring_config_file=/config/monitoring.config"]
