apiVersion: crdsmith/v1
kind: Rules
crd: storagebuckets.storage.cnrm.cloud.google.com
fields:
- rename: {from: spec.bucketPolicyOnly, to: spec.uniformBucketLevelAccess}
- default: {path: spec.location, value: US}
