crdsmith_component(DEPENDS base value LIBRARIES Boost::json PkgConfig::yaml re2::re2)
