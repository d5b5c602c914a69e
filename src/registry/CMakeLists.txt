crdsmith_component(DEPENDS base encoding input k8s schema validation compat rules conversion)
