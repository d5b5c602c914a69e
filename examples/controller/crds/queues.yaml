apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.storage.example.com
spec:
  group: storage.example.com
  names: {kind: Queue, plural: queues}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            properties:
              retentionDays: {type: integer, minimum: 1}
          status:
            type: object
            properties:
              observedGeneration: {type: integer}
              effective:
                description: The spec that is in force, in the spelling that the user wrote.
                type: object
                x-kubernetes-preserve-unknown-fields: true
