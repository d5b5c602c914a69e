crdsmith_component(DEPENDS base value encoding k8s LIBRARIES re2::re2)
