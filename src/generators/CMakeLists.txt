crdsmith_component(DEPENDS base value encoding input k8s schema validation golang markers)
