apiVersion: crdsmith/v1
kind: Set
groups:
- name: core
  crds: [buckets.storage.example.com]
- name: queues
  crds: [queues.storage.example.com]
  features: [queues]
