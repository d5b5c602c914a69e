#include "cel/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cel/check/checker.hpp"
#include "cel/check/literals.hpp"
#include "cel/eval/evaluator.hpp"
#include "cel/syntax/parser.hpp"

namespace crdsmith::cel {
namespace {

std::string format_source_error(std::string_view source, const SourceError& source_error) {
  constexpr std::size_t kMaxSnippetLength = 16384;
  const std::string_view before = source.substr(0, source_error.offset);
  const std::size_t start = before.rfind('\n') + 1;
  const std::string_view line = source.substr(start, source.find('\n', start) - start);
  const std::uint64_t column = Datum::make_view(before.substr(start)).get_cost_size();
  std::string text = fmt::format("ERROR: <input>:{}:{}: {}", std::ranges::count(before, '\n') + 1,
                                 column + 1, source_error.message);
  if (line.size() > kMaxSnippetLength) return text;
  return fmt::format("{}\n | {}\n | {}^", text, replace_all(line, "\t", " "),
                     std::string(column, '.'));
}

std::unexpected<Error> make_compile_error(std::string_view source,
                                          std::vector<SourceError> errors) {
  constexpr std::size_t kMaxErrorCount = 100;
  errors.resize(std::min(errors.size(), kMaxErrorCount));
  std::ranges::stable_sort(errors, {}, &SourceError::offset);
  std::vector<std::string> texts;
  texts.reserve(errors.size());
  for (const SourceError& source_error : errors)
    texts.push_back(format_source_error(source, source_error));
  return std::unexpected(Error{.kind = Error::Kind::BadInput,
                               .message = join_strings(texts, "\n"),
                               .code = ErrorCode::InvalidCelSource});
}

}  // namespace

struct Program::Compiled {
  Arena constants;
  Expression root;
  CheckResult check_result;
  Environment environment;
};

Result<Program> Program::compile(std::string_view source, std::span<const Variable> variables,
                                 Environment environment) {
  auto compiled = std::make_shared<Compiled>();
  compiled->environment = environment;
  compiled->constants.set_kubernetes_version(environment.version);
  auto parsed = parse_expression(source, environment);
  if (!parsed) return make_compile_error(source, {parsed.error()});
  compiled->root = *std::move(parsed);
  compiled->check_result = check_types(compiled->root, variables, environment);
  if (!compiled->check_result.errors.empty())
    return make_compile_error(source, compiled->check_result.errors);
  if (auto errors = check_literals(compiled->root); !errors.empty())
    return make_compile_error(source, std::move(errors));
  TRY(fold_constants(compiled->root));
  compiled->constants.close();
  Program program;
  program.compiled_ = std::move(compiled);
  return program;
}

const Type& Program::get_result_type() const { return compiled_->root.type; }
bool Program::reads_variable(std::size_t variable) const {
  return compiled_->check_result.is_variable_read[variable];
}

const Expression& Program::get_expression() const { return compiled_->root; }
Environment Program::get_environment() const { return compiled_->environment; }

EvaluationResult Program::evaluate(std::span<const Datum> values) const {
  Arena::get_current_arena().set_kubernetes_version(compiled_->environment.version);
  std::array<Datum, 8> inline_slots;
  std::vector<Datum> heap_slots(compiled_->check_result.slot_count > inline_slots.size()
                                    ? compiled_->check_result.slot_count
                                    : 0);
  const std::span<Datum> slots = heap_slots.empty() ? std::span<Datum>(inline_slots) : heap_slots;
  std::ranges::copy(values, slots.begin());
  return cel::evaluate_expression(compiled_->root, slots);
}

}  // namespace crdsmith::cel
