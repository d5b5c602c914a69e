apiVersion: crdsmith/v1
kind: Rules
crd: widgets.example.com
versions:
  - from: v1alpha1
    to: v1
    steps:
      - rename: {from: spec.color, to: spec.paint.color}
      - rename: {from: spec.replicas, to: spec.size}
