#include "ttbulk/target/trouble.hpp"

#include <algorithm>
#include <array>

#include "ttbulk/iproto/connection.hpp"

namespace ttbulk::target {
namespace {

using enum Trouble::Remedy;
using enum Trouble::Effect;
namespace code = iproto::code;

struct Condition {
  std::uint32_t code;
  // How its message starts, and after a * how it ends.
  std::string_view pattern;
  Trouble::Remedy remedy;
  Trouble::Effect effect;
  std::string_view advice;
};

constexpr std::string_view kGrant = "; docs/privileges.md lists what each route needs";

constexpr auto kConditions = std::to_array<Condition>({
    {code::kOutOfMemory, "Failed to allocate", stop, not_written,
     "; the server is full: raise memtx_memory"},
    {code::kReadOnly, "Can't modify data", retry_if_started, not_written, {}},
    {20, "Invalid MsgPack", stop, not_written, {}},
    // A server that restarts listens before its application has loaded.
    {code::kNoFunction, "Procedure '*' is not defined", retry_if_started, not_written, {}},
    {36, "Space '*' does not exist", stop, not_written, {}},
    {40, "Failed to write to disk", stop, not_written, "; check the server's disk"},
    {code::kAccessDenied, "Write access to", stop, not_written, kGrant},
    {code::kAccessDenied, "Read access to", stop, not_written, kGrant},
    {code::kAccessDenied, "Execute access to", stop, not_written, kGrant},
    {45, "User '*' is not found", stop, not_written, kGrant},
    {77, "Connection is not established", retry, unknown, {}},
    {78, "Timeout exceeded", retry, may_still_land, {}},
    {78, "timed out", retry, may_still_land, {}},
    {97, "Transaction has been aborted by conflict", retry, not_written, {}},
    {109, "Wrong schema version", retry, not_written, {}},
    {code::kLoading, "Instance bootstrap hasn't finished", retry, not_written, {}},
    {134, "WAL has a rollback in progress", retry, not_written, {}},
    {135, "Timed out waiting for Vinyl memory quota", retry, not_written, {}},
    {154, "Transaction has been aborted by a fiber yield", stop, not_written,
     "; a trigger on the space yields"},
    {214, "Found uncommitted sync transactions", retry, not_written, {}},
    {216, "Quorum collection for a synchronous", retry, unknown, {}},
    {217, "A rollback for a synchronous", retry, unknown, {}},
    {226, "The instance is not a leader", retry, not_written, {}},
    {227, "The synchronous transaction queue", retry, not_written, {}},
    {228, {}, retry, not_written, {}},
    {231, "Transaction has been aborted by timeout", retry, not_written, {}},
    {287, "The WAL queue is full", retry, not_written, {}},
    {289, {}, retry, not_written, {}},
    {295, {}, retry, may_still_land, {}},
    // A server that shuts down cancels the fibers of its requests.
    {0, "fiber is cancelled", retry, unknown, {}},
    {code::kLost, {}, retry, unknown, {}},
    {code::kSilent, {}, retry, may_still_land, {}},
    {code::kMalformed, {}, stop, unknown, {}},
});

bool matches(std::string_view message, std::string_view pattern) {
  const auto star = pattern.find('*');
  return !pattern.empty() && message.starts_with(pattern.substr(0, star)) &&
         (star == std::string_view::npos || message.ends_with(pattern.substr(star + 1)));
}

}  // namespace

void merge(std::optional<Trouble>& into, const Trouble& trouble) {
  const Trouble::Effect effect = into ? std::max(into->effect, trouble.effect) : trouble.effect;
  if (!into || trouble.remedy > into->remedy) {
    into = trouble;
  }
  into->effect = effect;
}

std::optional<Trouble> server_condition(std::uint32_t code, std::string_view message) {
  // It starts like the message of a full server.
  if (message.contains("tuple is too large")) {
    return std::nullopt;
  }
  // Errors that are not Tarantool's own client errors share these codes.
  const bool uncoded = code == 0 || code == code::kLuaError || code == 115;
  for (const Condition& condition : kConditions) {
    if (uncoded ? matches(message, condition.pattern) : condition.code == code) {
      return Trouble{condition.remedy, condition.effect,
                     std::string(message).append(condition.advice)};
    }
  }
  return std::nullopt;
}

std::vector<std::uint32_t> condition_codes() {
  std::vector<std::uint32_t> codes;
  for (const Condition& condition : kConditions) {
    if (condition.code != 0) {
      codes.push_back(condition.code);
    }
  }
  return codes;
}

Trouble request_trouble(std::uint32_t code, std::string_view message) {
  return server_condition(code, message).value_or(Trouble{stop, unknown, std::string(message)});
}

}  // namespace ttbulk::target
