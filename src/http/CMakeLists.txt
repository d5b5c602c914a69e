crdsmith_component(DEPENDS base value LIBRARIES Boost::headers OpenSSL::SSL)
