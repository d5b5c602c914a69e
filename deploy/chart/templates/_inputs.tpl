{{/* A part's `inputs` maps crds and rules to their `files` and `paths`. */}}

{{/* One for each file, since the limit is for a whole ConfigMap. */}}
{{- define "crdsmith.configMaps" -}}
{{- range $kind, $input := .inputs }}
{{- range $key, $text := $input.files }}
{{- if gt (len $text) 1048576 }}
{{- fail (printf "%s.files.%s has %d bytes, and a ConfigMap holds 1 MiB: split it, or put it in the image and name it in %s.paths" $kind $key (len $text) $kind) }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "crdsmith.metadata" (merge (dict "suffix" (printf "-%s-%s" $kind $key)) $) | nindent 2 }}
data:
  {{ $key }}.yaml: {{ quote $text }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "crdsmith.inputArgs" -}}
{{- range $kind, $input := .inputs }}
{{- $flag := ternary "filename" $kind (and (eq $kind "crds") (eq $.name "upgrade")) }}
{{- range $key, $_ := $input.files }}
- --{{ $flag }}=/etc/crdsmith/inputs/{{ $kind }}/{{ $key }}.yaml
{{- end }}
{{- range $input.paths }}
- {{ printf "--%s=%s" $flag . | quote }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "crdsmith.inputVolume" -}}
- name: inputs
  projected:
    sources:
      {{- range $kind, $input := .inputs }}
      {{- range $key, $_ := $input.files }}
      - configMap:
          name: {{ include "crdsmith.partName" $ }}-{{ $kind }}-{{ $key }}
          items: [{key: {{ $key }}.yaml, path: {{ $kind }}/{{ $key }}.yaml}]
      {{- end }}
      {{- end }}
{{- end -}}
