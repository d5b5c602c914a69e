crdsmith_component(DEPENDS base value encoding k8s schema cel)
