{{- with .Values.networkPolicy }}
{{- if .enabled }}
# A port's name matches only the pods that have such a port, so one policy serves them all.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "rufous.name" $ }}
  labels: {{- include "rufous.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "rufous.release" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: cluster}]
      from:
        - podSelector:
            matchLabels: {{- include "rufous.selector" (list $ "worker") | nindent 14 }}
    - ports: [{port: http}, {port: search}]
      from:
        - podSelector:
            matchLabels: {{- include "rufous.release" $ | nindent 14 }}
    - ports: [{port: http}]
      {{- with .httpFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with .egress }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - podSelector:
            matchLabels: {{- include "rufous.release" $ | nindent 14 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
