apiVersion: v2
name: crdsmith
description: Upgrades CRDs and their objects, and runs their conversion webhook
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
