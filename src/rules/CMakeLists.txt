crdsmith_component(DEPENDS base value encoding input k8s schema fieldpath cel validation)
