apiVersion: example.com/v1alpha1
kind: Widget
metadata:
  name: blue
spec:
  color: blue
---
apiVersion: example.com/v1alpha1
kind: Widget
metadata:
  name: green
spec:
  color: green
