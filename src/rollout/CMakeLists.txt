crdsmith_component(
  DEPENDS base value encoding input k8s schema fieldpath validation compat rules conversion registry client)
