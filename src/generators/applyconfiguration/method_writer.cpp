#include "generators/applyconfiguration/method_writer.hpp"

#include <fmt/format.h>

#include <set>

#include "generators/applyconfiguration/type_names.hpp"

namespace crdsmith::generators {
namespace {

// The text of these templates is controller-gen's output, including its grammatical errors. The
// arguments are the receiver type (0), the field's name (1), its selector (2), the calls that
// allocate embedded structs (3), the parameter type (4), and a template-specific argument (5).
constexpr std::string_view kValueSetterTemplate = R"(
// With{1} sets the {1} field in the declarative configuration to the given value
// and returns the receiver, so that objects can be built by chaining "With" function invocations.
// If called multiple times, the {1} field is set to the value of the last call.
func (b *{0}) With{1}(value {4}) *{0} {{
{3}	{2} = {5}value
	return b
}}
)";

constexpr std::string_view kSliceSetterTemplate = R"(
// With{1} adds the given value to the {1} field in the declarative configuration
// and returns the receiver, so that objects can be build by chaining "With" function invocations.
// If called multiple times, values provided by each call will be appended to the {1} field.
func (b *{0}) With{1}(values ...{4}) *{0} {{
{3}	for i := range values {{
{5}	}}
	return b
}}
)";

constexpr std::string_view kMapSetterTemplate = R"(
// With{1} puts the entries into the {1} field in the declarative configuration
// and returns the receiver, so that objects can be build by chaining "With" function invocations.
// If called multiple times, the entries provided by each call will be put on the {1} field,
// overwriting an existing map entries in {1} field with the same key.
func (b *{0}) With{1}(entries {4}) *{0} {{
{3}	if {2} == nil && len(entries) > 0 {{
		{2} = make({4}, len(entries))
	}}
	for k, v := range entries {{
		{2}[k] = v
	}}
	return b
}}
)";

constexpr std::string_view kGetterTemplate = R"(
// Get{1} retrieves the value of the {1} field in the declarative configuration.
func (b *{0}) Get{1}() *{4} {{
{3}	return {5}{2}
}}
)";

// The arguments are the receiver type, the method's name, the selector and the allocated type.
constexpr std::string_view kAllocatorTemplate = R"(
func (b *{0}) {1}() {{
	if {2} == nil {{
		{2} = &{3}{{}}
	}}
}}
)";

class ApplyMethodWriter {
 public:
  ApplyMethodWriter(const ApplyType& type, bool matches_controller_gen, AliasedImports& imports,
                    std::string& out)
      : receiver_(format_apply_type_name(type.decl->name)),
        matches_controller_gen_(matches_controller_gen),
        imports_(imports),
        out_(out) {}

  void write_methods(const ApplyType& type) {
    write_setters(type.fields, {});
    out_ += getters_;
  }

 private:
  // The struct that declares a field: the receiver, or a struct that is embedded in it.
  struct Owner {
    const FieldType* type = nullptr;  // Null for the receiver.
    std::string selector = "b";
    std::string allocator_calls;
    // The struct has no apply configuration, so its fields have their API types.
    bool is_api_type = false;
  };

  // If several fields have the same name, methods are generated for the first field, regardless of
  // its embedding depth.
  void write_setters(const std::vector<ApplyField>& fields, const Owner& owner) {
    for (const ApplyField& field : fields) {
      const bool is_first = field_names_.insert(field.name).second;
      if (field.is_embedded) {
        if (is_first) write_embedded_field(field, owner);
        continue;
      }
      if (is_first) write_setter(field, owner);
      if (has_getter(field, owner)) {
        append_method(getters_, kGetterTemplate, field, owner, "string",
                      owner.is_api_type ? "&" : "");
      }
    }
  }

  // A client needs these fields to identify the object.
  static bool has_getter(const ApplyField& field, const Owner& owner) {
    if (owner.type == nullptr) return false;
    return owner.type->is_meta_type("TypeMeta") ||
           (owner.type->is_meta_type("ObjectMeta") &&
            (field.name == "Name" || field.name == "Namespace"));
  }

