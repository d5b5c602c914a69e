{{- /* Values that are each valid, but do not work together. */}}
{{- with .Values }}
{{- if or .upgrade.enabled .migrate.enabled }}
  {{- /* An empty resourceNames would grant every name. */}}
  {{- if not .crds.names }}
    {{- fail "crds.names is empty: list every CRD of the release, as PLURAL.GROUP" }}
  {{- end }}
  {{- if and (not .backup.claimName) .jobs.allowDataLoss }}
    {{- fail "jobs.allowDataLoss needs a backup that outlives the pod: set backup.claimName" }}
  {{- end }}
  {{- if and (not .backup.claimName) .backup.required }}
    {{- fail "backup.claimName is empty: name a PersistentVolumeClaim, or set backup.required=false" }}
  {{- end }}
{{- end }}
{{- $hasCrds := or .crds.files .crds.paths }}
{{- if and .upgrade.enabled (not $hasCrds) }}
  {{- fail "there is no CRD to install: set crds.files or crds.paths" }}
{{- end }}
{{- if .webhook.enabled }}
  {{- if not (or $hasCrds .webhook.crds.files .webhook.crds.paths) }}
    {{- fail "the webhook has no CRD to convert: set crds.files or crds.paths" }}
  {{- end }}
  {{- if not (or .rules.files .rules.paths) }}
    {{- fail "the webhook has no rules: set rules.files or rules.paths" }}
  {{- end }}
  {{- if eq (empty .webhook.tls.secretName) (not .webhook.tls.certManager.enabled) }}
    {{- fail "the webhook needs one source of certificates: set webhook.tls.secretName or webhook.tls.certManager.enabled" }}
  {{- end }}
{{- end }}
{{- end }}
