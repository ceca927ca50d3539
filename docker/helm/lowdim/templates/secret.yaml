{{- if not .Values.existingSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name | quote }}
stringData:
  {{- range $name, $value := .Values.secret }}
  {{ $name }}: {{ required (printf "set existingSecret, or secret.%s" $name) $value | quote }}
  {{- end }}
{{- end }}
