#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::target {

// A failure that is not a row's fault.
struct Trouble {
  // Ordered by how much they override each other.
  enum class Remedy : std::uint8_t {
    retry,
    // In mid-import it is a failover; at the start, the wrong instance.
    retry_if_started,
    stop,
  };
  enum class Effect : std::uint8_t {
    not_written,
    unknown,
    // Unknown, and the request may yet be carried out.
    may_still_land,
  };

  Remedy remedy = Remedy::retry;
  Effect effect = Effect::not_written;
  std::string message;
};

// Keeps the graver remedy, with its message, and the less certain effect.
void merge(std::optional<Trouble>& into, const Trouble& trouble);

// What an error for one row says about the server; unset if the row is at fault. crud passes no
// codes on, so with a code of 0 the start of the message decides.
[[nodiscard]] std::optional<Trouble> server_condition(std::uint32_t code, std::string_view message);
// The codes for which server_condition() is set.
[[nodiscard]] std::vector<std::uint32_t> condition_codes();

// For the failure of a whole request.
[[nodiscard]] Trouble request_trouble(std::uint32_t code, std::string_view message);

}  // namespace ttbulk::target
