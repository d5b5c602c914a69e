crdsmith_component(DEPENDS base LIBRARIES Boost::json)
