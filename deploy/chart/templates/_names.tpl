{{/* Short enough for a suffix, and for an Indexed Job's host names. */}}
{{- define "crdsmith.name" -}}
{{- $name := .Release.Name | replace "." "-" -}}
{{- if not (contains .Chart.Name $name) }}{{ $name = printf "%s-%s" $name .Chart.Name }}{{ end -}}
{{- if gt (len $name) 44 -}}
{{- $name = printf "%s-%s" (trunc 35 $name) (sha256sum $name | trunc 8) -}}
{{- end -}}
{{- $name -}}
{{- end -}}

{{/* The templates below take a part: `root`, and `name`, which is upgrade, migrate or webhook. */}}

{{- define "crdsmith.partName" -}}
{{ include "crdsmith.name" .root }}-{{ .name }}
{{- end -}}

{{- define "crdsmith.selector" -}}
app.kubernetes.io/name: {{ .root.Chart.Name }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .name }}
{{- end -}}

{{/*
Labels, and for a Job and what it needs, the hook. A pre-install hook runs before any ordinary
resource exists, so those are hooks too. None is deleted on success: Helm would do that also when it
gives up waiting, and take the permissions from a Job that is half way.
*/}}
{{- define "crdsmith.marks" -}}
labels:
  {{- include "crdsmith.selector" . | nindent 2 }}
{{- if .hook }}
annotations:
  helm.sh/hook: {{ .hook }}-install,{{ .hook }}-upgrade
  helm.sh/hook-weight: {{ .weight | default -10 | quote }}
  helm.sh/hook-delete-policy: before-hook-creation
{{- end }}
{{- end -}}

{{- define "crdsmith.metadata" -}}
name: {{ include "crdsmith.partName" . }}{{ .suffix }}
namespace: {{ .root.Release.Namespace | quote }}
{{ include "crdsmith.marks" . }}
{{- end -}}

{{- define "crdsmith.tlsSecret" -}}
{{ .Values.webhook.tls.secretName | default (printf "%s-webhook-tls" (include "crdsmith.name" .)) }}
{{- end -}}
