# Build the Dockerfile beside this file, push it, and put its name under `image`.
# A pod loads the versions that the image's models.config names. Name one: each costs memory.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pwim
spec:
  selector:
    matchLabels: {app: pwim}
  template:
    metadata:
      labels: {app: pwim}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /monitoring/prometheus/metrics
    spec:
      containers:
        - name: server
          image: pwim-serving:1
          ports:
            - {name: grpc, containerPort: 8500}
            - {name: rest, containerPort: 8501}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 2Gi}
          # The ports open only when every named version is warm. Until then no other probe runs.
          startupProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 5
            failureThreshold: 60
          # Scores a pair on the label `stable`: the status and metadata pages answer 200 even when
          # gRPC cannot. It queues with other requests, so a short timeout would take a busy pod out
          # of service.
          readinessProbe:
            exec: {command: [bash, /config/ready.sh]}
            periodSeconds: 5
            timeoutSeconds: 30
          livenessProbe:
            tcpSocket: {port: grpc}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
---
apiVersion: v1
kind: Service
metadata:
  name: pwim
spec:
  selector: {app: pwim}
  ports:
    - {name: grpc, port: 8500, targetPort: grpc, appProtocol: grpc}
    - {name: rest, port: 8501, targetPort: rest}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: pwim
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: pwim}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
