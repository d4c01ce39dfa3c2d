{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.enabled needs ingress.host" .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "rufous.name" $ }}
  labels: {{- include "rufous.labels" $ | nindent 4 }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "rufous.name" $ }}, port: {name: http}}
{{- end }}
{{- end }}
