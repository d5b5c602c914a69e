apiVersion: crdsmith/v1
kind: Rules
crd: dnsrecordsets.dns.cnrm.cloud.google.com
fields:
- reference: {from: spec.rrdatas, to: spec.rrdatasRefs, kinds: [ComputeAddress]}
