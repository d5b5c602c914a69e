apiVersion: crdsmith/v1
kind: Rules
crd: containerclusters.container.cnrm.cloud.google.com
fields:
- rename:
    from: spec.workloadIdentityConfig.identityNamespace
    to: spec.workloadIdentityConfig.workloadPool
