apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: newsletter
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}
          env:
            - name: SENDER
              value: {{ .Values.sender | quote }}
