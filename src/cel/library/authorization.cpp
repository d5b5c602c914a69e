#include "cel/library/libraries.hpp"

// The API server declares these functions in every environment. A CEL validation rule has no
// authorizer, so they affect only the errors of calls with other receivers.
namespace crdsmith::cel {
namespace {

constexpr Overload kAuthorizationOverloads[] = {
    {"<Authorizer>.path(string) -> PathCheck", nullptr},
    {"<Authorizer>.group(string) -> GroupCheck", nullptr},
    {"<Authorizer>.serviceAccount(string, string) -> Authorizer", nullptr},
    {"<GroupCheck>.resource(string) -> ResourceCheck", nullptr},
    {"<ResourceCheck>.subresource(string) -> ResourceCheck", nullptr},
    {"<ResourceCheck>.namespace(string) -> ResourceCheck", nullptr},
    {"<ResourceCheck>.name(string) -> ResourceCheck", nullptr},
    {"<PathCheck>.check(string) -> Decision", nullptr},
    {"<ResourceCheck>.check(string) -> Decision", nullptr},
    {"<Decision>.allowed() -> bool", nullptr},
    {"<Decision>.reason() -> string", nullptr},
    {"<Decision>.errored() -> bool", nullptr},
    {"<Decision>.error() -> string", nullptr},
};

}  // namespace

Library get_authorization_library() { return kAuthorizationOverloads; }

}  // namespace crdsmith::cel
