crdsmith_component(DEPENDS base value k8s schema)
