# "kubectl apply -k deploy" makes a cluster. docs/scaling.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mayfly

resources:
  - kubernetes/namespace.yaml
  - kubernetes/nats.yaml
  - kubernetes/servers.yaml
  - kubernetes/workers.yaml

# Where you have pushed the image of deploy/Dockerfile.
images:
  - {name: mayfly, newName: registry.example/mayfly, newTag: "1"}

configMapGenerator:
  - name: nats
    files: [nats.conf]
  # Settings for servers and workers alike. Their [limits] should be the same.
  - name: mayfly
    literals:
      - MAYFLY_CLUSTER_NATS_URL=nats://nats-0.nats:4222,nats://nats-1.nats:4222,nats://nats-2.nats:4222

secretGenerator:
  - name: nats-passwords
    envs: [.env]
