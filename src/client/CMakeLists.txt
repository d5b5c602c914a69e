crdsmith_component(DEPENDS base value encoding input k8s LIBRARIES CURL::libcurl re2::re2)
