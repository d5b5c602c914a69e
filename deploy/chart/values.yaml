image:
  repository: crdsmith
  tag: ""  # Default: the chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []  # Names of Secrets.

crds:
  # Every CRD of the release, as PLURAL.GROUP. The Jobs may change these and no others.
  names: []
  # Manifests by a short name, as from --set-file crds.files.widgets=widgets.yaml. Up to 1 MiB each.
  files: {}
  # Files or folders in the image, for CRDs of any size.
  paths: []

rules:
  files: {}
  paths: []

backup:
  # A PersistentVolumeClaim that exists already. Each pod writes POD.json there, if it needs to.
  claimName: ""
  # With false and no claim, a run stops when it would need a backup.
  required: true

# For both Jobs.
jobs:
  allowDataLoss: false
  # The types that can have ownerReferences to your objects, as PLURAL or PLURAL.GROUP; or [all], or
  # [none]. The Jobs may list and patch them. Without any, an upgrade that drops a version is refused.
  dependents: []
  settle: ""  # As --settle.
  # Grants the optional reads that shorten the wait after a change of versions.
  shortenWaits: false
  backoffLimit: 3
  resources:
    requests: {cpu: 100m, memory: 128Mi}

upgrade:
  enabled: true
  timeout: 3m  # For the webhook to roll out, and again for the CRDs to be established.
  extraArgs: []

migrate:
  enabled: false
  shards: 1
  parallelism: 0  # Pods at once; 0 is one for each shard.
  extraArgs: []

webhook:
  enabled: false
  replicas: 2
  port: 9443
  servicePort: 443
  # What it reads in place of `crds`, for a release that drops a version: CRDs that still have it.
  crds:
    files: {}
    paths: []
  tls:
    # A Secret with tls.crt, tls.key and ca.crt. Give this, or enable certManager.
    secretName: ""
    certManager:
      enabled: false
      issuerRef: {}  # Default: a CA that the chart has cert-manager make.
  extraArgs: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}

# For every pod.
pod:
  user: 65532  # Also its group. 0 leaves both to the platform, as OpenShift needs.
  annotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
