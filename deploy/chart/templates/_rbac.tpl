{{/* The service account of a Job, and what it may do. */}}
{{- define "crdsmith.rbac" -}}
{{- $values := .root.Values -}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "crdsmith.metadata" . | nindent 2 }}
{{ include "crdsmith.grant" (list . "" (include "crdsmith.clusterRules" .)) }}
{{- with .deployment }}
{{ include "crdsmith.grant" (list $ $.root.Release.Namespace (printf "- {apiGroups: [apps], resources: [deployments], resourceNames: [%s], verbs: [get]}" .)) }}
{{- end }}
{{- if $values.jobs.shortenWaits }}
{{ include "crdsmith.grant" (list (merge (dict "suffix" ":leases") .) "kube-system" "- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}") }}
{{- end }}
{{- end -}}

{{- define "crdsmith.clusterRules" -}}
{{- $values := .root.Values -}}
{{- $installs := eq .name "upgrade" -}}
# RBAC cannot narrow a list. An installer reads the rest of a group too, to find clashing names.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: {{ ternary "[get, list, watch]" "[list]" $installs }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: {{ toJson $values.crds.names }}
  verbs: {{ ternary "[create, patch]" "[get, patch]" $installs }}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions/status]
  resourceNames: {{ toJson $values.crds.names }}
  verbs: [patch]
{{- range $values.crds.names }}
{{- $name := splitn "." 2 . }}
- apiGroups: [{{ quote $name._1 }}]
  resources: [{{ quote $name._0 }}]
  verbs: [get, list, update{{ if and $installs $values.jobs.shortenWaits }}, watch{{ end }}]
{{- end }}
{{- range without ($values.jobs.dependents | default list) "none" }}
{{- $type := splitn "." 2 (ternary "*.*" . (eq . "all")) }}
- apiGroups: [{{ $type._1 | default "" | quote }}]
  resources: [{{ quote $type._0 }}]
  verbs: [get, list, patch]
{{- end }}
{{- if and $installs $values.webhook.enabled }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames:
    {{- range $values.crds.names }}
    - {{ printf "crdsmith-kept.%s" . | quote }}
    {{- end }}
  verbs: [create, patch, delete]
{{- end }}
{{- if $values.jobs.shortenWaits }}
- apiGroups: [admissionregistration.k8s.io]
  resources:
    - mutatingadmissionpolicies
    - mutatingwebhookconfigurations
    - validatingadmissionpolicies
    - validatingwebhookconfigurations
  verbs: [list]
{{- end }}
{{- end -}}

{{/* A role and its binding. Takes the part, a namespace or "" for the cluster, and the rules. */}}
{{- define "crdsmith.grant" -}}
{{- $part := index . 0 -}}
{{- $namespace := index . 1 -}}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) -}}
{{- $account := include "crdsmith.partName" $part -}}
{{- $name := printf "%s:%s%s" $part.root.Release.Namespace $account ($part.suffix | default "") -}}
{{- range list $kind (printf "%sBinding" $kind) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ quote $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "crdsmith.marks" $part | nindent 2 }}
{{- if eq . $kind }}
rules:
  {{- index $ 2 | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $account }}, namespace: {{ quote $part.root.Release.Namespace }}}
{{- end }}
{{- end }}
{{- end -}}
