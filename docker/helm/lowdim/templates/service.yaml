{{- $labels := include "lowdim.labels" (dict "root" . "role" "serve") }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  {{- if .Values.service.headless }}
  clusterIP: None
  {{- end }}
  selector: {{- $labels | nindent 4 }}
  ports:
    - name: grpc
      appProtocol: grpc
      port: {{ .Values.service.port }}
      targetPort: grpc
