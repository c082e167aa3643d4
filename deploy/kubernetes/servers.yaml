# Servers face the clients, and have no Docker.
apiVersion: v1
kind: Service
metadata:
  name: mayfly
spec:
  selector: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: server}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: server}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 80 # the pause below, and then serve.drain_timeout
      securityContext: {runAsNonRoot: true, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: server}
      initContainers:
        - name: compile # both runtimes, into the new cache, so that no request waits for it
          image: mayfly
          args: [setup, --data]
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/mayfly}
      containers:
        - name: server
          image: mayfly
          args: [serve]
          envFrom:
            - configMapRef: {name: mayfly}
          env:
            - {name: MAYFLY_CLUSTER_USER, value: server}
            - {name: MAYFLY_CLUSTER_PASSWORD, valueFrom: {secretKeyRef: {name: nats-passwords, key: NATS_SERVER_PASSWORD}}}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          # Three failures take longer than NATS does to elect a leader, which requests wait out.
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: {sleep: {seconds: 5}} # until the Service has stopped sending requests
          resources: # mayfly sizes its workers and its memory by the limits
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: cache, mountPath: /var/cache/mayfly}
      volumes:
        - {name: cache, emptyDir: {sizeLimit: 20Gi}} # cluster.cache, and uploads on their way
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: server
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: server}
  minReplicas: 2
  maxReplicas: 50
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: server
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: mayfly, app.kubernetes.io/component: server}
