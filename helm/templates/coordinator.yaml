apiVersion: apps/v1
kind: Deployment
metadata: {{- include "rufous.metadata" (list . "coordinator") | nindent 2 }}
spec:
  # A store has one coordinator, so the old one ends before the new one starts.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "rufous.selector" (list . "coordinator") | nindent 6 }}
  template: {{- include "rufous.node" (list . "coordinator" .Values.coordinator) | nindent 4 }}
---
# The console and the API.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "rufous.name" . }}
  labels:
    {{- include "rufous.labels" . | nindent 4 }}
    app.kubernetes.io/component: coordinator
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "rufous.selector" (list . "coordinator") | nindent 4 }}
  ports:
    - {name: http, port: {{ int .Values.service.port }}, targetPort: http}
---
# Where workers join: a service of its own, so that a load balancer never exposes it.
apiVersion: v1
kind: Service
metadata: {{- include "rufous.metadata" (list . "coordinator") | nindent 2 }}
spec:
  selector: {{- include "rufous.selector" (list . "coordinator") | nindent 4 }}
  ports:
    - {name: cluster, port: 7600, targetPort: cluster}
