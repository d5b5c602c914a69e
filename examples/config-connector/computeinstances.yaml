apiVersion: crdsmith/v1
kind: Rules
crd: computeinstances.compute.cnrm.cloud.google.com
fields:
- reference:
    from: spec.networkInterface[*].networkIp
    to: spec.networkInterface[*].networkIpRef
    kinds: [ComputeAddress]
