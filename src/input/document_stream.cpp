#include "input/document_stream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/ordered_thread_pool.hpp"
#include "base/size_limit.hpp"
#include "encoding/line_scan.hpp"
#include "encoding/yaml/splitter.hpp"
#include "input/document_parser.hpp"
#include "input/input_file.hpp"
#include "input/list_layout.hpp"

namespace crdsmith {
namespace {

constexpr std::size_t kBatchBytes = kReadBytes;
// A List larger than this size is divided into ranges of items.
constexpr std::size_t kMaxUndividedListBytes = std::size_t{1} << 20U;

// Returns the offset of the last line after `from` that unambiguously starts a document, or 0. No
// boundary marker can occur inside a document: --- always ends a YAML document, and nested JSON
// values are separated by commas.
std::size_t find_last_document_boundary(std::string_view text, std::size_t from) {
  const bool is_json = strip_whitespace(text).starts_with('{');
  for (std::size_t line = text.size();
       (line = find_previous_document_start(text, from, line)) > 0;) {
    if (starts_document(text, line)) return line;
    // After a separator, kubectl reads YAML.
    const std::string_view before = text.substr(0, line);
    if (is_json && text[line] == '{' && strip_whitespace(before).ends_with('}') &&
        !before.contains("\n---"))
      return line;
  }
  return 0;
}

// Splits one input into batches.
class BatchReader {
 public:
  BatchReader(InputFile& file, const Inputs::BatchVisitor& visit) : window_{&file}, visit_(visit) {}

  Result<> read_batches() {
    do {
      // The search interval grows with the length of the buffered text, and is capped to limit how
      // many bytes are read past the end of a long line.
      const std::size_t step = std::min(searched_ / 2, kMaxUndividedListBytes);
      if (window_.text.size() > std::clamp(searched_ + step, kBatchBytes - 1, kMaxFileBytes))
        TRY(visit_complete_documents());
    } while (TRY(window_.read_next_block()));
    return visit_documents(window_.text.size());
  }

 private:
  Result<> visit_text(std::string text, Position start) const {
    return visit_({window_.file->get_name(), std::move(text), start.line - 1, start.column - 1});
  }

  Result<> visit_documents(std::size_t length) {
    const Position start = window_.position;
    indivisible_line_.reset();
    return visit_text(window_.take_prefix(length), start);
  }

  Result<> visit_complete_documents() {
    const auto needs_list_scan = [&] {
      return !indivisible_line_ && window_.text.size() > kMaxUndividedListBytes;
    };
    // The previous search can miss a boundary at the end of its range, and a List scan requires the
    // List to be at the start of the window.
    if (const std::size_t end =
            find_last_document_boundary(window_.text, needs_list_scan() ? 0 : searched_))
      TRY(visit_documents(end));
    searched_ = window_.text.size();
    if (needs_list_scan()) TRY(visit_list());
    if (window_.text.size() <= kMaxFileBytes) return {};
    Error error =
        make_file_size_error(format_location(window_.file->get_name(), window_.position)).error();
    if (indivisible_line_ > 0U) {
      error.hint = fmt::format(
          "a List may be larger, but this one cannot be read item by item: look for a syntax error "
          "or an alias of another item at or after line {}",
          indivisible_line_.value_or(0));
    }
    return std::unexpected(std::move(error));
  }

  // Leaves the window unchanged unless it starts with a List that can be divided.
  Result<> visit_list() {
    indivisible_line_ = 0;
    if (!may_start_list(window_.text)) return {};
    TRY(window_.file->retain_text_from_offset(window_.offset, window_.text));
    ListScan scan = TRY(scan_list(window_));
    window_.file->release_retained_text();
    if (!scan.layout) {
      indivisible_line_ = scan.indivisible_line;
      return {};
    }
    for (const ListLayout::Range& range : scan.layout->ranges) {
      while (window_.offset + window_.text.size() < range.offset + range.length) {
        if (!TRY(window_.read_next_block())) {
          return make_bad_input_error(window_.file->get_name() + " changed while it was read",
                                      "run the command again");
        }
      }
      if (range.offset > window_.offset) window_.take_prefix(range.offset - window_.offset);
      std::string text = scan.layout->prefix + window_.take_prefix(range.length);
      if (!text.ends_with('\n')) text += '\n';
      TRY(visit_text(std::move(text) + scan.layout->suffix, range.prefix_position));
    }
    window_ = std::move(scan.layout->rest);
    searched_ = 0;
    indivisible_line_.reset();
    return {};
  }

  InputWindow window_;
  const Inputs::BatchVisitor& visit_;
  std::size_t searched_ = 0;  // The length of the window at the last search.
  // `ListScan::indivisible_line`. Set if the document in the window cannot be divided.
  std::optional<std::uint32_t> indivisible_line_;
};

Result<> read_batches(const std::string& path, const Inputs::BatchVisitor& visit) {
  InputFile file = TRY(InputFile::open(path));
  return BatchReader(file, visit).read_batches();
}

struct ParsedBatch {
  std::string file;
  std::vector<Value> roots;
};

}  // namespace

Result<std::vector<Value>> Batch::parse_text(DuplicateKeyCollector* duplicate_keys) const {
  return flatten_lists(
      TRY(parse_roots(text, file, {lines_before + 1, columns_before + 1}, duplicate_keys)), file);
}

Result<> for_each_document(std::span<const std::string> inputs,
                           const std::function<Result<>(Document)>& visit) {
  OrderedThreadPool<ParsedBatch> parsers([&](ParsedBatch batch) -> Result<> {
    for (Value& root : batch.roots) TRY(visit({batch.file, std::move(root)}));
    return {};
  });
  const auto submit_batch = [&](Batch batch) {
    return parsers.submit_job([batch = std::move(batch)] -> Result<ParsedBatch> {
      std::vector<Value> roots = TRY(batch.parse_text(nullptr));
      return ParsedBatch{batch.file, std::move(roots)};
    });
  };
  for (const std::string& path : TRY(list_files(inputs))) {
    if (Result<> result = read_batches(path, submit_batch); !result) {
      // An error in an earlier batch takes precedence.
      TRY(parsers.wait_for_jobs());
      return result;
    }
  }
  return parsers.wait_for_jobs();
}

Result<Inputs> Inputs::open(std::span<const std::string> inputs) {
  Inputs opened;
  opened.files_ = TRY(list_files(inputs));
  const std::set<std::string_view> named(inputs.begin(), inputs.end());
  for (std::size_t index = 0; index < opened.size(); ++index) {
    const std::string& path = opened.files_[index];
    std::error_code ignored_error;
    if (!named.contains(path) ||
        (path != "-" && std::filesystem::is_regular_file(path, ignored_error))) {
      continue;
    }
    const auto pipe = std::make_shared<InputFile>(TRY(InputFile::open(path)));
    TRY(pipe->retain_text_from_offset(0, ""));
    // Reads in batches, so that an unbounded document reaches the size limit before it fills the
    // disk.
    const BatchVisitor discard = [](const Batch&) { return Result<>(); };
    TRY(BatchReader(*pipe, discard).read_batches());
    opened.pipes_[index] = pipe;
  }
  return opened;
}

Result<> Inputs::for_each_batch(std::size_t file, const BatchVisitor& visit) const {
  const auto pipe = pipes_.find(file);
  if (pipe == pipes_.end()) return read_batches(files_[file], visit);
  return BatchReader(*pipe->second, visit).read_batches();
}

}  // namespace crdsmith
