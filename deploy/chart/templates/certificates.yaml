{{- if and .Values.webhook.enabled .Values.webhook.tls.certManager.enabled }}
{{- $part := dict "root" . "name" "webhook" }}
{{- $name := include "crdsmith.partName" $part }}
{{- $issuer := .Values.webhook.tls.certManager.issuerRef }}
{{- if not $issuer }}
{{- /* A CA that outlasts the serving certificate, so that a renewal needs no new caBundle. */}}
{{- $issuer = dict "name" (printf "%s-ca" $name) }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "crdsmith.metadata" (merge (dict "suffix" "-root") $part) | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "crdsmith.metadata" (merge (dict "suffix" "-ca") $part) | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "crdsmith.metadata" (merge (dict "suffix" "-ca") $part) | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "crdsmith.metadata" $part | nindent 2 }}
spec:
  secretName: {{ include "crdsmith.tlsSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ toJson $issuer }}
{{- end }}
