crdsmith_component(DEPENDS base encoding k8s conversion http)
