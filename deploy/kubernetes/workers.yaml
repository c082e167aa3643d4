# A worker uses the Docker of its node, and so is root there. Give workers nodes of their
# own, with Docker, runsc, runsc-watched and the image (docs/containers.md), and with
# mayfly-worker=true as both a label and a NoSchedule taint. A worker keeps its checkpoints,
# of about 250 MB each, in the node's /var/cache/mayfly-worker.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: worker}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # a node has room for one
  template:
    metadata:
      labels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75 # longer than serve.drain_timeout
      nodeSelector: {mayfly-worker: "true"}
      tolerations:
        - {key: mayfly-worker, operator: Exists, effect: NoSchedule}
      # Kubernetes does not see the containers, so one more worker must mean one more node.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: worker}
      securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: worker
          image: mayfly
          args: [worker, --listen, ":8080"]
          envFrom:
            - configMapRef: {name: mayfly}
          env:
            - {name: MAYFLY_CLUSTER_USER, value: worker}
            - {name: MAYFLY_CLUSTER_PASSWORD, valueFrom: {secretKeyRef: {name: nats-passwords, key: NATS_WORKER_PASSWORD}}}
            - {name: MAYFLY_RUNTIME_DIR, value: /var/cache/mayfly-worker}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: # with no limit on processors, it has a slot for each of the node's
            requests: {cpu: 250m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: # Docker must see the folders under the same names
            - {name: docker, mountPath: /var/run/docker.sock}
            - {name: watch, mountPath: /run/mayfly-watch}
            - {name: cache, mountPath: /var/cache/mayfly-worker}
      volumes:
        - {name: docker, hostPath: {path: /var/run/docker.sock, type: Socket}}
        - {name: watch, hostPath: {path: /run/mayfly-watch, type: DirectoryOrCreate}}
        - {name: cache, hostPath: {path: /var/cache/mayfly-worker, type: DirectoryOrCreate}}
---
# It needs an adapter, such as prometheus-adapter, to serve the workers' metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  maxReplicas: 50
  metrics:
    - type: Pods
      pods:
        metric: {name: mayfly_worker_load}
        target: {type: AverageValue, averageValue: 700m}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: worker}
