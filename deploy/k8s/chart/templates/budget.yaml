{{- range $name, $_ := include "lockstock.services" . | fromYaml }}
{{- $this := list $ $name }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "lockstock.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # or a store's outage would block every drain
  selector:
    matchLabels:
      {{- include "lockstock.selector" $this | nindent 6 }}
{{- end }}
