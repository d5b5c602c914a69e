crdsmith_component(DEPENDS base value input k8s)
