# Rules of the kind that operators write, for cel_cost_test.cpp. Some exceed a budget.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: routes.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
    - name: v1
      served: true
      storage: true
      schema: &schema
        openAPIV3Schema:
          type: object
          x-kubernetes-validations:
            - rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
            # The API server sizes `k` as a value here, but not in the same rule on `labels`.
            - rule: self.spec.labels.all(k, v, k.matches('^[a-z]+$'))
            - rule: self.spec.ports.all(p, p.aliases.all(a, a != p.name))
            - rule: self.spec.ports.all(p, p.name.contains(p.aliases[0]))
          properties:
            metadata:
              type: object
              properties:
                name:
                  type: string
                  x-kubernetes-validations:
                    - rule: self.lowerAscii() == self
            spec:
              type: object
              x-kubernetes-validations:
                - rule: self.replicas <= 10
                  messageExpression: "'replicas is ' + string(self.replicas)"
                - rule: self.replicas >= 0
                  messageExpression: "'replicas is %d'.format([self.replicas])"
              properties:
                replicas: {type: integer}
                labels:
                  type: object
                  maxProperties: 64
                  additionalProperties: {type: string, maxLength: 63}
                  x-kubernetes-validations:
                    - rule: self.all(k, v, k.matches('^[a-z]+$'))
                ports:
                  type: array
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.name == b.name))
                  items:
                    type: object
                    required: [name, port]
                    properties:
                      name: {type: string, maxLength: 15}
                      aliases: {type: array, maxItems: 4, items: {type: string}}
                      port:
                        x-kubernetes-int-or-string: true
                        maxLength: 15
                        x-kubernetes-validations:
                          - rule: "type(self) == string ? self.matches('^[a-z]+$') : self > 0"
    - {name: v1beta1, served: true, storage: false, schema: *schema}
    - name: v1alpha1
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: string
              x-kubernetes-validations:
                - rule: self == oldSelf
