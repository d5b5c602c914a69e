apiVersion: crdsmith/v1
kind: Rules
crd: vpcaccessconnectors.vpcaccess.cnrm.cloud.google.com
fields:
- trimPrefix: {path: spec.projectRef.external, prefix: projects/}
- trimPrefix: {path: spec.subnet.projectRef.external, prefix: projects/}
