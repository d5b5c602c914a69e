{{- if .Values.upgrade.enabled }}
{{- $part := dict "root" . "name" "upgrade" "hook" "pre" "jobWeight" -5 "onRefusal" "FailJob"
      "inputs" (dict "crds" .Values.crds "rules" .Values.rules)
      "spec" (dict "backoffLimit" (int .Values.jobs.backoffLimit)) }}
{{- $args := list "upgrade" (printf "--timeout=%s" .Values.upgrade.timeout) }}

{{- /* A CRD may point at the webhook, or gain a version, only once every replica can convert it. */}}
{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "crdsmith.name" .) }}
{{- $webhook := printf "%s/%s" .Release.Namespace $name }}
{{- $part = merge (dict "hook" "post" "deployment" $name "caSecret" (include "crdsmith.tlsSecret" .)) $part }}
{{- $args = concat $args (list
      (printf "--webhook-deployment=%s" $webhook)
      (printf "--webhook-service=%s:%d" $webhook (int .Values.webhook.servicePort))
      "--webhook-ca=/etc/crdsmith/ca/ca.crt") }}
{{- /* The file makes the first request work, and the injector keeps the bundle current. */}}
{{- if .Values.webhook.tls.certManager.enabled }}
{{- $args = append $args (printf "--annotation=cert-manager.io/inject-ca-from=%s" $webhook) }}
{{- end }}
{{- end }}
{{ include "crdsmith.job" (set $part "args" $args) }}
{{- end }}
