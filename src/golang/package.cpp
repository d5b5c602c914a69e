#include "golang/package.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text_file.hpp"
#include "golang/modules/build_constraints.hpp"
#include "golang/syntax/literals.hpp"

namespace crdsmith::golang {

namespace fs = std::filesystem;

Result<> Package::read_files(const BuildTags& tags, Diagnostics& diagnostics) {
  if (!files_.empty()) return {};
  diagnostics_ = &diagnostics;
  unread_generated_paths_.clear();
  std::vector<std::string> names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory_, error)) {
    std::string name = entry.path().filename().string();
    if (matches_file_name(name, tags) && !entry.is_directory(error))
      names.push_back(std::move(name));
  }
  if (error)
    return make_bad_input_error(fmt::format("{}: {}", directory_.string(), error.message()));

  // Type lookup searches the files in this order, so it rarely reaches the large generated files.
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::tuple(name.contains("generated"), !name.contains("types"), std::string_view(name));
  });
  for (const std::string& name : names) {
    std::string text = TRY(read_text(directory_ / name));
    if (matches_build_constraints(text, tags)) {
      files_.emplace_back(*this, directory_ / name, std::move(text), diagnostics);
    } else if (BuildTags default_tags = tags; default_tags.erase(kIgnoreGeneratedTag) > 0 &&
                                              matches_build_constraints(text, default_tags)) {
      unread_generated_paths_.push_back(directory_ / name);
    }
  }
  return {};
}

bool Package::contains_any_keyword(const std::vector<std::string>& keywords) const {
  return std::ranges::any_of(keywords, [&](const std::string& keyword) {
    return std::ranges::any_of(files_,
                               [&](const SourceFile& file) { return file.contains_text(keyword); });
  });
}

const TypeDecl* Package::find_type(std::string_view name) {
  if (const auto cached = types_.find(name); cached != types_.end()) return cached->second;
  for (SourceFile& file : files_) {
    if (const TypeDecl* type = file.find_type(name)) return types_[type->name] = type;
  }
  return nullptr;
}

const MethodDecl* Package::find_indexed_method(MethodIndex& index, std::list<SourceFile>& files,
                                               std::string_view type, std::string_view method) {
  auto receivers = index.find(method);
  if (receivers == index.end()) {
    receivers = index.try_emplace(std::string(method)).first;
    for (SourceFile& file : files) {
      for (MethodDecl& decl : file.parse_methods(method)) {
        const std::string_view receiver = decl.receiver;
        receivers->second.emplace(receiver, std::move(decl));
      }
    }
  }
  const auto found = receivers->second.find(type);
  return found != receivers->second.end() ? &found->second : nullptr;
}

const MethodDecl* Package::find_method(std::string_view type, std::string_view method) {
  return find_indexed_method(methods_, files_, type, method);
}

const MethodDecl* Package::find_generated_method(std::string_view type, std::string_view method) {
  for (const fs::path& path : std::exchange(unread_generated_paths_, {}))
    generated_files_.emplace_back(*this, path, read_text(path).value_or(""), *diagnostics_);
  return find_indexed_method(generated_methods_, generated_files_, type, method);
}

const ConstantDecl* Package::find_constant(std::string_view name) {
  for (SourceFile& file : files_) {
    for (const ConstantDecl* constant : file.find_constants(name)) {
      if (constant->name == name) return constant;
    }
  }
  return nullptr;
}

std::vector<std::string> Package::get_string_literals(std::string_view type) {
  std::vector<std::string> values;
  for (SourceFile& file : files_) {
    for (const ConstantDecl* constant : file.find_constants(type)) {
      if (constant->type.source != type) continue;
      if (auto text = unquote_string(constant->value.text)) values.push_back(*std::move(text));
    }
  }
  return values;
}

}  // namespace crdsmith::golang
