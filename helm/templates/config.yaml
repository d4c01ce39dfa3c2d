{{- if and .Values.allow.env (not .Values.allow.hosts) }}
{{- fail "allow.env is set without allow.hosts, so a job could send those variables anywhere. List the search services in allow.hosts" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rufous.name" . }}
  labels: {{- include "rufous.labels" . | nindent 4 }}
data:
  coordinator.toml: | {{- include "rufous.coordinator.toml" . | nindent 4 }}
  worker.toml: | {{- include "rufous.worker.toml" . | nindent 4 }}
