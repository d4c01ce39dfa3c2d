{{- if not .Values.existingSecret }}
{{- $name := include "rufous.name" . }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace $name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "rufous.labels" . | nindent 4 }}
data:
  {{- range list "cluster-secret" "api-token" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}