  void write_embedded_field(const ApplyField& field, const Owner& owner) {
    const FieldType& type = field.type.remove_pointers();
    const bool is_api_type = owner.is_api_type || !type.has_apply_configuration();
    const std::string name = owner.is_api_type ? std::string(field.name)
                             : is_api_type     ? type.name
                                               : format_apply_type_name(type.name);
    Owner embedded{&type, "b." + name, owner.allocator_calls, is_api_type};
    if (matches_controller_gen_ && !is_api_type && !owner.allocator_calls.empty()) {
      embedded.allocator_calls.clear();
      field.location.file->report_diagnostic(
          field.location.text,
          fmt::format("controller-gen's methods of {} for the fields of {} panic if the struct "
                      "that embeds it is nil",
                      receiver_, field.name),
          "give that struct a field name, or run crdsmith gen", Diagnostic::Severity::Warning);
    }
    const bool is_pointer = !field.is_inline && !owner.is_api_type;
    const std::string allocator = fmt::format("ensure{}Exists", name);
    if (is_pointer) {
      allocator_names_.insert(allocator);
      embedded.allocator_calls += fmt::format("\tb.{}()\n", allocator);
    }
    write_setters(field.promoted_fields, embedded);
    if (is_pointer) {
      out_ += fmt::format(kAllocatorTemplate, receiver_, allocator, embedded.selector,
                          format_apply_type(type, imports_));
    }
  }

  void write_setter(const ApplyField& field, const Owner& owner) {
    const FieldType& type = field.type;
    const FieldType& target = type.remove_pointers();
    const auto format_type = owner.is_api_type ? format_api_type : format_apply_type;
    if (type.kind == FieldType::Kind::Slice ||
        (target.kind == FieldType::Kind::Slice && !owner.is_api_type &&
         target.get_element().remove_pointers().has_apply_configuration())) {
      write_slice_setter(field, owner);
    } else if (type.kind == FieldType::Kind::Map) {
      append_method(out_, kMapSetterTemplate, field, owner, format_type(type, imports_), "");
    } else if (owner.is_api_type) {
      const bool is_pointer = type.kind == FieldType::Kind::Pointer;
      append_method(out_, kValueSetterTemplate, field, owner,
                    format_type(is_pointer ? type.get_element() : type, imports_),
                    is_pointer ? "&" : "");
    } else {
      const bool takes_pointer = target.has_apply_configuration();
      append_method(out_, kValueSetterTemplate, field, owner,
                    (takes_pointer ? "*" : "") + format_type(target, imports_),
                    takes_pointer ? "" : "&");
    }
  }

  void write_slice_setter(const ApplyField& field, Owner owner) {
    const FieldType& element = field.type.remove_pointers().get_element();
    const bool is_apply_element = element.has_apply_configuration() && !owner.is_api_type;
    const std::string element_type = is_apply_element ? format_apply_type(element, imports_)
                                                      : format_api_type(element, imports_);
    std::string slice = fmt::format("{}.{}", owner.selector, field.name);
    if (field.type.kind == FieldType::Kind::Pointer) {
      std::string allocator =
          is_apply_element ? fmt::format("ensure{}Exists", format_apply_type_name(element.name))
                           : fmt::format("ensurePointer{}Exists", element.remove_pointers().name);
      // Two fields may have the same element type.
      if (!allocator_names_.insert(allocator).second)
        allocator = fmt::format("ensure{}SliceExists", field.name);
      out_ += fmt::format(kAllocatorTemplate, receiver_, allocator, fmt::format("b.{}", field.name),
                          "[]" + element_type);
      owner.allocator_calls += fmt::format("\tb.{}()\n", allocator);
      slice.insert(0, "*");
    }

    // Constructors return pointers, so the setter takes pointers to the slice elements.
    const bool is_pointer_element = element.kind == FieldType::Kind::Pointer;
    const bool takes_pointers =
        is_apply_element ||
        (is_pointer_element && element.remove_pointers().has_apply_configuration());
    std::string loop_body;
    if (takes_pointers || is_pointer_element) {
      loop_body = fmt::format(
          "\t\tif values[i] == nil {{\n\t\t\tpanic(\"nil value passed to With{}\")\n\t\t}}\n",
          field.name);
    }
    const std::string_view star = takes_pointers ? "*" : "";
    loop_body += fmt::format("\t\t{0} = append({0}, {1}values[i])\n", slice, star);
    append_method(out_, kSliceSetterTemplate, field, owner, std::string(star) + element_type,
                  loop_body);
  }

  void append_method(std::string& out, std::string_view method_template, const ApplyField& field,
                     const Owner& owner, std::string_view parameter_type,
                     std::string_view last_argument) const {
    out += fmt::format(fmt::runtime(method_template), receiver_, field.name,
                       fmt::format("{}.{}", owner.selector, field.name), owner.allocator_calls,
                       parameter_type, last_argument);
  }

  const std::string receiver_;
  const bool matches_controller_gen_;
  AliasedImports& imports_;
  std::string& out_;
  std::string getters_;  // The getters are written after all setters.
  std::set<std::string_view> field_names_;
  std::set<std::string> allocator_names_;
};

}  // namespace

void write_apply_methods(const ApplyType& type, bool matches_controller_gen,
                         AliasedImports& imports, std::string& out) {
  ApplyMethodWriter(type, matches_controller_gen, imports, out).write_methods(type);
}

}  // namespace crdsmith::generators
