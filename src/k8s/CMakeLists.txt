crdsmith_component(DEPENDS base value LIBRARIES re2::re2)
