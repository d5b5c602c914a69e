# BackendTLSPolicy changed shape after Gateway API v1.0.0, with no conversion.
# These rules join v1alpha2 of v1.0.0 and v1alpha3 of v1.2.0.
apiVersion: crdsmith/v1
kind: Rules
crd: backendtlspolicies.gateway.networking.k8s.io
versions:
- from: v1alpha2
  to: v1alpha3
  steps:
  # In v1alpha3 a policy applies only in its own namespace.
  - remove: {path: spec.targetRef.namespace}
  - toList: {from: spec.targetRef, to: spec.targetRefs}
  - rename: {from: spec.tls, to: spec.validation}
  - rename: {from: spec.validation.caCertRefs, to: spec.validation.caCertificateRefs}
  - rename: {from: spec.validation.wellKnownCACerts, to: spec.validation.wellKnownCACertificates}
  - add: {path: spec.validation.subjectAltNames}
  - add: {path: spec.options}
