apiVersion: crdsmith/v1
kind: Rules
crd: computebackendservices.compute.cnrm.cloud.google.com
fields:
- reference: {from: spec.iap.oauth2ClientId, to: spec.iap.oauth2ClientIdRef}
