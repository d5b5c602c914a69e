apiVersion: crdsmith/v1
kind: Rules
crd: buckets.storage.example.com
fields:
- rename: {from: spec.bucketPolicyOnly, to: spec.uniformAccess}
