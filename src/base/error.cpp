#include "base/error.hpp"

#include <system_error>

namespace posse {

Error bad_input(const std::string& message) { return {Error::Cause::BadInput, message}; }

Error system_error(std::string_view what, int code) {
  const char* limit = code == EMFILE   ? " (see `ulimit -n`)"
                      : code == EAGAIN ? " (see `ulimit -u`)"
                                       : "";
  const bool full = code == ENOSPC || code == EDQUOT;
  return {full ? Error::Cause::NoSpace : Error::Cause::System,
          std::string(what) + ": " + std::generic_category().message(code) + limit};
}

}  // namespace posse
