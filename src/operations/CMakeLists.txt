crdsmith_component(
  DEPENDS base value encoding input k8s schema validation compat rules conversion registry generators client rollout)

# The library links the other operations, and must not need the code that reads Go.
set_source_files_properties(generate.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
