crdsmith_component(LIBRARIES Iconv::Iconv OpenSSL::SSL)
