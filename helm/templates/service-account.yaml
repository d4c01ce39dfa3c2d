# It has no rights in Kubernetes. A cloud's role for the bucket can be bound to it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "rufous.name" . }}
  labels: {{- include "rufous.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
