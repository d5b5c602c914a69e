crdsmith_component(DEPENDS base value encoding golang)
