#include "generators/generator.hpp"

namespace crdsmith::generators {

Result<std::vector<golang::Package*>> GenerationContext::find_root_packages(
    const std::vector<std::string>& keywords) {
  if (!root_packages_)
    root_packages_ =
        loader_.load_roots(options_.package_patterns, registry_.get_package_keywords());
  std::vector<golang::Package*> packages = TRY(*root_packages_);
  std::erase_if(packages, [&](const golang::Package* package) {
    return !package->contains_any_keyword(keywords);
  });
  return packages;
}

}  // namespace crdsmith::generators
